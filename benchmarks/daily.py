"""The space that a year of daily snapshots of the PostgreSQL manual take, with 1% of its pages changing each day."""

import os
import random

from harness import bench, size_of

from webdelta import Tracker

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
    after = b.stored()
    b.report("one plain copy", copy / 1e6, "MB")
    b.report("the database, with only the demo in it", before / 1e6, "MB")
    b.report("what 365 snapshots add to it", (after - before) / 1e6, "MB", 32)
