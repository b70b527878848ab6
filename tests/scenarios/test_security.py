"""Text stays text, local files stay unread, and secrets go only where they belong."""

import os
import stat
from base64 import b64encode
from contextlib import closing

import pytest

from crawler.errors import FetchError
from crawler.live.credentials import Access
from crawler.live.downloader import Downloader, Limits
from crawler.scope import Scope
from tests.support.site import Reply, Site, page, redirect, write_mirror
from webdelta import WebdeltaError

HOSTILE = "\x1b[2J<b>\"'`}) DETACH DELETE n // =SUM(1) $watch"


def test_hostile_text_stays_text(site, watch, cli):
    site.pages["/"] = page("Start")
    watch.start()
    site.pages |= {"/": page(HOSTILE, links=[("/a'`", HOSTILE)]), "*": page(HOSTILE)}
    watch.run()
    assert [change["title"] for change in cli.json("diff", watch.name)["pages"]] == [HOSTILE, HOSTILE]
    for command in (
        ("diff", watch.name),
        ("show", watch.name, "/"),
        ("log", HOSTILE),
        ("add", HOSTILE, site.url),
    ):
        _, out, err = cli(*command)
        assert "DETACH DELETE" in out + err
        assert "\x1b" not in out + err


@pytest.mark.parametrize(
    "start", ["file:///etc/hosts", "FILE:/etc/hosts", " file://localhost/x", "fi\tle:///x", "ftp://x/"]
)
def test_only_the_web_can_be_a_start(tracker, name, start):
    for target in (start, f'a[url] EQUALS "{start}"'):
        with pytest.raises(WebdeltaError, match="Only http and https"):
            tracker.add(name, target)


def test_a_link_a_redirect_or_an_entity_reads_no_file(site, watch, tmp_path):
    (file := tmp_path / "private.html").write_text(page("Private"))
    entity = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "{file.as_uri()}">]><urlset><url><loc>&x;</loc></url></urlset>'
    feed = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{file.as_uri()}">]>'
    feed += "<rss><channel><item><title>&x;</title></item></channel></rss>"
    site.pages["/"] = page("Start", links=[file.as_uri(), f"FiLe:{file}", "/go", "/map.xml", "/feed.xml"])
    site.pages |= {"/go": redirect(file.as_uri()), "/map.xml": Reply(entity, type="text/xml")}
    site.pages["/feed.xml"] = Reply(feed, type="text/xml")
    watch.start()
    assert watch.pages() == ["/", "/feed.xml"]
    assert sorted(watch.reasons()) == ["/go", "/map.xml"]
    assert "Private" not in watch.tracker.diff(watch.name).marked("/feed.xml")


def test_nothing_leads_out_of_a_mirror(tracker, name, tmp_path):
    (tmp_path / "private.html").write_text(page("Private"))
    links = [
        "../../private.html",
        "/..%2f..%2fprivate.html",
        "/link.html",
        "/folder/private.html",
        "//../private.html",
    ]
    mirror = write_mirror(tmp_path / "mirror", {"/": page("Start", links=links)})
    (mirror / "site.test" / "link.html").symlink_to(tmp_path / "private.html")
    (mirror / "site.test" / "folder").symlink_to(tmp_path)
    tracker.add(name, "site.test", whole_site=True)
    assert tracker.snapshot(name, mirror).pages == 1


def test_hosts_out_of_scope_are_never_asked(site, watch, cli):
    with Site("127.0.0.2") as other, Site() as other_port:
        site.pages["/"] = page("Start", links=[f"{other.url}/a", f"{other_port.url}/b", "/moved", "/now"])
        site.pages |= {"/moved": redirect(f"{other.url}/c"), "/now": redirect(f"{other.url}/d", 302)}
        site.pages["/robots.txt"] = redirect(f"{other.url}/robots.txt")
        watch.edit(whole_site=True)
        assert "Left out 3 link(s)" in cli("snapshot", watch.name)[2]
        assert other.requests == other_port.requests == []


def test_a_wildcard_does_not_reach_a_private_address(site):
    """The resolver is a stand-in that points every name at the test's own server."""
    starts = ["http://shop.test/"]
    web = Downloader(
        starts,
        Scope(starts, ["*.shop.test"]),
        Limits(),
        Access(),
        lambda *_: True,
        lambda name: ["127.0.0.1"],
    )
    with closing(web), pytest.raises(FetchError, match="private address"):
        web.get(f"http://inner.shop.test:{site.port}/", None)
    assert site.requests == []


def test_credentials_stay_with_their_origin_and_out_of_the_graph(site, watch, cli, cypher, tracker, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "s3cr3t-env")
    with Site() as other:
        site.pages |= {"/": page("Start", links=["/away"]), "/away": redirect(f"{other.url}/", 302)}
        other.pages["/"] = page("Other")
        flags = [
            "--header",
            "X-Token: env:SHOP_TOKEN",
            "--header",
            "X-Typed: s3cr3t-typed",
            "--user-agent",
            "Mine/1",
        ]
        said = cli("add", watch.name, f"http://ann:s3cr3t-url@{site.host}/", "--host", other.host, *flags)
        said += cli("snapshot", watch.name) + cli("explain", watch.name) + cli("list", "--format", "json")
    own, away = site.requests[-1][1], other.requests[-1][1]
    expected = [f"Basic {b64encode(b'ann:s3cr3t-url').decode()}", "s3cr3t-env", "s3cr3t-typed", "Mine/1"]
    names = ("Authorization", "X-Token", "X-Typed", "User-Agent")
    assert ([own[name] for name in names], [away[name] for name in names]) == (
        expected,
        [None, None, None, "Mine/1"],
    )
    assert "s3cr3t" not in repr([said, cypher("MATCH (n {watch: $name}) RETURN properties(n)", name=watch.name)])

    files = [file for file in (tracker.server.home / "secrets").iterdir() if "s3cr3t" in file.read_text()]
    assert len(files) == 2
    assert os.name == "nt" or {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    monkeypatch.delenv("SHOP_TOKEN")
    assert "SHOP_TOKEN, which is not set" in cli("snapshot", watch.name)[2]
    tracker.remove(watch.name)
    assert not any(file.exists() for file in files)


@pytest.mark.parametrize(
    "line", ['basic_auth EQUALS "ann:pw"', 'header EQUALS "Cookie: a=b"', 'proxy EQUALS "http://a:b@c"']
)
def test_a_secret_written_into_a_query_is_refused(tracker, name, line):
    with pytest.raises(WebdeltaError, match="env:NAME"):
        tracker.add(name, f'a[url] EQUALS "localhost"\nCOUPLING_QUERY::{line}')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_browsers_cookies_are_sent(site, watch, tmp_path, encoding):
    rows = ["# HTTP Cookie File", "", "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tabc"]
    rows += ["127.0.0.1\tFALSE\t/\tFALSE\t1\texpired\tx", ".other.test\tTRUE\t/\tFALSE\t0\tforeign\tx"]
    (file := tmp_path / "cookies.txt").write_bytes("\r\n".join(rows).encode(encoding))
    site.pages["/"] = page("Start")
    watch.start(cookies=file)
    assert site.requests[-1][1]["Cookie"] == "session=abc"
    file.write_text('[{"name": "session"}]')
    with pytest.raises(WebdeltaError, match=r"line 1 .* cookies\.txt"):
        watch.run()


def test_a_proxy_gets_its_password(site, tracker, name):
    site.pages["http://shop.test/"] = page("Shop")
    tracker.add(name, "http://shop.test/", proxy=f"http://ann:pw@{site.host}")
    tracker.snapshot(name)
    assert site.requests[-1][1]["Proxy-Authorization"] == f"Basic {b64encode(b'ann:pw').decode()}"
