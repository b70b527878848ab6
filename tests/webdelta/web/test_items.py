"""Items in the inbox and as a table, pointing at one, and following the pages of a list."""

import csv

import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import HOSTILE
from tests.support.lists import around, paged, shop

KETTLES = [("Steel kettle", "€24"), ("Glass kettle", "€130"), ("Travel kettle", "€15"), ("Big kettle", "€50")]


@pytest.mark.long
def test_the_inbox_names_items_and_their_table_sorts_and_downloads(app, tab, sound, watch, site):
    site.pages = {"/": shop(*KETTLES)}
    watch.start(depth=0)
    site.pages = {"/": shop(("Steel kettle", "€19"), *KETTLES[1:3], (HOSTILE.replace("<", "&lt;"), "€9", "", "/x"))}
    watch.run()
    tab.goto(f"{app}/?watch={watch.name}")
    expect(tab.locator(".entry")).to_contain_text("1 new, 1 gone, 1 changed")
    expect(tab.locator(".told li")).to_contain_text([HOSTILE, "Big kettle", "price 24 EUR → 19 EUR"])
    sound()
    tab.locator(".subject").click()
    expect(tab.locator(".told li")).to_have_count(3)
    sound()

    tab.goto(f"{app}/watches/{watch.name}/items")
    for prices in (["9 EUR", "15 EUR", "19 EUR", "130 EUR"], ["130 EUR", "19 EUR", "15 EUR", "9 EUR"]):
        tab.get_by_role("columnheader", name="Price").get_by_role("link").click()
        expect(tab.locator("td:nth-child(2)")).to_have_text(prices)
    sound()
    tab.get_by_role("link", name="19 EUR").click()
    expect(tab.locator("main")).to_contain_text("Steel kettle")
    tab.go_back()
    tab.get_by_label("Changed since").fill("7 days")
    tab.get_by_role("button", name="Show").click()
    expect(tab.locator("td:first-child")).to_have_text(["gone", "changed", "new"])
    sound()
    address = tab.get_by_role("link", name="CSV").evaluate("(link) => link.href")
    rows = csv.DictReader(requests.get(address, timeout=30).content.decode("utf-8-sig").splitlines())
    assert [(row["change"], row["price"]) for row in rows] == [
        ("removed", "50.0"),
        ("modified", "19.0"),
        ("added", "9.0"),
    ]
    tab.get_by_label("Where").fill("price <")
    tab.get_by_role("button", name="Show").click()
    expect(tab.get_by_role("alert")).to_be_visible()


@pytest.mark.long
def test_pointing_at_one_item_names_them_all(app, tab, sound, watch, site):
    notes = (f"<div class=note><p>The board met on day {n}.</p><p>It agreed.</p></div>" for n in range(3))
    site.pages = {"/": around("".join(notes))}
    watch.start(depth=0)
    tab.goto(f"{app}/watches/{watch.name}/items")
    tab.get_by_role("link", name="choose its page").click()
    tab.get_by_role("link", name="Point at a part").click()
    tab.frame_locator("iframe").get_by_text("day 1").click()
    tab.get_by_role("link", name="It is an item of a list").click()
    expect(tab.locator("#picked")).to_contain_text("that makes 3 items")
    tab.get_by_role("button", name="Save this rule").click()
    tab.get_by_role("link", name="Items", exact=True).click()
    expect(tab.locator("td:first-child")).to_contain_text(["day 0", "day 1", "day 2"])


@pytest.mark.long
def test_this_page_offers_to_follow_the_pages_of_its_list(app, tab, sound, site, tracker, name):
    site.pages = paged([f"Job number {n}" for n in range(8)], 3)
    tab.goto(f"{app}/new?url={site.url}/jobs")
    expect(tab.locator("#survey")).to_contain_text("Watched")
    tab.get_by_label("This page", exact=True).check()
    tab.get_by_label("Follow its other pages too").check()
    sound()
    tab.get_by_text("More", exact=True).click()
    tab.get_by_label("Short name").fill(name)
    tab.get_by_role("button", name="Start watching").click()
    expect(tab.locator(".rows li div > a")).to_have_count(3)
    assert len(tracker.items(name)) == 8
    assert not any(path.startswith("/job/") for path in site.asked())
