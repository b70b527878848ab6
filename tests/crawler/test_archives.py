"""Archives as other programs write them, record by record."""

import gzip
import re
from contextlib import closing
from types import SimpleNamespace

import pytest

from crawler.archives.archive import Archive
from crawler.errors import CrawlError, FetchError
from crawler.urls import Urls
from tests.support.packing import LONG, PACKERS

URL = "http://site.test/"


def record(kind, block, name="", to="", second=0, off=0, more=""):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {URL}\r\nWARC-Record-ID: <urn:{name}>\r\n{more}"
    head += f"WARC-Concurrent-To: <urn:{to}>\r\n" if to else ""
    head += f"Content-Length: {len(block) + off}\r\nWARC-Date: 2020-01-01T00:00:0{second}Z\r\n\r\n"
    return head.encode() + block + b"\r\n\r\n"


def http(body, *headers):
    return "\r\n".join(["HTTP/1.1 200 OK", "Content-Type: text/html", *headers, "", ""]).encode() + body


def asking(method):
    return f"{method} / HTTP/1.1\r\nHost: site.test\r\n\r\n".encode()


@pytest.fixture
def read(tmp_path):
    def get(*records, packed=False):
        (file := tmp_path / "file").write_bytes(b"".join(map(gzip.compress, records) if packed else records))
        previous = SimpleNamespace(pages={}, original=lambda *_: None)
        with closing(Archive([file], Urls(), previous, 10**6, lambda *_: True, lambda count: None)) as archive:
            return archive.get(URL, None)

    return get


@pytest.mark.parametrize("method", ["POST", "HEAD", "OPTIONS"])
@pytest.mark.parametrize("naming", ["request", "response", "neither"])
@pytest.mark.parametrize("order", ["qaQA", "aqAQ", "qQaA", "aAqQ"])
def test_only_the_answer_to_a_get_is_the_page(read, method, naming, order):
    def exchange(verb, body, request, response, second):
        return {
            request: record("request", asking(verb), request, response * (naming == "request"), second),
            response: record("response", http(body), response, request * (naming == "response"), second),
        }

    records = exchange("GET", b"page", "q", "a", 1) | exchange(method, b"other" * (method != "HEAD"), "Q", "A", 2)
    assert read(*(records[name] for name in order)).body == b"page"
    with pytest.raises(FetchError, match="not in the archive"):
        read(*(records[name] for name in order if name.isupper()))


def test_a_revisit_may_stand_for_a_body_that_a_post_got(read):
    digest = "WARC-Payload-Digest: sha1:AAAA\r\n"
    post = [record("response", http(b"page"), "a", more=digest), record("request", asking("POST"), "q", "a")]
    assert read(*post, record("revisit", http(b""), "b", second=1, more=digest)).body == b"page"


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
def test_a_packed_body_is_decoded_whole_or_not_at_all(read, coding, pack):
    def sent(body):
        return read(record("response", http(body, f"Content-Encoding: {coding}", f"Content-Length: {len(body)}"))).body

    packed = pack(LONG)
    assert sent(packed) == LONG
    for end in (5, len(packed) // 2, len(packed) - 1):
        with pytest.raises(FetchError, match="cut-off body"):
            sent(packed[:end])
    for decoded_already in (LONG, b'{"a": 1}', b"[1, 2, 3]", b"plain words", "<p>Ελλάδα".encode()):
        assert sent(decoded_already) == decoded_already


def test_chunks_must_end_with_the_last(read):
    def sent(body):
        return read(record("response", http(body, "Transfer-Encoding: chunked"))).body

    chunks = b"4;x=y\r\n<p>a\r\nA\r\n0123456789\r\n0\r\n"
    assert sent(chunks) == sent(chunks + b"Trailer: x\r\n\r\n") == b"<p>a0123456789"
    assert sent(b"1\r\nis a line, not a chunk") == b"1\r\nis a line, not a chunk"
    for end in range(len(b"4;x=y\r\n"), len(chunks)):
        with pytest.raises(FetchError, match="cut-off body"):
            sent(chunks[:end])


def test_recorded_headers_are_read_as_live_ones(read):
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n"
    found = read(record("response", hints + http(b"page", "Content-Type: text/plain")))
    assert (found.code, found.content_type, found.body) == (200, "text/plain", b"page")


def arc(off, about):
    block = b"1 0 Crawler\nURL IP-address Archive-date Content-type Archive-length\n" + about
    first = b"filedesc://a.arc 0.0.0.0 20200101000000 text/plain %d\n%s" % (len(block) + off, block)
    return first, b"%s 127.0.0.1 20200101000000 text/html %d\n%s\n" % (URL.encode(), len(http(b"page")), http(b"page"))


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("off", [-9, -3, -2, -1, 0, 1, 2, 3, 4, 5, 12])
def test_a_first_record_whose_length_is_a_little_off(read, off, packed):
    page = record("response", http(b"page"))
    files = [arc(off, about) for about in (b"", b"\n", b"<arcmetadata>\n</arcmetadata>\n")]
    files += [(record("warcinfo", b"software: some crawler\r\n", off=off), page)]
    files += [(record("response", http(b"page"), off=off), record("metadata", b"via: x"))]
    assert [read(*records, packed=packed).body for records in files] == [b"page"] * len(files)


def test_any_other_wrong_length_is_damage(read):
    info, page = record("warcinfo", b"x" * 200), record("response", http(b"page"))
    far_off = [(record("warcinfo", b"x" * 200, off=off), page) for off in (-100, 100)]
    for records in (*far_off, (info, record("response", http(b"page"), off=-3), page), (page[:-6],)):
        with pytest.raises(CrawlError, match="damaged at offset"):
            read(*records)


@pytest.mark.parametrize("off", [-5, 5])
def test_a_real_arc_whose_first_length_is_off(shared, tmp_path, off):
    whole = (shared / "suites/archives/warcio/example.arc").read_bytes()
    (file := tmp_path / "a.arc").write_bytes(re.sub(rb" 75\n", b" %d\n" % (75 + off), whole, count=1))
    with closing(Archive([file], Urls(), SimpleNamespace(pages={}), 10**6, lambda *_: True, print)) as archive:
        assert b"Example Domain" in archive.get("http://example.com/", None).body
