"""Naming a model in the app, and trying a sentence."""

import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import press, shop
from tests.support.model import ScriptedModel


@pytest.mark.long
def test_from_naming_a_model_to_what_it_has_turned_down(app, tab, sound, tracker, name, changed, watch, site, request):
    request.addfinalizer(lambda: tracker.set_model(None))
    with ScriptedModel() as model, ScriptedModel() as other:
        tab.goto(f"{app}/model")
        for label, text in {"Address": model.url, "Model": "small", "Key": "sk-hush"}.items():
            tab.get_by_label(label, exact=True).fill(text)
        press(tab, "Save and test")
        expect(tab.get_by_role("status")).to_contain_text("Wanted: Looked for <b>refunded</b>.")
        assert "sk-hush" not in tab.content() + requests.get(f"{app}/api/model").text
        sound()

        tab.goto(f"{app}/watches/{name}/edit")
        tab.get_by_label("Tell me only of").fill("Refunds")
        press(tab, "Try it on past changes")
        expect(tab.locator(".entry .by-model")).to_contain_text(["Turned down", "Wanted"])
        assert (tracker.watch(name).revision, model.requests[-1][1]["Authorization"]) == (1, "Bearer sk-hush")
        sound()
        press(tab, "Save")
        expect(tab.get_by_role("status")).to_have_text("Saved.")
        site.pages = shop(price=20, sold=7, refunds="are not", year=2026)
        watch.run()
        tab.goto(f"{app}/?watch={name}")
        tab.get_by_role("link", name="Turned down").click()
        expect(tab.locator(".entry")).to_contain_text("£20")

        tracker.set_model(other.url, "small")
        tracker.test_model()
        assert "Authorization" not in other.requests[0][1]
