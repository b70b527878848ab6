"""The processes that a worker starts, each watched by a thread that passes on its log."""

import json
import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from queue import SimpleQueue

from cypher.parser import parse
from graphstore import scheduler
from graphstore.batches import batches
from graphstore.database import Database
from graphstore.lease import STALLED, Lease
from graphstore.processes import python_module
from graphstore.records import State
from webdelta.snapshot import import_folder
from webdelta.watch.schedule import Timetable, settings_of, utc_now
from webdelta.worker.child import Outcome
from webdelta_errors import WebdeltaError

TRIES = 5

Ended = Callable[[str, Outcome], None]
Clock = Callable[[], datetime]

log = logging.getLogger("webdelta")


class Child:
    """A process that a worker has started."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.began = self.heard = time.monotonic()
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = False
        self._thread = threading.Thread(target=work, daemon=True, name="webdelta-job")
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def ask_to_stop(self) -> None:
        self._stopping = True
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()

    def end(self, seconds: float) -> None:
        self._thread.join(seconds)
        if self._process:
            self._process.kill()

    def _spawn(self, module: str, order: dict[str, object], started: Callable[[], None] = lambda: None) -> int:
        command, environment = python_module(f"webdelta.worker.{module}", json.dumps(order))
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
        ):
            self._process = process
            started()
            if self._stopping:
                self.ask_to_stop()
            for line in process.stdout or ():
                self.heard = time.monotonic()
                with suppress(ValueError):
                    self._hear(*json.loads(line))
        status = process.wait()
        return Outcome.STOPPED if self._stopping or status in (-signal.SIGINT, -signal.SIGTERM) else status

    def _hear(self, name: str, level: int, text: str, outcome: int | None) -> None:
        if text:
            log.log(level, "%s%s", f"{name}: " if name else "", text)


class Job(Child):
    """The process for one watch's run."""

    def __init__(self, db: Database, state: State, order: dict[str, object], clock: Clock, ended: Ended) -> None:
        self._state = state
        self._order = order
        self._clock = clock
        self._stalled = False
        super().__init__(lambda: self._run(db, ended))

    def end_if_stalled(self) -> None:
        settings = settings_of(self._state.query)
        # One page may take a few tries, each with its own wait.
        if time.monotonic() - self.heard > STALLED + TRIES * (settings.timeout + settings.delay):
            self._stalled, self.heard = True, time.monotonic()
            self.end(0)

    def _run(self, db: Database, ended: Ended) -> None:
        status: int = Outcome.NO_DATABASE
        try:
            status = Outcome.DONE if self._nothing_arrived(db) else self._start("")
            if status not in list(Outcome):
                crash = f"The run ended with status {status}. If it was killed, it may have run out of memory."
                if self._stalled:
                    crash = f"The run made no progress for over {STALLED // 60} minutes, and was ended."
                log.warning("%s: %s", self._state.name, crash)
                status = self._start(crash)
        except OSError as error:
            log.warning("%s: cannot start a process: %s.", self._state.name, error)
        finally:
            ended(self._state.name, Outcome(status) if status in list(Outcome) else Outcome.NO_DATABASE)

    def _start(self, crash: str) -> int:
        return self._spawn("child", self._order | {"ahead": _ahead(self._clock), "crash": crash})

    def _nothing_arrived(self, db: Database) -> bool:
        """A look into a source that has nothing new is not worth a process."""
        state, now = self._state, self._clock()
        source = parse(state.query).settings.source
        if not source or state.trouble or state.notices or state.refused:
            return False
        with suppress(WebdeltaError):
            known = scheduler.imports(db, state.name)
            if not import_folder.unseen(import_folder.in_source(source), known, state.published, state.revision):
                with Lease(db, state.name).held() as lease:
                    timetable = Timetable(state)
                    lease.set(**timetable.after_success(now, timetable.slot(now)))
                return True
        return False


class BatchProcess(Child):
    """The process for many small watches. If it crashes, each that it had begun gets a process of its own."""

    def __init__(self, order: dict[str, object], core: int, clock: Clock, ended: Ended) -> None:
        self.core = core
        self.names: dict[str, float | None] = {}  # when each was begun
        self._clock = clock
        self._ended = ended
        self._open = True
        self._lock = threading.Lock()
        self._orders: SimpleQueue[bytes] = SimpleQueue()
        super().__init__(lambda: self._run(order | {"core": core}))

    def give(self, names: list[str]) -> bool:
        """Say whether it still takes any."""
        with self._lock:
            if not self._open or self._stopping:
                return False
            self.heard = self.heard if self.names else time.monotonic()
            self.names |= dict.fromkeys(names)
        self._orders.put(json.dumps([names, _ahead(self._clock)]).encode() + b"\n")
        return True

    @property
    def silent_since(self) -> float:
        """While others go on, one watch may hang."""
        with self._lock:
            return min([self.heard, *filter(None, self.names.values())])

    def _run(self, order: dict[str, object]) -> None:
        status: int = Outcome.NO_DATABASE
        try:
            status = self._spawn("batch", order, threading.Thread(target=self._feed, daemon=True).start)
        except OSError as error:
            log.warning("Cannot start a process: %s.", error)
        finally:
            self._orders.put(b"")
            with self._lock:
                self._open, left, self.names = False, self.names, {}
            crashed, any_begun = status not in list(Outcome), any(left.values())
            if crashed:
                log.warning("A process for small watches ended with status %d. Its watches are taken again.", status)
            for name, begun in left.items():
                self._ended(
                    name, (Outcome.ALONE if begun or not any_begun else Outcome.AGAIN) if crashed else Outcome(status)
                )

    def _feed(self) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError, ValueError):
            while line := self._orders.get():
                self._process.stdin.write(line)
                self._process.stdin.flush()

    def _hear(self, name: str, level: int, text: str, outcome: int | None) -> None:
        super()._hear(name, level, text, outcome)
        with self._lock:
            if name in self.names and outcome is None:
                self.names[name] = self.names[name] or time.monotonic()
            elif outcome is not None and name in self.names:
                del self.names[name]
                self._ended(name, Outcome(outcome))


def _ahead(clock: Clock) -> float:
    return round((clock() - utc_now()).total_seconds(), 2)


AHEAD = 12  # watches that one is given for each of its threads
BATCH = 50
IDLE = 60  # seconds, after which one with nothing to do is ended
SILENT = 300  # seconds, after which one that has not finished a watch is ended, and that watch is taken alone


class BatchPool:
    """A worker's processes for small watches."""

    def __init__(self, home: Path, jobs: int, clock: Clock, ended: Ended) -> None:
        self.all: list[BatchProcess] = []
        self._order: dict[str, object] = {"home": str(home), "threads": jobs}
        self._most = min(os.cpu_count() or 1, jobs, 4)
        self._batch = min(BATCH, AHEAD * jobs)
        self._places = self._most * AHEAD * jobs
        self._clock = clock
        self._ended = ended

    def room(self) -> int:
        self.all = [one for one in self.all if one.alive]
        for one in self.all:
            if one.names and time.monotonic() - one.silent_since > SILENT:
                one.end(0)
            elif not one.names and time.monotonic() - one.heard > IDLE:
                one.ask_to_stop()
        return self._places - sum(len(one.names) for one in self.all)

    def give(self, names: list[str], once: bool) -> None:
        for batch in batches(names, self._batch):
            least = min(self.all, key=lambda one: len(one.names), default=None)
            if least is None or (len(least.names) >= self._batch and len(self.all) < self._most):
                least = BatchProcess(self._order | {"once": once}, self._free_core(), self._clock, self._ended)
                self.all.append(least)
            for name in () if least.give(batch) else batch:
                self._ended(name, Outcome.AGAIN)

    def _free_core(self) -> int:
        """Each worker counts from a number of its own, so that those of one machine do not all take the same."""
        taken = {one.core for one in self.all}
        return next(core for core in count(os.getpid()) if core not in taken)
