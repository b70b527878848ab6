"""A fork with {1,6} and {1,3} on 10,000 pages and on 100,000, with 20 links each, crawled live."""

import json

from harness import bench
from made_site import FORK, MadeSite

with bench() as b, b.nginx() as (url, serve):
    seconds = {}
    for name, pages in (("warm", 3000), ("small", 10_000), ("large", 100_000)):
        site = MadeSite(b.folder / name, pages)
        serve(site.folder)
        b.webdelta("add", name, FORK.format(url=url, bound=6), "--connections", 16, "--max-pages", 200_000)
        first = b.webdelta("snapshot", name, "--format", "json")
        taken, seconds[name] = json.loads(first.out), first.seconds
        assert len({path for status, path in b.requests() if status == 200}) == pages
        if name == "warm":
            continue
        print(f"{pages:,} pages, {taken['pages']:,} of them relevant, in {taken['tuples']:,} tuples")
        b.report(f"  first snapshot ({first.work})", first.seconds, "s", 300)
        b.report("    memory, with the reader processes", first.megabytes, "MB", 1000)
        changed = site.change(0.01, relink=True)
        second = b.webdelta("snapshot", name)
        b.report("  next snapshot: 1% of the pages have other text and links", second.seconds, "s", 300)
        print(f"    {second.work}")
        b.report("    memory", second.megabytes, "MB", 1000)
        delta = sorted((b.webdelta("diff", name) for _ in range(3)), key=lambda run: run.seconds)[1]
        b.report(f"  its delta ({delta.work})", delta.seconds, "s", 10)
        modified = json.loads(b.webdelta("log", name, "--format", "json").out)["snapshots"][-1]["modified"]
        assert 0.85 * changed <= modified <= changed, modified
    b.report("ten times the pages take", seconds["large"] / seconds["small"], "times", 12)
