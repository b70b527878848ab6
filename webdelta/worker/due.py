"""What a worker knows of the watches. It reads them all once, and then only those that somebody has touched."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from cypher.settings import Settings
from graphstore import scheduler
from graphstore.database import Database
from graphstore.lease import machine
from graphstore.records import State
from webdelta.watch.schedule import Timetable
from webdelta.watch.secret_needs import ADDRESS, needs_of
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError, diagnostic

OVERLAP = timedelta(seconds=5)  # a transaction shows later than the time that it wrote
AFRESH = 1800  # seconds, after which all are read again, in case one was changed by hand


class DueList:
    def __init__(self) -> None:
        self.states: dict[str, State] = {}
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
        for state in found:
            self.states[state.name] = state
            timetable = Timetable(state)
            if times := list(filter(None, (timetable.next_run(now), timetable.notices_time(now)))):
                self._times[state.name] = min(times)

    def pressing(self, now: datetime) -> list[State]:
        """The most overdue first."""
        due = sorted((when, name) for name, when in self._times.items() if when <= now)
        return [self.states[name] for _, name in due]

    def next_time(self, now: datetime) -> datetime | None:
        return min((when for when in self._times.values() if when > now), default=None)


HEAD_START = timedelta(minutes=5)


def lack_to_crawl(settings: Settings, secrets: Secrets) -> str | None:
    if settings.source:
        return None
    for file in filter(None, (settings.cookies, settings.ca_file)):
        if not os.access(os.path.expanduser(file), os.R_OK):
            return f"The watch needs {file}, which cannot be read."
    return lack(secrets, *settings.header, settings.basic_auth, settings.proxy, *settings.login_field, settings.steps)


def lack_of_keys(query: str, secrets: Secrets) -> str | None:
    """Why a key that one of the query's addresses names cannot be had."""
    return lack(secrets, *(need.reference for need in needs_of(query) if need.purpose == ADDRESS))


def lack(secrets: Secrets, *texts: str) -> str | None:
    """Why one of the secrets that these name cannot be had."""
    try:
        for text in texts:
            secrets.reveal(text)
    except WebdeltaError as error:
        return diagnostic(error)
    return None


def others_had_time(state: State, now: datetime) -> bool:
    """Whether the watch has stayed due for so long since it was passed over that no worker has what it needs."""
    if state.lacking_since is None:
        return False
    # The mark may be from a worker that looked just as the last run ended.
    due = Timetable(state).next_run(state.lacking_since) or now
    return max(state.lacking_since, due) + HEAD_START <= now


HELD = 15  # seconds for which a claim outlives a worker that has died
RETRY = 2


class Hosts:
    def __init__(self, home: Path) -> None:
        self._folder = hashlib.sha256(os.fsencode(f"{machine()} {home}")).hexdigest()[:16]
        self._worker = secrets.token_hex(8)
        self._claimed: set[str] = set()
        self._refused: dict[str, float] = {}  # until when each is not asked for again

    def are_taken(self, hosts: Iterable[str]) -> bool:
        return any(self._refused.get(host, 0) > time.monotonic() for host in hosts)

    def claim(self, db: Database, hosts: Iterable[str]) -> set[str]:
        """Keep or get these, give up the others, and say which this worker has."""
        if (wanted := set(hosts)) or self._claimed:
            self._claimed = scheduler.claim_hosts(db, self._folder, self._worker, wanted, HELD)
            self._refused |= dict.fromkeys(wanted - self._claimed, time.monotonic() + RETRY)
        return self._claimed
