"""Snapshot labels: `drugs_2`, `drugs_latest` and `drugs_previous` mark the documents of web tables."""

from collections.abc import Container, Iterable

from cypher.statements import statement
from graphstore.database import Run
from graphstore.lease import Lease
from graphstore.schema import key, label_stem

# Keeping them all would slow every write, and Browser would list each one.
KEPT = 3


def label(watch: str, suffix: int | str) -> str:
    """Safe in a statement's text, because a watch's name is checked when it is added."""
    return f"{label_stem(watch)}_{suffix}"


def labelled(latest: int, pruned: Container[int]) -> list[int]:
    """The numbers that have a label. Pruning leaves the pages of a snapshot that comes before a kept one."""
    return [n for n in range(max(1, latest - KEPT + 1), latest + 1) if n not in pruned or n + 1 not in pruned]


def mark(lease: Lease, number: int, urls: Iterable[str]) -> None:
    keys = (key(lease.watch, url) for url in urls)
    lease.write_rows("labels.mark", keys, n=number, label=label(lease.watch, number))


def clear(run: Run, watch: str, number: int) -> None:
    run(statement("labels.follow"), pairs=[[label(watch, number), ""]], oldest=number)


def point_at(run: Run, watch: str, latest: int, as_before: bool = False) -> None:
    """Move `latest` and `previous` along, and drop the label that has grown too old.

    With `as_before`, the newest snapshot has not been marked, and has the documents of the one before it.
    """
    newest, too_old = latest - as_before, max(latest - KEPT, 0)
    moves: dict[int | str, int] = {"latest": newest, latest: newest, "previous": latest - 1, too_old: 0}
    pairs = [[label(watch, suffix), label(watch, number)] for suffix, number in moves.items()]
    run(statement("labels.follow"), pairs=pairs, oldest=latest - KEPT)
