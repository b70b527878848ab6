import gzip
import hashlib
import json
import time
import zipfile
from io import BytesIO

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler.archives.writer import sort_key
from tests.support.app import HOSTILE
from tests.support.site import Reply, page, write_mirror


def served(text):
    headers = {"Content-Encoding": "gzip", "X-Build": text, "Set-Cookie": "id=hunter2", "X-Mine": "hunter2"}
    return Reply(gzip.compress(page(HOSTILE, text).encode()), 203, headers)


def test_a_change_with_its_real_status_headers_and_times(watch, site, cli, tmp_path):
    began, site.pages["/"] = time.time(), served("ten")
    watch.start(header="X-Mine: hunter2")
    site.pages["/"] = served("twenty")
    watch.run()
    for ending in ("wacz", "html"):
        assert (
            cli("export", watch.name, "--change", watch.delta.pages[0].id, "--output", tmp_path / f"e.{ending}")[0] == 0
        )
    with zipfile.ZipFile(tmp_path / "e.wacz") as package:
        for resource in json.loads(package.read("datapackage.json"))["resources"]:
            assert resource["hash"] == f"sha256:{hashlib.sha256(package.read(resource['path'])).hexdigest()}"
        warc, lines = package.read("archive/data.warc.gz"), package.read("indexes/index.cdx").splitlines()
    assert b"hunter2" not in gzip.decompress(warc)
    printed, builds = (tmp_path / "e.html").read_text(), set()
    for entry in (json.loads(line.split(b" ", 2)[2]) for line in lines):
        record = next(ArchiveIterator(BytesIO(warc[int(entry["offset"]) :][: int(entry["length"])])))
        builds.add((record.http_headers.get_statuscode(), record.http_headers["X-Build"]))
        assert hashlib.sha256(record.content_stream().read()).hexdigest() in printed
    assert builds == {("203", "ten"), ("203", "twenty")}
    assert ("<del>ten</del> <ins>twenty</ins>" in printed, "<img" in printed) == (True, False)
    assert began - 0.01 <= watch.tracker.page(watch.name, "/", 1).fetched_at.timestamp() <= time.time()


def captures(path):
    """The date and body of each record that names a page."""
    with path.open("rb") as file:
        pages = (one for one in ArchiveIterator(file) if one.rec_headers["WARC-Target-URI"].startswith("http"))
        return [(one.rec_headers["WARC-Date"][:10], one.content_stream().read().decode()) for one in pages]


def test_an_imported_change_has_all_edits_and_the_dates_of_its_bytes(tracker, name, tmp_path):
    def prices(price, build):
        return (
            page("Prices", "".join(f"<p>Item number {n} of the list costs {price} euros." for n in range(450))) + build
        )

    def mirror(date):
        return write_mirror(tmp_path / date, {"/": bodies[date]})

    bodies = {"2020-01-01": prices(5, "<!-- 1 -->"), "2020-03-01": prices(5, "<!-- 2 -->"), "2020-04-01": prices(7, "")}
    tracker.add(name, "site.test")
    tracker.each(name, list(map(mirror, bodies)))
    (change,) = tracker.changes(name)
    expected = [(date, bodies[date]) for date in ("2020-01-01", "2020-04-01")]
    for ending in ("warc", "html"):
        tracker.export(name, tmp_path / f"e.{ending}", change=change.id)
    assert captures(tmp_path / "e.warc") == expected
    printed = (tmp_path / "e.html").read_text()
    for date, body in expected:
        assert f"{hashlib.sha256(body.encode()).hexdigest()} ({len(body):,} bytes, as captured {date}" in printed
    assert printed.count("<del>5</del> <ins>7</ins>") == 450

    bodies["2020-02-01"] = page("Prices", "Closed")
    tracker.backfill(name, mirror("2020-02-01"))
    tracker.export(name, tmp_path / "march.warc", 3)
    assert captures(tmp_path / "march.warc") == expected[:1]
    tracker.add(f"{name}-copy", "site.test")
    assert tracker.snapshot(f"{name}-copy", tmp_path / "march.warc").taken_at.month == 3


def test_a_printed_period_has_its_site_wide_edits(tracker, name, tmp_path):
    for date, fee in (("2020-01-01", "five"), ("2020-02-01", "nine")):
        pages = {f"/{n}.html": page(f"Item {n}", f"Shipping costs {fee} euros for every order.") for n in range(12)}
        write_mirror(tmp_path / "in" / date, pages | {"/": page("Shop", links=pages)})
    tracker.add(name, "site.test")
    tracker.each(name, sorted((tmp_path / "in").iterdir()))
    tracker.export(name, tmp_path / "e.html", since="2020")
    assert "on 12 pages: <del>five</del> <ins>nine</ins>" in (tmp_path / "e.html").read_text()


def test_a_period_can_be_filled_in_again(tracker, name, drugs, tmp_path):
    tracker.export("drugs", tmp_path / "all.wacz", since="2000")
    tracker.add(name, tracker.watch("drugs").query)
    tracker.backfill(name, tmp_path / "all.wacz")
    old, new = ([(one.url, one.change, one.reason) for one in tracker.changes(watch)] for watch in ("drugs", name))
    assert old == new


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://www.Example.com/", "com,example)/"),
        ("http://a.test:8080/Docs/?b=1&a=%7E", "test,a:8080)/docs?a=~&b=1"),
        ("http://a.test/caf%C3%A9%20x", "test,a)/caf%c3%a9%20x"),
    ],
)
def test_the_key_of_the_index(url, key):
    assert sort_key(url) == key
