"""What a worker knows of the watches. It reads them all once, and then only those that somebody has touched."""

import time
from collections.abc import Iterable
from datetime import datetime, timedelta

from graphstore import scheduler
from graphstore.database import Database
from graphstore.records import State
from webdelta.watch.schedule import Timetable, is_small

OVERLAP = timedelta(seconds=5)  # a transaction shows later than the time that it wrote
AFRESH = 1800  # seconds, after which all are read again, in case one was changed by hand


class DueList:
    """The states of all watches, and when each is next due."""

    def __init__(self) -> None:
        self.states: dict[str, State] = {}
        self.small: set[str] = set()  # the names of those that can share a process
        self._times: dict[str, datetime] = {}  # when each next needs something
        self._since: datetime | None = None
        self._all_read = 0.0
        self._now: datetime | None = None  # by the worker's clock, which may be set back

    def refresh(self, db: Database, now: datetime, doubtful: Iterable[str]) -> None:
        """The `doubtful` are read again even if they were not touched."""
        went_back, self._now = self._now is not None and now < self._now - OVERLAP, now
        if self._since is None or went_back or time.monotonic() - self._all_read > AFRESH:
            since, _ = scheduler.touched(db, None)
            self._all_read, names, found = time.monotonic(), set(self.states), scheduler.states(db)
        else:
            since, names = scheduler.touched(db, self._since - OVERLAP)
            found = scheduler.states(db, names := names | set(doubtful))
        self._since = since
        for name in names:
            self.states.pop(name, None)
            self._times.pop(name, None)
            self.small.discard(name)
        for state in found:
            self.states[state.name] = state
            if is_small(state):
                self.small.add(state.name)
            timetable = Timetable(state)
            if times := list(filter(None, (timetable.next_run(now), timetable.notices_time(now)))):
                self._times[state.name] = min(times)

    def pressing(self, now: datetime) -> list[State]:
        """The most overdue first."""
        due = sorted((when, name) for name, when in self._times.items() if when <= now)
        return [self.states[name] for _, name in due]

    def next_time(self, now: datetime) -> datetime | None:
        return min((when for when in self._times.values() if when > now), default=None)
