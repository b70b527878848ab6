"""Destinations that are set once, and notices in a watch's own words."""

import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import press, shop
from tests.support.inbox import Hook, Mailbox


@pytest.mark.long
def test_a_destination_is_set_once_and_chosen_by_name(app, tab, sound, tracker, name, watch, site, hook):
    site.pages = shop()
    watch.start(title="The shop", group="Buying")
    tab.goto(f"{app}/destinations")
    tab.get_by_label("Name", exact=True).fill("Team chat")
    tab.get_by_label("Chat or webhook").check()
    tab.get_by_label("Webhook address").fill(f"{hook.destination}-hush")
    press(tab, "Save")
    hook.status = 404
    tab.get_by_role("button", name="Send a test").click()
    expect(tab.get_by_role("alert")).to_contain_text("404")
    sound()

    tab.goto(f"{app}/watches/{name}/edit")
    tab.get_by_label("Send to team-chat").check()
    press(tab, "Save")
    expect(tab.get_by_role("status")).to_have_text("Saved.")
    with Hook() as corrected:
        tracker.set_destination("team-chat", corrected.destination)
        site.pages = shop(price=25)
        watch.run()
        (notice,) = corrected.told()
    assert notice["title"].startswith("The shop: ")
    assert "webdelta diff" not in notice["message"]
    assert "hush" not in requests.get(f"{app}/api/destinations").text
    assert f"{name} still send" in requests.delete(f"{app}/api/destinations/team-chat").text

    joined = {"url": f"{site.url}/kettle", "name": f"{name}-2", "settings": {"group": "Buying"}, "check": False}
    assert requests.post(f"{app}/api/watches", json=joined).ok
    assert [one.watches for one in tracker.named_destinations()] == [[name, f"{name}-2"]]
    for one in (name, f"{name}-2"):
        tracker.edit(one, unset=["notify"])
    tab.goto(f"{app}/destinations")
    tab.get_by_role("button", name="Remove").click()
    press(tab, "Remove it")
    expect(tab.get_by_role("status")).to_have_text("Deleted.")
    assert tracker.destination_names() == []


@pytest.mark.long
def test_a_mail_address_leads_to_the_form_for_mail(app, tab, name, watch):
    watch.edit()
    tab.goto(f"{app}/watches/{name}/edit")
    tab.get_by_label("Send notices to").fill("me@site.test")
    press(tab, "Save")
    expect(tab.get_by_role("alert")).to_contain_text("Or by mail")
    tab.get_by_label("Send notices to").fill("")
    tab.get_by_text("Or by mail", exact=True).click()
    with Mailbox() as mailbox:
        tab.get_by_label("Mail to").fill("me@site.test")
        tab.get_by_label("Mail server").fill(mailbox.destination.partition("//")[2].partition("?")[0])
        press(tab, "Save, and send a test")
        expect(tab.get_by_role("status")).to_contain_text("the test was sent")
    assert [mail["To"] for mail in mailbox.mails] == ["me@site.test"]


@pytest.mark.long
def test_a_template_is_previewed_on_a_past_change(app, tab, sound, tracker, name, changed):
    tab.goto(f"{app}/watches/{name}/edit")
    tab.get_by_text("Word them yourself").click()
    tab.locator("#notice_subject").fill("{{ title }} has {{ changes | length }}")
    tab.locator("#notice_body").fill("{% for change in changes %}\n{{ change.titel }}\n{% endfor %}")
    press(tab, "Preview")
    expect(tab.get_by_role("alert")).to_contain_text("titel")
    tab.locator("#notice_body").fill("{% for change in changes %}\nSee {{ change.title }}\n{% endfor %}")
    press(tab, "Preview")
    expect(tab.get_by_role("region", name="Preview")).to_contain_text("The shop has 2")
    expect(tab.locator(".preview")).to_contain_text("See Terms")
    sound()
    assert tracker.watch(name).revision == 1
