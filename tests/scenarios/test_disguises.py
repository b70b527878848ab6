"""Answers of 200 that are not the page, and pages that only look as if they were not."""

import pytest

from tests.support.site import Reply, page, redirect
from webdelta import WebdeltaError

FEED = "<rss><channel><title>News</title><item><title>One</title><link>/one</link></item></channel></rss>"
FORM = '<form><input name="user"><input type="password"></form>'
TEXT = "The office opens at nine and closes at five, except on the days that are listed below."


def members(site, signed_in, lapse):
    """A public start page, two pages for members, and one that only they are shown a link to."""
    door = [("/leave", "Abmelden")] if signed_in else [("/enter", "Anmelden")]
    site.pages = {"/": page("Start", links=["/a", "/b"]), "*": 404}
    for path in ("/a", "/b"):
        shown = page(path, TEXT, [*door, "/inner"])
        site.pages[path] = shown if signed_in else lapse or page(path, "For members", door)
    if signed_in:
        site.pages["/inner"] = page("Inner", links=door)


@pytest.mark.parametrize("lapse", [None, page("Staff", "<h2>Permission denied</h2>"), redirect("/login", 302)])
def test_a_lapsed_session_is_unknown_and_is_told_once(site, watch, hook, lapse):
    members(site, True, lapse)
    watch.start(basic_auth="ann:secret", notify=hook.destination)
    members(site, False, lapse)
    site.pages["/login"] = page("Sign in", FORM)
    for _ in range(4):
        assert watch.run() == dict.fromkeys(["/a", "/b", "/inner"], "unknown")
    (told,) = hook.received
    assert "Sign in again" in told["message"]
    members(site, True, lapse)
    assert watch.run() == {}
    assert watch.tracker.status(watch.name)[0].trouble is None


def test_a_start_page_as_visitors_see_it_makes_no_snapshot_until_accepted(site, watch):
    site.pages["/"] = page("Start", "Members' news", [("/logout", "Log out")])
    watch.start(basic_auth="ann:secret")
    site.pages["/"] = page("Start", "Public news")
    with pytest.raises(WebdeltaError, match=f"Sign in again.*snapshot {watch.name} --accept"):
        watch.run()
    assert watch.run(accept=True) == {"/": "modified content"}


def test_a_bot_wall_in_place_of_a_feed(site, watch):
    site.pages |= {"/": page("Start", links=["/feed"]), "/feed": Reply(FEED, type="application/rss+xml")}
    site.pages["/one"] = page("One")
    watch.start()
    site.pages["/feed"] = page("Making sure you're not a bot!", "Loading...")
    for _ in range(4):
        assert watch.run() == {"/feed": "unknown"}


def test_a_short_page_that_gains_a_sign_in_box_is_modified(site, watch):
    site.pages |= {"/": page("Start", links=["/a"]), "/a": page("Hours", TEXT)}
    watch.start()
    site.pages["/a"] = page("Opening hours", TEXT + FORM)
    assert watch.run() == {"/a": "modified content"}


def test_no_guess_keeps_a_page_unknown_for_ever(site, watch):
    site.pages |= {"/": page("Start", links=["/a"]), "/a": page("Hours", TEXT)}
    watch.start()
    site.pages["/a"] = page("What is a captcha?", "A small test.")
    assert [watch.run().get("/a") for _ in range(5)] == [*["unknown"] * 3, "modified content", None]


def test_pages_that_become_refreshes_to_one_page_are_not_blocked(site, watch):
    site.pages |= {
        "/": page("Start", links=["/a", "/b", "/c"]),
        "*": lambda request: page(request.path, request.path[1:]),
    }
    watch.start()
    site.pages |= dict.fromkeys(["/a", "/b", "/c"], '<meta http-equiv="refresh" content="0; url=/new">Redirecting')
    assert watch.run() == dict.fromkeys(["/a", "/b", "/c"], "modified content") | {"/new": "added new"}


@pytest.mark.parametrize(
    "stand_in",
    [
        page("Hours", "<h1>This topic does not exist yet</h1>"),
        page("Hours", "<h2>Dieses Thema existiert noch nicht</h2>"),
        '<meta name="robots" content="noindex,follow">' + page("hours", "<h1>Aihetta ei ole vielä</h1>"),
    ],
)
def test_a_wiki_that_answers_200_for_a_deleted_article(site, watch, stand_in):
    article = '<link rel="canonical" href="/a">' + page("Hours", TEXT)
    about = page("Errors", "<h2>Page not found</h2>" + TEXT)
    site.pages |= {"/": page("Start", links=["/a", "/b"]), "/a": article, "/b": about}
    watch.start()
    site.pages |= {"/a": stand_in, "/b": about + "More."}
    assert watch.run() == {"/a": "removed gone", "/b": "modified content"}
    assert watch.run() == {}
    site.pages["/a"] = article
    assert watch.run() == {"/a": "added matched"}


def test_a_short_session_id_numbers_a_page(site, watch):
    site.pages |= {
        "/": page("Talks", links=["/talk?session_id=12", "/talk?session_id=13"]),
        "*": lambda r: page(r.path),
    }
    watch.start()
    assert watch.pages() == ["/", "/talk?session_id=12", "/talk?session_id=13"]


def test_a_selector_that_does_nothing_gets_a_warning(site, watch, cli):
    site.pages |= {"/": page("Start", links=["/data"]), "/data": Reply('{"price": 1}', type="application/json")}
    watch.edit(select=["ul", ".price"], ignore="#ad")
    err = cli("snapshot", watch.name)[2]
    assert "The selector .price matches nothing on any page. Selectors apply only to HTML, so application/json" in err
    assert f"`webdelta edit {watch.name} --unset select --select=ul`" in err
    assert "The selector '#ad' matches nothing" in err
    assert "selector ul" not in err
