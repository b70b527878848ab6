"""Verify a watch's intervals, tables, labels and bodies."""

from collections.abc import Iterator
from itertools import islice

from crawler.records import body_digest
from cypher.statements import statement
from graphstore import bodies, labels, watches
from graphstore.database import Database
from graphstore.errors import DamagedError
from graphstore.schema import VERSIONED, naming

_CHECKS = ("snapshots", "intervals", "overlaps", "documents", "tables", "left_overs", "labels")
MAX_PROBLEMS = 20  # of one kind


def problems(db: Database, watch: str) -> list[str]:
    """It takes no lease, so what a writer's work makes it see in one pass must be there in a second."""
    first = list(_problems(db, watch))
    again = set(_problems(db, watch)) if first else ()
    return [problem for problem in first if problem in again]


def _problems(db: Database, watch: str) -> Iterator[str]:
    latest = watches.find(db, watch).published
    limited = "CALL () {{ {} }} RETURN problem ORDER BY problem LIMIT {}"
    text = " UNION ALL ".join(limited.format(statement(f"integrity.{name}"), MAX_PROBLEMS) for name in _CHECKS)
    expected = list(labels.expected(watch, watches.snapshots(db, watch, latest - labels.NUMBERED + 1, latest)).items())
    kinds = {"kinds": list(VERSIONED), "types": list(filter(None, VERSIONED.values()))}
    yield from (row[0] for row in db.read(text, n=latest, labels=expected, **kinds, **naming(watch)))
    yield from islice(_damaged_bodies(db, watch), MAX_PROBLEMS)


def _damaged_bodies(db: Database, watch: str) -> Iterator[str]:
    for chain, url in db.stream(statement("integrity.bodies"), 100, watch=watch):
        try:
            found = body_digest(bodies.decode(db, watch, chain))
        except DamagedError:
            found = ""
        if not found or not chain[0][0].removeprefix(bodies.SAMPLE).startswith(found):
            yield f"A body of {url or 'several pages'} does not match its digest."
