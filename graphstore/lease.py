"""One writer to a watch. Every transaction checks the token, so a stalled writer cannot harm its successor."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from neo4j import Record

from cypher.statements import statement
from graphstore import watches
from graphstore.batches import text_batches
from graphstore.database import Database, Run
from graphstore.errors import BusyError, DatabaseError, UnconfirmedError
from graphstore.gatherer import ALONE, Gatherer
from graphstore.processes import has_ended, machine, process_stamp
from graphstore.schema import DRAFT, naming

SECONDS = 60
RELEASE_TIMEOUT = 0.7  # seconds that Ctrl-C waits for the lease to be given back
CHECK_EVERY = 1.0  # seconds, between two looks at whether a stoppable lease is still held
STALLED = 1800  # seconds without progress, after which a holder is taken to hang

T = TypeVar("T")


class Lease:
    """The right to write to one watch. It lapses unless it is renewed.

    A `stoppable` one is a scheduled crawl's, which a pause, a cancellation or a removal takes away. Leases with the
    same `gatherer` are taken and given back together, and share the transactions of `write_shared`.
    """

    def __init__(
        self,
        db: Database,
        watch: str,
        release_timeout: float = RELEASE_TIMEOUT,
        stoppable: bool = False,
        gatherer: Gatherer = ALONE,
    ) -> None:
        self.db = db
        self.watch = watch
        self.gatherer = gatherer
        self.display_name = watch.removeprefix(DRAFT)  # the watch that a draft is of
        self.revision = 0  # of the watch's query, as of this lease's last transaction
        self.found_writing = self.found_restoring = self.found_drafting = False  # what was left unfinished
        self.active_at = self._checked_at = time.monotonic()
        self._subject = f"the past of {self.display_name}" if self.is_draft else watch
        self._release_timeout = release_timeout
        self._stoppable = stoppable
        self._token = secrets.token_hex(8)
        self._unique = naming(watch)["unique"]
        self._transactions = 0

    @property
    def is_draft(self) -> bool:
        return self.watch != self.display_name

    @contextmanager
    def held(self, stop_crawl: bool = False, renewed: bool = True) -> Iterator["Lease"]:
        """With `stop_crawl`, a scheduled crawl has to give way. Unless it is `renewed`, see `keep_alive`."""
        self.acquire(stop_crawl)
        released = threading.Event()
        if renewed:
            keep_alive(lambda: [self], released)
        interrupted = False
        try:
            yield self
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            released.set()
            if interrupted:
                # A batch under way holds the lock. If this process ends first, the lease ends with it or lapses.
                releasing = threading.Thread(target=release, args=[[self]], daemon=True, name="webdelta-lease")
                releasing.start()
                releasing.join(self._release_timeout)
            else:
                self.gatherer.run(release, self)

    def acquire(self, stop_crawl: bool = False) -> None:
        """Take it once. It is `held` that also renews it and gives it back."""
        watches.check_name(self.display_name)
        holders = _acquire([self], stop_crawl=True) if stop_crawl else self.gatherer.run(_acquire, self)
        if not (holder := holders.get(self.watch)):
            raise watches.missing(self.db, self.watch)
        if holder["token"] != self._token:
            raise BusyError(
                f"Another process ({holder['process'].partition(':')[0]} on {holder['machine']}) is already "
                f"writing to {self._subject}. Try again when it has finished."
            )
        self.revision, self.found_writing = holder["revision"], holder["writing"] is not None
        self.found_restoring, self.found_drafting = bool(holder["restoring"]), bool(holder["drafting"])

    def note_progress(self) -> None:
        self.active_at = time.monotonic()

    def note_start(self) -> None:
        """After a wait for its turn."""
        self.active_at = self._checked_at = time.monotonic()

    def check(self) -> None:
        """Raise BusyError if the lease has been taken away. It may be called as often as one likes."""
        if self._stoppable and time.monotonic() - self._checked_at >= CHECK_EVERY:
            self._checked_at = time.monotonic()
            if self._unique not in self.gatherer.run(_still_held, self):
                raise self._lost()

    def keep(self) -> None:
        """From here on it is not taken away."""
        if self._stoppable:
            self.set(lease_stoppable=None)
            self._stoppable = False

    def bound(self, run: Run) -> Run:
        """Its statements are given `$watch` and `$unique`."""
        return lambda text, **parameters: run(text, watch=self.watch, unique=self._unique, **parameters)

    def part(self, rows: Any, **fields: object) -> dict[str, object]:
        """This watch's entry in the `$parts` of a statement that serves many watches at once."""
        return {"watch": self.watch, "unique": self._unique, "rows": rows, **fields}

    def write(self, work: Callable[[Run], object], seconds: float | None = None) -> None:
        """One transaction, with its statements `bound` to the watch."""
        write_together([self], lambda run: work(self.bound(run)), seconds)

    def write_shared(
        self, step: Callable[[Run, list[T]], object], item: T, then: Callable[[list[T]], None] = lambda items: None
    ) -> None:
        """One transaction, in which `step` is also given the items of other watches that have come to that step.

        `then` is called once after the commit, and must not fail.
        """

        def together(pairs: list[tuple[Lease, T]]) -> None:
            items = [one for _, one in pairs]
            write_together([lease for lease, _ in pairs], lambda run: step(run, items))
            then(items)

        self.gatherer.run(together, (self, item), key=step)

    def write_rows(self, name: str, rows: Iterable[Any], /, **parameters: Any) -> list[Record]:
        """Run a statement on `$rows`, a batch at a time."""
        answers: dict[int, list[Record]] = {}
        for index, batch in enumerate(text_batches(rows)):
            self.write(lambda run: answers.update({index: run(statement(name), rows=batch, **parameters)}))  # noqa: B023
        return [record for answer in answers.values() for record in answer]

    def write_parts(self, name: str, rows: Iterable[Any], /, **fields: object) -> None:
        """As `write_rows`, for a statement that takes `$parts`."""
        for batch in text_batches(rows):
            self.write(lambda run: run(statement(name), parts=[self.part(batch, **fields)]))  # noqa: B023

    def set(self, **properties: object) -> None:
        self.write(lambda run: run(statement("watches.set"), properties=properties))

    def unfinished(self) -> int | None:
        """The number of a snapshot that was left half written. It waits for any commit under way."""
        if not (self.found_writing or self._transactions):
            return None
        if not (holder := _locked(self.db, lambda run: _holders(run, [self])).get(self.watch)):
            raise self._lost()
        number: int | None = holder["writing"]
        return number

    def _lost(self) -> BusyError:
        if self._stoppable:
            return BusyError(f"This run was stopped, or another has taken over {self._subject}. It wrote nothing more.")
        return BusyError(f"This process stalled, and another has taken over {self._subject}. It wrote nothing more.")


def keep_alive(leases: Callable[[], Sequence[Lease]], released: threading.Event) -> None:
    """Start a thread that renews whichever `leases` there are, until they are `released`."""

    def renew() -> None:
        while not released.wait(SECONDS / 4):
            # A holder that hangs lets its lease lapse, so that the watch can run. A draft keeps no run waiting.
            if active := [one for one in leases() if one.is_draft or time.monotonic() - one.active_at < STALLED]:
                # If a lease is lost, its next transaction says so.
                with suppress(DatabaseError):
                    _extend(active)

    threading.Thread(target=renew, daemon=True, name="webdelta-lease").start()


def write_together(leases: Sequence[Lease], work: Callable[[Run], object], seconds: float | None = None) -> None:
    """One transaction under all of these leases. If one has been lost, nothing is written."""
    for lease in leases:
        lease._transactions += 1
        lease.note_progress()
    rows = [[lease._unique, lease._token, lease._transactions] for lease in _in_lock_order(leases)]

    def guarded(run: Run) -> None:
        held = {unique: state for unique, *state in run(statement("lease.renew"), rows=rows, seconds=SECONDS)[0][0]}
        for lease in leases:
            if lease._unique not in held:
                raise lease._lost()
            lease.revision, lease._checked_at = held[lease._unique][1], time.monotonic()
        # The driver tries again when a commit's answer is lost, although it may have gone through.
        if held[leases[0]._unique][0] < leases[0]._transactions:
            work(run)

    _locked(leases[0].db, guarded, seconds)


def release(leases: Sequence[Lease]) -> None:
    """One that cannot be given back lapses."""
    with suppress(DatabaseError):
        _locked(leases[0].db, lambda run: run(statement("lease.release"), rows=_tokens(leases)))


def _acquire(leases: Sequence[Lease], stop_crawl: bool = False) -> dict[str, Mapping[str, Any]]:
    """Take those that are free, and give each watch's holder after that."""
    this = {"machine": machine(), "process": process_stamp(os.getpid())}

    def work(run: Run) -> dict[str, Mapping[str, Any]]:
        for lease in leases if stop_crawl else ():
            lease.bound(run)(statement("lease.stop"))
        holders, rows = _holders(run, leases), []
        for lease in leases:
            holder = holders.get(lease.watch)
            if holder and (not holder["held"] or has_ended(holder["machine"], holder["process"])):
                holders[lease.watch] = {**holder, "token": lease._token}
                rows.append([lease._unique, lease._token, lease._stoppable or None])
        run(statement("lease.acquire"), rows=rows, seconds=SECONDS, **this)
        return holders

    return _locked(leases[0].db, work)


def _holders(run: Run, leases: Sequence[Lease]) -> dict[str, Mapping[str, Any]]:
    uniques = [lease._unique for lease in _in_lock_order(leases)]
    return {holder["name"]: holder for holder in run(statement("lease.holders"), uniques=uniques)[0][0]}


def _still_held(leases: Sequence[Lease]) -> set[str]:
    return set(leases[0].db.read(statement("lease.holds"), rows=_tokens(leases))[0][0])


def _extend(leases: Sequence[Lease]) -> None:
    _locked(leases[0].db, lambda run: run(statement("lease.renew"), rows=_tokens(leases), seconds=SECONDS))


def _tokens(leases: Sequence[Lease]) -> list[list[str]]:
    return [[lease._unique, lease._token] for lease in _in_lock_order(leases)]


def _in_lock_order(leases: Sequence[Lease]) -> list[Lease]:
    """The same everywhere, so that two transactions never wait for each other."""
    return sorted(leases, key=lambda lease: lease._unique)


def _locked(db: Database, work: Callable[[Run], T], seconds: float | None = None) -> T:
    """These transactions lock Watch nodes, and a process that stalls inside one must not hold them for ever."""
    with suppress(UnconfirmedError):
        return db.write(work, seconds or 2 * SECONDS)
    # Each of them can be repeated, which the driver cannot know.
    return db.write(work, seconds or 2 * SECONDS)
