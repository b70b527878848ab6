"""Neo4j Browser, as `db open` leaves it."""

import os
from collections import Counter
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from graphstore.server.browser import browser_address
from tests.support.site import page
from webdelta import Tracker


@pytest.mark.long
def test_signed_in_it_draws_the_delta_in_its_colours(cli, drugs, tab, monkeypatch, request):
    if "NEO4J_URI" in os.environ:
        # The tests' server is in a container, and only the local one serves the style.
        monkeypatch.delenv("NEO4J_URI")
        with Tracker() as local:
            request.addfinalizer(local.server.stop)
            local.demo()
    monkeypatch.setattr("webbrowser.open", tab.goto)
    status = cli.json("db", "open", "drugs")
    tab.get_by_test_id("password").fill(Path(status["password_file"]).read_text())
    tab.get_by_test_id("connect").click()
    expect(tab.get_by_text("Your sites in webdelta").last).to_be_visible()
    expect(tab.get_by_text("node.Added")).to_be_attached()
    tab.get_by_test_id("editor-Run").click()
    circles = tab.locator("g.node circle.b-outline")
    expect(circles).to_have_count(34)
    fills = Counter(circle.get_attribute("fill") for circle in circles.all())
    assert fills == {"#6fdd8b": 13, "#ffaba8": 11, "#fae17d": 9, "#d0d7de": 1}
    expect(tab.locator("g.node", has_text="Panacea")).to_have_count(1)

    for _ in range(4):
        tab.get_by_test_id("guideNextSlide").click()
    tab.get_by_text("AS citations").click()
    tab.get_by_test_id("editor-Run").click()
    expect(tab.get_by_role("table").first).to_contain_text("citations")
    assert "node.Added { color: #6fdd8b" in cli("db", "style")[1]


@pytest.mark.long
def test_a_server_named_by_neo4j_uri_is_opened_too(cli, server, drugs, tab, monkeypatch, tmp_path):
    uri, password = server
    for variable, value in {"NEO4J_URI": uri, "NEO4J_PASSWORD": password, "WEBDELTA_HOME": str(tmp_path)}.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setattr("webbrowser.open", tab.goto)
    status, out, _ = cli("db", "open", "drugs")
    assert (status, "db style" in out, password in out + tab.url) == (0, True, False)
    tab.get_by_test_id("password").fill(password)
    tab.get_by_test_id("connect").click()
    expect(tab.get_by_text("You are connected")).to_be_visible()
    tab.get_by_test_id("editor-Run").click()
    expect(tab.locator("g.node")).to_have_count(34)


def test_with_no_changes_it_says_so_and_draws_something_else(cli, cypher, watch, site, monkeypatch):
    def opened():
        (statement,) = parse_qs(urlsplit(cli.json("db", "open", watch.name)["url"]).query)["arg"]
        assert cypher(statement)
        return statement.splitlines()[0]

    monkeypatch.setattr("webbrowser.open", lambda url: None)
    site.pages["/"] = page("Start")
    watch.start()
    assert "draws its pages" in opened()
    site.pages["/"] = page("Start", "New")
    watch.run(), watch.run()
    assert "Snapshot 3 of w has no changes, so the query draws those of snapshot 2" in opened()


@pytest.mark.parametrize(
    ("advertised", "address"),
    [("localhost:7474", "db.test:7474"), (":80", "db.test:80"), ("browser.test:7474", "browser.test:7474")],
)
def test_a_server_that_calls_itself_localhost_is_where_bolt_reached_it(advertised, address):
    settings = {"server.http.enabled": "true", "server.http.advertised_address": advertised}
    assert browser_address(settings, "neo4j://db.test:7687") == f"http://{address}/browser/"
