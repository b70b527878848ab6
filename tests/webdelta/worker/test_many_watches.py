"""Small watches share processes, transactions and hosts."""

import threading
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from graphstore import scheduler
from tests.support.inbox import eventually
from tests.support.site import Reply, page
from webdelta.progress import no_progress
from webdelta.storage.migrations import migrate
from webdelta.worker.scheduler import Worker

PAGES = ("same", "edited", "gone", "down", "kept")


@pytest.fixture
def run(tracker, name, site, hook, monkeypatch):
    monkeypatch.setattr("webdelta.worker.scheduler.FEW", 0)
    for one in PAGES:
        site.pages[f"/{one}"] = page(one, "Ten euros")
        keep = {"keep": 1} if one == "kept" else {}
        tracker.add(f"w-{one}", f"{site.url}/{one}", depth=0, every="daily", notify=hook.destination, **keep)

    def days_later(days):
        return Worker(tracker.server, 4, threading.Event(), lambda: datetime.now(UTC) + timedelta(days)).run(True)

    return days_later


@pytest.mark.parametrize("many", [0, 500])
def test_each_gets_what_a_process_of_its_own_would_give(run, tracker, site, hook, cypher, monkeypatch, many):
    monkeypatch.setattr("webdelta.worker.scheduler.MANY", many)
    assert (run(0), run(0.5), len(site.asked())) == ([], [], len(PAGES))
    tagged = Reply(page("same", "Ten euros<!-- again -->"), headers={"ETag": '"2"'})
    site.pages |= {"/same": tagged, "/edited": page("edited", "Ten dollars"), "/gone": 404, "/down": 500}
    assert run(1) == ["w-down"]
    assert site.asked() == sorted(["/edited", *(f"/{one}" for one in PAGES)])  # a change is asked for twice
    assert sorted(hook.titles()) == ["1 modified", "1 removed", "cannot be checked"]
    site.pages["/down"] = page("down", "Ten euros")
    assert (run(2), hook.titles()) == ([], ["works again"])
    assert [headers["If-None-Match"] for path, headers in site.requests if path == "/same"] == ['"2"']
    logs = {one: [(s.number, s.pages, s.modified) for s in tracker.log(f"w-{one}")] for one in PAGES}
    assert (logs["edited"], logs["kept"]) == ([(1, 1, 0), (2, 1, 1), (3, 1, 0)], [(3, 1, 0)])
    assert [len(tracker.diff("w-edited", *pair).pages) for pair in ((1, 2), (2, 3), (1, 3))] == [1, 0, 1]
    assert cypher("RETURN COUNT { (:w_same_latest:w_same_previous) }, COUNT { (:w_same_3) }") == [(1, bool(many))]
    assert (tracker.check([f"w-{one}" for one in PAGES]), any(one.busy for one in tracker.status())) == ([], False)
    site.pages["/same"] = page("same", "Two euros")
    assert (tracker.snapshot("w-same").modified, tracker.check("w-same")) == (1, [])


def test_an_upgraded_watch_keeps_its_numbered_labels_among_many(run, tracker, site, cypher, monkeypatch):
    monkeypatch.setattr("webdelta.worker.scheduler.MANY", 0)
    cypher("MATCH (w:Watch) WHERE w.name IN ['w-same', 'w-edited'] SET w.format = 1")
    migrate(tracker._db, no_progress)
    assert run(0) == []
    site.pages["/edited"] = page("edited", "Ten dollars")
    assert run(1) == []
    counts = ", ".join(f"COUNT {{ (:w_{one}_{number}) }}" for one in ("same", "edited", "gone") for number in (1, 2))
    assert cypher(f"RETURN {counts}") == [(1, 1, 1, 1, 0, 0)]
    assert tracker.check(["w-same", "w-edited"]) == []


def test_after_a_crash_each_is_taken_all_the_same(run, tracker, site):
    def crash(request):
        site.pages["/down"] = page("down")
        (sweeper,) = (one for one in psutil.Process().children() if "webdelta.worker.batch" in one.cmdline())
        sweeper.kill()

    site.pages["/down"] = crash
    assert run(0) == []
    assert [len(tracker.log(f"w-{one}")) for one in PAGES] == [1] * len(PAGES)


def test_a_host_that_another_data_folder_is_at_is_waited_for(run, tracker, site):
    scheduler.claim_hosts(tracker._db, "elsewhere", "other", [site.host], 60)
    (thread := threading.Thread(target=run, args=[0])).start()
    thread.join(2)
    assert (thread.is_alive(), site.asked()) == (True, [])
    scheduler.claim_hosts(tracker._db, "elsewhere", "other", [], 60)
    eventually(lambda: not thread.is_alive())
    assert len(site.asked()) == len(PAGES)
