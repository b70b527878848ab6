"""Value nodes: what each VALUE read from each page, by interval."""

from collections.abc import Callable, Iterable, Sequence

from crawler.records import Response
from cypher.statements import statement
from cypher.values import Value, ValueResult
from graphstore.database import Database
from graphstore.lease import Lease
from graphstore.schema import key, naming
from graphstore.versions import bodies

Reader = Callable[[Value, str, Response], tuple[str, ValueResult]]
"""Gives a page's title, and what the value finds on it."""


def filled(db: Database, watch: str) -> list[str]:
    """The definitions whose values are complete up to the newest snapshot."""
    return list(db.read(statement("values.filled"), **naming(watch))[0][0])


def fill(lease: Lease, values: Iterable[Value], numbers: Sequence[int], read: Reader) -> None:
    """Read the values that are new, or newly defined, from the stored snapshots `numbers`."""
    done = filled(lease.db, lease.watch)
    for value in (value for value in values if str(value) not in done):
        done = [text for text in done if text.split()[1] != value.name]
        lease.set(values=done)
        if numbers:
            asked = {"watch": lease.watch, "name": value.name, "n": numbers[0]}
            ids = [row["id"] for row in lease.db.stream(statement("values.find_from"), **asked)]
            lease.write_rows("cleanup.revert_nodes", ids, n=numbers[0])
        for last, number in zip((0, *numbers), numbers, strict=False):
            store(lease, value, last, number, read)
        lease.set(values=(done := [*done, str(value)]))


def store(lease: Lease, value: Value, last: int, number: int, read: Reader) -> None:
    """Go on from snapshot `last` to `number`. Only versions that are new since then are read."""
    db, watch = lease.db, lease.watch
    bound = {
        row[0]: row[1] for row in db.read(statement("values.bound"), watch=watch, n=number, variable=value.variable)
    }
    stored = {row["url"]: row for row in db.read(statement("values.open"), watch=watch, name=value.name)}
    closed = [row["id"] for url, row in stored.items() if url not in bound]
    created = []
    for url, response in bodies(
        db, watch, number, [u for u, since in bound.items() if since > last or u not in stored]
    ):
        title, found = read(value, url, response)
        old = stored.get(url)
        if old is None or (old["value"], old["reason"]) != found:
            closed += [old["id"]] if old else []
            created.append({"key": key(watch, url), "found": {"title": title, **found._asdict()}})
    lease.write_parts("pages.close", closed, n=number)
    lease.write_rows("values.create", created, name=value.name, n=number)
