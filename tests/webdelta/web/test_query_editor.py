"""The query editor."""

import json
import re
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

ROOT = Path(__file__).parents[3]

pytestmark = pytest.mark.usefixtures("drugs")


@pytest.mark.long
def test_the_drug_query_can_be_drawn_from_nothing(app, tab, tracker, name):
    tab.goto(f"{app}/new/query")
    for value in ("www.panacea.gov", "drug list", "side effects", "uses"):
        tab.get_by_role("button", name="Add a page").click()
        if value != "www.panacea.gov":
            tab.get_by_role("button", name="Add a predicate").click()
        tab.get_by_label("Value", exact=True).fill(value)
    tab.get_by_label("Variable", exact=True).fill("k")
    expect(tab.locator(".node.trouble")).to_contain_text("b is joined to no other")
    tab.locator("[data-id=a]").drag_to(tab.locator("[data-id=b]"))
    for target, most in (("c", "6"), ("k", "3")):
        tab.locator("[data-id=b]").click()
        tab.get_by_label(f"Join to {target}").click()
        tab.get_by_label("Most links").fill(most)
    tab.locator("[data-id=c]").click()
    tab.get_by_label("Variable", exact=True).fill("d")
    tab.get_by_label("Preview against").select_option("drugs")
    tab.get_by_role("button", name="Preview").click()
    expect(tab.locator("#counts")).to_contain_text("a matches 1, b matches 5, d matches 9, k matches 9")
    tab.get_by_label("Name of the watch").fill(name)
    tab.get_by_role("button", name="Save").click()
    tab.wait_for_url(f"**/watches/{name}")

    tracker.snapshot(name, ROOT / "webdelta" / "example" / "2000-01-15")
    published = json.loads((ROOT / "tests" / "webdelta" / "panacea_expected.json").read_text())["old_table"]
    assert sorted(one.pages for one in tracker.table(name)) == sorted(published)


@pytest.mark.long
def test_text_redraws_and_its_errors_show_in_place(app, tab, sound):
    tab.goto(f"{app}/watches/drugs/query")
    expect(tab.locator(".node")).to_have_count(4)
    tab.get_by_label("Query text").fill('a[url] EQUALS "x.test"\na<-{2,1}>b')
    expect(tab.get_by_role("alert")).to_contain_text("Line 2, column 5")
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    sound()
    tab.get_by_label("Query text").fill('a[url] EQUALS "x.test"\na<-{1,2}>b')
    expect(tab.locator(".label title")).to_have_text(["1 to 2 links"])
    expect(tab.get_by_role("alert")).to_be_hidden()


def test_a_drawing_means_what_its_text_meant(app):
    text = """a[url] IN ("y.test/a b", "x.test") b["p > .x"] NOT EXISTS b[size] > "1 kB" c[text] MATCHES "\\d\\"+"
    c[".price"] < 2.5 e[rel] EQUALS "next" a<->b AND (b<e{0,2}>c OR a<->c) ignore IN ("nav", "footer")"""
    drawing = requests.post(f"{app}/api/drafts/text", json={"query": text}).json()["drawing"]
    again = requests.post(f"{app}/api/drafts/drawing", json=drawing).json()
    assert (again["drawing"], again["error"], len(drawing["edges"])) == (drawing, None, 4)
    assert '("y.test/a b", "x.test")' in again["query"]
    assert again["query"].index('"nav"') < again["query"].index('"footer"')


def test_a_second_tab_does_not_overwrite_the_first(app, tab, tracker, name, watch):
    watch.edit()
    tab.goto(f"{app}/watches/{name}/query")
    tracker.edit(name, title="Theirs")
    tab.get_by_label("Query text").fill(text := 'a[url] EQUALS "x.test"')
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("alert")).to_contain_text("edited by someone else")
    expect(tab.get_by_label("Query text")).to_have_value(text)
    assert "Theirs" in tracker.watch(name).query


@pytest.mark.long
def test_no_work_is_dropped(app, tab, tracker, name, watch):
    watch.edit(query='p[title] CONTAINS "Kettle" a<->p\nVALUE price = NUMBER p[".price"]')
    tab.goto(f"{app}/watches/{name}/query")
    tab.locator("[data-id=p]").click()
    tab.get_by_label("Variable", exact=True).fill("kettle")
    text = tab.get_by_label("Query text")
    expect(text).to_have_value(re.compile(r"NUMBER kettle\["))

    text.fill(mistaken := text.input_value() + "\nb[titel] CONTAINS")
    expect(tab.locator("#locked")).to_be_visible()
    tab.mouse.click(*(tab.locator("#add").bounding_box()[axis] + 9 for axis in "xy"))
    tab.goto(app)
    tab.go_back()
    expect(text).to_have_value(mistaken)

    text.fill(mistaken.rpartition("\n")[0])
    tab.get_by_role("button", name="Add a page").click()
    expect(tab.get_by_role("alert")).to_be_visible()
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    assert tracker.watch(name).revision == 1


def test_a_recipe_is_a_start_and_a_negation_is_drawn(app, tab, sound):
    tab.goto(f"{app}/new/query")
    tab.get_by_role("button", name="Pages that link to two kinds of page").click()
    expect(tab.locator("#recipes")).to_be_hidden()
    tab.locator(".label").last.click()
    tab.get_by_label("There must be no such effects").check()
    expect(tab.get_by_label("Query text")).to_have_value(re.compile("AND NOT drug<->effects"))
    expect(tab.locator(".node.removed")).to_contain_text("no effects")
    sound()
