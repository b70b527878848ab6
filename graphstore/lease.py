"""One writer to a watch. Every batch checks the token, so a stalled writer cannot harm its successor."""

import hashlib
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import psutil
from neo4j import Record

from cypher.statements import statement
from graphstore import watches
from graphstore.batches import text_batches
from graphstore.database import Database, Run
from graphstore.errors import BusyError, DatabaseError, UnconfirmedError
from graphstore.schema import DRAFT, naming


@cache
def machine() -> str:
    """The same for processes that can see one another. A host name is not enough: containers and clones share one."""
    try:
        space = Path("/proc/sys/kernel/random/boot_id").read_text("ascii") + os.readlink("/proc/self/ns/pid")
    except OSError:
        import uuid

        space = str(uuid.getnode())
    # One user's processes may be hidden from another.
    digest = hashlib.sha256(os.fsencode(space + psutil.Process().username())).hexdigest()
    return f"{socket.gethostname()} [{digest[:12]}]"


def has_ended(where: str | None, stamp: str) -> bool:
    """Whether that is certain, which it never is of a process elsewhere."""
    return where == machine() and find_process(stamp) is None


def process_stamp(pid: int) -> str:
    return f"{pid}:{_age(psutil.Process(pid))}"


def find_process(stamp: str) -> psutil.Process | None:
    """The process that `stamp` names, if it still runs."""
    pid, _, age = stamp.partition(":")
    try:
        process = psutil.Process(int(pid))
        # A process shows as a zombie once its first thread has ended, while the others still hold its files and ports.
        ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        alive = not ended and abs(_age(process) - float(age)) < 2
    except (psutil.Error, ValueError):
        return None
    return process if alive else None


def _age(process: psutil.Process) -> float:
    # Linux derives the creation time from the boot time, which moves when the clock is set.
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)


SECONDS = 60
PARTING = 0.7  # seconds that Ctrl-C waits for the lease to be given back
CHECK_EVERY = 1.0  # seconds, between two looks at whether a stoppable lease is still held
STALLED = 1800  # seconds without progress, after which a holder is taken to hang

T = TypeVar("T")


class Lease:
    def __init__(
        self, db: Database, watch: str, parting: float = PARTING, token: str = "", stoppable: bool = False
    ) -> None:
        """A `stoppable` lease is a scheduled crawl's. A pause, a cancellation or a removal takes it away."""
        self.db = db
        self.watch = watch
        self.shown = watch.removeprefix(DRAFT)  # the watch that a draft is of
        self._subject = f"the past of {self.shown}" if watch.startswith(DRAFT) else watch  # in messages
        self.found_writing = self.found_restoring = self.found_drafting = False  # what was left unfinished
        self.found_unnumbered = self.always_numbered = False
        self._parting = parting
        self._token = token or secrets.token_hex(8)
        self._batch = 0
        self._stoppable = stoppable
        self.active_at = self._checked_at = time.monotonic()

    def note_progress(self) -> None:
        self.active_at = time.monotonic()

    def check(self) -> None:
        """Raise BusyError if the lease has been taken away. It may be called as often as one likes."""
        if self._stoppable and time.monotonic() - self._checked_at >= CHECK_EVERY:
            self._checked_at = time.monotonic()
            if not self.db.read(statement("watches.holds"), token=self._token, **naming(self.watch)):
                raise self._lost()

    def keep(self) -> None:
        """From here on it is not taken away."""
        if self._stoppable:
            self.set(lease_stoppable=None)
            self._stoppable = False

    def write(self, work: Callable[[Run], object], seconds: float | None = None) -> None:
        """One transaction, whose statements are given `$watch` and `$unique`."""
        self._batch += 1
        self.note_progress()

        def guarded(run: Run) -> None:
            # The driver tries again when a commit's answer is lost, although it may have gone through.
            if self._renew(run, self._batch) < self._batch:
                work(lambda text, **parameters: run(text, **naming(self.watch), **parameters))

        self._locked(guarded, seconds)

    def write_rows(self, name: str, rows: Iterable[Any], /, **parameters: Any) -> list[Record]:
        """Run a statement on `$rows`, a batch at a time."""
        answers: dict[int, list[Record]] = {}
        for index, batch in enumerate(text_batches(rows)):
            self.write(lambda run: answers.update({index: run(statement(name), rows=batch, **parameters)}))  # noqa: B023
        return [record for answer in answers.values() for record in answer]

    def unfinished(self) -> int | None:
        """The number of a snapshot that was left half written. It waits for any commit under way."""
        rows = self._locked(lambda run: run(statement("watches.lease"), **naming(self.watch)))
        if not rows:
            raise self._lost()
        number: int | None = rows[0]["writing"]
        return number

    def set(self, **properties: object) -> None:
        self.write(lambda run: run(statement("watches.set"), properties=properties))

    def _locked(self, work: Callable[[Run], T], seconds: float | None = None) -> T:
        """These transactions lock the Watch, and a process that stalls inside one must not hold it for ever."""
        with suppress(UnconfirmedError):
            return self.db.write(work, seconds or 2 * SECONDS)
        # Each of them can be repeated, which the driver cannot know.
        return self.db.write(work, seconds or 2 * SECONDS)

    def _renew(self, run: Run, batch: int | None) -> int:
        rows = run(statement("watches.renew"), token=self._token, seconds=SECONDS, batch=batch, **naming(self.watch))
        if not rows:
            raise self._lost()
        return int(rows[0]["done"])

    def _lost(self) -> BusyError:
        if self._stoppable:
            return BusyError(f"This run was stopped, or another has taken over {self._subject}. It wrote nothing more.")
        return BusyError(f"This process stalled, and another has taken over {self._subject}. It wrote nothing more.")

    def _acquire(self, run: Run, stop_crawl: bool = False) -> None:
        if stop_crawl:
            run(statement("watches.stop"), **naming(self.watch))
        rows = run(statement("watches.lease"), **naming(self.watch))
        if not rows:
            raise watches.missing(self.db, self.watch)
        holder = rows[0]
        if holder["held"] and holder["token"] != self._token and not has_ended(holder["machine"], holder["process"]):
            raise BusyError(
                f"Another process ({holder['process'].partition(':')[0]} on {holder['machine']}) is already "
                f"writing to {self._subject}. Try again when it has finished."
            )
        self.found_writing, self.found_restoring = holder["writing"] is not None, bool(holder["restoring"])
        self.found_drafting, self.found_unnumbered = bool(holder["drafting"]), bool(holder["unnumbered"])
        self.always_numbered = bool(holder["always_numbered"])
        holding = {"token": self._token, "machine": machine(), "process": process_stamp(os.getpid())}
        run(
            statement("watches.acquire"),
            seconds=SECONDS,
            stoppable=self._stoppable or None,
            **holding,
            **naming(self.watch),
        )

    def _keep_alive(self, released: threading.Event) -> None:
        while not released.wait(SECONDS / 4):
            # A holder that hangs lets the lease lapse, so that the watch can run. A draft keeps no run waiting.
            if self.watch != self.shown or time.monotonic() - self.active_at < STALLED:
                # If the lease is lost, the next batch says so.
                with suppress(BusyError, DatabaseError):
                    self._locked(lambda run: self._renew(run, None))

    @contextmanager
    def held(self, stop_crawl: bool = False) -> Iterator["Lease"]:
        """With `stop_crawl`, a scheduled crawl has to give way."""
        watches.check_name(self.shown)
        self._locked(lambda run: self._acquire(run, stop_crawl))
        released = threading.Event()
        threading.Thread(target=self._keep_alive, args=[released], daemon=True, name="webdelta-lease").start()
        patience = None
        try:
            yield self
        except KeyboardInterrupt:
            # A batch under way holds the lock. If this process ends first, the lease ends with it or lapses.
            patience = self._parting
            raise
        finally:
            released.set()
            releasing = threading.Thread(target=self._release, daemon=True, name="webdelta-lease")
            releasing.start()
            releasing.join(patience)

    def _release(self) -> None:
        with suppress(DatabaseError):
            self._locked(lambda run: run(statement("watches.release"), token=self._token, **naming(self.watch)))
