"""A clock that is wrong for a while."""

from datetime import UTC, datetime, timedelta

import pytest

from graphstore.records import Snapshot
from tests.support.site import page
from webdelta.progress import no_progress
from webdelta.snapshot.misdated import corrected_dates
from webdelta.worker.watch_run import open_run

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def run(watch, **ahead):
    tracker, clock = watch.tracker, lambda: datetime.now(UTC) + timedelta(**ahead)
    with open_run(tracker._db, watch.name, tracker.server.home, no_progress, clock) as mine:
        assert mine.scheduled(once=False)
    return [snapshot.number for snapshot in tracker.log(watch.name)]


def test_after_a_leap_ahead_the_watch_is_due_warns_and_has_lost_nothing(watch, site, hook, tracker):
    site.pages["/"] = page("Home", "one")
    watch.edit(every="1 hour", keep="90 days", notify=hook.destination)
    run(watch, hours=-3)
    site.pages["/"] = page("Home", "two")
    assert run(watch, days=400) == [1, 2]
    assert run(watch, days=400, hours=1) == [1, 2, 3]
    (status,) = tracker.status(watch.name)
    assert status.next_run <= datetime.now(UTC) and "clock" in status.trouble
    site.pages["/"] = page("Home", "three")
    assert run(watch) == run(watch) == [1, 2, 3, 4]
    assert hook.titles() == ["1 modified", "needs attention", "1 modified"]
    dates = [snapshot.taken_at for snapshot in tracker.log(watch.name)]
    assert dates == sorted(dates) and dates[-1] <= datetime.now(UTC)
    assert [entry.change.snapshot for entry in tracker.inbox(watches=[watch.name])] == [4, 2]
    assert (tracker.status(watch.name)[0].trouble, tracker.check(watch.name)) == (None, [])


def test_a_leap_that_lasts_is_believed(watch, site):
    site.pages["/"] = page("Home")
    watch.start(every="5 days", keep="90 days")
    assert [run(watch, days=days) for days in (400, 405, 410)] == [[1, 2], [1, 2, 3], [2, 3, 4]]


@pytest.mark.parametrize(
    ("days", "corrected"),
    [([-2, -1, 0], {}), ([-9, 400, 402], {2: -2, 3: 0}), ([400], {1: 0}), ([-1, 29, 59, 89], {}), ([9000, 9030], {})],
)
def test_only_snapshots_that_fit_into_the_time_since_the_last_sound_one_are_redated(days, corrected):
    taken = [Snapshot(number, NOW + timedelta(day), 1, True) for number, day in enumerate(days, 1)]
    assert corrected_dates(taken, NOW) == {number: NOW + timedelta(day) for number, day in corrected.items()}
