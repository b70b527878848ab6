"""Neo4j Browser, as `db open` leaves it."""

import os
from collections import Counter
from pathlib import Path

from playwright.sync_api import expect

from webdelta import Tracker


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
    expect(tab.get_by_text("node.Added")).to_be_attached()
    tab.get_by_test_id("editor-Run").click()
    circles = tab.locator("g.node circle.b-outline")
    expect(circles).to_have_count(34)
    fills = Counter(circle.get_attribute("fill") for circle in circles.all())
    assert fills == {"#6fdd8b": 13, "#ffaba8": 11, "#fae17d": 9, "#d0d7de": 1}
    expect(tab.locator("g.node", has_text="Panacea")).to_have_count(1)
    assert "node.Added { color: #6fdd8b" in cli("db", "style")[1]
