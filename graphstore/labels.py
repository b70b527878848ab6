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
    if number > 0:
        run(statement("labels.clear").replace("LABEL", label(watch, number)))


def point_at(run: Run, watch: str, latest: int) -> None:
    """Move `latest` and `previous` along."""
    for suffix, number in (("latest", latest), ("previous", max(latest - 1, 0))):
        text = statement("labels.move").replace("LABEL", label(watch, suffix))
        run(text.replace("FROM", label(watch, number)))
