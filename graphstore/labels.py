"""Snapshot labels, which mark the documents of web tables.

Every watch has `drugs_latest` and `drugs_previous`. A snapshot that is not a scheduled one also gives the newest three
their numbers, as in `drugs_2`. A scheduled one makes no new label, because Neo4j never forgets a label's name.
While a snapshot is compared with the last one, and is not yet published, it has `drugs_next`.
"""

from collections.abc import Sequence

from cypher.statements import statement
from graphstore import watches
from graphstore.database import Database, Run, unbundled
from graphstore.lease import Lease
from graphstore.records import Snapshot, label_stem
from graphstore.schema import DRAFT, naming

NUMBERED = 3  # keeping all numbers would slow every write, and Browser would list each one


def label(watch: str, suffix: int | str) -> str:
    """Safe in a statement's text, because a watch's name is checked when it is added."""
    return f"{label_stem(watch)}_{suffix}"


def expected(watch: str, taken: Sequence[Snapshot]) -> dict[str, int]:
    """Each label that a watch can have after these snapshots, with the one that it marks, or 0 if it marks none."""
    recent = taken[-NUMBERED:]
    last = recent[-1].number if recent else 0
    found = {label(watch, "latest"): last, label(watch, "previous"): max(last - 1, 0)}
    for place, snapshot in enumerate(recent):
        all_scheduled = all(later.scheduled for later in recent[place:])
        # Pruning leaves the pages of a snapshot that comes before a kept one.
        lost_its_pages = all(one.pruned for one in recent[place : place + 2])
        found[label(watch, snapshot.number)] = (
            0 if all_scheduled or lost_its_pages or watch.startswith(DRAFT) else snapshot.number
        )
    return found


def changed(db: Database, watch: str, old: str, new: str) -> dict[str, str]:
    """The change of each page that has only one of the two labels, or has them on versions that are not joinable."""
    text = statement("labels.changed").replace("OLD_LABEL", label(watch, old)).replace("NEW_LABEL", label(watch, new))
    return {row["url"]: row["change"] for row in db.read(text, watch=watch)}


def upcoming(db: Database, watch: str, published: int) -> dict[str, str]:
    """As `changed`, from `latest` to `next`, in a statement that is planned once for all watches."""
    sides = {"old": label(watch, "latest"), "new": label(watch, "next")}
    return {
        row["url"]: row["change"] for row in db.read(statement("labels.upcoming"), watch=watch, n=published, **sides)
    }


def newest(db: Database, watch: str) -> tuple[int, int | None]:
    """The number and stamp of the snapshot that has the label `latest` just now."""
    rows = db.read(statement("labels.newest"), **naming(watch))
    return (rows[0]["number"], rows[0]["stamp"]) if rows else (0, None)


def publish(run: Run, published: Sequence[tuple[Lease, Snapshot, bool]]) -> None:
    """Move the labels on to these snapshots. Each comes with whether it has the last one's documents."""
    if first := [_marks(lease, [snapshot]) for lease, snapshot, _ in published if snapshot.number == 1]:
        run(statement("labels.mark"), parts=first)
    if later := [_moves(*one) for one in published if one[1].number > 1]:
        run(statement("labels.move"), parts=later)


def _marks(lease: Lease, taken: Sequence[Snapshot]) -> dict[str, object]:
    return lease.part([[name, number] for name, number in expected(lease.watch, taken).items() if number])


def _moves(lease: Lease, snapshot: Snapshot, unchanged: bool) -> dict[str, object]:
    number = snapshot.number
    upcoming, latest, previous = (label(lease.watch, suffix) for suffix in ("next", "latest", "previous"))
    tables = [latest if unchanged else upcoming, latest, previous]
    sources = {latest: tables[0], previous: tables[1], upcoming: "", label(lease.watch, number - NUMBERED): ""}
    if not snapshot.scheduled and not lease.is_draft:
        sources |= {label(lease.watch, number - age): table for age, table in enumerate(tables)}
    return lease.part([list(pair) for pair in sources.items()], oldest=number - NUMBERED)


def clear(lease: Lease, run: Run, names: Sequence[str], oldest: int) -> None:
    """Take these labels from the documents of snapshot `oldest` and later."""
    run(statement("labels.move"), parts=[lease.part([[name, ""] for name in names], oldest=oldest)])


def reset(lease: Lease, run: Run, last: int, until_now: int = 0) -> None:
    """Set the labels as they are after snapshot `last`. They were those of the snapshot `until_now`, or none."""
    if until_now:
        suffixes = ("latest", "previous", *range(until_now - NUMBERED + 1, until_now + 1))
        clear(lease, run, [label(lease.watch, suffix) for suffix in suffixes], until_now - NUMBERED)
    rows = unbundled(run(statement("watches.snapshots"), first=last - NUMBERED + 1, last=last))
    run(statement("labels.mark"), parts=[_marks(lease, list(map(watches.snapshot_of, rows)))])
