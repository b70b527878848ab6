"""The scheduler: start a job for each watch that is due and that no other worker has."""

import json
import logging
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from cypher.parser import parse
from graphstore import running
from graphstore.database import Database
from graphstore.errors import DatabaseError, UnreachableError
from graphstore.lease import Lease
from graphstore.records import State
from webdelta.keeping.rotation import Rotation
from webdelta.keeping.server import Server
from webdelta.progress import no_progress
from webdelta.snapshot import arrivals
from webdelta.watch.secrets import Secrets
from webdelta.watch.timetable import Timetable, utc_now
from webdelta.worker import needs
from webdelta.worker.backing_up import BackingUp
from webdelta.worker.job import Outcome
from webdelta_errors import WebdeltaError

POLL = 2.0  # seconds, like the next four
STARTING = 5  # for so long a job is taken to need a core
PATIENCE = 20  # with a job that has been told to stop
LONGEST_REST = 3600
SIGN_OF_LIFE = 60
LEAST_FREE = 100 * 10**6  # bytes

log = logging.getLogger("webdelta")


class Worker:
    def __init__(
        self,
        server: Server,
        jobs: int,
        stop: threading.Event,
        clock: Callable[[], datetime] = utc_now,
        backups: Rotation | None = None,
    ) -> None:
        if not 1 <= jobs <= 1000:
            raise WebdeltaError("--jobs takes a number from 1 to 1,000.")
        self._server = server
        self._limit = jobs
        self._stop = stop
        self._clock = clock
        self._backups = backups
        self._db: Database | None = None
        self._jobs: dict[str, _Job] = {}
        self._wake = threading.Event()
        self._outcomes: dict[str, Outcome] = {}  # of each watch's last job
        self._setbacks = Counter[str]()
        self._resting: dict[str, float] = {}
        self._secrets = Secrets(server.home)
        self._passed_over: dict[str, str] = {}  # by watch, what this worker lacks for it
        self._trouble = ""
        self._next_sign = 0.0

    def run(self, once: bool) -> list[str]:
        """Give the watches whose last run failed."""
        backing_up = BackingUp(self._backups) if self._backups and not once else None
        try:
            while not self._stop.is_set():
                self._wake.clear()
                self._collect()
                try:
                    pause = self._start_jobs(once)
                    if backing_up:
                        backing_up.start_if_due(self._clock())
                except DatabaseError as error:
                    if once:
                        raise
                    pause = self._wait_out(error)
                if once and not self._jobs:
                    break
                self._wake.wait(pause)
            if once and self._backups and not self._stop.is_set():
                self._backups.run(self._clock(), once, no_progress)
        finally:
            self._end_jobs()
            if backing_up:
                backing_up.end(POLL * 2)
            if self._db and not once:
                with suppress(DatabaseError):
                    running.attend(self._db, 0)
            self._disconnect()
        failed = {name for name, last in self._outcomes.items() if last in (Outcome.FAILED, Outcome.NO_DATABASE)}
        return sorted(failed | (self._passed_over.keys() if once else set()))

    def _start_jobs(self, once: bool) -> float:
        """Give the seconds until it is worth looking again."""
        self._check_disk()
        self._db = db = self._db or self._server.connect()
        states, now = running.states(db), self._clock()
        if self._trouble:
            log.info("The database is back.")
            self._trouble = ""
        with suppress(OSError):
            self._server.home.mkdir(parents=True, exist_ok=True)
            (self._server.home / "heartbeat").touch()
        if time.monotonic() >= self._next_sign:
            # One that runs once is probably started by cron, within the hour.
            running.attend(db, 3700 if once else SIGN_OF_LIFE * 2)
            self._next_sign = time.monotonic() + SIGN_OF_LIFE
        # Workers that look at the same moment then start on different watches.
        random.shuffle(states)
        pause = POLL
        for state in states:
            name, timetable = state.name, Timetable(state)
            if name in self._jobs or (
                name in self._outcomes if once else self._resting.get(name, 0) > time.monotonic()
            ):
                continue
            to_take = timetable.due(now, once) and not self._passes_over(db, state, now)
            if not to_take and not self._has_to_tell(state, now, once):
                due = timetable.next_run(now)
                pause = min(pause, (due - now).total_seconds()) if due and due > now else pause
            elif state.busy and once:
                log.info("%s: another process has it.", name)
                self._outcomes[name] = Outcome.BUSY
            elif not state.busy and self._has_room():
                order = {"home": str(self._server.home), "name": name, "once": once, "only_notices": not to_take}
                self._jobs[name] = _Job(db, state, order, self._clock, self._wake)
        return pause

    def _passes_over(self, db: Database, state: State, now: datetime) -> bool:
        """If no other worker steps in, this one runs the watch after all, so that its failure is told."""
        lack = not state.busy and needs.lack_to_crawl(parse(state.query).settings, self._secrets)
        if not lack or needs.others_had_time(state, now):
            if not state.busy:
                self._passed_over.pop(state.name, None)
            return False
        if self._passed_over.get(state.name) != lack:
            log.warning("%s: %s It is left to another worker.", state.name, lack)
            self._passed_over[state.name] = lack
        if state.lacking_since is None:
            running.pass_over(db, state.name, lack, now)
        return True

    def _has_to_tell(self, state: State, now: datetime, once: bool) -> bool:
        if not once and state.notices and needs.lack(self._secrets, *parse(state.query).settings.notify):
            now -= needs.HEAD_START
        return Timetable(state).notices_due(now, once)

    def _has_room(self) -> bool:
        starting = sum(time.monotonic() - job.began < STARTING for job in self._jobs.values())
        return len(self._jobs) < self._limit and starting < max(os.cpu_count() or 1, 2)

    def _collect(self) -> None:
        for name, job in list(self._jobs.items()):
            if job.outcome is None:
                continue
            self._outcomes[name] = self._jobs.pop(name).outcome or Outcome.DONE
            if job.outcome in (Outcome.NO_DATABASE, Outcome.STOPPED):
                # Nothing could be recorded, so only this keeps it from being tried again at once.
                self._resting[name] = time.monotonic() + min(POLL * 2 ** self._setbacks[name], LONGEST_REST)
                self._setbacks[name] = min(self._setbacks[name] + 1, 20)
                self._restart_if_broken()
            else:
                self._setbacks.pop(name, None)

    def _check_disk(self) -> None:
        home = self._server.home
        if self._server.is_local and home.exists() and shutil.disk_usage(home).free < LEAST_FREE:
            raise DatabaseError(f"The disk of {home} has less than {LEAST_FREE // 10**6} MB free. Free some, or prune.")

    def _wait_out(self, error: DatabaseError) -> float:
        if str(error) != self._trouble:
            log.warning("%s The worker keeps trying, and the last snapshots stand.", error)
        self._trouble = str(error)
        self._disconnect()
        if not isinstance(error, UnreachableError):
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
        for job in self._jobs.values():
            job.ask_to_stop()
        deadline = time.monotonic() + PATIENCE
        for job in self._jobs.values():
            job.end(deadline - time.monotonic())


class _Job:
    """Starts a job's process and passes on its log, on a thread of its own."""

    def __init__(
        self,
        db: Database,
        state: State,
        order: dict[str, object],
        clock: Callable[[], datetime],
        ended: threading.Event,
    ) -> None:
        self.began = time.monotonic()
        self.outcome: Outcome | None = None
        self._state = state
        self._order = order
        self._clock = clock
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, args=[db, ended], daemon=True, name="webdelta-job")
        self._thread.start()

    def ask_to_stop(self) -> None:
        self._stopping = True
        if self._process and self._process.stdin:
            self._process.stdin.close()

    def end(self, seconds: float) -> None:
        self._thread.join(seconds)
        if self._process:
            self._process.kill()

    def _run(self, db: Database, ended: threading.Event) -> None:
        status: int = Outcome.NO_DATABASE
        try:
            status = Outcome.DONE if self._nothing_arrived(db) else self._spawn("")
            if status not in list(Outcome):
                crash = f"The run ended with status {status}. If it was killed, it may have run out of memory."
                log.warning("%s: %s", self._state.name, crash)
                status = self._spawn(crash)
        except OSError as error:
            log.warning("%s: cannot start a process: %s.", self._state.name, error)
        finally:
            self.outcome = Outcome(status) if status in list(Outcome) else Outcome.NO_DATABASE
            ended.set()

    def _nothing_arrived(self, db: Database) -> bool:
        """A look into a source that has nothing new is not worth a process."""
        state, now = self._state, self._clock()
        source = parse(state.query).settings.source
        if not source or state.trouble or state.notices or state.refused:
            return False
        with suppress(WebdeltaError):
            known = running.imports(db, state.name)
            if not arrivals.unseen(arrivals.in_source(source), known, state.published, state.revision):
                with Lease(db, state.name).held() as lease:
                    lease.set(ran_at=Timetable(state).slot(now), last_success=now)
                return True
        return False

    def _spawn(self, crash: str) -> int:
        order = self._order | {"ahead": round((self._clock() - utc_now()).total_seconds(), 2), "crash": crash}
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "webdelta.worker.job", json.dumps(order)],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as process:
            self._process = process
            if self._stopping:
                self.ask_to_stop()
            for line in process.stdout or ():
                with suppress(ValueError):
                    level, text = json.loads(line)
                    log.log(level, "%s: %s", self._state.name, text)
            status = process.wait()
        return Outcome.STOPPED if self._stopping or status in (-signal.SIGINT, -signal.SIGTERM) else status
