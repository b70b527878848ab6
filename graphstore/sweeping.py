"""Small watches by the hundred: one transaction takes their leases, and one publishes all that have not changed."""

import os
import secrets
import threading
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cypher.statements import statement
from graphstore import labels, lease, ledger, watches
from graphstore.database import Database, Run
from graphstore.errors import DatabaseError
from graphstore.lease import machine, process_stamp
from graphstore.records import Snapshot
from graphstore.schema import naming
from graphstore.versions import SnapshotIndex


@dataclass(frozen=True)
class Last:
    """A watch's newest snapshot, as a crawl needs it."""

    snapshot: Snapshot
    starts: set[tuple[str, str]]
    versions: SnapshotIndex
    always_numbered: bool


@dataclass(frozen=True)
class Unchanged:
    watch: str
    snapshot: Snapshot
    validators: list[tuple[str, dict[str, object]]]
    ran_at: datetime
    numbered: bool


class Leases:
    """All under one token. A `Lease` with that token takes one of them over."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.token = secrets.token_hex(8)
        self._held: set[str] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_alive, daemon=True, name="webdelta-lease").start()

    def claim(self, names: Collection[str]) -> list[str]:
        """Those that are free, with nothing to clear up."""
        claimed: list[str] = self._write("claim", names, machine=machine(), process=process_stamp(os.getpid()))[0][0]
        self._held.update(claimed)
        return claimed

    def last(self, names: Collection[str]) -> dict[str, Last]:
        found = {}
        rows = self.db.rows(statement("sweeping.last"), uniques=_uniques(names))
        for name, always_numbered, row, starts, pages, statuses in rows:
            snapshot = watches.snapshot_of(row)
            versions = SnapshotIndex(self.db, name, snapshot.number, same_query=True, rows=(pages, statuses))
            found[name] = Last(snapshot, set(map(tuple, starts)), versions, always_numbered)
        return found

    def publish(self, unchanged: Sequence[Unchanged], now: datetime, kept: Collection[str]) -> set[str]:
        """Give the names of those that were published. All but the `kept` are released."""
        rows = [_row(one) for one in sorted(unchanged, key=lambda one: naming(one.watch)["unique"])]
        released = [one.watch for one in unchanged if one.watch not in kept]

        def work(run: Run) -> set[str]:
            names = run(statement("sweeping.publish"), rows=rows, token=self.token, now=now)
            run(statement("sweeping.release"), uniques=_uniques(released), token=self.token)
            return set(names[0][0])

        published = self.db.write(work, 2 * lease.SECONDS)
        self._held.difference_update(released)
        ledger.record_newest(self.db, published)
        return published

    def release(self, names: Collection[str]) -> None:
        self._held.difference_update(names)
        if names:
            self._write("release", names)

    def holds(self, name: str) -> bool:
        return name in self._held

    def of(self, name: str) -> lease.Lease:
        return lease.Lease(self.db, name, token=self.token, stoppable=True)

    def hand_over(self, name: str) -> lease.Lease:
        self._held.discard(name)
        return self.of(name)

    def close(self) -> None:
        self._closed.set()
        with suppress(DatabaseError):
            self.release(list(self._held))

    def _keep_alive(self) -> None:
        while not self._closed.wait(lease.SECONDS / 4):
            with suppress(DatabaseError):
                self._write("renew", list(self._held))

    def _write(self, name: str, names: Iterable[str], **parameters: object) -> list[Any]:
        given = {"uniques": _uniques(names), "token": self.token, "seconds": lease.SECONDS, **parameters}
        return self.db.write(lambda run: run(statement(f"sweeping.{name}"), **given), 2 * lease.SECONDS)


def _row(one: Unchanged) -> dict[str, object]:
    number = one.snapshot.number
    return {
        "unique": naming(one.watch)["unique"],
        "snapshot": vars(one.snapshot) | {"revision": None, "taken_at": None, "stamp": ledger.new_stamp()},
        "taken_at": int(one.snapshot.taken_at.timestamp()),
        "ran_at": int(one.ran_at.timestamp() * 1000),
        "validators": one.validators,
        "pairs": labels.unchanged_moves(one.watch, number, one.numbered),
        "unnumbered": not one.numbered or None,
        "oldest": number - labels.KEPT,
    }


def _uniques(names: Iterable[str]) -> list[str]:
    """In one order, so that two transactions never wait for each other's locks."""
    return sorted(naming(name)["unique"] for name in names)
