"""The web app, run by its command, through HTTP and a real Chromium."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
import uvicorn
from playwright.sync_api import expect

from tests.support.site import Site, page
from webdelta.web.backend import Backend
from webdelta.web.serving import create_app

ROOT = Path(__file__).parents[2]
HOSTILE = '<img src="http://outside.test/x" onerror=alert(1)>'


@contextmanager
def serving(**environment):
    command = [sys.executable, "-m", "webdelta", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            yield process.stdout.readline().split()[3].rstrip("/")
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def app(drugs):
    with serving() as url:
        yield url


def test_the_drug_query_can_be_drawn_from_nothing(app, tab, tracker, name):
    tab.goto(f"{app}/new")
    for value in ("www.panacea.gov", "drug list", "side effects", "uses"):
        tab.get_by_role("button", name="Add a page").click()
        if value != "www.panacea.gov":
            tab.get_by_role("button", name="Add a predicate").click()
        tab.get_by_label("Value", exact=True).fill(value)
    tab.get_by_label("Variable", exact=True).fill("k")
    expect(tab.locator(".node.trouble")).to_contain_text("b is in no connectivity")
    tab.locator("[data-id=a]").drag_to(tab.locator("[data-id=b]"))
    for target, most in (("c", "6"), ("k", "3")):
        tab.locator("[data-id=b]").click()
        tab.get_by_label(f"Join to {target}").click()
        tab.get_by_label("Most links").fill(most)
    tab.locator("[data-id=c]").click()
    tab.get_by_label("Variable", exact=True).fill("d")
    tab.get_by_label("Preview against").select_option("drugs")
    tab.get_by_role("button", name="Preview").click()
    expect(tab.locator("#counts")).to_contain_text("a matches 1, b matches 5, d matches 9, k matches 9")
    tab.get_by_label("Name of the watch").fill(name)
    tab.get_by_role("button", name="Save").click()
    tab.wait_for_url(f"**/watches/{name}")

    tracker.snapshot(name, ROOT / "webdelta" / "example" / "2000-01-15")
    published = json.loads((ROOT / "tests" / "webdelta" / "panacea_expected.json").read_text())["old_table"]
    assert sorted(one.pages for one in tracker.table(name)) == sorted(published)


def test_text_redraws_and_its_errors_show_in_place(app, tab):
    tab.goto(f"{app}/watches/drugs/edit")
    expect(tab.locator(".node")).to_have_count(4)
    tab.get_by_label("Query text").fill('a[url] EQUALS "x.test"\na<-{2,1}>b')
    expect(tab.get_by_role("alert")).to_contain_text("Line 2, column 5")
    tab.get_by_label("Query text").fill('a[url] EQUALS "x.test"\na<-{1,2}>b')
    expect(tab.locator(".label title")).to_have_text(["1 to 2 links"])
    expect(tab.get_by_role("alert")).to_be_hidden()


def test_a_drawing_means_what_its_text_meant(app):
    text = """a[url] IN ("x.test", "y.test/a b") b["p > .x"] NOT EXISTS b[size] > "1 kB" c[text] MATCHES "\\d\\"+"
    c[".price"] < 2.5 e[rel] EQUALS "next" a<->b AND (b<e{0,2}>c OR a<->c) ignore IN ("nav", "footer")"""
    drawing = requests.post(f"{app}/api/drafts/text", json={"query": text}).json()["drawing"]
    again = requests.post(f"{app}/api/drafts/drawing", json=drawing).json()
    assert (again["drawing"], again["error"], len(drawing["edges"])) == (drawing, None, 4)


def test_from_adding_a_site_to_its_delta_and_versions(app, tab, site, name):
    go_on = threading.Event()
    site.pages = {"/": page("Start", links=["/a"]), "/a": lambda request: go_on.wait(30) and page(HOSTILE, "one")}
    tab.goto(app)
    tab.get_by_role("link", name="Add a watch").click()
    tab.get_by_label("URL of a site").fill(site.url)
    tab.get_by_role("button", name="Watch this site").click()
    tab.get_by_label("Name of the watch").fill(name)
    tab.get_by_role("button", name="Save").click()
    tab.get_by_role("button", name="Take a snapshot").click()
    expect(tab.get_by_role("status")).to_contain_text("Crawling: 1 of")
    go_on.set()
    expect(tab.get_by_text("There is one snapshot")).to_be_visible()

    site.pages["/a"] = page(HOSTILE, f"two {HOSTILE}<script>alert(1)</script>")
    tab.get_by_role("button", name="Take a snapshot").click()
    expect(tab.locator("tr")).to_have_count(3)
    tab.get_by_role("button", name="Compare").click()
    tab.locator(".node.modified").click()
    tab.get_by_role("link", name="All versions").click()
    expect(tab.locator("td", has_text=HOSTILE)).to_have_count(3)
    tab.get_by_role("link", name="What changed").click()
    expect(tab.locator("del, ins")).to_have_text(["one", "two"])

    site.pages["/"] = 500
    tab.goto(f"{app}/watches/{name}")
    tab.get_by_role("button", name="Take a snapshot").click()
    expect(tab.get_by_role("status")).to_contain_text("HTTP 500")
    tab.goto(app)
    expect(tab.locator(".watch", has_text=site.url)).to_contain_text("No snapshot was made")


def test_the_api_is_described_and_agrees_with_the_commands(app, cli):
    assert "/api/watches/{name}/diff" in requests.get(f"{app}/api/openapi.json").json()["paths"]
    assert requests.get(f"{app}/api/watches/drugs/diff").json() == cli.json("diff", "drugs")
    assert requests.get(f"{app}/api/watches/drugs/show", {"url": "/"}).json() == cli.json("show", "drugs", "/")
    missing = requests.get(f"{app}/api/watches/drugs/diff", {"old": 9})
    assert (missing.status_code, missing.json()["error"]["message"][:23]) == (404, "drugs has no snapshot 9")


def test_another_site_can_neither_read_nor_change(app, tab):
    with Site("127.0.0.2") as other:
        other.pages["/"] = page("Other")
        tab.goto(other.url)
        assert tab.evaluate("url => fetch(url).then(r => r.text(), () => 'refused')", f"{app}/api/watches") == "refused"
    for headers in (
        {"Host": "rebound.test"},
        {"Origin": other.url},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert requests.post(f"{app}/api/watches/absent/snapshots", headers=headers).status_code == 403
    assert requests.post(f"{app}/api/watches/absent/snapshots", headers={"Origin": app}).status_code == 404
    assert "frame-ancestors 'none'" in requests.get(app).headers["Content-Security-Policy"]


def test_the_api_reads_no_file_and_no_variable_that_a_request_names(app, tracker, name, tmp_path):
    def save(query):
        return requests.put(f"{app}/api/watches/{name}", json={"query": query, "replace": True})

    (file := tmp_path / "q.cq").write_text(start := 'a[url] EQUALS "site.test"\n')
    assert save(str(file)).status_code == 422
    assert requests.post(f"{app}/api/drafts/site", json={"url": str(file)}).status_code == 422
    for line in (
        'header EQUALS "X: env:HOME"',
        'proxy EQUALS "env:HOME"',
        f'cookies EQUALS "{file}"',
        'ca_file EQUALS "x"',
    ):
        assert "only be set with `webdelta add`" in save(start + line).text
    kept = tracker.add(name, start, basic_auth="env:SIGN_IN").query
    assert save(kept + "a<->b").status_code == 200
    for query in (kept.replace("site.test", "other.test"), kept + 'proxy EQUALS "http://other.test"'):
        assert save(query).status_code == 422


def test_other_addresses_need_a_token(cli, drugs, site):
    status, _, err = cli("serve", "--bind", "0.0.0.0")
    assert (status, "WEBDELTA_TOKEN" in err) == (2, True)
    assert "may be in use" in cli("serve", "--port", site.port)[2]
    with serving(WEBDELTA_TOKEN=(token := "x" * 16)) as url:
        attempts = [
            {},
            {"auth": ("me", "wrong")},
            {"auth": ("me", token)},
            {"headers": {"Authorization": f"Bearer {token}"}},
        ]
        assert [requests.get(url, **attempt).status_code for attempt in attempts] == [401, 401, 200, 200]


def test_a_stopped_database_gets_a_page_that_says_what_to_do(tab, tmp_path, monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)
    config = uvicorn.Config(create_app(Backend(tmp_path), None), host="127.0.0.1", port=0, log_config=None)
    server, listener = uvicorn.Server(config), config.bind_socket()
    listener.listen()
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    try:
        assert tab.goto(f"http://127.0.0.1:{listener.getsockname()[1]}/").status == 503
        expect(tab.locator("main")).to_contain_text("webdelta db start")
    finally:
        server.should_exit = True
        thread.join()


def test_the_history_can_be_questioned(app, tab):
    tab.goto(f"{app}/watches/drugs/changes")
    tab.get_by_label("Where").fill('x[title] CONTAINS "cancer"')
    tab.get_by_role("button", name="Filter").click()
    expect(tab.get_by_role("alert")).to_contain_text("Choose from a, b, d, k")
    tab.get_by_label("Where").fill('b[title] CONTAINS "cancer"')
    tab.get_by_role("button", name="Filter").click()
    tab.get_by_role("link", name="Cancer Drug List").click()
    expect(tab.get_by_role("cell", name="modified")).to_be_visible()
    tab.get_by_role("link", name="Trends").click()
    expect(tab.locator("path.series")).to_have_count(1)

    tab.get_by_role("link", name="Ask").click()
    for language, text, shown in (
        ("algebra", "project(added(drugs), b)", "Heart Drug List"),
        ("cypher", f"RETURN '{HOSTILE}' AS x", HOSTILE),
        ("query:drugs", 'a[url] EQUALS "www.panacea.gov/cancer/"', "1 tuple"),
    ):
        tab.get_by_label("Language").select_option(language)
        tab.get_by_label("Question").fill(text)
        tab.get_by_role("button", name="Run").click()
        expect(tab.locator("#answer")).to_contain_text(shown)


def test_the_api_answers_as_the_commands_do(app, cli):
    for path, command in (
        ("watches/drugs/changes?change=added&since=2000", "changes drugs --change added --since 2000"),
        ("trends?watch=drugs", "trends drugs"),
    ):
        assert requests.get(f"{app}/api/{path}").json() == cli.json(*command.split())
    assert len(requests.post(f"{app}/api/algebra", json={"text": "added(drugs)"}).json()["tuples"]) == 4
    assert requests.post(f"{app}/api/cypher", json={"text": "CREATE ()"}).status_code == 422
    assert "snapshot 2: 13 added" in requests.get(f"{app}/watches/drugs/feed.atom").text


def test_malformed_requests_get_the_documented_error_on_every_route(app):
    bodies = [b"{", b"\xff\xfe\xfd", b"[]", b"", b"[" * 100_000]
    for value in (b"NaN", b"-Infinity", b"1e999", b'"\\ud800"', b'"\xed\xa0\x80"', b'"caf\xe9"'):
        bodies.append(b'{"query": X, "text": X, "url": X, "settings": [X]}'.replace(b"X", value))
    routes = requests.get(f"{app}/api/openapi.json").json()["paths"]
    asked = [("get", "/api/nothing", None), ("delete", "/api/watches", None), ("get", "/api/watches/%ff", None)]
    asked += [("get", "/api/watches/drugs/show", None), ("post", "/api/cypher", b" " * 5_000_001)]
    for path, methods in (routes | {"/api/ask/cypher": {"post": {"requestBody": True}}}).items():
        path = path.replace("{name}", "drugs")
        for method, described in methods.items():
            asked += [(method, path, body) for body in bodies if "requestBody" in described]
            if method == "get" and path.startswith("/api/"):
                asked += [(method, f"{path}?url=/&where={wrong}", None) for wrong in ("%ff", "%ed%a0%80")]
    assert len(asked) > 100
    with requests.Session() as session:
        for method, path, body in asked:
            answer = session.request(method, app + path, data=body, headers={"Content-Type": "application/json"})
            assert 400 <= answer.status_code < 500, (path, body)
            assert answer.json()["error"].keys() >= {"message", "line", "column"}, (path, body)
    missing = requests.post(f"{app}/api/drafts/text", json={}).json()
    assert "query" in missing["error"]["message"]
    assert missing["detail"][0]["loc"] == ["body", "query"]
