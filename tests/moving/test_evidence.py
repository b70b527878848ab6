import gzip
import hashlib
import json
import time
import zipfile
from io import BytesIO

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler.stored.wacz import sort_key
from tests.support.app import HOSTILE
from tests.support.site import Reply, page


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
