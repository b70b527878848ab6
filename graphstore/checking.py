"""Verify a watch's intervals, tables, labels and bodies."""

import hashlib
from collections.abc import Iterator
from itertools import islice

import zstandard

from cypher.statements import statement
from graphstore import labels, watches
from graphstore.database import Database
from graphstore.schema import naming

MAX_PROBLEMS = 20  # of one kind


def problems(db: Database, watch: str) -> list[str]:
    """It takes no lease, so what a writer's work makes it see in one pass must be there in a second."""
    first = list(_problems(db, watch))
    again = set(_problems(db, watch)) if first else ()
    return [problem for problem in first if problem in again]


def _problems(db: Database, watch: str) -> Iterator[str]:
    latest = watches.find(db, watch).published

    def ask(text: str, **parameters: object) -> list[str]:
        text = f"CALL () {{ {text} }} RETURN problem ORDER BY problem LIMIT {MAX_PROBLEMS}"
        return [row[0] for row in db.read(text, n=latest, **naming(watch), **parameters)]

    for name in ("snapshots", "intervals", "overlaps", "documents", "tables", "left_overs"):
        yield from ask(statement(f"checking.{name}"))
    pruned = {row[0] for row in db.read(statement("watches.pruned"), watch=watch)}
    marked: list[tuple[int | str, int]] = [(number, number) for number in labels.labelled(latest, pruned)]
    for suffix, number in (*marked, ("latest", latest), ("previous", latest - 1)):
        found = ask(statement("checking.label").replace("LABEL", labels.label(watch, suffix)), number=number)
        yield from found if watches.find(db, watch).published == latest else ()
    yield from islice(_damaged_bodies(db, watch), MAX_PROBLEMS)


def _damaged_bodies(db: Database, watch: str) -> Iterator[str]:
    for digest, data, url in db.stream(statement("checking.bodies"), watch=watch):
        try:
            found = hashlib.sha256(zstandard.decompress(data)).hexdigest()
        except (zstandard.ZstdError, TypeError):
            found = None
        if found != digest:
            yield f"A body of {url} does not match its digest."
