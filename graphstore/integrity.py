"""Verify a watch's intervals, tables, labels and bodies."""

import hashlib
from collections.abc import Iterator
from itertools import islice

import zstandard

from cypher.statements import statement
from graphstore import labels, watches
from graphstore.database import Database
from graphstore.records import label_stem
from graphstore.schema import naming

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
    yield from (row[0] for row in db.read(text, n=latest, kept=labels.KEPT, stem=label_stem(watch), **naming(watch)))
    yield from islice(_damaged_bodies(db, watch), MAX_PROBLEMS)


def _damaged_bodies(db: Database, watch: str) -> Iterator[str]:
    for digest, data, url in db.stream(statement("integrity.bodies"), watch=watch):
        try:
            found = hashlib.sha256(zstandard.decompress(data)).hexdigest()
        except (zstandard.ZstdError, TypeError):
            found = None
        if found != digest:
            yield f"A body of {url} does not match its digest."
