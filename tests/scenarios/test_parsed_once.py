"""A version is parsed when it is crawled. Everything after that reads its stored content."""

import pytest

from crawler.content import visibility
from tests.support.site import page

SHOP = "Our kettle holds two litres, and boils them in four minutes. It costs {} euros. <button>Buy</button>"


@pytest.fixture
def parses(monkeypatch):
    """The markup of each parse since the list was cleared. A few small pages are parsed in this process."""
    found, parser = [], visibility.LexborHTMLParser
    monkeypatch.setattr(visibility, "LexborHTMLParser", lambda markup: (found.append(markup), parser(markup))[1])
    return found


def test_a_changed_page_is_parsed_once_from_crawl_to_notice_and_its_old_version_not_at_all(
    site, watch, tracker, hook, parses
):
    site.pages = {"/": page("Start", links=["/kettle", "/about"]), "/about": page("About")}
    site.pages["/kettle"] = page("Kettle", SHOP.format(20))
    watch.start(notify=hook.destination, notify_where='p[text] CONTAINS "kettle holds"')
    assert sorted(parses) == sorted(site.pages.values())
    parses.clear()
    site.pages["/kettle"] = page("Kettle", SHOP.format(18))
    assert watch.run() == {"/kettle": "modified content"}
    assert "18" in hook.told()[0]["message"]
    assert parses == [site.pages["/kettle"]]

    tracker.snapshot(watch.name)
    assert [(edit.deleted, edit.inserted) for edit in tracker.show(watch.name, "/kettle", 1, 3).edits] == [("20", "18")]
    assert len(tracker.diff(watch.name, 1, 3).pages) == 1
    assert len(list(tracker.changes(watch.name, where='p[text] CONTAINS "18 euros"'))) == 1
    assert "20 euros" in tracker.page(watch.name, "/kettle", 1).text
    assert parses == [site.pages["/kettle"]]


def test_after_an_edit_a_version_that_goes_on_gets_its_content_under_the_new_rules(site, watch, tracker, parses):
    site.pages["/"] = page("Kettle", SHOP.format(20))
    watch.start()
    tracker.edit(watch.name, minor="p")
    assert watch.run() == {}
    parses.clear()
    site.pages["/"] = page("Kettle", SHOP.format(18))
    assert watch.run() == {"/": "modified content"}
    assert (watch.delta.pages[0].significance, parses) == ("minor", [site.pages["/"]])
    assert tracker.check(watch.name) == []
