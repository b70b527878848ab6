"""A watch's whole life in forms, and pointing at its pages."""

import threading

import pytest
import requests
from playwright.sync_api import expect

from cypher.parser import parse
from tests.support.app import press, shop, shop_page
from tests.support.inbox import eventually
from tests.support.site import Site, page


def settings(tracker, name):
    return parse(tracker.watch(name).query).settings


def test_from_a_pasted_address_to_its_pages_and_to_deleting_it(app, tab, sound, site, tracker, name):
    go_on = threading.Event()
    links = ["/docs/a", "/about", ("/docs/?action=logout", "Log out"), "http://outside.test/"]
    site.pages = {"/docs/": page("Docs", links=links), "/docs/a": lambda _: go_on.wait(30) and page("First steps")}
    tab.goto(f"{app}/new")
    tab.get_by_label("Address", exact=True).fill(f"{site.url}/docs/")
    press(tab, "Look")
    expect(tab.locator("#survey summary:visible")).to_contain_text(
        ["1 page in this section", "1 page elsewhere", "1 link to other sites", "1 link that would do something"]
    )
    assert site.asked() == ["/docs/"]
    sound()
    tab.get_by_text("More", exact=True).click()
    tab.get_by_label("Short name").fill(name)
    press(tab, "Start watching")
    expect(tab.locator("#job")).to_contain_text("Crawling: 1 of")
    press(tab, "Cancel")
    go_on.set()
    expect(tab.get_by_text("The check was cancelled")).to_be_visible()
    assert (tracker.log(name), tracker.status(name)[0].paused) == ([], False)
    expect(tab.get_by_text("no scheduler is running")).to_be_visible()
    press(tab, "Check now")
    expect(tab.locator(".rows li div > a")).to_have_text(["Docs", "First steps"])
    sound()
    assert (settings(tracker, name).title, settings(tracker, name).alert) == ("Docs", "major")

    tab.get_by_role("link", name="Settings").click()
    press(tab, "Delete this watch…")
    assert tracker.watch(name)
    press(tab, "Delete for good")
    expect(tab.get_by_role("status")).to_have_text("Deleted.")
    assert name not in [watch.name for watch in tracker.watches()]


@pytest.mark.long
def test_a_corrected_address_takes_its_section_along(app, tab, site, watch):
    site.pages = {"/doc/": page("Wrong"), "/docs/": page("Docs", links=["/docs/a"]), "/docs/a": page("A")}
    watch.start("/doc/", depth=3)
    tab.goto(f"{app}/watches/{watch.name}/edit")
    tab.get_by_label("Address", exact=True).fill(f"{site.url}/docs/")
    tab.get_by_label("Links to follow").fill("")
    press(tab, "Save")
    expect(tab.get_by_role("status")).to_have_text("Saved.")
    assert (watch.run(), watch.pages()) == ({}, ["/docs/", "/docs/a"])


def test_mistakes_keep_what_was_typed_and_two_tabs_keep_both_edits(app, tab, sound, tracker, name, watch):
    watch.edit()
    tab.goto(f"{app}/watches/{name}/edit")
    tab.get_by_label("Title", exact=True).fill("Mine")
    tab.get_by_label("Keep pages for").fill("a while")
    press(tab, "Save")
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    expect(tab.get_by_role("alert")).to_contain_text("Keep pages for")
    expect(tab.get_by_label("Title", exact=True)).to_have_value("Mine")
    sound()

    tracker.edit(name, title="Theirs", every="weekly")
    tab.get_by_label("Keep pages for").fill("90 days")
    press(tab, "Save")
    expect(tab.get_by_role("alert")).to_contain_text("Someone has changed this to “Theirs”")
    press(tab, "Save")
    expect(tab.get_by_role("status")).to_have_text("Saved.")
    saved = settings(tracker, name)
    assert (saved.title, saved.keep, saved.polling_frequency) == ("Mine", "90 days", "weekly")


def test_secrets_are_used_and_never_given_back(app, tab, site, hook, name, watch):
    site.pages["/"] = page("Start")
    watch.edit()
    tab.goto(f"{app}/watches/{name}/edit")
    tab.get_by_label("Send notices to").fill(f"{hook.destination}-hush")
    tab.get_by_text("Sign in to the site").click()
    tab.get_by_label("Cookies").fill("session=hush")
    press(tab, "Save, and send a test")
    expect(tab.get_by_role("status")).to_contain_text("the test was sent")
    assert hook.titles() == ["test"]
    watch.run()
    assert site.requests[-1][1]["Cookie"] == "session=hush"
    for path in (f"/watches/{name}/edit", f"/watches/{name}/query", f"/api/watches/{name}", "/api/watches"):
        assert "hush" not in requests.get(app + path).text
    assert not requests.post(f"{app}/api/cypher", json={"text": "MATCH (r:Revision) RETURN r"}).text.count("hush")

    address = f"{app}/api/watches/{name}"
    with Site("127.0.0.2") as other:
        for leak in ({"url": other.url}, {"settings": {"proxy": other.url}}, {"settings": {"host": other.host}}):
            assert "somewhere new" in requests.patch(address, json=leak).text
    for named in ({"header": "X: env:HOME"}, {"cookies": "c.txt"}, {"notify": "env:HOOK"}, {"source": "."}):
        assert "which the app cannot do" in requests.patch(address, json={"settings": named}).text
        assert requests.post(f"{app}/api/watches", json={"url": site.url, "settings": named}).status_code == 422


@pytest.mark.long
def test_acting_on_many_watches(app, tab, sound, tracker, name, site):
    names = [f"{name}-{n}" for n in range(3)]
    for one in names:
        tracker.add(one, f"{site.url}/{one}")
    tab.goto(f"{app}/watches?search={site.host}")
    sound()
    for one in names[:2]:
        tab.get_by_label(one, exact=True).check()
    tab.get_by_label("Action on the ticked watches").select_option("group")
    tab.get_by_label("Group, schedule or destination").fill("Rivals")
    press(tab, "Apply")
    tab.get_by_label("Group", exact=True).select_option("Rivals")
    press(tab, "Filter")
    tab.get_by_label("All 2").check()
    tab.get_by_label("Action on the ticked watches").select_option("pause")
    press(tab, "Apply")
    expect(tab.locator(".badge")).to_have_text(["Paused", "Paused"])
    assert [tracker.status(one)[0].paused for one in names] == [True, True, False]
    failed = requests.post(f"{app}/api/actions", json={"watches": [names[2], "absent"], "action": "delete"}).json()
    assert list(failed) == ["absent"]


def test_the_badge_follows_the_last_check_whoever_made_it(app, site, name, watch):
    def badge():
        return requests.get(f"{app}/watches/{name}").text.partition('class="badge')[2].partition("<")[0].split(">")[1]

    site.pages["/"] = page("Start")
    watch.start()
    assert badge() == "Healthy"
    site.pages["/"] = 403
    requests.post(f"{app}/api/watches/{name}/snapshots")
    eventually(lambda: badge() == "Failing")
    site.pages["/"] = page("Start")
    watch.run()
    assert badge() == "Healthy"
    watch.edit(query='b[title] CONTAINS "nothing" a<->b')
    watch.run()
    assert badge() == "Matches nothing"


@pytest.mark.long
def test_pointing_at_a_part_shows_its_past_before_it_is_saved(app, tab, sound, tracker, name, changed, watch, site):
    tab.goto(f"{app}/watches/{name}/pick?url=/kettle")
    stored, panel = tab.frame_locator("iframe"), tab.locator("#picked")
    stored.get_by_text("£25").click()
    panel.get_by_text("Watch only this").click()
    expect(panel.get_by_role("status")).to_contain_text("hidden 2 changes")
    panel.get_by_text("Track it as a value").click()
    expect(panel.locator("td:nth-child(2)")).to_have_text(["30", "25"])
    sound()
    assert tracker.watch(name).revision == 1
    press(tab, "Save this rule")
    expect(tab.get_by_text("The rule is saved")).to_be_visible()
    sound()
    site.pages = shop(price=20, sold=7, refunds="are not", year=2026)
    watch.run()
    tab.goto(f"{app}/?watch={name}")
    expect(tab.locator(".entry strong")).to_have_text(["price 25 → 20", "price 30 → 25"])


@pytest.mark.long
def test_an_edit_can_be_silenced(app, tab, sound, changed, watch, site):
    tab.goto(f"{app}/changes/{changed['/kettle'].id}")
    tab.locator(".part", has_text="Sold").get_by_text("Don't tell me about this again").click()
    expect(tab.locator(".options [aria-current]")).to_contain_text("Any number in this place")
    expect(tab.get_by_role("status")).to_contain_text("hidden 0 changes")
    sound()
    press(tab, "Ignore it from now on")
    expect(tab.get_by_text("The rule is saved")).to_be_visible()
    site.pages = shop(price=25, sold=1200, refunds="are not", year=2026)
    assert watch.run() == {}
    site.pages = shop(price=24, sold=3, refunds="are not", year=2026)
    assert watch.run() == {"/kettle": "modified content"}


@pytest.mark.long
def test_ignoring_a_part_with_no_name_leaves_other_pages_alone(app, tab, sound, watch, site):
    def publish(tip, clause):
        site.pages = {"/": shop_page("Shop", f"<p>Welcome.</p><p>{tip}</p>")}
        site.pages |= {"/terms": shop_page("Terms", f"<p>Read on.</p><p>{clause}</p>"), "/kettle": shop()["/kettle"]}

    publish("Warm the pot first", "Refunds take a week.")
    watch.start()
    tab.goto(f"{app}/watches/{watch.name}/pick?url=/&selector=p:nth-of-type(2)&rule=ignore")
    expect(tab.locator("#elsewhere")).to_contain_text("Terms: Refunds take a week.")
    sound()
    tab.goto(f"{app}/watches/{watch.name}/pick?url=/")
    tab.frame_locator("iframe").get_by_text("Warm the pot").click()
    tab.get_by_text("Ignore this").click()
    expect(tab.get_by_text("It holds for this page only")).to_be_visible()
    expect(tab.locator("#elsewhere")).to_have_count(0)
    press(tab, "Save this rule")
    publish("Use fresh water", "Refunds take a year.")
    assert watch.run() == {"/terms": "modified content"}


@pytest.mark.long
def test_two_tracked_parts_are_two_values_of_the_variable_that_binds_their_page(app, tab, watch, site):
    site.pages = shop()
    watch.start(query='k[title] EQUALS "Kettle" t[title] EQUALS "Terms" a<->k AND a<->t')
    for part, offered in ((".price", "price"), (".sold", "price2")):
        tab.goto(f"{app}/watches/{watch.name}/pick?url=/kettle&selector={part}&rule=value")
        expect(tab.get_by_label("Call it")).to_have_value(offered)
        tab.get_by_label("Call it").fill("price")
        press(tab, "Save this rule")
    values = watch.tracker.trends(watch.name, value=["price", "price2"]).values()
    assert [(one["name"], one["value"]) for one in values] == [("price", 30), ("price2", 5)]


def test_the_inbox_shows_the_watches_that_are_in_trouble(app, tab, sound, watch, site):
    site.pages = shop()
    watch.start(title="The shop", select_text="Nowhere")
    tab.goto(app)
    expect(tab.locator("#troubled")).to_contain_text("The shop: Nothing is compared")
    sound()


def test_an_empty_schedule_is_refused_and_a_time_is_the_readers(app, tab, tracker, name, watch, site, browsing):
    watch.edit(every="daily")
    tab.goto(f"{app}/watches?search={site.host}")
    expect(tab.locator(".watches .about")).to_contain_text(site.host)
    tab.get_by_label(name, exact=True).check()
    tab.get_by_label("Action on the ticked watches").select_option("every")
    press(tab, "Apply")
    expect(tab.get_by_role("alert")).to_contain_text("Type a schedule")
    assert settings(tracker, name).polling_frequency == "daily"
    tab.get_by_label("Group, schedule or destination").fill("monday 8am")
    press(tab, "Apply")
    expect(tab.locator(".watches .about")).to_contain_text(f"monday 8am {browsing['timezone_id']}")


@pytest.mark.long
def test_the_state_is_true_at_once(app, tab, tracker, name, watch, site):
    site.pages = {"/wrong": 500, "/": page("Start")}
    watch.edit("/wrong", every="daily")
    tab.goto(f"{app}/watches/{name}")
    press(tab, "Check now")
    expect(tab.locator(".badge").first).to_have_text("Failing")
    press(tab, "Pause")
    expect(tab.locator(".badge").first).to_have_text("Paused")
    press(tab, "Resume")
    tab.get_by_role("link", name="Settings").click()
    tab.get_by_label("Address", exact=True).fill(site.url)
    press(tab, "Save")
    expect(tab.locator(".badge").first).to_have_text("Not running")
    expect(tab.locator("main")).not_to_contain_text("HTTP 500")
    assert eventually(lambda: tracker.log(name))
