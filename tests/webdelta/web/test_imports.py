"""Importing a file, filling in the past and printing a change, in the browser."""

import pytest
from playwright.sync_api import expect

from tests.support.app import HOSTILE, shop
from tests.support.wayback import Wayback


def test_a_file_shows_its_plan_and_is_then_imported(app, tab, sound, tracker, name):
    jobs = f"name: W shop\nurl: https://a.test/\nfilter: [ocr]\n---\ncommand: '{HOSTILE}'"
    tab.goto(f"{app}/import")
    tab.get_by_label("File").set_input_files({"name": "urls.yaml", "mimeType": "text/yaml", "buffer": jobs.encode()})
    expect(tab.locator("#steps")).to_contain_text("Not carried over: the filter ocr")
    assert "w-shop" not in [one.name for one in tracker.watches()]
    sound()
    tab.get_by_role("button", name="Add 1 watch").click()
    expect(tab.get_by_role("link", name="W shop")).to_be_visible()


@pytest.mark.long
def test_a_new_watch_gets_its_past(app, tab, sound, site, name):
    site.pages = shop(price=25)
    with Wayback() as archive:
        archive.capture("2020-01-01", shop(price=30), site.url)
        tab.goto(f"{app}/new?url={site.url}/")
        tab.get_by_label("Also show what changed").check()
        tab.get_by_text("More", exact=True).click()
        for label, text in {"Short name": name, "Back to": "2019", "Web archive": archive.address}.items():
            tab.get_by_label(label).fill(text)
        tab.get_by_role("button", name="Start watching").last.click()
        expect(tab.get_by_text("1 earlier snapshot filled in")).to_be_visible()
    tab.get_by_role("link", name="See the changes").click()
    tab.get_by_role("link", name="Kettle").first.click()
    tab.get_by_role("link", name="Print").click()
    expect(tab.locator("table")).to_contain_text("2020-01-01 12:00:01 UTC")
    sound()
    assert tab.request.post(f"{app}/api/watches/{name}/backfill", data={"archive": "/etc"}).status == 422
