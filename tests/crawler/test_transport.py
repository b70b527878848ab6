"""Each request gets its own final answer, whole or not at all."""

import gzip
import select
import socket
from contextlib import closing

import pytest
import requests

from crawler.errors import FetchError
from crawler.live.transport import Transport
from tests.support.packing import LONG, PACKERS
from tests.support.site import Reply, Site

INTERIM = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 102\r\n\r\n" * 2


@pytest.fixture
def get(tls):
    def send(url, proxy=None, address=None, limit=10**6):
        request = requests.Request("GET", url).prepare()
        return transport.send(request, {"all": proxy} if proxy else {}, address, lambda answer: limit)

    with closing(Transport(1, 20, tls[1])) as transport:
        yield send


def tunnel_to(site):
    def connect(request):
        request.wfile.write(INTERIM + b"HTTP/1.1 200 Connected\r\n\r\n")
        with socket.create_connection(("127.0.0.1", site.port)) as far:
            other = {far: request.connection, request.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)

    return connect


@pytest.mark.parametrize("proxied", [False, True])
@pytest.mark.parametrize("secure", [False, True])
def test_an_interim_answer_is_never_the_final_one(get, tls, monkeypatch, secure, proxied):
    def hinted(request):
        peers.add(request.client_address)
        request.wfile.write(INTERIM)
        return request.path[-1]

    peers = set()
    monkeypatch.setattr("tests.support.site._Handler.do_CONNECT", lambda self: self.do_GET(), raising=False)
    with Site(tls=tls[0] if secure else None) as site, Site() as proxy:
        site.pages["*"] = hinted
        proxy.pages["*"] = tunnel_to(site) if secure else hinted
        answers = [get(f"{site.url}/{name}", proxied and proxy.url) for name in "abc"]
    assert [(answer.status, body) for answer, body in answers] == [(200, b"a"), (200, b"b"), (200, b"c")]
    assert len(peers) == 1


def test_interim_answers_without_end_meet_the_deadline(site):
    def endless(request):
        while not site.closed.wait(0.01):
            request.wfile.write(INTERIM)

    site.pages["/"] = endless
    with closing(Transport(1, 0.3, True)) as transport, pytest.raises(FetchError, match="timed out"):
        transport.send(requests.Request("GET", site.url).prepare(), {}, None, lambda answer: 100)


@pytest.mark.parametrize("secure", [False, True])
def test_the_checked_address_is_used_under_the_hosts_own_name(get, tls, secure):
    with Site("127.0.0.2", tls[0] if secure else None) as site:
        site.pages["/"] = Reply("shop", headers={"Connection": "close"})
        url = site.url.replace("127.0.0.2", "shop.localhost")
        assert [get(url, address="127.0.0.2")[1] for _ in range(2)] == [b"shop"] * 2
        assert {headers["Host"] for _, headers in site.requests} == {f"shop.localhost:{site.port}"}
        if secure:
            with pytest.raises(FetchError, match="invalid TLS certificate"):
                get(url.replace("shop", "other"), address="127.0.0.2")


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
def test_part_of_a_packed_body_is_no_page(get, site, coding, pack):
    packed, headers = pack(LONG), {"Content-Encoding": coding}
    for end in (5, len(packed) // 2, len(packed) - 1):
        site.pages["/"] = Reply(packed[:end], headers=headers)
        with pytest.raises(FetchError, match="cut-off body"):
            get(site.url)
    site.pages |= {"/": Reply(packed, headers=headers), "/moved": Reply(packed[:99], 301, headers)}
    assert get(site.url, limit=len(LONG))[1] == LONG
    assert get(f"{site.url}/moved")[0].status == 301
    site.pages["/"] = Reply(pack(b" " * 10**7), headers=headers)
    assert get(site.url, limit=20_000)[1] == b" " * 20_001


def test_what_browsers_pass_over_is_passed_over(get, site):
    for coding, sent, body in [("gzip", gzip.compress(b"a") + b"\0\n", b"a"), ("utf-8", b"a", b"a"), ("br", b"", b"")]:
        site.pages["/"] = Reply(sent, headers={"Content-Encoding": coding})
        assert get(site.url)[1] == body


@pytest.mark.parametrize(
    ("first", "second", "meant"),
    [
        ("text/html", "text/html", "text/html"),
        ("text/plain;charset=gbk", "text/html", "text/html"),
        ("text/html;charset=gbk", "text/html;x=y", "text/html;x=y;charset=gbk"),
        ("text/html;charset=gbk", "text/html;charset=koi8-r", "text/html;charset=koi8-r"),
        ('text/html;x="a,b/c"', "*/*", 'text/html;x="a,b/c"'),
        ("text/html", "cannot-parse", "text/html"),
    ],
)
def test_a_type_sent_twice(get, site, first, second, meant):
    site.pages["/"] = Reply("a", type=first, headers={"content-type": second})
    assert get(site.url)[0].headers.get("Content-Type") == meant
