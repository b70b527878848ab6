"""The queue of notices. Each waits, for one destination, until it has been delivered."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from cypher.statements import statement
from graphstore.database import Database, Run
from graphstore.lease import Lease
from graphstore.records import Notice
from graphstore.schema import naming

FLAPPING_WINDOW = 10  # snapshots


def queue(run: Run, notices: Sequence[tuple[Notice, datetime]], destinations: Sequence[str]) -> None:
    """Each notice comes with the time from which it may be sent."""
    rows = [asdict(one) | {"ready_at": at, "destination": to} for one, at in notices for to in destinations]
    if rows:
        run(statement("running.queue"), rows=rows)


def flapping(db: Database, watch: str, number: int) -> dict[str, bool]:
    """By page: whether it flapped last time too."""
    rows = db.read(statement("running.flapping"), watch=watch, n=number, window=FLAPPING_WINDOW)
    return {row[0]: row[1] for row in rows}


class Queue:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease

    def destinations(self, now: datetime, patient: bool) -> list[str]:
        """Those with something to send. `patient` leaves out those whose pause after a failure is not over."""
        return [row[0] for row in self._read("destinations", destination=None, now=now, patient=patient)]

    def next(self, destination: str, now: datetime) -> list[Notice]:
        """The parts of one message, or none."""
        names = {field.name for field in fields(Notice)}
        parts = [part for row in self._read("next", destination=destination, now=now) for part in row[0]]
        return [Notice(**{name: part[name] for name in names & part.keys()}) for part in parts]

    def remove(self, destination: str, id: str | None = None) -> None:
        self._lease.write(lambda run: run(statement("running.delivered"), destination=destination, id=id))

    def postpone(self, destination: str, id: str, until: datetime, error: str) -> None:
        asked = {"destination": destination, "id": id, "until": until, "error": error}
        self._lease.write(lambda run: run(statement("running.postpone"), **asked))

    def _read(self, name: str, **parameters: Any) -> list[Any]:
        return self._lease.db.read(statement(f"running.{name}"), **naming(self._lease.watch), **parameters)
