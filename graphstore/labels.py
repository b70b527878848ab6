"""Snapshot labels: `drugs_2`, `drugs_latest` and `drugs_previous` mark the documents of web tables."""

from collections.abc import Container, Iterable

from cypher.statements import statement
from graphstore.database import Database, Run
from graphstore.lease import Lease
from graphstore.records import label_stem
from graphstore.schema import key, naming

# Keeping them all would slow every write, and Browser would list each one.
KEPT = 3


def label(watch: str, suffix: int | str) -> str:
    """Safe in a statement's text, because a watch's name is checked when it is added."""
    return f"{label_stem(watch)}_{suffix}"


def labelled(latest: int, pruned: Container[int]) -> list[int]:
    """The numbers that have a label. Pruning leaves the pages of a snapshot that comes before a kept one."""
    return [n for n in range(max(1, latest - KEPT + 1), latest + 1) if n not in pruned or n + 1 not in pruned]


def carried(db: Database, watch: str, old: int, new: int) -> bool:
    """Whether both snapshots are published and have their labels just now."""
    rows = db.read(statement("labels.standing"), numbers=[old, old + 1, new, new + 1], **naming(watch))
    return (
        bool(rows) and not rows[0]["unnumbered"] and {old, new} <= {*labelled(rows[0]["published"], rows[0]["pruned"])}
    )


def changed(db: Database, watch: str, old: int, new: int) -> dict[str, str]:
    """The change of each page that has only one of the two labels, or has them on versions that are not joinable."""
    text = statement("labels.changed").replace("OLD_LABEL", label(watch, old)).replace("NEW_LABEL", label(watch, new))
    return {row["url"]: row["change"] for row in db.read(text, watch=watch)}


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


def unchanged_moves(watch: str, number: int, numbered: bool) -> list[list[str]]:
    """For a snapshot with the documents of the one before: each label, and the one whose documents it is to have."""
    moves: dict[int | str, int | str] = {"previous": "latest", max(number - KEPT, 0): 0}
    return [
        [label(watch, to), label(watch, of)] for to, of in (moves | ({number: "latest"} if numbered else {})).items()
    ]


def point_unnumbered(run: Run, watch: str, number: int, relevant: Iterable[str] | None) -> None:
    """As `point_at`, but with no new label. `relevant` are the new table's pages, if it is not as before.

    Neo4j never forgets a label's name, and each new one costs more than the last. So among very many watches, the
    small ones go with `latest` and `previous` alone.
    """
    pairs = unchanged_moves(watch, number, numbered=False)
    pairs += [[label(watch, "latest"), ""]] * (relevant is not None)
    run(statement("labels.follow"), pairs=pairs, oldest=number - KEPT)
    if relevant is not None:
        run(
            statement("labels.mark"), rows=[key(watch, url) for url in relevant], n=number, label=label(watch, "latest")
        )
