"""A year of daily snapshots of the PostgreSQL manual, with 1% of its pages changing: its space, `find` and terms."""

import os
import random
from statistics import median
from timeit import repeat

from harness import bench, size_of

from webdelta import Tracker


def median_time(method, *arguments):
    return median(repeat(lambda: method(*arguments), repeat=3, number=1))


with bench() as b, b.nginx() as (url, serve):
    serve(site := b.site("postgresql", "15.18"))
    pages, draw, copy = sorted(site.glob("*.html")), random.Random(1), size_of(site)
    before = b.stored()
    b.webdelta("add", "daily", url, "--connections", 16)
    for day in range(365):
        changed = draw.sample(pages, len(pages) // 100 + 1) if day else []
        for page in changed:
            later = page.stat().st_mtime + 86400
            page.write_bytes(page.read_bytes().replace(b"</body>", b"<p>Revised on day %d.</p></body>" % day))
            os.utime(page, (later, later))
        with Tracker() as tracker:
            assert tracker.snapshot("daily").modified == len(changed)
    with Tracker() as tracker:
        for phrase in ("Revised on day 200.", "write-ahead log", "the"):
            b.report(f"find {phrase!r}", median_time(tracker.find, "daily", phrase), "s", 1)
        b.report("terms", median_time(tracker.terms, "daily"), "s", 5)
    after = b.stored()
    b.report("one plain copy", copy / 1e6, "MB")
    b.report("the database, with only the demo in it", before / 1e6, "MB")
    b.report("what 365 snapshots add to it", (after - before) / 1e6, "MB", 32)
