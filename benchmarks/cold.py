"""Starting Neo4j beside the first release, and the very first snapshot after a start beside a warm one."""

import os
from functools import partial
from itertools import count
from statistics import median

from harness import bench

from graphstore.server import jars
from webdelta.progress import no_progress

ROUNDS = 3

with bench(demo=False) as b, b.nginx() as (url, serve):
    jars.fetch(jars.pinned(), no_progress)
    (b.folder / "jars").symlink_to(jars.cache_folder() / "jars")
    os.environ["WEBDELTA_CACHE"] = str(b.folder)  # with no archive of classes yet
    serve(b.site("postgresql", "15.18"))
    released, names = partial(b.released, home=b.folder / "released"), (f"pg{n}" for n in count())

    def snapshot():
        b.webdelta("add", name := next(names), url, "--connections", 16)
        return b.webdelta("snapshot", name)

    starts, cold = {b.webdelta: [], released: []}, []
    for _ in range(ROUNDS + 1):  # the first makes the database, and the archive of classes
        for command, seconds in starts.items():
            seconds.append(command("db", "start").seconds)
            cold += [snapshot()] if command == b.webdelta else []
            command("db", "stop")
    ours, theirs = (median(seconds[1:]) for seconds in starts.values())
    b.report(f"a start ({ours:.1f} s) over the first release's ({theirs:.1f} s)", ours / theirs, "times", 2 / 3)
    ours, theirs = (seconds[0] for seconds in starts.values())
    b.report(f"a machine's first start ({ours:.1f} s) over that release's ({theirs:.1f} s)", ours / theirs, "times")
    warm = [snapshot() for _ in range(8)][-ROUNDS:]
    first, later = (sorted(runs[-ROUNDS:], key=lambda run: run.seconds)[1] for runs in (cold, warm))
    what = f"the very first snapshot ({first.seconds:.1f} s) over a warm one ({later.seconds:.1f} s)"
    b.report(what, first.seconds / later.seconds, "times", 1.5)
    print(f"  {first.work}; warm: {later.work}")
