"""Take things out of the store: a half-written snapshot, the newest snapshot, or a whole watch."""

from collections.abc import Callable

from cypher.statements import statement
from graphstore import labels, watches
from graphstore.database import Run
from graphstore.lease import Lease
from graphstore.tables import StoredSide
from webdelta_errors import WebdeltaError


def recover(lease: Lease, progress: Callable[[str, int, int | None], None] = lambda *_: None) -> None:
    """Remove what was written for a snapshot that was never published."""
    # Only the database knows: a publication can go through although its caller saw it fail.
    number = lease.unfinished()
    if number is None:
        return
    progress("Clearing up an unfinished snapshot", 0, None)
    lease.write(lambda run: labels.clear(run, lease.watch, number))
    sweep(lease, "cleanup.find_links", "cleanup.revert_links", n=number)
    sweep(lease, "cleanup.find_nodes", "cleanup.revert_nodes", n=number)
    drop_unused(lease)
    lease.set(writing=None)


def undo(lease: Lease, number: int) -> None:
    """Unpublish the newest snapshot in one transaction; the rest is then a recovery."""
    if number > 1 and watches.snapshots(lease.db, lease.watch, number - 1, number - 1)[0].pruned:
        raise WebdeltaError(f"Snapshot {number} cannot be taken back, because the one before it was pruned.")
    mark_newest(lease, number - 1)

    def unpublish(run: Run) -> None:
        run(statement("watches.set"), properties={"published": number - 1, "writing": number})
        labels.point_at(run, lease.watch, number - 1)

    lease.write(unpublish)
    recover(lease)


def mark_newest(lease: Lease, latest: int) -> None:
    """Give the snapshots up to `latest` the labels that they have while it is the newest."""
    rows = lease.db.read(statement("watches.pruned"), watch=lease.watch)
    for number in labels.labelled(latest, {row[0] for row in rows}):
        labels.mark(lease, number, StoredSide(lease.db, lease.watch, number).relevant())


def empty(lease: Lease) -> None:
    """Leave only the Watch node, hidden."""
    lease.set(removing=True)
    sweep(lease, "cleanup.find_links", "cleanup.revert_links", n=0)
    sweep(lease, "cleanup.find_all", "cleanup.delete_nodes")


def remove(lease: Lease) -> None:
    empty(lease)
    lease.write(lambda run: run(statement("cleanup.delete_watch")))


def drop_unused(lease: Lease) -> None:
    sweep(lease, "cleanup.find_unused", "cleanup.delete_nodes")


def sweep(lease: Lease, find: str, act: str, **parameters: object) -> None:
    # All ids are read first: a scan need not be stable while its nodes are deleted.
    ids = [row["id"] for row in lease.db.stream(statement(find), watch=lease.watch, **parameters)]
    lease.write_rows(act, ids, **parameters)
