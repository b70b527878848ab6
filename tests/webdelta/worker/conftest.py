import pytest

from graphstore import scheduler


@pytest.fixture(autouse=True)
def alone(tracker):
    """A worker takes every watch that is due, so those of other tests are paused and their notices sent nowhere."""
    for status in tracker.status():
        if status.notices:
            tracker.remove(status.name)
        elif status.next_run:
            tracker.pause(status.name)
    yield
    scheduler.attend(tracker._db, 0)  # or a `run --once` would count as a scheduler for the next hour
