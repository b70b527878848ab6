"""Lists of changes: filters in the reader's zone, search, keeping to a list, and taking it away."""

import csv
import io
import json
from datetime import UTC, datetime

import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import press, shop, shop_page
from tests.support.site import write_mirror
from webdelta.web.routes import inbox


def titles(entries):
    return sorted(entry.change.title for entry in entries)


@pytest.mark.parametrize(
    ("browsing", "day"),
    [({"timezone_id": "Asia/Tokyo"}, "2025-03-11"), ({"timezone_id": "America/Los_Angeles"}, "2025-03-09")],
)
@pytest.mark.long
def test_a_date_filter_takes_the_day_that_is_shown(app, tab, tracker, name, tmp_path, day):
    tracker.add(name, "https://site.test/")
    for price, at in ((30, datetime(2025, 3, 1, 12)), (25, datetime(2025, 3, 10, 20 if "11" in day else 2))):
        tracker.snapshot(name, write_mirror(tmp_path / str(price), shop(price)), at=at.replace(tzinfo=UTC))
    for path in (f"/?watch={name}&", f"/watches/{name}/changes?"):
        tab.goto(f"{app}{path}since={day}&until={day}")
        expect(tab.locator(".subject")).to_have_text(["Kettle"])
        expect(tab.locator("main time").last).to_contain_text(f"Mar {int(day[-2:])}, 2025")
        tab.goto(f"{app}{path}since=2025-03-10&until=2025-03-10")
        expect(tab.locator(".subject")).to_have_count(0)
    tab.goto(f"{app}/watches/{name}")
    expect(tab.locator("select[name=new] option:checked")).to_contain_text(day)


def test_search_finds_all_of_a_change_and_shows_the_hit(app, tab, sound, tracker, name, watch, site):
    long = " ".join(f"rule{n}" for n in range(6000))
    old = '<p>The customer’s café stays shut on Sunday.</p><p>Pay in cash at the old desk.</p><a href="/a">Form</a>'
    new = old.replace("shut", "open").replace("cash", "euros").replace("old", "new").replace("Form", "Reclamación")
    site.pages = {"/": shop_page("Law", old)}
    watch.start(depth=0)
    site.pages = {"/": shop_page("Law", f"{new}<h2>Annex</h2><p>{long} zebra crossing.</p>")}
    watch.run()
    finding = ["zebra", "sunday", "customer's", "CAFE", "crossing rule7", "reclamacion", '"in euros at the new desk"']
    for words in [*finding, "“zebra crossing”", '"crossing zebra"', "zebra giraffe"]:
        expected = words in finding or words[0] == "“"
        assert titles(tracker.inbox(watches=[name], search=words)) == ["Law"] * expected, words
    tab.goto(f"{app}/?watch={name}&search=Zebra")
    expect(tab.locator(".entry mark")).to_have_text("zebra")
    sound()


@pytest.mark.long
def test_search_says_when_another_box_has_matches(app, tab, name, changed):
    tab.goto(f"{app}/?watch={name}&search=2026")
    tab.get_by_role("link", name="Look through everything").click()
    expect(tab.locator(".subject")).to_have_count(3)


def test_reading_keeps_to_the_list(app, tab, tracker, name, changed, monkeypatch):
    tracker.mark(changed["/"].id, starred=True)
    tracker.mark(changed["/terms"].id, starred=True)
    tab.goto(listed := f"{app}/?show=starred&watch={name}")
    tab.locator(".subject").first.click()
    expect(read := tab.locator(".marks [name=read]")).to_have_attribute("aria-pressed", "false")
    tab.get_by_role("link", name="Next change").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Shop")
    expect(tab.get_by_role("link", name="Next change")).to_have_count(0)
    expect(read).to_have_attribute("aria-pressed", "false")
    tab.wait_for_load_state()
    tab.keyboard.press("u")
    expect(tab).to_have_url(listed)
    assert titles(tracker.inbox("unread", watches=[name])) == ["Kettle"]

    monkeypatch.setattr(inbox, "LISTED", 1)
    tracker.mark(changed["/terms"].id, read=False)
    tab.goto(f"{app}/?watch={name}")
    tab.get_by_role("link", name="Older").click()
    press(tab, "Mark all as read")
    expect(tab.get_by_role("status")).to_have_text("Marked as read.")
    assert name not in tracker.unread()


def test_a_list_is_taken_away_with_its_notes_values_links_and_moves(app, tab, sound, tracker, name, watch, site):
    site.pages = shop()
    watch.start(query='a<-{0,1}>p\nVALUE price = NUMBER p[".price"]')
    site.pages = shop(price=25)
    site.pages["/rules"] = site.pages.pop("/terms")
    site.pages = {path: markup.replace("/terms", "/rules") for path, markup in site.pages.items()}
    watch.run()
    kettle = next(change for change in watch.delta.pages if change.title == "Kettle")
    tracker.mark(kettle.id, starred=True, note="Buy two")
    for path in (f"/?watch={name}&", f"/watches/{name}/changes?"):
        rows = list(csv.DictReader(io.StringIO(requests.get(f"{app}{path}format=csv").content.decode("utf-8-sig"))))
        (row,) = (row for row in rows if row["title"] == "Kettle")
        assert (row["notes"], row["values"], row["link"]) == ("Buy two", "price 30 → 25", f"{app}/changes/{kettle.id}")
        assert {row["change"] for row in rows if row["title"] == "Terms"} == {"moved"}

    tab.goto(f"{app}/?show=starred&watch={name}")
    tab.get_by_role("link", name="Memo").click()
    for words in ("Kettle", "Buy two", "£30", "£25", f"{app}/changes/{kettle.id}"):
        expect(tab.locator("article")).to_contain_text(words)
    sound()


def test_major_changes_include_an_edit_on_every_page(app, tab, name, watch, site):
    def pages(words):
        return {path: shop_page(path, f"<p>All about {path}.</p><p>Delivery is {words}.</p>") for path in shop()}

    site.pages = pages("free")
    watch.start()
    site.pages = pages("no longer free")
    watch.run()
    tab.goto(f"{app}/watches/{name}/changes?significance=major&page=9")
    expect(tab.locator("main ins")).to_have_text("no longer")


@pytest.mark.long
def test_the_largest_fall_comes_first_and_follows_a_move(app, tab, sound, tracker, name, watch, site):
    def publish(kettle, pot, path):
        site.pages = {"/": shop_page("Shop", f'<p>See the <a href="{path}">kettle</a> or a <a href="/pot">pot</a>.')}
        site.pages[path] = shop_page("Kettle", f'<p class="price">£{kettle}<p>It boils a litre of water in a minute.')
        site.pages["/pot"] = shop_page("Pot", f'<p class="price">£{pot}<p>Made of clay.')

    publish(30, 50, "/k1")
    watch.start(query='a<->p\nVALUE price = NUMBER p[".price"]')
    for prices in ((25, 45, "/k1"), (20, 45, "/k2")):
        publish(*prices)
        watch.run()
    assert [one.title for one in tracker.changes(name, where="price FELL")].count("Kettle") == 2
    tab.goto(f"{app}/trends?watch={name}&value=price")
    expect(tab.locator("table.items tr")).to_contain_text(["Fall", "Kettle", "Pot"])
    tab.get_by_role("link", name="Fall ▼").click()
    expect(tab.locator("table.items tr")).to_contain_text(["Fall", "Pot", "Kettle"])
    sound()


def test_odd_requests_get_true_answers(app, tab, name, changed):
    root = f"{app}/watches/{name}"
    tab.goto(f"{root}/delta?old=2&new=2")
    expect(tab.locator("main")).to_contain_text("Both sides are the same snapshot")
    assert requests.get(f"{root}/delta?old=2&new=1").url.endswith("old=1&new=2")
    failing = "UNWIND range(3000, 0, -1) AS n RETURN 1 / n"
    answer = requests.post(f"{app}/api/cypher", json={"text": failing})
    assert (answer.ok, "zero" in json.dumps(answer.json())) == (False, True)
