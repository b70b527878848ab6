"""The inbox, and reading a change."""

import csv
import io
from html import escape

import feedparser
import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import HOSTILE, shop, shop_page
from webdelta import WebdeltaError


def titles(entries):
    return sorted(entry.change.title for entry in entries)


def test_filters_search_and_paging(tracker, name, changed, watch, site):
    def found(*show, **filters):
        return titles(tracker.inbox(*show, watches=[name], **filters))

    assert (found(), found("minor"), found("all")) == (["Kettle", "Terms"], ["Shop"], ["Kettle", "Shop", "Terms"])
    assert found(search="ARE  NOT refunded") == ["Terms"]
    assert found(search="within a month") == ["Terms"]  # beside the edit
    assert (found(change="added"), found(until="2001"), found(since="1 hour")) == ([], [], ["Kettle", "Terms"])

    del site.pages["/terms"]
    watch.run()
    (newest,) = tracker.inbox(watches=[name], limit=1)
    assert (newest.change.change, newest.change.excerpt) == ("removed", "Returns are not refunded within a month.")
    assert found(before=newest.place) == ["Kettle", "Terms"]
    with pytest.raises(WebdeltaError, match="not best"):
        tracker.inbox("best")


def test_a_major_edit_on_every_page_is_one_entry(tracker, name, watch, site):
    def pages(words):
        texts = {path: f"<p>All about {path}.</p><p>Delivery is {words} for all orders.</p>" for path in shop()}
        return {path: shop_page(path, text) for path, text in texts.items()}

    site.pages = pages("free")
    watch.start()
    site.pages = pages("no longer free")
    watch.run()
    assert [entry.also_on for entry in tracker.inbox(watches=[name])] == [2]
    assert tracker.unread()[name] == 1


def test_marks_are_each_readers_own_and_outlast_a_prune_and_a_backup(tracker, name, changed, watch, tmp_path):
    kettle, home = changed["/kettle"].id, changed["/"].id
    tracker.mark(kettle, read=True, starred=True, note="Buy it.\r\nSoon. ", reader="ann")
    tracker.mark(home, read=False, reader="ann")
    assert tracker.mark_read(watches=[name], reader="bob") == 2

    def marks():
        lists = [(show, reader) for reader in ("ann", "bob") for show in ("unread", "starred")]
        counts = [tracker.unread(reader).get(name) for reader in ("ann", "bob", "")]
        notes = [(note.reader, note.text) for note in tracker.entry(kettle, "bob").notes]
        return [titles(tracker.inbox(show, watches=[name], reader=reader)) for show, reader in lists], counts, notes

    expected = [["Shop", "Terms"], ["Kettle"], [], []], [2, None, 2], [("ann", "Buy it.\nSoon.")]
    assert marks() == expected
    watch.run()
    tracker.prune(name, 1)
    tracker.backup(tmp_path / "all.backup", name)
    tracker.remove(name)
    tracker.restore(tmp_path / "all.backup")
    assert (marks(), tracker.check(name)) == (expected, [])


def test_undoing_a_snapshot_takes_its_marks_along(tracker, name, changed):
    tracker.mark(changed["/kettle"].id, read=True, starred=True)
    tracker.undo(name)
    assert (name in tracker.unread(), tracker.inbox("starred", watches=[name]), tracker.check(name)) == (False, [], [])


@pytest.mark.long
def test_reading_by_keyboard(app, tab, sound, tracker, name, changed):
    tab.goto(f"{app}/?group=Buying")
    expect(tab.locator(".entry .subject")).to_have_text(["Kettle", "Terms"])
    expect(tab.locator(".entry").last.locator("ins")).to_have_text("not")
    sound()
    count = tab.get_by_role("link", name="Buying")
    expect(count).to_contain_text("2")
    for key in "jjsm":
        tab.keyboard.press(key)
    expect(count).to_contain_text("1")
    tab.keyboard.press("k")
    tab.keyboard.press("Enter")

    expect(tab.get_by_role("heading", level=1)).to_have_text("Kettle")
    expect(tab.get_by_role("button", name="Unread")).to_have_attribute("aria-pressed", "false")
    for key in "nnp":
        tab.keyboard.press(key)
    expect(tab.locator(".part:focus")).to_contain_text("£30 £25")
    sound()
    tab.get_by_role("link", name="Side by side").click()
    expect(tab.locator(".part").first.locator("> :not(.about)")).to_have_text(["£30", "£25"])
    expect(tab.locator(".dates time")).to_have_count(2)
    assert name not in tracker.unread()

    tab.goto(f"{app}/?watch={name}")
    tab.get_by_role("link", name="Starred").click()
    expect(tab.locator(".entry .subject")).to_have_text(["Terms"])
    tab.get_by_role("link", name="Minor changes").click()
    expect(tab.locator(".entry .subject")).to_have_text(["Shop"])


@pytest.mark.long
def test_a_filter_is_kept_by_downloads_and_feeds_and_by_marking_all(app, tab, tracker, name, changed):
    tab.goto(f"{app}/?watch={name}")
    tab.get_by_label("Search the changed text").fill("not")
    tab.keyboard.press("Enter")
    expect(tab.locator(".entry .subject")).to_have_text(["Terms"])

    def behind(link):
        return requests.get(app + tab.get_by_role("link", name=link, exact=True).get_attribute("href"))

    assert [row["title"] for row in csv.DictReader(io.StringIO(behind("CSV").content.decode("utf-8-sig")))] == ["Terms"]
    assert [change["title"] for change in behind("JSON").json()["changes"]] == ["Terms"]
    assert [entry.link for entry in feedparser.parse(behind("Feed").text).entries] == [
        f"{app}/changes/{changed['/terms'].id}"
    ]
    tab.get_by_role("button", name="Mark all as read").click()
    expect(tab.get_by_role("status")).to_have_text("Marked as read.")
    assert titles(tracker.inbox("unread", watches=[name])) == ["Kettle"]

    tab.goto(f"{app}/watches/{name}/changes?significance=minor")
    assert [change["title"] for change in behind("JSON").json()["changes"]] == ["Shop"]
    assert "significance=minor" in behind("Feed").url


def test_a_long_change_is_whole_until_its_pages_are_pruned_and_then_says_so(app, tracker, name, watch, site):
    site.pages = {"/": shop_page("Law", "<p>Short.</p>")}
    watch.start()
    site.pages = {"/": shop_page("Law", f"<p>{' '.join(f'rule{n}' for n in range(9000))} End.</p>")}
    watch.run()
    address = f"{app}/changes/{watch.delta.pages[0].id}"
    assert "rule8999 End." in requests.get(address).text
    watch.run()
    tracker.prune(name, 1)
    assert "This is not all of the change" in requests.get(address).text


@pytest.mark.long
def test_versions_follow_a_move_and_can_be_read_after_a_prune(app, tab, sound, tracker, name, changed, watch, site):
    site.pages["/rules"] = site.pages.pop("/terms")
    site.pages = {path: markup.replace("/terms", "/rules") for path, markup in site.pages.items()}
    watch.run()
    watch.run()
    tab.goto(f"{app}/watches/{name}/versions?url=/rules")
    expect(tab.get_by_role("link", name="Read", exact=True)).to_have_count(3)
    sound()
    tab.get_by_role("link", name="What changed").click()
    expect(tab.locator(".part ins").first).to_have_text("not")
    tracker.prune(name, 1)
    tab.goto(f"{app}/watches/{name}/versions?url=/rules")
    tab.get_by_role("link", name="Read", exact=True).click()
    expect(tab.locator("body")).to_contain_text("Returns are not refunded")


def test_hostile_titles_pages_and_notes_stay_text(app, tab, name, watch, site):
    def hostile(word):
        acting = '<script>alert(1)</script><img src="http://outside.test/y"><p onclick="alert(1)" style="color:red">'
        return {"/": shop_page(HOSTILE, f"{acting}{escape(HOSTILE)} {word}</p><svg onload=alert(1)></svg>")}

    site.pages = hostile("one")
    watch.start(title=HOSTILE, group=HOSTILE)
    site.pages = hostile(escape(f"{HOSTILE}!"))
    watch.run()
    change, root = f"/changes/{watch.delta.pages[0].id}", f"/watches/{name}"
    assert requests.patch(f"{app}/api{change}", json={"note": f"</textarea>{HOSTILE}"}).ok
    below = ("", "/pages", "/changes", "/edit", "/versions?url=/", "/delta", "/pick?url=/&selector=main p&rule=ignore")
    for path in ("/", "/watches", "/trends", change, f"{change}/silence?part=0", *(root + one for one in below)):
        tab.goto(app + path)
        expect(tab.locator("main")).to_contain_text(HOSTILE)
        assert tab.locator("img").count() == 0, path
    frame = tab.frame_locator("iframe")
    frame.locator("p", has_text=HOSTILE).click()
    expect(tab.locator("blockquote")).to_contain_text(HOSTILE)
    assert frame.locator("img, script, svg, [onclick], [style], [href]").count() == 0


def test_an_edit_teaches_its_place_and_that_can_be_seen_and_undone(app, tab, tracker, name, changed, watch):
    change = next(page for page in watch.delta.pages if page.title == "Terms")
    tab.goto(f"{app}/changes/{change.id}")
    expect(tab.locator("main")).to_contain_text(f"importance {change.importance}: negation")
    tab.get_by_role("button", name="This did not matter").click()
    expect(tab.locator("#edit-0")).to_contain_text("Learnt: an edit here does not matter.")
    assert [lesson["matters"] for lesson in requests.get(f"{app}/api/watches/{name}/lessons").json()] == [False]
    tab.get_by_role("button", name="Undo").click()
    tab.locator("#edit-0").get_by_role("button", name="This mattered").click()
    expect(tab.locator("#edit-0")).to_contain_text("Learnt: an edit here matters.")
    tab.goto(f"{app}/watches/{name}/edit")
    expect(tab.locator("#lessons")).to_contain_text("Matters: Refunds: Returns are {+not+} refunded")
    tab.locator("#lessons").get_by_role("button", name="Undo").click()
    expect(tab.locator("#lessons")).to_have_count(0)
    assert tracker.lessons(name) == []
