"""A fork with {1,6} and {1,3} on sites with 20 links to a page, crawled live: `scale.py [PAGES]`, and a tenth of that.

A million pages take over an hour, 20 GB of memory and 25 GB of disk.
"""

import json
import os
import sys

from harness import bench
from made_site import FORK, MadeSite

PAGES = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
if PAGES > 100_000:
    os.environ |= {"WEBDELTA_HEAP": "8g", "WEBDELTA_PAGE_CACHE": "6g"}
# What the crawl's own client takes to ask whether each page has changed, and nothing else.
ASK = """
import sys
from concurrent.futures import ThreadPoolExecutor
from crawler.cores import on_one_core
from crawler.live.credentials import Access
from crawler.live.downloader import Downloader, Limits
from crawler.records import Response
from crawler.scope import Scope
url, pages = sys.argv[1], int(sys.argv[2])
web = Downloader([url], Scope([url], ()), Limits(16), Access(), lambda *_: True)
known = Response(url, 200, last_modified=web.get(url, None).last_modified)  # all pages were written with one date
ask = lambda first: all(web.get(f"{url}{n}.html", known) for n in range(first, pages, 16))
with on_one_core():
    assert all(ThreadPoolExecutor(16).map(ask, range(1, 17)))
"""

with bench() as b, b.nginx() as (url, serve):
    seconds = {}
    for name, pages in (("warm", 3000), ("small", PAGES // 10), ("large", PAGES)):
        site = MadeSite(b.folder / name, pages)
        serve(site.folder)
        b.webdelta("add", name, FORK.format(url=url, bound=6), "--connections", 16, "--max-pages", 2 * pages)
        b.requests()
        first = b.webdelta("snapshot", name, "--format", "json")
        taken, seconds[name] = json.loads(first.out), first.seconds
        assert len({path for status, path in b.requests() if status == 200}) == pages
        if name == "warm":
            continue
        most_seconds, most_memory, most_for_delta = (300, 1000, 10) if pages <= 100_000 else (None, 2000, None)
        print(f"{pages:,} pages, {taken['pages']:,} of them relevant, in {taken['tuples']:,} tuples")
        b.report(f"  first snapshot ({first.work})", first.seconds, "s", most_seconds)
        b.report("    memory, with the reader processes", first.megabytes, "MB", most_memory)
        changed = site.change(0.01, relink=True)
        second = b.webdelta("snapshot", name)
        b.report(f"  next, with other text and links on 1% ({second.work})", second.seconds, "s", most_seconds)
        b.report("    memory", second.megabytes, "MB", most_memory)
        asking = b.timed(sys.executable, "-c", ASK, url, pages).seconds
        rest = (second.seconds - asking) / first.seconds
        b.report(f"    apart from its requests ({asking:.0f} s), over the first", rest, "times", 0.15)
        delta = b.webdelta("diff", name)
        b.report(f"  its delta ({delta.work})", delta.seconds, "s", most_for_delta)
        modified = json.loads(b.webdelta("log", name, "--format", "json").out)["snapshots"][-1]["modified"]
        assert 0.85 * changed <= modified <= changed, modified
    b.report("ten times the pages take", seconds["large"] / seconds["small"], "times", 12)
    b.report("the store, with all three sites", b.stored() / 1e9, "GB")
