"""The scheduler: have each watch taken that is due and that no other worker has."""

import logging
import os
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain
from queue import SimpleQueue
from typing import NamedTuple

from graphstore import scheduler
from graphstore.batches import batches
from graphstore.database import Database
from graphstore.errors import DatabaseError, DatabaseUnreachableError
from graphstore.records import State
from webdelta.progress import no_progress
from webdelta.storage.rotation import Rotation
from webdelta.storage.server import Server
from webdelta.watch.schedule import Timetable, hosts_of, settings_of, utc_now
from webdelta.watch.secrets import Secrets
from webdelta.worker import requirements
from webdelta.worker.backups import BackupThread
from webdelta.worker.child import STOP_TIMEOUT, Outcome
from webdelta.worker.due import DueList
from webdelta.worker.hosts import Hosts
from webdelta.worker.outages import ALL, Outages
from webdelta.worker.pool import BatchPool, Job
from webdelta_errors import WebdeltaError, diagnostic
from webdelta_errors.remedies import UseOption

POLL = 2.0  # seconds, like the next four
STARTING = 5  # for so long a job is taken to need a core
GATHERING = 0.2  # so that many that end are dealt with together
LONGEST_REST = 3600
SIGN_OF_LIFE = 60
LEAST_FREE = 100 * 10**6  # bytes
OF_ONE_HOST = 100  # watches that are handed out at a time
MAX_DEDICATED_WATCHES = 30  # watches, of which each can have a process of its own

log = logging.getLogger("webdelta")


class Work(NamedTuple):
    """A watch that is to be handed to a process."""

    state: State
    to_take: bool  # and not only to have its notices sent
    hosts: list[str]
    batched: bool  # whether it shares a process with others


class Worker:
    """Runs the watches that are due, each in a process of its own or in a shared one."""

    def __init__(
        self,
        server: Server,
        jobs: int,
        stop: threading.Event,
        clock: Callable[[], datetime] = utc_now,
        backups: Rotation | None = None,
    ) -> None:
        if not 1 <= jobs <= 1000:
            raise WebdeltaError("A worker takes from 1 to 1,000 watches at a time.", UseOption("say how many", "jobs"))
        self._server = server
        self._limit = jobs
        self._stop = stop
        self._clock = clock
        self._backups = backups
        self._db: Database | None = None
        self._due = DueList()
        self._jobs: dict[str, Job] = {}
        self._batches = BatchPool(server.home, jobs, clock, self._has_ended)
        self._hosts = Hosts(server.home)
        self._ended: SimpleQueue[tuple[str, Outcome]] = SimpleQueue()
        self._running: dict[str, list[str]] = {}  # by watch, the hosts that it is at
        self._doubtful: set[str] = set()  # whose state is to be read again
        self._alone: set[str] = set()
        self._waits = False  # whether something that is due had to be left for later
        self._wake = threading.Event()
        self._outcomes: dict[str, Outcome] = {}  # of each watch's last job
        self._setbacks = Counter[str]()
        self._resting: dict[str, float] = {}
        self._secrets = Secrets(server.home)
        self._passed_over: dict[str, str] = {}  # by watch, what this worker lacks for it
        self._outages = Outages(self._secrets)
        self._trouble = ""
        self._next_sign = 0.0

    def run(self, once: bool) -> list[str]:
        """Give the watches whose last run failed."""
        backup_thread = BackupThread(self._backups) if self._backups and not once else None
        try:
            while not self._stop.is_set():
                self._wake.clear()
                self._collect()
                for job in self._jobs.values():
                    job.end_if_stalled()
                try:
                    pause = self._start_jobs(once)
                    if backup_thread:
                        backup_thread.start_if_due(self._clock())
                except DatabaseError as error:
                    if once:
                        raise
                    pause = self._wait_out(error)
                if once and not self._running and not self._waits:
                    break
                self._wake.wait(pause)
                if len(self._running) > self._limit:
                    self._stop.wait(GATHERING)
            if once and self._backups and not self._stop.is_set():
                self._backups.run(self._clock(), once, no_progress)
        finally:
            self._end_jobs()
            self._outages.wait(POLL)
            if backup_thread:
                backup_thread.end(POLL * 2)
            with suppress(DatabaseError):
                if self._db:
                    self._hosts.claim(self._db, ())
                if self._db and not once:
                    scheduler.attend(self._db, 0)
            self._disconnect()
        failed = {name for name, last in self._outcomes.items() if last in (Outcome.FAILED, Outcome.NO_DATABASE)}
        return sorted(failed | (self._passed_over.keys() if once else set()))

    def _start_jobs(self, once: bool) -> float:
        """Give the seconds until it is worth looking again."""
        self._check_disk()
        self._db = db = self._db or self._server.connect()
        now = self._clock()
        if not (once and self._has_many):  # each of many is looked at again by whoever takes it
            self._due.refresh(db, now, self._doubtful)
            self._doubtful = set()
        if self._trouble:
            log.info("The database is back.")
            self._trouble = ""
            self._outages.is_over(ALL, now)
        with suppress(OSError):
            self._server.home.mkdir(parents=True, exist_ok=True)
            (self._server.home / "heartbeat").touch()
        if time.monotonic() >= self._next_sign:
            # One that runs once is probably started by cron, within the hour.
            scheduler.attend(db, 3700 if once else SIGN_OF_LIFE * 2)
            self._next_sign = time.monotonic() + SIGN_OF_LIFE
        self._hand_out(db, now, once)
        soonest = self._due.next_time(now)
        return min(POLL, (soonest - now).total_seconds()) if soonest else POLL

    def _waiting(self, now: datetime, once: bool, small: Container[str]) -> Iterator[State]:
        """The `small` ones come last, so that thousands of them need no look while there is no room for any."""
        states = self._due.states.values() if once else self._due.pressing(now)
        passed = (
            self._outcomes.keys() if once else {name for name, end in self._resting.items() if end > time.monotonic()}
        )
        waiting = [one for one in states if one.name not in self._running and one.name not in passed]
        for are_small in (False, True):
            for some in batches((one for one in waiting if (one.name in small) == are_small), 2000):
                # Python seeds this hash anew in each process. So a worker keeps to few hosts, and not to another's.
                yield from sorted(some, key=lambda one: (hash(hosts_of(one.query)[0]), hash(one.name)))

    def _work_for(self, db: Database, state: State, now: datetime, once: bool) -> Work | None:
        is_due = Timetable(state).due(now, once)
        to_take = is_due and not self._passes_over(db, state, now)
        if state.busy or is_due != to_take:
            self._doubtful.add(state.name)
        if not to_take and not self._has_to_tell(state, now, once):
            return None
        if state.busy and once:
            log.info("%s: another process has it.", state.name)
            self._outcomes[state.name] = Outcome.BUSY
        hosts = hosts_of(state.query) if to_take and not settings_of(state.query).source else []
        may_batch = self._has_many and state.name not in self._alone
        batched = may_batch and (state.name in self._due.small if to_take else not is_due)
        return None if state.busy else Work(state, to_take, hosts, batched)

    @property
    def _has_many(self) -> bool:
        return len(self._due.states) > MAX_DEDICATED_WATCHES

    def _hand_out(self, db: Database, now: datetime, once: bool) -> None:
        """As many as there is room for, of those whose hosts no worker of another data folder is at."""
        room = {False: self._room(), True: self._batches.room()}
        load, chosen, self._waits = Counter(hosts[0] for hosts in self._running.values() if hosts), [], False
        small = self._due.small - self._alone if self._has_many else set()
        for state in self._waiting(now, once, small):
            if room[True] <= 0 and state.name in small:
                self._waits = True
                break
            if work := self._work_for(db, state, now, once):
                crowded = work.hosts and load[work.hosts[0]] >= OF_ONE_HOST
                if room[work.batched] <= 0 or crowded or self._hosts.are_taken(work.hosts):
                    self._waits = True
                    continue
                room[work.batched] -= 1
                load.update(work.hosts[:1])
                chosen.append(work)
        wanted = chain(*self._running.values(), *(work.hosts for work in chosen))
        granted, together = self._hosts.claim(db, wanted), []
        for state, to_take, hosts, batched in chosen:
            if not granted.issuperset(hosts):
                self._waits = True
                continue
            self._running[state.name] = hosts
            if batched:
                together.append(state.name)
            else:
                order = {"home": str(self._server.home), "name": state.name, "once": once, "only_notices": not to_take}
                self._jobs[state.name] = Job(db, state, order, self._clock, self._has_ended)
        self._batches.give(together, once)

    def _has_ended(self, name: str, outcome: Outcome) -> None:
        self._ended.put((name, outcome))
        self._wake.set()

    def _passes_over(self, db: Database, state: State, now: datetime) -> bool:
        """If no other worker steps in, this one runs the watch after all, so that its failure is told."""
        lack = not state.busy and (
            requirements.lack_to_crawl(settings_of(state.query), self._secrets)
            or requirements.lack_of_keys(state.query, self._secrets)
        )
        if not lack or requirements.others_had_time(state, now):
            if not state.busy:
                self._passed_over.pop(state.name, None)
            return False
        if self._passed_over.get(state.name) != lack:
            log.warning("%s: %s It is left to another worker.", state.name, lack)
            self._passed_over[state.name] = lack
        if state.lacking_since is None:
            scheduler.pass_over(db, state.name, diagnostic(lack), now)
        return True

    def _has_to_tell(self, state: State, now: datetime, once: bool) -> bool:
        if not once and state.notices and requirements.lack(self._secrets, *settings_of(state.query).notify):
            now -= requirements.HEAD_START
        return Timetable(state).notices_due(now, once)

    def _room(self) -> int:
        starting = sum(time.monotonic() - job.began < STARTING for job in self._jobs.values())
        return min(self._limit - len(self._jobs), max(os.cpu_count() or 1, 2) - starting)

    def _collect(self) -> None:
        broken = False
        while not self._ended.empty():
            name, outcome = self._ended.get()
            del self._running[name]
            self._jobs.pop(name, None)
            self._doubtful.add(name)
            if outcome in (Outcome.AGAIN, Outcome.ALONE):
                self._alone |= {name} if outcome == Outcome.ALONE else set()
                continue
            self._outcomes[name] = outcome
            if outcome in (Outcome.NO_DATABASE, Outcome.STOPPED):
                # Nothing could be recorded, so only this keeps it from being tried again at once.
                self._resting[name] = time.monotonic() + min(POLL * 2 ** self._setbacks[name], LONGEST_REST)
                self._setbacks[name], broken = min(self._setbacks[name] + 1, 20), True
                if state := self._due.states.get(name):
                    self._outages.goes_on(name, "The worker's log says why.", [state], self._clock())
            else:
                self._outages.is_over(name, self._clock())
                self._setbacks.pop(name, None)
                self._resting.pop(name, None)
                self._alone -= {name} if outcome == Outcome.DONE else set()
        if broken:
            self._restart_if_broken()

    def _check_disk(self) -> None:
        home = self._server.home
        if self._server.is_local and home.exists() and shutil.disk_usage(home).free < LEAST_FREE:
            raise DatabaseError(f"The disk of {home} has less than {LEAST_FREE // 10**6} MB free. Free some, or prune.")

    def _wait_out(self, error: DatabaseError) -> float:
        if str(error) != self._trouble:
            log.warning("%s The worker keeps trying, and the last snapshots stand.", error)
        self._outages.goes_on(ALL, str(error), self._due.states.values(), self._clock())
        self._trouble, self._due = str(error), DueList()
        self._disconnect()
        if not isinstance(error, DatabaseUnreachableError):
            self._restart_if_broken()
        return POLL

    def _restart_if_broken(self) -> None:
        """After a failed write, as on a full disk, Neo4j refuses all others until it is started again."""
        with suppress(WebdeltaError, OSError):
            self._check_disk()
            if self._server.needs_restart():
                log.warning("Neo4j met an error that it cannot go on from, so it is started again.")
                self._server.stop()

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _end_jobs(self) -> None:
        children = [*self._jobs.values(), *self._batches.all]
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + STOP_TIMEOUT
        for child in children:
            child.end(deadline - time.monotonic())
