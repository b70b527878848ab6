"""Scheduled crawls that are paused, cancelled or deleted, or that hang."""

import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
import requests

from graphstore.errors import DatabaseError
from tests.support.app import threaded
from tests.support.inbox import eventually
from tests.support.site import page
from webdelta.worker import outages, pool, scheduler
from webdelta.worker.scheduler import Worker


@pytest.fixture
def arrived(site):
    """Is set once a crawl waits for one of 400 pages, none of which answers."""
    event = threading.Event()
    site.pages = {"/": page("Home", "", [f"/{n}x" for n in range(400)])}
    site.pages["*"] = lambda request: (event.set(), site.closed.wait(), None)[2]
    return event


@contextmanager
def working(tracker):
    """`run --once`, which must have ended by itself when the block does."""
    stop = threading.Event()
    thread = threading.Thread(target=Worker(tracker.server, 1, stop).run, args=[True])
    thread.start()
    try:
        yield
        thread.join(60)
        assert not thread.is_alive()
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("action", ["pause", "cancel", "delete"])
def test_a_scheduled_crawl_ends_when_it_is_told_to(watch, tracker, arrived, action):
    watch.edit(every="1 hour", timeout=600)
    with threaded(tracker.server.home) as app, working(tracker):
        assert arrived.wait(90)
        answer = requests.post(f"{app}/api/actions", json={"watches": [watch.name], "action": action}, timeout=60)
        assert answer.json() == {}
    found = [one for one in tracker.status() if one.name == watch.name]
    expected = [] if action == "delete" else [(False, action == "pause", 0, None)]
    assert [(one.busy, one.paused, one.published, one.trouble) for one in found] == expected
    assert tracker.run(once=True) == []  # it is not due again


@pytest.mark.long
def test_a_job_that_makes_no_progress_is_ended_and_told(watch, tracker, hook, arrived, monkeypatch, caplog):
    watch.edit(every="1 hour", timeout=600, notify=hook.destination)
    with working(tracker), monkeypatch.context() as impatient:
        assert arrived.wait(90)
        impatient.setattr(pool, "STALLED", 0)
        impatient.setattr(pool, "TRIES", 0)
        eventually(lambda: "no progress" in caplog.text)
    assert "no progress" in tracker.status(watch.name)[0].trouble
    assert hook.titles() == ["cannot be checked"]


def test_a_worker_that_cannot_store_anything_tells_of_it_directly(watch, tracker, site, hook, monkeypatch):
    site.pages["/"] = page("Home")
    watch.start(every="10 days", notify=hook.destination)
    stop, is_full = threading.Event(), threading.Event()

    def check_disk(worker):
        if is_full.is_set():
            raise DatabaseError("The disk is full.")

    monkeypatch.setattr(Worker, "_check_disk", check_disk)
    monkeypatch.setattr(scheduler, "POLL", 0.05)
    monkeypatch.setattr(outages, "LASTING", timedelta(seconds=0.2))
    thread = threading.Thread(target=Worker(tracker.server, 1, stop).run, args=[False])
    thread.start()
    try:
        eventually(tracker.attended)
        is_full.set()
        eventually(lambda: hook.received)
        is_full.clear()
        eventually(lambda: len(hook.received) == 2)
    finally:
        stop.set()
        thread.join()
    broke, recovered = hook.told()
    assert ("The disk is full." in broke["message"], recovered["kind"]) == (True, "recovered")
