"""Items on the listing and collection pages of ../shared/page-edits: `page_items.py [--tuning]`.

A seeded script edits their records (see `tests/support/records.py`), and the changes must name exactly those. On the
articles, each edit of the main content must be as major with items as it is with `--items none`.
"""

import random
import sys
from io import BytesIO

import wcxb
from harness import bench
from w3lib.encoding import html_to_unicode
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support.records import are_as_expected, edited_records
from webdelta import Tracker

IS_ASIDE = "--tuning" not in sys.argv


def changes(tracker, folder, name, versions, **settings):
    """By URL. `versions` has the old and the new markup of each."""
    (folder / "urls.txt").write_text("\n".join(versions))
    tracker.add(name, folder / "urls.txt", depth=0, **settings)
    for side in (0, 1):
        with open(path := folder / f"{name}{side}.warc", "wb") as file:
            writer, headers = WARCWriter(file, gzip=False), [("Content-Type", "text/html; charset=utf-8")]
            for url, both in versions.items():
                status = StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1")
                writer.write_record(
                    writer.create_warc_record(url, "response", BytesIO(both[side].encode()), http_headers=status)
                )
        tracker.snapshot(name, path, at=f"2026-01-0{side + 1}")
    return {change.url: change for change in tracker.diff(name).pages}


def decoded(body):
    return html_to_unicode("text/html", body)[1]


with bench(demo=False) as b:
    b.webdelta("db", "start")
    pages = {wcxb.URLS.canonical(page["url"]): page for page in wcxb.pages(IS_ASIDE)}
    listings = {url: page for url, page in pages.items() if page["kind"] in ("listing", "collection")}
    edited = {
        url: found
        for url, page in listings.items()
        if (found := edited_records(decoded(page["body"]), page["main_content"], random.Random(url)))
    }
    with Tracker() as tracker:
        found = changes(tracker, b.folder, "lists", {url: (one.old, one.new) for url, one in edited.items()})
        right = {url for url, one in edited.items() if url in found and are_as_expected(found[url].items, one.expected)}
        for url in sorted(edited.keys() - right) if not IS_ASIDE else ():
            told = [(item.change, item.title[:30]) for item in found[url].items[:5]] if url in found else None
            print(url, told, found[url].why if url in found else "", edited[url].expected["removed"][:50])
        what = f"pages with exactly the edited items: {len(right)} of {len(edited)}, among {len(listings)} listings"
        b.report(what, 100 * len(right) / len(edited), "%", least=85)
        major = sum(url in found and found[url].significance == "major" for url in edited)
        b.report(f"of those, major: {major}", 100 * major / len(edited), "%")
        articles = {
            url: (decoded(page["body"]), decoded(wcxb.edited(page["body"], edit)))
            for url, page in pages.items()
            for edit in page["edits"]
            if page["kind"] == "article" and edit["label"] == "main"
        }
        if IS_ASIDE:
            ours, plain = (
                changes(tracker, b.folder, *one, **more)
                for one, more in ((("a", articles), {}), (("b", articles), {"items": "none"}))
            )
            lost = [url for url, one in plain.items() if not one.why and ours[url].why]
            b.report(f"edits that items hide, of {len(articles)} articles", len(lost), "", 1)
