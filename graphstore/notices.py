"""The queue of notices. Each waits, for one destination, until it has been delivered."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from neo4j import Record

from cypher.statements import statement
from graphstore.database import Database, Run
from graphstore.lease import Lease
from graphstore.records import Notice
from graphstore.schema import naming
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import to_json

FLAPPING_WINDOW = 10  # snapshots
LONGEST_PAUSE = timedelta(hours=1)
OLD = timedelta(minutes=10)

_OF_NOTICE = {field.name for field in fields(Notice)}


class Backlog(NamedTuple):
    """What waits for one destination."""

    destination: str
    is_due: bool
    is_misdated: bool  # some of it waits longer than a right clock could have made it
    is_failing: bool
    is_reported: bool  # the other destinations were told of its failure


class Stray(NamedTuple):
    """A notice for a destination that the watch no longer has."""

    place: int
    destination: str
    addressed: list[str] | None  # all destinations that it was queued for, if that was noted
    query: str | None  # otherwise, that of its snapshot
    checked_since: bool  # whether a snapshot was taken after the last edit


@dataclass(frozen=True)
class Message:
    """The queued notices that go to one destination at once."""

    destination: str
    parts: list[Notice]
    places: dict[str, list[int]]  # in the queue of each watch
    stamps: list[str]  # which tell these notices from all others, also in a backup
    is_old: bool
    is_last_try: bool  # it was set aside before


def queue(run: Run, notices: Sequence[tuple[Notice, datetime]], destinations: Sequence[str]) -> None:
    """Each notice comes with the time from which it may be sent."""
    addressed = {"addressed": list(destinations)}
    rows = [
        asdict(one) | addressed | {"ready_at": at, "destination": to, "stamp": secrets.token_hex(8)}
        for one, at in notices
        for to in destinations
    ]
    if rows:
        run(statement("notices.queue"), rows=rows)


def announce(db: Database, watch: str, notice: Notice, destinations: Sequence[str], now: datetime) -> None:
    """Queue a notice without the watch's lease."""

    def work(run: Run) -> None:
        queue(lambda text, **parameters: run(text, **naming(watch), **parameters), [(notice, now)], destinations)

    db.write(work)


def wake(db: Database, watch: str, destinations: Sequence[str], now: datetime) -> None:
    """After an edit, which has left the watch these destinations."""
    db.write(lambda run: run(statement("notices.wake"), destinations=list(destinations), now=now, **naming(watch)))


def release(db: Database, watch: str, destination: str, now: datetime) -> None:
    """The destination has taken something, so what was set aside for it gets its last try."""
    parts = [{"unique": naming(watch)["unique"]}]
    db.write(lambda run: run(statement("notices.release"), parts=parts, destination=destination, now=now))


def flapping(db: Database, watch: str, number: int) -> dict[str, bool]:
    """By page: whether it flapped last time too."""
    rows = db.read(statement("notices.flapping"), watch=watch, n=number, window=FLAPPING_WINDOW)
    return {row[0]: row[1] for row in rows}


class Queue:
    """One watch's queue, at one moment."""

    def __init__(self, lease: Lease, now: datetime, next_digest: datetime) -> None:
        self._lease = lease
        self._times = {
            "now": now,
            "next_digest": next_digest,
            # With a margin for the clocks of other machines.
            "longest_pause": now + LONGEST_PAUSE + OLD,
            "long_ago": now - OLD,
        }

    def backlogs(self, patient: bool) -> list[Backlog]:
        """If `patient`, one is not due until its pause after a failure is over."""
        return [Backlog(*row) for row in self._read("backlogs", patient=patient)]

    def bring_forward(self) -> None:
        self._write("bring_forward")

    def add(self, notice: Notice, destinations: Sequence[str]) -> None:
        self._lease.write(lambda run: queue(run, [(notice, self._times["now"])], destinations))

    def next(self, destination: str, passed: Collection[str]) -> Message | None:
        """The oldest whose id is not in `passed`. A digest takes along those of other watches."""
        parts = [part for row in self._read("next", destination=destination, passed=list(passed)) for part in row[0]]
        if parts and parts[0].get("digest"):
            parts = [row[0] for row in self._write("gather", destination=destination)]
        if not parts:
            return None
        places: dict[str, list[int]] = {}
        for part in parts:
            places.setdefault(part["watch"], []).append(part["place"])
        return Message(
            destination,
            [Notice(**{name: part[name] for name in _OF_NOTICE & part.keys()}) for part in parts],
            places,
            [part["stamp"] for part in parts if "stamp" in part],
            is_old=any(part["is_old"] for part in parts),
            is_last_try=all(part.get("last_try") for part in parts),
        )

    def remove(self, message: Message) -> None:
        self._write("remove", **_of(message))

    def release(self, delivered: Message) -> None:
        """What was set aside for this message's destination gets its last try."""
        self._write("release", **_of(delivered))

    def postpone(self, message: Message, until: datetime, error: WebdeltaError) -> None:
        """All that waits for its destination waits with it."""
        self._write("postpone", until=until, error=error.cause, remedies=to_json(error.remedies), **_of(message))

    def set_aside(self, message: Message, error: WebdeltaError) -> None:
        self._write("set_aside", error=error.cause, remedies=to_json(error.remedies), **_of(message))

    def mark_reported(self, destination: str) -> None:
        self._write("mark_reported", destination=destination)

    def strays(self, destinations: Sequence[str]) -> list[Stray]:
        return [Stray(*row) for row in self._read("strays", destinations=list(destinations))]

    def forward(self, stray: Stray, addressed: Sequence[str], heirs: Sequence[str]) -> None:
        """Queue it for the `heirs` instead. With none, it is dropped."""
        lists = {"addressed": list(addressed), "heirs": list(heirs)}
        self._write("forward", place=stray.place, destination=stray.destination, **lists)

    def hold(self, stray: Stray) -> None:
        self._write("hold", place=stray.place, destination=stray.destination)

    def _read(self, name: str, **parameters: Any) -> list[Record]:
        lease = self._lease
        return lease.db.read(statement(f"notices.{name}"), **naming(lease.watch), **self._times, **parameters)

    def _write(self, name: str, **parameters: Any) -> list[Record]:
        rows: list[Record] = []

        def work(run: Run) -> None:
            rows[:] = run(statement(f"notices.{name}"), **self._times, **parameters)

        self._lease.write(work)
        return rows


def _of(message: Message) -> dict[str, object]:
    parts = [{"unique": naming(watch)["unique"], "places": places} for watch, places in message.places.items()]
    return {"destination": message.destination, "parts": parts}
