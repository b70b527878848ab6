"""Watches, their revisions and their lists of snapshots."""

import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any, NamedTuple

from cypher.errors import suggestion
from cypher.model import Query
from cypher.statements import statement
from graphstore import ledger
from graphstore.database import Database, Run, from_microseconds
from graphstore.errors import ConflictError, NotFoundError
from graphstore.records import Latest, Snapshot, WatchInfo
from graphstore.schema import DRAFT, VERSION, naming
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand, UseOption

MAX_NAME = 64
_OF_SNAPSHOT = {field.name for field in fields(Snapshot)}


class Saved(NamedTuple):
    """One of several watches that are saved together."""

    name: str
    query: Query
    revision: int  # that it has until now; 0 if it is new
    paused: bool
    origin: str | None = None


class Head(NamedTuple):
    """A watch with its newest snapshot, and the start pages of that."""

    watch: WatchInfo
    last: Snapshot | None
    starts: set[tuple[str, str]]


def is_name(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z0-9_-]*", name)) and len(name) <= MAX_NAME


def check_name(name: str) -> None:
    if not is_name(name):
        raise WebdeltaError(
            f"{name[:80]!r} cannot name a watch. Start with a lower-case letter, and go on with lower-case "
            f"letters, digits, - and _, up to {MAX_NAME} in all."
        )


def save(db: Database, name: str, query: Query, replace: bool) -> None:
    check_name(name)

    def work(run: Run) -> None:
        (found,) = run(statement("watches.claim"), format=VERSION, **naming(name))
        if found["name"] != name:
            raise WebdeltaError(f"{name} would have the same Neo4j labels as {found['name']}. Pick another name.")
        if found["removing"]:
            raise WebdeltaError(f"The removal of {name} was interrupted.", RunCommand("finish it", ("remove", name)))
        if found["query"] is not None and not replace:
            raise WebdeltaError(
                f"There is already a watch {name}.",
                RunCommand("change its settings", ("edit", name)),
                UseOption("replace its whole query", "replace"),
            )
        if found["query"] != query.text:
            run(statement("watches.revise"), text=query.text, meaning=query.meaning, **naming(name))

    db.write(work)
    ledger.record(db, name)


def save_all(db: Database, saved: Sequence[Saved]) -> None:
    """All of them or none."""
    rows = [
        {"name": one.name, "unique": naming(one.name)["unique"], "text": one.query.text, "meaning": one.query.meaning}
        | {"revision": one.revision, "paused": one.paused or None, "origin": one.origin}
        for one in saved
    ]

    def work(run: Run) -> None:
        if overtaken := run(statement("watches.save_all"), rows=rows, format=VERSION)[0][0]:
            raise ConflictError(f"{overtaken[0]} was added, edited or removed meanwhile, so nothing was saved.")

    if rows:
        db.write(work)
        ledger.record(db, *(one.name for one in saved))


def origins(db: Database) -> dict[str, tuple[str | None, str]]:
    """By name: what the watch was imported from, and its query."""
    return {name: (origin, query) for name, origin, query in db.rows(statement("watches.origins"))}


def changed(db: Database, since: datetime | None, until: datetime | None) -> set[str]:
    return set(db.read(statement("watches.changed"), since=since, until=until)[0][0])


def all_watches(db: Database) -> list[WatchInfo]:
    return [WatchInfo(*row) for row in db.rows(statement("watches.all"))]


def latest(db: Database) -> dict[str, Latest]:
    rows = db.rows(statement("watches.latest"))
    return {name: Latest(from_microseconds(time), *counts) for name, time, *counts in rows}


def busiest(db: Database, most: int, value: str) -> list[str]:
    return [row[0] for row in db.read(statement("watches.busiest"), most=most, value=value)]


def find(db: Database, name: str) -> WatchInfo:
    check_name(name.removeprefix(DRAFT))
    rows = db.read(statement("watches.one"), **naming(name))
    if not rows:
        raise missing(db, name)
    return WatchInfo(*rows[0])


def heads(db: Database, names: Sequence[str]) -> dict[str, Head]:
    """Of those watches that exist."""
    rows = db.rows(statement("watches.heads"), names=list(map(naming, names)))
    return {
        watch[0]: Head(WatchInfo(*watch), last and snapshot_of(last), set(map(tuple, starts or ())))
        for watch, last, starts in rows
    }


def missing(db: Database, name: str) -> NotFoundError:
    if near := suggestion(name, (watch.name for watch in all_watches(db))):
        return NotFoundError(f"There is no watch {name}.{near}")
    return NotFoundError(
        f"There is no watch {name}.",
        RunCommand("see the watches", ("list",)),
        RunCommand("make one", ("add", name, "URL")),
    )


def snapshots(db: Database, name: str, first: int = 1, last: int | None = None) -> list[Snapshot]:
    rows = db.rows(statement("watches.snapshots"), first=first, last=last, **naming(name))
    return list(map(snapshot_of, rows))


def snapshot_of(row: dict[str, Any]) -> Snapshot:
    row |= {"taken_at": from_microseconds(row["taken_at"]), "fresh_params": tuple(row.get("fresh_params", ()))}
    return Snapshot(**{name: row[name] for name in _OF_SNAPSHOT & row.keys()})


def revision_text(db: Database, name: str, number: int) -> str:
    return str(db.read(statement("watches.revision"), number=number, **naming(name))[0]["query"])


def revise(db: Database, name: str, change: Callable[[str], Query], revision: int | None = None) -> Query:
    """`change` gets the current text. It is called again if the transaction is."""
    find(db, name)

    def work(run: Run) -> Query:
        (found,) = run(statement("watches.claim"), format=VERSION, **naming(name))
        if found["query"] is None or found["removing"]:
            raise NotFoundError(f"{name} was removed meanwhile.", RunCommand("make it again", ("add", name, "URL")))
        if revision not in (None, found["revision"]):
            raise ConflictError(f"{name} was edited by someone else meanwhile, so nothing was saved.")
        query = change(found["query"])
        if query.text != found["query"]:
            run(statement("watches.revise"), text=query.text, meaning=query.meaning, **naming(name))
        return query

    return db.write(work)


def try_again(db: Database, name: str) -> None:
    """After an edit that may have mended a failing watch, its last error no longer holds, and it is due."""
    db.write(lambda run: run(statement("watches.try_again"), **naming(name)))


def queries_with_secrets(db: Database, name: str | None) -> list[str]:
    """The queries that name a typed secret or a login, of all that one watch or any has had."""
    if name is None:
        return [row[0] for row in db.read(statement("backup.all_with_secrets"))]
    return [row[0] for row in db.read(statement("backup.with_secrets"), **naming(name))]
