"""Starting Neo4j beside the first release, and the very first snapshot after a start beside a warm one."""

import os
import shutil
import time
from functools import partial
from itertools import count
from statistics import median

from harness import bench

from graphstore.server import jars
from webdelta.progress import no_progress

ROUNDS = 3


def wait_for_archive(cache):
    while any(cache.glob("classes-*.part")):
        time.sleep(0.5)


with bench(demo=False) as b, b.nginx() as (url, serve):
    jars.fetch(jars.pinned(), no_progress)
    (b.folder / "jars").symlink_to(jars.cache_folder() / "jars")
    os.environ["WEBDELTA_CACHE"] = str(b.folder)  # with no archive of classes yet
    serve(b.site("postgresql", "15.18"))
    released, names = partial(b.released, home=b.folder / "released"), (f"pg{n}" for n in count())
    released("--help")  # so that Python has compiled it

    def snapshot():
        b.webdelta("add", name := next(names), url, "--connections", 16)
        return b.webdelta("snapshot", name)

    def report_starts(what, starts, limit):
        ours, theirs = map(median, starts.values())
        b.report(f"{what} ({ours:.1f} s) over the first release's ({theirs:.1f} s)", ours / theirs, "times", limit)

    starts = {b.webdelta: [], released: []}
    for _ in range(ROUNDS):
        for (command, seconds), home in zip(starts.items(), (b.folder / "home", b.folder / "released"), strict=True):
            seconds.append(command("db", "start").seconds)
            server = b.neo4j(home)
            server.kill()  # stopping it would leave an archive
            server.wait()
            shutil.rmtree(home)
    report_starts("a machine's first start", starts, 1)

    starts, cold = {b.webdelta: [], released: []}, []
    for _ in range(ROUNDS + 1):  # the first makes the database, and the archive of classes
        for command, seconds in starts.items():
            seconds.append(command("db", "start").seconds)
            cold += [snapshot()] if command == b.webdelta else []
            command("db", "stop")
            wait_for_archive(b.folder)
    assert any(b.folder.glob("*.jsa"))
    report_starts("a later start", {command: seconds[1:] for command, seconds in starts.items()}, 2 / 3)
    warm = [snapshot() for _ in range(7)][-ROUNDS:]
    first, later = (sorted(runs[-ROUNDS:], key=lambda run: run.seconds)[1] for runs in (cold, warm))
    what = f"the very first snapshot ({first.seconds:.1f} s) over a warm one ({later.seconds:.1f} s)"
    b.report(what, first.seconds / later.seconds, "times", 2)
    print(f"  {first.work}; warm: {later.work}")
