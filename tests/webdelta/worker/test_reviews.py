"""`tell_me` and `summarize`, from a snapshot to its notice."""

import threading
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import lists
from tests.support.app import shop, shop_page
from tests.support.model import completion
from webdelta.worker import model_session, reviews
from webdelta.worker.scheduler import Worker

CHANGED = {"price": 25, "refunds": "are not"}


def boxes(watch):
    found = (watch.tracker.inbox(box, watches=[watch.name]) for box in ("major", "unread", "turned-down"))
    return [sorted(entry.change.title for entry in entries) for entries in found]


@pytest.fixture
def told(watch, site, hook):
    """Start a watch of the shop, change its price and its terms, and give the notices."""

    def run(**settings):
        site.pages = shop()
        watch.start(notify=hook.destination, **settings)
        site.pages = shop(**CHANGED)
        watch.run()
        return hook.told()

    return run


def test_nothing_goes_to_a_model_unless_a_watch_asks(told, model):
    (notice,) = told()
    assert (model.requests, "model" in notice["message"]) == ([], False)


def test_what_is_turned_down_sends_no_notice_and_nothing_is_asked_twice(told, model, watch, site, hook, cli):
    (notice,) = told(tell_me="only refunds")
    assert ([one["title"] for one in notice["changes"]], notice["title"]) == (["Terms"], "w: 1 modified")
    assert boxes(watch) == [["Terms"], ["Terms"], ["Kettle"]]
    assert sorted(("£25" in data, "refunded" in data) for data in model.data()) == [(False, True), (True, False)]
    assert "Turned down by a language model: Looked for" in cli("changes", watch.name)[1]

    watch.tracker.undo(watch.name)
    site.pages = shop(price=25)
    watch.run()
    assert (hook.told(), model.data(), boxes(watch), watch.tracker.check(watch.name)) == (
        [],
        [],
        [[], [], ["Kettle"]],
        [],
    )


def test_each_item_is_judged_alone(model, watch, site, hook):
    model.word = "Nurse"
    site.pages = {"/": lists.jobs("Cook", "Clerk", "Driver")}
    watch.start(depth=0, notify=hook.destination, tell_me="jobs in care")
    site.pages = {"/": lists.jobs("Nurse", "Welder", "Cook", "Clerk", "Driver")}
    watch.run()
    (notice,) = hook.told()
    assert (notice["title"], "Welder" in notice["message"]) == ("w: 1 new", False)
    assert sorted(("Nurse" in data, "Welder" in data) for data in model.data()) == [(False, True), (True, False)]


def test_an_edit_on_every_page_is_judged_once(model, watch, site, hook):
    def pages(words):
        return {path: shop_page(path, f"<p>All about {path}.</p><p>Delivery is {words}.</p>") for path in shop()}

    site.pages = pages("free")
    watch.start(notify=hook.destination, tell_me="only refunds")
    site.pages = pages("no longer free")
    watch.run()
    assert (hook.told(), len(model.data()), [len(box) for box in boxes(watch)]) == ([], 1, [0, 0, 1])


@pytest.mark.parametrize(
    ("trouble", "words", "asked"),
    [
        ("down", "answered 500", 1),
        ("slow", "did not answer in time", 1),
        ("unreadable", "could not be read", 2),
        ("capped", "daily cap of 0", 0),
        ("unnamed", "No language model is named", 0),
        ("private", "behind a login", 0),
        ("killed", "did not come to an end", 0),
    ],
)
def test_it_fails_open_and_says_so(told, model, watch, monkeypatch, trouble, words, asked):
    scripts = {"down": lambda _: 500, "slow": lambda _: model.closed.wait(), "unreadable": lambda _: completion("No.")}
    model.script = scripts.get(trouble, model.script)
    monkeypatch.setattr(model_session, "PATIENCE", 0.5 if trouble == "slow" else 60)
    monkeypatch.setenv("WEBDELTA_MODEL_DAILY_CAP", "0" if trouble == "capped" else "")
    if trouble == "unnamed":
        monkeypatch.delenv("WEBDELTA_MODEL_URL")
    if trouble == "killed":
        monkeypatch.setattr(reviews, "review_all", lambda *_: None)
    (notice,) = told(tell_me="only refunds", **{"basic_auth": "ann:hush"} if trouble == "private" else {})
    assert (len(notice["changes"]), words in notice["unfiltered"], len(model.questions)) == (2, True, asked)
    assert "Not filtered by the language model" in notice["message"]
    assert boxes(watch)[0] == ["Kettle", "Terms"]


def test_pages_behind_a_login_are_sent_once_the_watch_says_so(told, model):
    assert len(told(tell_me="only refunds", basic_auth="ann:hush", send_private=True)[0]["changes"]) == 1


def test_a_change_that_the_model_has_not_seen_whole_is_told(model, watch, site, hook):
    site.pages = {"/": shop_page("Law", "<p>Short.</p>")}
    watch.start(depth=0, notify=hook.destination, tell_me="only refunds")
    site.pages = {"/": shop_page("Law", f"<p>{' '.join(f'rule{n}' for n in range(4000))} refunded</p>")}
    watch.run()
    assert "too long" in hook.told()[0]["unfiltered"]
    assert max(map(len, model.data())) < 7000


def test_a_summary_is_marked_stands_beside_the_edits_and_is_no_evidence(told, model, watch, tmp_path):
    model.summary = "It is now 25 at this shop."
    (notice,) = told(summarize=True)
    assert notice["message"].count("Summary by a language model: It is now 25 at this shop.") == 2
    assert ("£25" in notice["message"], notice["summary"]) == (True, model.summary)
    summaries = {one.title: one.review and one.review.summary for one in watch.tracker.changes(watch.name)}
    assert summaries == {"Kettle": model.summary, "Terms": None}
    watch.tracker.export(watch.name, tmp_path / "evidence.wacz", since="2000")
    with zipfile.ZipFile(tmp_path / "evidence.wacz") as evidence:
        assert [name for name in evidence.namelist() if b"at this shop" in evidence.read(name)] == []


def test_a_digest_has_one_paragraph(told, model, watch, site, hook, tracker):
    assert told(summarize=True, digest="daily 08:00") == []
    site.pages = shop(price=20)
    watch.run()
    model.summary = "The price fell twice."
    Worker(tracker.server, 1, threading.Event(), lambda: datetime.now(UTC) + timedelta(1)).run(once=True)
    (notice,) = hook.told()
    assert notice["message"].startswith("Summary by a language model: The price fell twice.\n\nSnapshot 2")
