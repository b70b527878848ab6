"""The app among other programs: a TLS proxy, an HTTPS site, a spreadsheet and Neo4j Browser."""

import csv
import subprocess
from urllib.parse import parse_qsl, urlsplit

import feedparser
import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import press, shop, shop_page
from tests.support.site import Reply, Site
from webdelta.web.accounts import Accounts

_OF_THE_BODY = ("content-length", "content-type", "transfer-encoding")


def forwarding(app):
    """What a proxy does that names neither the scheme nor the host that it was asked for."""

    def forward(request):
        headers = {name: value for name, value in request.headers.items() if name.lower() != "host"}
        how = {"headers": headers | {"Accept-Encoding": "identity"}, "data": request.body, "allow_redirects": False}
        answer = requests.request(request.command, app + request.path, **how)
        kept = {name: value for name, value in answer.headers.items() if name not in _OF_THE_BODY}
        return Reply(answer.content, answer.status_code, kept, answer.headers.get("content-type"))

    return forward


@pytest.mark.parametrize("browsing", [{"ignore_https_errors": True}])
@pytest.mark.long
def test_an_https_site_through_a_tls_proxy(app, tab, tracker, name, tls, monkeypatch):
    Accounts(tracker.server.home).add("ann", "a long password", "editor")
    with Site(tls=tls[0]) as site, Site(tls=tls[0]) as proxy:
        proxy.pages["*"] = forwarding(app)
        monkeypatch.setenv("WEBDELTA_URL", public := f"https://localhost:{proxy.port}")
        site.pages = shop()
        tracker.add(name, site.url, ca_file=tls[1])
        tracker.snapshot(name)
        site.pages = shop(price=25)
        tab.goto(f"{public}/watches/{name}")
        tab.get_by_label("Name").fill("ann")
        tab.get_by_label("Password").fill("a long password")
        press(tab, "Sign in")
        press(tab, "Check now")
        expect(tab.locator("main")).to_contain_text("Kettle")
        assert [cookie["secure"] for cookie in tab.context.cookies() if cookie["name"] != "zone"] == [True]
        tab.goto(f"{public}/?watch={name}")
        press(tab, "Feed")
        address = tab.get_by_label("Your new feed address").input_value()
        feed = feedparser.parse(requests.get(address, verify=tls[1]).content)
        assert (feed.bozo, [entry.link.partition("/changes/")[0] for entry in feed.entries]) == (False, [public])


@pytest.mark.long
def test_libreoffice_reads_the_spreadsheet_as_text(app, tracker, name, watch, site, tmp_path):
    title = '=1+1;=2+2, "Größe"'
    site.pages = {"/": shop_page(title, "<p>One.</p>")}
    watch.start(depth=0)
    site.pages = {"/": shop_page(title, "<p>Two.</p>")}
    watch.run()
    tracker.mark(watch.delta.pages[0].id, note="=3+3\nand more")
    (tmp_path / "in.csv").write_bytes(requests.get(f"{app}/?watch={name}&format=csv").content)
    profile, output = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", tmp_path / "out"
    to_utf_8 = "csv:Text - txt - csv (StarCalc):44,34,76"
    reading = "--infilter=CSV:44/59,34,76"  # split at commas and at semicolons
    command = ["soffice", profile, reading, "--convert-to", to_utf_8, "--outdir", output, tmp_path / "in.csv"]
    subprocess.run(command, check=True)
    with (output / "in.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert [word in row["title"] for word in ("=1+1", "=2+2", '"Größe"')] == [True] * 3
    assert "=3+3" in row["notes"]


@pytest.mark.long
def test_the_button_for_browser_names_the_server_and_a_query_that_runs(app, tab, sound, server, cypher, name, changed):
    tab.goto(f"{app}/watches/{name}")
    tab.get_by_role("link", name="Neo4j Browser").click()
    sound()
    link = tab.get_by_role("link", name="Open Browser").get_attribute("href")
    asked = dict(parse_qsl(urlsplit(link).query))
    assert str(urlsplit(server[0]).port) in asked["dbms"]
    assert (server[1] in tab.content(), bool(cypher(asked["arg"]))) == (False, True)
