"""Changes, Trends, Ask and a pair of snapshots."""

import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import HOSTILE

pytestmark = pytest.mark.usefixtures("drugs")


@pytest.mark.long
def test_changes_and_trends(app, tab, sound):
    tab.goto(f"{app}/watches/drugs/changes")
    tab.get_by_label("Where").fill('x[title] CONTAINS "cancer"')
    tab.get_by_role("button", name="Filter").click()
    expect(tab.get_by_role("alert")).to_contain_text("Choose from a, b, d, k")
    tab.get_by_label("Where").fill('b[title] CONTAINS "cancer"')
    tab.get_by_role("button", name="Filter").click()
    expect(tab.get_by_role("link", name="Cancer Drug List")).to_be_visible()
    sound()
    tab.emulate_media(color_scheme="dark")
    tab.get_by_label("Watch", exact=True).get_by_role("link", name="Trends").click()
    expect(tab.locator("path.series")).to_have_count(1)
    expect(tab.locator(".paper")).not_to_have_css("fill", "rgb(255, 255, 255)")
    sound()


@pytest.mark.long
def test_answers_have_pages_and_downloads_and_a_mistake_leaves_none(app, tab, sound):
    def ask(language, text):
        tab.get_by_label("Language").select_option(language)
        tab.get_by_label("Question").fill(text)
        tab.get_by_role("button", name="Run").click()

    tab.goto(f"{app}/ask")
    for language, text, shown in (
        ("algebra", "project(added(drugs), b)", "Heart Drug List"),
        ("query:drugs", 'a[url] EQUALS "www.panacea.gov/cancer/"', "1 tuple"),
        ("cypher", f"UNWIND range(1, 150) AS n RETURN n, '{HOSTILE}' AS x", HOSTILE),
    ):
        ask(language, text)
        expect(tab.locator("#answer")).to_contain_text(shown)
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator("td:first-child")).to_have_text([str(n) for n in range(101, 151)])
    sound()
    assert len(requests.get(app + tab.get_by_role("link", name="CSV").get_attribute("href")).text.splitlines()) == 151
    ask("cypher", "RETURN nothing")
    expect(tab.get_by_role("alert")).to_contain_text("line 1, column 8")
    expect(tab.locator("#answer")).to_be_empty()


@pytest.mark.long
def test_a_page_in_a_delta_has_an_address_and_leads_to_its_change(app, tab, sound):
    tab.goto(f"{app}/watches/drugs/delta?old=1&new=2")
    tab.get_by_label("Search pages and changed text").fill("newly reviewed")
    tab.locator(".pages button", has_text="Cancer Drug List").click()
    tab.reload()
    expect(tab.locator(".detail h2")).to_contain_text("Cancer Drug List")
    sound()
    tab.get_by_role("link", name="Read the change").click()
    expect(tab.locator(".part ins").first).to_have_text("Cancer, newly reviewed.")
    view = requests.get(f"{app}/api/watches/drugs/view", {"tuples": 2}).json()
    assert (len(view["tuples"]["modified"]), "modified" in view["moreTuples"]) == (2, True)
