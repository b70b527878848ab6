"""Public conformance files, read from ../shared/suites."""

import json
import re
from base64 import b64decode

import pytest
import webencodings
from ada_url import URL
from warcio.archiveiterator import ArchiveIterator

from crawler.archives.warc import read_records
from crawler.content.page import ContentRules, Page
from crawler.live.robots import Robots
from crawler.records import Response
from crawler.urls import Urls, is_web


def test_urls(shared):
    """Links resolve by the WHATWG rules. Canonical form then drops what does not tell pages apart."""
    cases = [
        case
        for case in json.loads((shared / "suites/url/urltestdata.json").read_text("utf-8"))
        if isinstance(case, dict)
    ]
    wrong, checked = [], 0
    for case in cases:
        base = (case["base"] or "http://base.test/").partition("#")[0]
        needs_no_base = case["base"] is None and re.match(r"(?i)\s*https?://", case["input"])
        if not is_web(base) or not (case["base"] or needs_no_base) or re.search("[\ud800-\udfff]", case["input"]):
            continue
        checked += 1
        found = Urls().resolve(URL(base).href, case["input"])
        if case.get("failure") or not is_web(case["href"]):
            right = found is None or (not case.get("failure") and found == case["href"].partition("#")[0])
        else:
            expected = f"{case['protocol']}//{case['host']}{case['pathname']}{case['search']}"
            expected = re.sub(
                "%[0-9a-fA-F]{2}",
                lambda m: c if re.match(r"[\w.~-]", c := chr(int(m[0][1:], 16)), re.A) else m[0].upper(),
                expected,
            )
            right = found == expected
        wrong += [] if right else [(case["input"], found)]
    assert checked > 400
    assert wrong == []


def test_encodings(shared):
    wrong, checked = [], 0
    for file in sorted((shared / "suites/encoding").glob("*.dat")):
        for number, (data, name) in enumerate(re.findall(rb"(?s)#data\n(.*?)\n#encoding\n(\S+)", file.read_bytes())):
            checked += 1
            # Bytes that each encoding reads differently, and that a guess takes for windows-1252.
            tail = b"" if data.startswith((b"\xfe\xff", b"\xff\xfe")) else b" caf\xe9 cr\xe8me br\xfbl\xe9e"
            page = Page(
                "http://a.test/", Response("http://a.test/", 200, data + tail, "text/html"), Urls(), ContentRules()
            )
            if page.markup[-12:] != webencodings.decode(data + tail, name.decode())[0][-12:]:
                wrong.append(f"{file.name} {number}")
    assert checked > 80
    # docs/crawling.md explains each.
    assert wrong == [*(f"tests1.dat {n}" for n in (11, 12, 54, 55, 56)), "tests2.dat 4", "tests2.dat 10"]


def test_robots(shared):
    cases = [
        case for case in json.loads((shared / "suites/robots/cases.json").read_text()) if not case["google_specific"]
    ]
    wrong = [
        (case["file"], case["url"], case["useragent"])
        for case in cases
        if Robots(b64decode(case["robotstxt_b64"]), case["useragent"]).allows(case["url"]) != case["allowed"]
    ]
    assert len(cases) > 100
    # These expect an escaped and an unescaped spelling of one path to differ.
    assert [(file, url.rpartition("/")[2]) for file, url, _ in wrong] == [
        ("non-ascii-paths.textproto", end) for end in ("ツ", "ツ", "baz")
    ]


@pytest.mark.parametrize("folder", ["warcio", "py-wacz", "webarchive-commons"])
def test_archives_give_every_capture(shared, folder):
    files = [file for file in (shared / "suites/archives" / folder).iterdir() if file.suffix]
    assert files
    for file in files:
        urls = [record.url for record in read_records(file, 10**7)]
        assert urls, file
        if file.suffix != ".wacz":
            with file.open("rb") as stream:
                records = ArchiveIterator(stream, arc2warc=True)
                captures = [r for r in records if r.rec_type in ("response", "revisit", "resource")]
            assert urls == [record.rec_headers["WARC-Target-URI"] for record in captures]


@pytest.mark.parametrize(
    ("file", "start", "title"),
    [
        *(
            (f"warcio/example{kind}", "example.com", "Example Domain")
            for kind in (".warc", ".warc.gz", ".arc", ".arc.gz", "-resource.warc.gz")
        ),
        ("warcio/example-iana.org-chunked.warc", "www.iana.org", "Internet Assigned Numbers Authority"),
        ("py-wacz/example-iana.warc", "example.com", "Example Domain"),
        ("py-wacz/valid_example_1.wacz", "www.example.com", "Example Domain"),
        ("webarchive-commons/IAH-urls-wget.warc.gz", "www.archive.org", "Internet Archive"),
    ],
)
def test_archives_import(shared, tracker, cypher, name, file, start, title):
    tracker.add(name, start, depth=0)
    tracker.snapshot(name, shared / "suites/archives" / file)
    assert cypher("MATCH (d:Document {watch: $name}) RETURN d.title STARTS WITH $title", name=name, title=title) == [
        (True,)
    ]
