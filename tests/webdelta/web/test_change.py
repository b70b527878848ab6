"""Reading a change and the versions around it."""

import pytest
from playwright.sync_api import expect

from tests.support.app import press, shop_page


def test_a_note_is_never_lost(app, tab, tracker, name, changed):
    id, note = changed["/kettle"].id, tab.get_by_label("Your note")
    tab.goto(f"{app}/changes/{id}")
    unread = tab.get_by_role("button", name="Unread")
    expect(unread).to_have_attribute("aria-pressed", "false")
    unread.click()
    note.fill("Ask for a discount")
    tab.get_by_role("link", name="Side by side").click()
    expect(note).to_have_value("Ask for a discount")
    tracker.mark(id, note="From another tab")
    press(tab, "Save the note")
    expect(note).to_have_value("From another tab\n\nAsk for a discount")
    assert tracker.entry(id).unread


@pytest.mark.long
def test_a_long_change_reads_in_paragraphs_and_the_whole_page_opens_at_the_edit(app, tab, sound, watch, site):
    filler = "".join(f"<p>Clause {n} stays as it was.</p>" for n in range(200))
    sentence = "You may return {} goods that you bought in any of our shops in this or another country within {} days."
    site.pages = {"/": shop_page("Law", f"{filler}<p>{sentence.format('all', 30)}</p>")}
    watch.start(depth=0)
    added = "<h2>Annex</h2><p>First of the new rules.</p><p>Second of the new rules.</p>"
    site.pages = {"/": shop_page("Law", f"{filler}<p>{sentence.format('unused', 14)}</p>{added}")}
    watch.run()
    tab.goto(f"{app}/changes/{watch.delta.pages[0].id}")
    expect(tab.locator(".part p", has_text="You may return").locator("ins")).to_have_text(["unused", "14"])
    expect(tab.locator(".part p", has_text="new rules")).to_have_count(2)
    sound()
    tab.get_by_role("link", name="Whole page").click()
    expect(tab.locator("ins").first).to_be_in_viewport()


@pytest.mark.long
def test_an_old_version_is_dated_and_browsed_as_of_its_date(app, tab, name, changed, site):
    site.asked()
    tab.goto(f"{app}/watches/{name}/versions?url=/kettle")
    tab.get_by_role("link", name="Read", exact=True).last.click()
    expect(tab.locator("body")).to_contain_text("As of")
    tab.get_by_role("link", name="Terms").click()
    expect(tab.locator("body")).to_contain_text("Returns are refunded")
    tab.get_by_role("link", name="Next version").click()
    expect(tab.locator("body")).to_contain_text("Returns are not refunded")
    assert site.asked() == []


def test_the_saved_report_works_from_a_file(app, tab, name, changed, tmp_path):
    tab.goto(f"{app}/watches/{name}")
    with tab.expect_download() as download:
        press(tab, "Save the report")
    download.value.save_as(file := tmp_path / "report.html")
    tab.context.set_offline(True)
    tab.goto(file.as_uri())
    tab.locator(".node", has_text="Terms").first.click()
    expect(tab.get_by_text("not", exact=True).first).to_be_visible()
