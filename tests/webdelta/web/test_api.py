"""The JSON API, and what guards the app."""

import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import commanded, threaded
from tests.support.site import Site, page

pytestmark = pytest.mark.usefixtures("drugs")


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
        assert "which the app cannot do" in save(start + line).text
    kept = tracker.add(name, start, basic_auth="env:SIGN_IN").query
    assert save(kept + "a<->b").status_code == 200
    for query in (kept.replace("site.test", "other.test"), kept + 'proxy EQUALS "http://other.test"'):
        assert save(query).status_code == 422


def test_other_addresses_need_a_token(cli, drugs, site):
    status, _, err = cli("serve", "--bind", "0.0.0.0")
    assert (status, "WEBDELTA_TOKEN" in err) == (2, True)
    assert "may be in use" in cli("serve", "--port", site.port)[2]
    with commanded("serve", WEBDELTA_TOKEN=(token := "x" * 16)) as url:
        attempts = [
            {},
            {"auth": ("me", "wrong")},
            {"auth": ("me", token)},
            {"headers": {"Authorization": f"Bearer {token}"}},
        ]
        assert [requests.get(url, **attempt).status_code for attempt in attempts] == [401, 401, 200, 200]


def test_a_stopped_database_gets_a_page_that_says_what_to_do(tab, tmp_path, monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)
    with threaded(tmp_path) as url:
        assert tab.goto(url).status == 503
        expect(tab.locator("main")).to_contain_text("webdelta db start")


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
        path = path.replace("{name}", "drugs").replace("{id}", "absent")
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
