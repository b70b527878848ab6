"""What a snapshot could not check, read or compare."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from crawler.records import Status
from cypher.statements import statement
from graphstore.database import Database
from graphstore.lease import Lease


class Unknown(NamedTuple):
    """A page that could not be checked."""

    url: str
    status: Status
    watched: bool  # whether it is a start page, or has been read before
    lasting: bool


class Gaps(NamedTuple):
    """The pages that were checked, but not compared."""

    warned: str | None  # as the watch keeps it
    blank_starts: list[tuple[str, str]]  # each with the `blank` of its summary
    compares: bool  # whether any page is not blank
    failed: list[tuple[str, str]]  # the changes whose edits could not be worked out, each with the cause


class ValueGaps(NamedTuple):
    """Where one value could not be read."""

    found: bool  # on any page
    reason: str | None  # why one of the pages has none
    lost: list[tuple[str, str | None, int]]  # a page that had it, the reason, and the first snapshot without it


def find(lease: Lease, number: int, earlier: Sequence[int], live: bool) -> tuple[list[Unknown], Gaps]:
    """A page is `lasting` if it was unknown in the `earlier` snapshots too."""

    def read(parts: list[dict[str, object]]) -> dict[str, list[Any]]:
        return {watch: found for watch, *found in lease.db.rows(statement("gaps.find"), parts=parts)}

    part = lease.part([], n=number, earlier=list(earlier), live=live)
    rows, *rest = lease.gatherer.run(read, part, key=find)[lease.watch]
    unknown = [
        Unknown(url, Status("unknown", kind, code or 0, reason or ""), *facts)
        for url, kind, code, reason, *facts in rows
    ]
    return unknown, Gaps(*rest)


def of_value(db: Database, watch: str, number: int, name: str) -> ValueGaps:
    return ValueGaps(*db.read(statement("gaps.value"), watch=watch, n=number, name=name)[0])
