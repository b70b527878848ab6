"""When a watch is due, and how it is doing."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zlib import crc32

from cypher.parser import parse
from cypher.schedule import Schedule, parse_schedule
from cypher.settings import Settings
from graphstore.records import State, WatchInfo
from webdelta_errors import combine

MAX_SMALL_PAGES = 20  # pages
MINUTE = timedelta(minutes=1)
LONGEST_RETRY = timedelta(hours=1)
CLOCK_TOLERANCE = timedelta(minutes=15)  # by which the clocks of two workers may differ
LEAP = timedelta(days=1)  # a run so much later than it was due may be on a wrong clock
LEAP_DOUBTED = timedelta(days=7)


@dataclass(frozen=True)
class WatchStatus(WatchInfo):
    """A watch, with when it last ran, when it runs next, and what trouble it has."""

    paused: bool
    last_success: datetime | None
    next_run: datetime | None  # None if nothing runs it
    trouble: str | None  # a `Diagnostic`
    failures: int  # in a row
    notices: int  # that wait
    title: str
    group: str
    busy: bool  # whether some process is writing to it


def utc_now() -> datetime:
    return datetime.now(UTC)


class Timetable:
    """Works out when one watch and its notices are due, allowing for failures and for a wrong clock."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._settings = settings_of(state.query)
        self._schedule = _schedule_of(self._settings.polling_frequency, bool(self._settings.source))

    def next_run(self, now: datetime) -> datetime | None:
        state, schedule = self._state, self._schedule
        if schedule is None or state.paused:
            return None
        due = schedule.after(state.ran_at) if state.ran_at else now
        if state.failed_at:
            due = state.failed_at + min(MINUTE * 2 ** min(state.failures - 1, 10), schedule.period, LONGEST_RETRY)
        if self.future_run(now):
            due = now
        # A run that was missed, or is tried again, keeps to the hours too.
        opening = schedule.within_hours(max(due, now))
        return opening if opening > max(due, now) else due

    def due(self, now: datetime, once: bool) -> bool:
        """With `once`, something else sets the pace: a run that would be due in a moment is, and so is a retry."""
        due, schedule = self.next_run(now), self._schedule
        if due is None or schedule is None:
            return False
        if once and (self._state.failed_at or not self._settings.polling_frequency):
            return schedule.within_hours(now) == now
        return due <= now + (min(MINUTE, schedule.period / 10) if once and not schedule.is_fixed else timedelta())

    def future_run(self, now: datetime) -> datetime | None:
        """The time of the last run, if that is still to come: the clock was wrong then, or is now."""
        state = self._state
        last = max(filter(None, (state.ran_at, state.last_success, state.failed_at)), default=None)
        # Less than that delays the next run by at most one period.
        tolerance = CLOCK_TOLERANCE + min(self._schedule.period if self._schedule else LEAP, LEAP)
        return last if last and last > now + tolerance else None

    def has_leapt(self, now: datetime) -> bool:
        """For a watch that prunes: whether more time seems to have passed than its schedule accounts for."""
        last, period = self._state.last_success, self._schedule.period if self._schedule else timedelta()
        return bool(self._settings.keep) and last is not None and now - last > period + LEAP

    def trusted_time(self, now: datetime) -> datetime:
        """The time by which snapshots age. After a leap of the clock, it stands still until the new time has lasted."""
        state = self._state
        if state.last_success and self.has_leapt(now):
            return state.last_success
        if state.leapt_from and state.leapt_to and state.leapt_to <= now < state.leapt_to + LEAP_DOUBTED:
            return state.leapt_from
        return now

    def after_success(self, now: datetime, slot: datetime | None) -> dict[str, object]:
        """The watch's properties after a run at `now` that counts as one at `slot`."""
        leap = {"leapt_from": self._state.last_success, "leapt_to": now} if self.has_leapt(now) else {}
        return {"ran_at": slot, "last_success": now, **leap}

    def notices_time(self, now: datetime, once: bool = False) -> datetime | None:
        """When its notices are next due. A time that only a wrong clock could have set means now."""
        due = self._state.notices_ready_at if once else self._state.notices_due_at
        if due is None or due <= now + LONGEST_RETRY + CLOCK_TOLERANCE:
            return due
        digest = _schedule_of(self._settings.digest, False)
        return due if digest and due <= digest.after(now) else now

    def notices_due(self, now: datetime, once: bool) -> bool:
        due = self.notices_time(now, once)
        return due is not None and due <= now

    def slot(self, now: datetime, spread: bool = False) -> datetime:
        """What a run at `now` counts as. One that is a little late keeps to the beat; missed ones collapse.

        With `spread`, watches that start together, or after an outage, are each given a beat of their own.
        """
        schedule, last = self._schedule, self._state.ran_at
        if (
            spread
            and schedule
            and not schedule.is_fixed
            and not (last and now < schedule.after(last) + schedule.period)
        ):
            return now - schedule.period * 0.9 * (crc32(self._state.name.encode()) / 2**32)
        due = schedule.after(last) if schedule and last and not schedule.is_fixed else now
        return due if schedule and abs(now - due) <= schedule.period / 10 else now

    def status(self, now: datetime) -> WatchStatus:
        state = self._state
        undelivered = state.delivery_error and combine("A notice could not be sent.", state.delivery_error)
        refused = f"Refused: {', '.join(state.refused[:3])}." if state.refused else None
        waits = state.lacking and not state.busy and self.due(now, False)
        cause = state.trouble or (combine("It waits for another worker.", state.lacking) if waits else None)
        clock = wrong_clock(ahead) if (ahead := self.future_run(now)) else None
        trouble = combine(cause, clock, undelivered, refused, *state.warnings) or None
        health = (state.paused, state.last_success, self.next_run(now), trouble, state.failures, state.notices)
        names = self._settings.title, self._settings.group
        return WatchStatus(
            state.name, state.query, state.revision, state.published, state.default_alert, *health, *names, state.busy
        )


def wrong_clock(last_run: datetime) -> str:
    return f"The last run is dated {last_run:%Y-%m-%d %H:%M} UTC, which is still to come. Check this machine's clock."


def settings_of(query: str) -> Settings:
    return _read(query)[0]


def value_names(query: str) -> list[str]:
    return _read(query)[1]


def hosts_of(query: str) -> list[str]:
    """The hosts of a query's start pages."""
    return _read(query)[2]


def is_small(state: State) -> bool:
    """Whether its next run is likely to be a few requests, and to need nothing but those."""
    settings, _, _, most = _read(state.query)
    pages = most if state.pages is None else state.pages
    return pages <= MAX_SMALL_PAGES and not (settings.source or settings.rendered or settings.login)


@lru_cache(50_000)
def _read(text: str) -> tuple[Settings, list[str], list[str], float]:
    """Schedulers and lists ask this of every watch, again and again. The last is how many pages it can have."""
    query = parse(text)
    starts = query.addresses
    hosts = sorted({re.sub(r"^\w+://(www\.)?|[/?#].*", "", url.lower().removeprefix("www.")) for url in starts})
    return (
        _shared(query.settings),
        [value.name for value in query.values],
        hosts,
        math.inf if query.follows_links else len(starts),
    )


@lru_cache(1000)
def _shared(settings: Settings) -> Settings:
    """Thousands of watches may have the same."""
    return settings


@lru_cache(1000)
def _schedule_of(every: str, has_source: bool) -> Schedule | None:
    """A watch looks into its source every minute, unless it says otherwise."""
    return parse_schedule(every) if every else Schedule(MINUTE) if has_source else None
