"""The form that adds a watch."""

import json
import time

import pytest
import requests
from playwright.sync_api import expect

from cypher.parser import parse
from tests.support.app import press
from tests.support.inbox import eventually
from tests.support.site import Reply, page


def own(tracker, site):
    return [watch for watch in tracker.watches() if str(site.port) in watch.query]


@pytest.fixture
def added(app, tracker, site):
    """The watches of the site, once their first check has ended."""

    def watches():
        eventually(lambda: own(tracker, site) and all(tracker.log(watch.name) for watch in own(tracker, site)))
        return own(tracker, site)

    yield watches
    for watch in own(tracker, site):
        eventually(lambda name=watch.name: requests.delete(f"{app}/api/watches/{name}").ok)


@pytest.mark.long
def test_a_slow_double_click_makes_one_watch_and_a_second_is_pointed_out(app, tab, sound, site, added):
    site.pages["/docs/"] = page("Docs", links=[f"/docs/{n}" for n in range(3)])
    tab.goto(f"{app}/new")
    tab.get_by_label("Address", exact=True).fill(f"{site.url}/docs/")
    box = tab.get_by_role("button", name="Start watching").bounding_box()
    tab.mouse.move(box["x"] + 20, box["y"] + 10)
    for held in (0.4, 0):
        tab.mouse.down()
        time.sleep(held)
        tab.mouse.up()
    tab.wait_for_url("**/pages")
    assert len(added()) == 1

    tab.goto(f"{app}/new")
    tab.get_by_label("Address", exact=True).fill(f"{site.url}/docs")
    press(tab, "Start watching")
    expect(tab.locator("#at-url")).to_contain_text("already watched by")
    sound()
    assert len(added()) == 1


def test_each_mistake_has_its_next_step_at_its_field(app, tab, sound, site, watch):
    watch.edit("/other")
    site.pages["/"] = 503
    tab.goto(f"{app}/new")
    address = tab.get_by_label("Address", exact=True)
    for typed, step in (
        (f"htp://{site.host}", f"Write https://{site.host}"),
        (f"http:/{site.host}", "only down for now"),
    ):
        address.fill(typed)
        press(tab, "Look")
        expect(tab.locator("#at-url")).to_contain_text(step)
    tab.get_by_text("More", exact=True).click()
    tab.get_by_label("Short name").fill(watch.name)
    press(tab, "Start watching")
    expect(tab.locator("#name-mistake")).to_contain_text("Choose another")
    expect(address).to_have_value(f"http:/{site.host}")
    sound()


@pytest.mark.long
def test_the_bookmarklet_and_a_shared_page_fill_the_form_in_and_save_nothing(app, tab, tracker, site, added):
    site.pages = {"/team/project/issues": page("Issues", links=["/team/project/issues/1", "/team/project/wiki"])}
    site.pages |= {"/team/project/issues/1": page("One"), "/team/project/wiki": page("Wiki")}
    url = f"{site.url}/team/project/issues"
    target = requests.get(f"{app}/static/manifest.webmanifest").json()["share_target"]
    tab.goto(f"{app}{target['action']}?{target['params']['text']}=Have a look: {url}")
    expect(tab.get_by_label("Address", exact=True)).to_have_value(url)

    bookmark = tab.get_by_role("link", name="Watch this page").get_attribute("href")
    tab.goto(url)
    tab.evaluate("(bookmark) => { location.href = bookmark }", bookmark)
    expect(tab.get_by_label("Address", exact=True)).to_have_value(url)
    expect(tab.locator("#survey")).to_contain_text("1 page in this section")
    assert own(tracker, site) == []
    press(tab, "Start watching")
    (watch,) = added()
    assert {page for one in tracker.table(watch.name) for page in one.pages} == {url, f"{url}/1"}


def test_a_body_is_posted_from_the_form(app, tab, site, added):
    site.pages["/graphql"] = lambda request: Reply(request.body or b"{}", type="application/json")
    tab.goto(f"{app}/new")
    tab.get_by_text("More", exact=True).click()
    tab.locator("#body").fill('{"query":\n "{ jobs }"}')
    tab.get_by_label("Address", exact=True).fill(f"{site.url}/graphql")
    press(tab, "Start watching")
    (watch,) = added()
    assert json.loads(parse(watch.query).settings.body) == {"query": "{ jobs }"}
    assert site.requests[-1][1]["Content-Type"] == "application/json"
