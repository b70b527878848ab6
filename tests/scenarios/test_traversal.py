"""URLs, encodings, redirects, robots.txt and limits."""

import gzip
import random
import ssl
import time

import brotli
import pytest
import trustme

from tests.support.site import Reply, Site, page, redirect
from webdelta import WebdeltaError


@pytest.mark.parametrize(
    ("body", "type", "title"),
    [
        (b"<title>caf\xff</title>", "text/html; charset=utf-8", "caf\ufffd"),
        ("<meta charset=utf-8><title>café</title>".encode(), "text/html; charset=utf-88", "café"),
        ("<meta charset=windows-1251><title>Цены</title>".encode("cp1251"), "text/html", "Цены"),
        (b"<title>a\x00b</title><a href='/x\x00'>c\x00</a>", "text/html", "a\ufffdb"),
        ("<title>wide</title>".encode("utf-16"), "text/html", "wide"),
        (b"<TITLE>no type</TITLE>", None, "no type"),
    ],
)
def test_bytes_are_read_as_a_browser_would(site, watch, cypher, body, type, title):
    site.pages["/"] = Reply(body, type=type)
    watch.start(refetch_every=1)
    assert cypher("MATCH (d:Document {watch: $name}) RETURN d.title", name=watch.name) == [(title,)]
    watch.edit(connections=1)
    assert watch.run() == {}


def test_every_kind_of_link_in_sloppy_markup_is_followed(site, watch):
    site.pages["/"] = (
        "<svg><title>icon</title></svg><base href=/d/><table><a href=a>x<tr><td><A HREF=' b '>y"
        "<map><area href=c></table>"
        "<iframe src=frames></iframe><meta http-equiv=Refresh content=\"5; URL='e'\"><a href='http://[bad'>z</a>"
        "<template><a href=never></a></template><a href='javascript:void(0)'>j</a><a href='mailto:a@b.test'>m</a>"
    )
    site.pages |= {"/d/frames": "<frameset><frame src=f></frameset>", "*": lambda request: page(request.path)}
    assert watch.start().unknown == 0
    assert watch.pages() == ["/", "/d/a", "/d/b", "/d/c", "/d/e", "/d/f", "/d/frames"]


def test_a_cookie_round_trip_is_fetched_and_a_true_loop_is_unknown(site, watch):
    site.pages |= {"/": page("Start", links=["/a", "/x"]), "/x": redirect("/y"), "/y": redirect("/x")}
    site.pages["/a"] = lambda request: page("A") if request.headers["Cookie"] == "ok=1" else redirect("/set", 302)
    site.pages["/set"] = redirect("/a", 302, **{"Set-Cookie": "ok=1"})
    watch.start()
    assert (watch.pages(), watch.reasons()) == (["/", "/a"], {"/x": "redirect loop"})


def test_redirects_cost_no_hop_and_name_the_page_by_their_kind(site, watch, cypher):
    site.pages |= {
        "/": page("Start", links=[("/old", ""), ("/new", "New"), "/now"]),
        "/old": redirect("/mid"),
    }
    site.pages |= {"/mid": redirect("/new", 308), "/new": page("New"), "/now": redirect("/v1/", 302)}
    site.pages |= {"/v1/": page("One", links=["#top"]), "/v2/": page("One", links=["#top"])}
    watch.start(depth=1)
    assert watch.pages() == ["/", "/new", "/now"]
    assert cypher(
        "MATCH ({watch: $name})-[l:LINKS_TO]->({url: $url}) RETURN l.label, l.labels, l.hrefs",
        name=watch.name,
        url=f"{site.url}/new",
    ) == [("New", ["", "New"], [f"{site.url}/old", f"{site.url}/new"])]
    site.pages["/now"] = redirect("/v2/", 302)
    assert watch.run() == {}


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def secure(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with Site(tls=context) as site:
        site.pages |= {"/": page("Secure", links=["/a"]), "/a": page("A")}
        yield site


def test_a_start_that_redirects_to_https_goes_on(site, secure, watch, authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site.pages["/"] = redirect(f"{secure.url}/")
    watch.start(ca_file=tmp_path / "ca.pem")
    assert watch.pages() == [f"{secure.url}/", f"{secure.url}/a"]


def test_an_invalid_certificate_is_unknown_unless_the_watch_opts_out(site, secure, watch):
    site.pages["/"] = page("Start", links=[f"{secure.url}/"])
    watch.start(host=secure.host)
    assert watch.reasons()[f"{secure.url}/"].startswith("invalid TLS certificate")
    watch.edit(host=secure.host, insecure=True)
    assert watch.run() == {}
    assert f"{secure.url}/a" in watch.pages()


def test_a_start_with_no_scheme_takes_the_one_that_answers(site, secure, tracker, name):
    site.pages["/"] = page("Plain")
    for server in (site, secure):
        tracker.add(f"{name}-{server.port}", server.host, insecure=True)
        tracker.snapshot(f"{name}-{server.port}")
        assert next(iter(tracker.table(f"{name}-{server.port}"))).bindings["a"] == f"{server.url}/"


def test_a_start_that_redirects_to_its_twin_goes_on(site, tracker, name):
    """The test's server is the proxy, so these hosts are never looked up."""
    site.pages |= {
        "http://shop.test/": redirect("http://www.shop.test/"),
        "http://www.shop.test/a": page("A"),
    }
    site.pages["http://www.shop.test/"] = page("Shop", links=["/a"])
    tracker.add(name, "http://shop.test/", proxy=site.url)
    assert tracker.snapshot(name).pages == 2


@pytest.mark.parametrize("status", [301, 302])
def test_a_start_that_redirects_to_an_unrelated_host_widens_nothing(site, watch, status):
    with Site("127.0.0.2") as other:
        site.pages["/"] = redirect(f"{other.url}/", status)
        with pytest.raises(WebdeltaError, match=f"{other.host}.*out of scope"):
            watch.start()
        assert other.requests == []


def test_a_trap_stops_at_the_budget_and_what_is_not_reached_is_not_removed(site, watch, cli):
    site.pages["*"] = lambda request: page(request.path, links=["more/", f"?year={len(request.path)}"])
    watch.edit(depth=50, max_pages=20)
    status, _, err = cli("snapshot", watch.name)
    assert (status, len(site.asked())) == (0, 20)
    assert "page budget of 20" in err
    before = watch.pages()
    watch.edit(depth=50, max_pages=5)
    assert set(watch.run().values()) == {"unknown"}
    assert watch.pages() == before


def test_a_bug_on_a_fetching_thread_ends_the_crawl_and_stores_nothing(site, watch, monkeypatch):
    site.pages["/"] = page("Start")
    watch.start()
    monkeypatch.setattr("crawler.live.downloader.Downloader.get", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        watch.run()
    assert len(watch.tracker.log(watch.name)) == 1


def test_the_order_of_responses_does_not_matter(site, tracker, name):
    rng = random.Random(1)
    links = {f"/{n}": [f"/{rng.randrange(30)}" for _ in range(3)] for n in range(30)}

    def slowly(request):
        time.sleep(rng.random() / 50)
        return page(request.path, links=links[request.path])

    site.pages["*"] = slowly
    tables = []
    for connections in (1, 8, 9):
        tracker.add(f"{name}-{connections}", f"{site.url}/0", connections=connections, max_pages=15)
        tracker.snapshot(f"{name}-{connections}")
        tables.append(list(tracker.table(f"{name}-{connections}")))
    assert tables[0] == tables[1] == tables[2]
    assert len(tables[0]) == 15


def test_robots_txt(site, watch):
    site.pages |= {
        "/": page("Start", links=["/a", "/b.pdf", "/b.pdf2"]),
        "*": lambda request: page(request.path),
    }
    watch.start()
    site.asked()
    site.pages["/robots.txt"] = Reply("\ufeffUser-agent: *\nDisallow: /*.pdf$\n", type="text/plain")
    assert watch.run() == {"/b.pdf": "unknown"}
    assert site.asked() == ["/", "/a", "/b.pdf2"]
    site.pages["/robots.txt"] = 503
    with pytest.raises(WebdeltaError, match="host paused"):
        watch.run()
    assert site.asked() == []
    watch.edit(ignore_robots=True)
    assert watch.run() == {}


def dripping(start):
    def answer(request):
        request.wfile.write(start)
        while not request.server.site.closed.wait(0.05):
            request.wfile.write(b"x")

    return answer


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Reply(gzip.compress(b" " * 10**7), headers={"Content-Encoding": "gzip"}), "larger than max_size"),
        (
            Reply(brotli.compress(b" " * 10**7, quality=1), headers={"Content-Encoding": "br"}),
            "larger than max_size",
        ),
        (dripping(b"HTTP/1.1 200 OK\r\n\r\n"), "timed out"),
        (dripping(b"HTTP/1.1 200 OK\r\nX-Slow: "), "timed out"),
        (Reply(b"%PDF-1.7 not really", type="application/pdf"), "could not be read"),
        (Reply(b"[" * 10**5, type="application/json"), "could not be read"),
    ],
    ids=["gzip", "brotli", "slow body", "slow headers", "damaged PDF", "deep JSON"],
)
def test_one_bad_page_costs_only_itself(site, watch, fault, reason):
    site.pages |= {"/": page("Start", links=["/bad", "/good"]), "/bad": fault, "/good": page("Good")}
    watch.start(max_size="1 MB", timeout=2)
    assert watch.pages() == ["/", "/good"]
    assert watch.reasons()["/bad"].startswith(reason)


def test_markup_that_stalls_the_parser_is_stopped(site, watch, monkeypatch):
    monkeypatch.setattr("crawler.parser_pool.SECONDS", 1.5)
    site.pages |= {"/": page("Start", links=["/bad"]), "/bad": "<div>" * 10**6}
    watch.start()
    assert watch.reasons()["/bad"].startswith("could not be read within")


def test_a_very_long_url_is_stored(site, watch):
    path = "/" + "x" * 20_000
    site.pages |= {"/": page("Start", links=[path]), path: page("Long")}
    watch.start()
    assert watch.pages() == ["/", path]


def test_a_delay_spaces_the_requests_and_connections_are_bounded(site, watch):
    times, active, most = [], [], []

    def answer(request):
        times.append(time.monotonic())
        active.append(1)
        most.append(len(active))
        time.sleep(0.03)
        active.pop()
        return page(request.path, links=[f"/{n}" for n in range(8)])

    site.pages["*"] = answer
    watch.start(connections=2)
    assert max(most) <= 2
    times.clear()
    watch.edit(delay=0.1)
    watch.run()
    assert times[-1] - times[0] >= 0.7
