import json
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from crawler.archives.writer import write_warc
from crawler.records import Response
from tests.support.site import Reply, Site, page, redirect, write_mirror
from webdelta.cli import main

HOME = page("Home", "", ["/a/", "/b.html#part"])
OLD = {"/": HOME, "/a/": page("A"), "/b.html": page("B", "<a name=part></a>")}


@pytest.fixture
def gate(tmp_path, capsys, monkeypatch):
    """Takes folders as their pages. With no database to be had, since a gate needs none."""
    monkeypatch.setenv("WEBDELTA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NEO4J_URI", "bolt://127.0.0.1:9")
    made = iter(range(100))

    def side(given):
        if not isinstance(given, dict):
            return str(given)
        pages = {path: text for path, text in given.items() if text is not None}
        return str(write_mirror(tmp_path / str(next(made)), pages) / "site.test")

    def raw(old, new, *flags):
        return main(["gate", side(old), side(new), *map(str, flags)]), *capsys.readouterr()

    def run(old, new, *flags):
        status, out, err = raw(old, new, "--format", "json", *flags)
        assert status != 2, err
        found = json.loads(out)["problems"]
        assert status == bool(found)
        return [(one["kind"], one["url"]) for one in found]

    run.raw = raw
    return run


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("/a/ /c/", []),
        ("\ufeff# Moved\r\n/a   /c/   301  # for good\r\n", []),
        ("/a/* /c/:splat 302", []),
        ("/:section/ /c/", []),
        ("/a/ /c/index.html 200", []),
        ("/a/ https://elsewhere.example/", []),
        ("/a/ /c/\n/b.html /missing", []),
        ("/a/ /c/\n/b.html /missing 301!", [("broken", "/"), ("redirect", "/b.html")]),
        ("/a/ /c/\n/older/* /missing/", [("redirect", "/older/*")]),
        ("/a/ /x\n/x /a/", [("broken", "/"), ("redirect", "/a/"), ("redirect", "/x")]),
        ("/a/ /c/ 302 Country=nz", [("gone", "/a/"), ("broken", "/")]),
        ("/* /c/ 404", [("gone", "/a/"), ("broken", "/")]),
    ],
)
def test_redirect_rules(gate, rules, expected):
    assert gate(OLD, OLD | {"/a/": None, "/c/": page("A"), "/_redirects": rules}) == expected


def test_a_rule_that_is_dropped_or_was_always_wrong(gate):
    old = OLD | {"/_redirects": "/first /a/\n/wrong /missing"}
    assert gate(old, OLD | {"/_redirects": "/wrong /missing"}) == [("gone", "/first")]


def test_only_regressions_count(gate):
    def made(title, *links):
        return page(title, '<img src="/lost.png">', ["/legal", "#main", *links])

    old = {"/": made("Home"), "/a/": made("A", "/typo"), "/bare.html": "<p>No title<meta name=robots content=noindex>"}
    moved = {"/a/": '<meta http-equiv="refresh" content="0;url=/c/">', "/c/": made("A", "/typo")}
    assert gate(old, old | moved | {"/new/": made("New")}) == []
    assert gate(old, old | {"/": made("Home", "/typo")}) == [("broken", "/")]
    assert gate(old, old | moved | {"/c/": "<h1>A</h1>"}) == [("title", "/c/")]


def test_fragments_and_addresses_as_pages_write_them(gate):
    links = ["#", "#top", "#/route", "#:~:text=x", "#caf%C3%A9", "/b", "/a", "/b.html?v=2#part", "/my file.pdf#page=2"]
    links += ["mailto:a@example.com", "https://elsewhere.example/missing", "/a/index.html"]
    new = OLD | {"/c.html": page("C", '<p id="café">', links), "/my file.pdf": "%PDF-"}
    assert gate(OLD, new) == []
    assert gate(new, OLD | {"/c.html": page("C")}) == [("gone", "/my%20file.pdf")]
    absolute = OLD | {"/a/": page("A", "", ["https://example.com/docs/missing"])}
    assert gate(OLD, absolute, "--base-url", "example.com/docs") == [("broken", "https://example.com/docs/a/")]


def test_no_link_leads_out_of_the_folder(gate):
    assert gate(OLD, OLD | {"/a/": page("A", "", ["/..%2F..%2F0%2Fsite.test%2Fb.html"])}) == [("broken", "/a/")]


def test_live_sites_on_two_hosts(gate):
    with Site() as old, Site() as new:
        shared = {"/docs": redirect("/docs/"), "/docs/logo.png": Reply(b"PNG", type="image/png")}
        shared["/docs/"] = page("Home", "<img src=logo.png>", ["a", "b", "c", "d", ("/docs/?action=logout", "Log out")])
        old.pages = shared | {f"/docs/{name}": page(name) for name in "abcd"}
        new.pages = old.pages | {
            "/docs/logo.png": page("Anything"),
            "/docs/a": Reply(page("a"), headers={"X-Robots-Tag": "noindex"}),
            "/docs/b": redirect("/docs/nowhere"),
            "/docs/c": 403,
            "/docs/d": page("d", f'<link rel=canonical href="{old.url}/docs/d">'),
        }
        found = gate(f"{old.url}/docs", f"{new.url}/docs/")
        assert not [path for path in old.asked() + new.asked() if "logout" in path]
        assert [(kind, url.removeprefix(new.url)) for kind, url in found] == [
            ("broken", "/docs/"),
            ("asset", "/docs/"),
            ("redirect", "/docs/b"),
            ("noindex", "/docs/a"),
        ]
        assert f"Not checked: {new.url}/docs/c (HTTP 403)" in gate.raw(f"{old.url}/docs/", f"{new.url}/docs/")[1]
        assert gate.raw(old.url, new.url)[0::2] == (2, f"webdelta: {old.url}/ could not be checked: HTTP 404.\n")


def test_archives(gate, tmp_path):
    def archive(name, pages):
        responses = [Response(f"https://{name}.test{path}", 200, text.encode(), "text/html") for path, text in pages]
        with (tmp_path / f"{name}.warc.gz").open("wb") as file:
            list(write_warc(file, responses, datetime.now(UTC), packed=True))
        return file.name

    old = archive("old", OLD.items())
    new = archive("new", [("/", HOME + "<img src=/never-asked.png>"), ("/b.html", page("B"))])
    assert gate(old, OLD) == []
    assert [kind for kind, _ in gate(old, new)] == ["gone", "broken", "anchor"]


def test_accepted_problems(gate, tmp_path):
    new, file = OLD | {"/a/": None, "/b.html": page("B")}, tmp_path / "accepted.txt"
    for format in ("text", "json"):
        file.write_text(gate.raw(OLD, new, "--format", format)[1].replace("3 problems in 2 pages.", ""))
        assert gate(OLD, new, "--accept", file) == []
    file.write_text("# Retired\r\nGONE  /a/*\r\n\r\nbroken * /other\r\n", "utf-16")
    assert gate(OLD, new, "--accept", file, "--base-url", "https://x.test") == [
        ("broken", "https://x.test/"),
        ("anchor", "https://x.test/"),
    ]
    file.write_text("gone /a/\nborken /")
    status, _, error = gate.raw(OLD, new, "--accept", file)
    assert status == 2
    assert "line 2" in error
    assert "broken" in error


def test_text_from_pages_stays_text(gate):
    old = {"/": page("Home"), "/x.html": page("<b>|\x1b[31m]]></b>")}
    new = old | {"/x.html": "<p>Nothing"}
    suite = ElementTree.fromstring(gate.raw(old, new, "--format", "junit")[1])
    assert [case.get("classname") for case in suite.iter("testcase") if len(case)] == ["title", "h1"]
    assert suite.get("failures") == "2"
    assert "\\<b\\>\\|" in gate.raw(old, new, "--format", "markdown")[1]
    assert "\x1b" not in gate.raw(old, new)[1]


def test_a_side_that_is_no_build_is_an_error(gate, tmp_path):
    assert "no folder or archive" in gate.raw(OLD, tmp_path / "typo")[2]
    assert "holds no web page" in gate.raw(OLD, {"/README.md": "# Source"})[2]
