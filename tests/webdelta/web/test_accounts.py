"""Accounts, and what each kind of person may do."""

import io
import re
from datetime import timedelta

import feedparser
import pytest
import requests
from fastapi.routing import APIRoute
from playwright.sync_api import expect

from tests.support.app import press
from webdelta import WebdeltaError
from webdelta.watch.schedule import utc_now
from webdelta.web.accounts import Accounts
from webdelta.web.app import _ROUTES
from webdelta.web.rate_limit import WINDOW, Guesses, TooManyGuessesError

PASSWORD = "correct horse é"
ROLES = ("stranger", "reader", "editor")
# The least that each route asks for. W is /watches/{name}.
LEAST = {
    "stranger": "GET /healthz /sign-in /viewer/dagre.js; POST /sign-in",
    "reader": """GET / /account /ask /changes/{id} /feed.atom /metrics /trends /watches W W/changes W/delta W/feed.atom
        W/marked W/pages W/read W/versions /api/changes/{id} /api/inbox /api/keys /api/trends /api/unread /api/watches
        /apiW /apiW/changes /apiW/diff /apiW/history /apiW/page /apiW/pages /apiW/progress /apiW/show /apiW/snapshots
        /apiW/evidence /api/changes/{id}/evidence /apiW/screenshot /apiW/table /apiW/versions /apiW/view
        /apiW/lessons W/report W/version W/items /apiW/items
        /find /api/find W/terms /apiW/terms W/dated /apiW/dated W/map /apiW/map;
        POST /account /changes/{id}/marks /read /sign-out /api/algebra /api/ask/{language} /api/cypher /api/inbox/read
        /api/keys /api/password /apiW/table;
        PATCH /api/changes/{id}; DELETE /api/keys/{id}""",
    "editor": """GET /changes/{id}/silence /import /new /new/query /people W/edit W/pick W/pickable W/query
        /api/changes/{id}/silencers /api/people /apiW/pick /backups /api/backups /api/backups/{name}
        /destinations /api/destinations W/browser /model /api/model;
        POST /actions /example /new /people W/edit W/rules /api/actions /api/drafts/site /api/example /api/people
        /api/survey /api/watches /apiW/snapshots /apiW/test-notice /apiW/trial /apiW/preview /api/drafts/drawing
        /api/drafts/text /api/import W/backfill /apiW/backfill /changes/{id}/lessons /api/changes/{id}/lessons
        W/lessons/{id}/forget /destinations /api/destinations/{name}/test /apiW/preview-notice
        /model /api/model/test /apiW/try-sentence;
        PUT /apiW /api/model /api/destinations/{name}; PATCH /apiW /api/people/{name};
        DELETE /apiW /api/model /api/people/{name} /apiW/lessons/{id} /api/destinations/{name}""",
}


@pytest.fixture
def accounts(app, tracker):
    accounts = Accounts(tracker.server.home)
    for role in ("editor", "reader"):
        accounts.add(role, PASSWORD, role)
    return accounts


def test_what_a_stranger_a_reader_and_an_editor_may_do_on_every_route(app, accounts, drugs):
    table = {
        (method, path.replace("W", "/watches/{name}")): role
        for role, text in LEAST.items()
        for method, *paths in map(str.split, text.split(";"))
        for path in paths
    }
    routes = [route for module in _ROUTES for route in module.router.routes if isinstance(route, APIRoute)]
    assert {(method, route.path) for route in routes for method in route.methods} == table.keys() - {
        ("GET", "/viewer/dagre.js")
    }
    tokens = {role: accounts.make_key(role, "api")[1] for role in ROLES[1:]} | {"stranger": "guess"}
    feed_key, session = (accounts.make_key("editor", kind)[1] for kind in ("feed", "session"))

    def admitted(method, path, **how):
        # Nothing has this name, so whoever is let in is then told that.
        answer = requests.request(method, app + re.sub("{.*?}", "absent", path), allow_redirects=False, **how)
        assert answer.status_code < 500
        turned_away = answer.headers.get("location", "").startswith("/sign-in?") or answer.status_code == 401
        return not turned_away and (answer.status_code != 403 or "password is wrong" in answer.text)

    for (method, path), least in (table | {("GET", "/api/openapi.json"): "reader"}).items():
        found = [admitted(method, path, headers={"Authorization": f"Bearer {tokens[role]}"}) for role in ROLES]
        assert found == [ROLES.index(role) >= ROLES.index(least) for role in ROLES], (method, path)
        assert admitted(method, path, params={"key": feed_key}) == (least == "stranger" or "feed" in path), path
        if method != "GET":  # a forged request has the cookie, but not the form's proof
            assert admitted(method, path, cookies={"webdelta_session": session}) == (least == "stranger"), path


@pytest.mark.long
def test_from_one_person_to_two(app, tab, sound, tracker, name, changed):
    def fill(**fields):
        for label, text in fields.items():
            tab.get_by_label(label, exact=True).fill(text)
        tab.keyboard.press("Enter")

    tracker.mark(changed["/kettle"].id, read=True, note="Cheaper")
    tab.goto(f"{app}/people")
    fill(Name="Ann", Password=PASSWORD)
    expect(tab.get_by_role("heading", name="Add a person")).to_be_visible()
    fill(Name="Bob", Password=PASSWORD)
    expect(tab.locator(".rows strong")).to_have_text(["ann", "bob"])
    sound()
    assert (tracker.unread("ann")[name], tracker.unread("bob")[name]) == (1, 2)
    tab.get_by_role("link", name="ann").click()
    tab.get_by_role("button", name="Sign out").click()

    tab.goto(f"{app}/changes/{changed['/kettle'].id}")
    fill(Name="bob", Password="not the password")
    expect(tab.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    sound()
    fill(Name=" BOB", Password=PASSWORD.replace("é", "e\u0301"))
    expect(tab.locator(".note")).to_have_text("ann: Cheaper")
    expect(tab.get_by_role("button", name="Unread")).to_have_attribute("aria-pressed", "false")
    expect(tab.get_by_text("Don't tell me")).to_have_count(0)

    tab.goto(f"{app}/?watch={name}&search=not")
    tab.get_by_role("button", name="Feed").click()
    address = tab.get_by_label("Your new feed address").input_value()
    sound()
    feed = feedparser.parse(address)
    assert (feed.bozo, [entry.link for entry in feed.entries]) == (False, [f"{app}/changes/{changed['/terms'].id}"])
    assert feedparser.parse(address.replace("search=not", "show=all")).status == 401
    tab.reload()
    tab.get_by_role("button", name="Revoke").click()  # there is still only one
    assert feedparser.parse(address).status == 200
    tab.get_by_role("button", name="Revoke for good").click()
    expect(tab.get_by_role("status")).to_contain_text("Revoked")
    assert feedparser.parse(address).status == 401


def test_guessing_is_stopped(app, accounts):
    def sign_in(password):
        return requests.post(f"{app}/sign-in", {"name": "editor", "password": password}, allow_redirects=False)

    assert sign_in(PASSWORD).status_code == 303
    assert [sign_in(word).status_code for word in (*"abcde", PASSWORD)] == [403] * 5 + [429]
    accounts.change("editor", "a password that was reset")
    assert sign_in("a password that was reset").status_code == 303


def test_the_limit_on_guesses_holds_for_an_address_and_ends():
    now = 0
    guesses = Guesses(lambda: now)
    assert not any(guesses.attempt(f"name{n}", "here", lambda: False) for n in range(30))
    with pytest.raises(TooManyGuessesError):
        guesses.attempt("other", "here", lambda: True)
    assert guesses.attempt("other", "there", lambda: True)
    now = WINDOW
    assert guesses.attempt("other", "here", lambda: True)


def test_only_hashes_are_kept_and_sessions_end(tmp_path, monkeypatch):
    accounts = Accounts(tmp_path)
    accounts.add("ann", PASSWORD, "editor")
    (_, session), (_, token) = (accounts.make_key("ann", kind) for kind in ("session", "api"))
    stored = (tmp_path / "accounts.json").read_text("utf-8")
    assert ("$argon2id$" in stored, any(secret in stored for secret in (PASSWORD, session, token))) == (True, False)
    assert (bool(accounts.holder(session, "session")), accounts.holder(session, "api")) == (True, None)
    with monkeypatch.context() as later:
        later.setattr("webdelta.web.accounts.utc_now", lambda: utc_now() + timedelta(days=15))
        assert (accounts.holder(session, "session"), bool(accounts.holder(token, "api"))) == (None, True)
    accounts.change("ann", "another password")
    assert accounts.holder(session, "session") is None
    with pytest.raises(WebdeltaError, match="must be an editor"):
        accounts.change("ann", role="reader")


def test_the_command_makes_an_account_and_resets_its_password(app, cli, tracker, monkeypatch):
    for password in ("the first password", PASSWORD):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\r\n"))
        assert cli("account", "Ann")[0] == 0
    assert Accounts(tracker.server.home).verify("ann", PASSWORD)
    assert requests.get(f"{app}/api/watches").status_code == 401


def enter(tab, app, name):
    tab.goto(f"{app}/sign-in")
    tab.get_by_label("Name").fill(name)
    tab.get_by_label("Password").fill(PASSWORD)
    press(tab, "Sign in")


@pytest.mark.long
def test_a_removed_person_leaves_no_marks_to_the_next_of_that_name(app, accounts, tab, sound, tracker, name, changed):
    accounts.add("Siobhán O’Brien", PASSWORD, "reader")
    tracker.mark(changed["/kettle"].id, starred=True, note="Hers", reader="siobhán o'brien")
    enter(tab, app, "editor")
    tab.goto(f"{app}/people")
    tab.locator("li", has_text="brien").get_by_role("button", name="Remove").click()
    assert accounts.verify("Siobhán O'Brien", PASSWORD)
    sound()
    press(tab, "Remove for good")
    expect(tab.locator(".rows strong")).to_have_text(["editor", "reader"])
    assert tracker.inbox("starred", reader="siobhán o'brien") == []
    assert [note.text for note in tracker.entry(changed["/kettle"].id).notes] == ["Hers"]


@pytest.mark.long
def test_an_old_tab_undoes_no_demotion(app, accounts, tab):
    accounts.add("ann", PASSWORD, "editor")
    enter(tab, app, "editor")
    tab.goto(f"{app}/people")
    accounts.change("ann", role="reader")
    row = tab.locator("li", has=tab.get_by_text("ann", exact=True))
    row.locator("[type=password]").fill("a new password")
    row.get_by_role("button", name="Save").click()
    expect(row.get_by_role("combobox")).to_have_value("reader")
    assert accounts.verify("ann", "a new password")


@pytest.mark.long
def test_a_note_outlasts_the_session_and_nothing_is_shown_after_signing_out(app, accounts, tab, tracker, changed):
    enter(tab, app, "reader")
    tab.goto(f"{app}/changes/{changed['/kettle'].id}")
    tab.get_by_label("Your note").fill("Half a thought")
    tab.context.clear_cookies(name="webdelta_session")
    press(tab, "Save the note")
    tab.get_by_label("Name").fill("reader")
    tab.get_by_label("Password").fill(PASSWORD)
    press(tab, "Sign in")
    expect(tab.get_by_label("Your note")).to_have_value("Half a thought")

    tab.get_by_role("link", name="reader").click()
    press(tab, "Sign out")
    expect(tab.get_by_label("Password")).to_be_visible()
    tab.go_back()
    tab.go_back()
    expect(tab.get_by_label("Password")).to_be_visible()
    expect(tab.get_by_text("Kettle")).to_have_count(0)
