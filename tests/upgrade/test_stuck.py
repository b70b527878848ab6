"""Watches that 7bf118b left stuck recover by themselves."""

from datetime import UTC, datetime
from pathlib import Path

from graphstore import scheduler
from tests.upgrade import dump, history, stuck
from webdelta import Tracker


def test_they_recover_in_the_next_run(tracker, cypher, site, hook, monkeypatch):
    for name, value in history.environment(site, hook).items():
        monkeypatch.setenv(name, value)
    for status in tracker.status():
        tracker.pause(status.name)
    stuck.refusing(hook)
    site.pages = stuck.price_list(1000) | stuck.hours("seven") | stuck.seats(4, 13, 22)
    dump.load(cypher, Path(__file__).parent / "7bf118b" / "stuck.jsonl.gz")
    try:
        with Tracker() as upgraded:
            assert upgraded.run(once=True) == []
            assert [(one.trouble, one.notices) for one in upgraded.status() if one.name in stuck.WATCHES] == [
                (None, 0)
            ] * 4
            assert [upgraded.log(name)[-1].major for name in ("stuck-clock", "stuck-write")] == [1, 1]
            assert upgraded.log("stuck-clock")[-1].taken_at <= datetime.now(UTC)
            assert [notice["title"] for notice in hook.told()] == [
                "stuck-queue: 40 modified",
                "stuck-queue: 1 modified",
            ]
            assert upgraded.snapshot("stuck-spot").major == 3
            assert upgraded.check(stuck.WATCHES) == []
    finally:
        scheduler.attend(tracker._db, 0)
        for name in stuck.WATCHES:
            tracker.remove(name)
