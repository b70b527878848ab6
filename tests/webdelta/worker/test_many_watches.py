"""Small watches share processes, transactions and hosts."""

import threading
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from graphstore import scheduler
from tests.support.inbox import eventually
from tests.support.site import Reply, page
from webdelta.worker.scheduler import Worker

PAGES = ("same", "edited", "gone", "down", "kept")


@pytest.fixture
def run(tracker, name, site, hook, monkeypatch):
    monkeypatch.setattr("webdelta.worker.scheduler.MAX_DEDICATED_WATCHES", 0)
    for one in PAGES:
        site.pages[f"/{one}"] = page(one, "Ten euros")
        keep = {"keep": 1} if one == "kept" else {}
        tracker.add(f"w-{one}", f"{site.url}/{one}", depth=0, every="daily", notify=hook.destination, **keep)

    def days_later(days):
        return Worker(tracker.server, 4, threading.Event(), lambda: datetime.now(UTC) + timedelta(days)).run(True)

    return days_later


def test_each_gets_what_a_process_of_its_own_would_give(run, tracker, site, hook, cypher):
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
    assert cypher("RETURN COUNT { (:w_same_latest:w_same_previous) }, COUNT { (:w_same_3) }") == [(1, 0)]
    assert (tracker.check([f"w-{one}" for one in PAGES]), any(one.busy for one in tracker.status())) == ([], False)
    site.pages["/same"] = page("same", "Two euros")
    assert (tracker.snapshot("w-same").modified, tracker.check("w-same")) == (1, [])


@pytest.mark.long
def test_a_schedule_makes_no_new_labels_and_a_snapshot_by_hand_numbers_the_newest(run, tracker, site, cypher):
    def labels():
        found = cypher("MATCH (d:Document {watch: 'w-edited'}) UNWIND labels(d) AS label RETURN label, d.since")
        assert tracker.check("w-edited") == []
        return {label.removeprefix("w_edited_"): since for label, since in found if label.startswith("w_")}

    def edit(number):
        site.pages["/edited"] = page("edited", f"Edition {number}")

    for number in (1, 2, 3):
        edit(number)
        run(number)
    assert labels() == {"latest": 3, "previous": 2}
    edit(4)
    tracker.snapshot("w-edited")
    assert labels() == {"latest": 4, "previous": 3, "4": 4, "3": 3, "2": 2}
    edit(5)
    run(5)
    assert labels() == {"latest": 5, "previous": 4, "4": 4, "3": 3}
    tracker.undo("w-edited")
    tracker.undo("w-edited")
    assert labels() == {"latest": 3, "previous": 2}


def test_a_watch_that_is_paused_in_its_crawl_costs_the_others_nothing(run, tracker, site):
    site.pages["/down"] = lambda request: (tracker.pause("w-down"), page("down"))[1]
    assert run(0) == []
    assert [len(tracker.log(f"w-{one}")) for one in PAGES] == [1, 1, 1, 0, 1]
    assert tracker.check([f"w-{one}" for one in PAGES]) == []


def test_after_a_crash_each_is_taken_all_the_same(run, tracker, site):
    def crash(request):
        site.pages["/down"] = page("down")
        (batch,) = (one for one in psutil.Process().children() if "webdelta.worker.batch" in one.cmdline())
        batch.kill()

    site.pages["/down"] = crash
    assert run(0) == []
    assert [len(tracker.log(f"w-{one}")) for one in PAGES] == [1] * len(PAGES)


@pytest.mark.long
def test_a_host_that_another_data_folder_is_at_is_waited_for(run, tracker, site):
    scheduler.claim_hosts(tracker._db, "elsewhere", "other", [site.host], 60)
    (thread := threading.Thread(target=run, args=[0])).start()
    thread.join(2)
    assert (thread.is_alive(), site.asked()) == (True, [])
    scheduler.claim_hosts(tracker._db, "elsewhere", "other", [], 60)
    eventually(lambda: not thread.is_alive())
    assert len(site.asked()) == len(PAGES)
