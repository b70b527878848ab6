"""Take things out of the store: a half-written snapshot, the newest snapshot, or a whole watch."""

from cypher.statements import statement
from graphstore import labels
from graphstore.database import Run
from graphstore.lease import Lease
from graphstore.tables import StoredSide


def recover(lease: Lease) -> None:
    """Remove what was written for a snapshot that was never published."""
    # Only the database knows: a publication can go through although its caller saw it fail.
    number = lease.unfinished()
    if number is None:
        return
    lease.write(lambda run: labels.clear(run, lease.watch, number))
    _sweep(lease, "find_links", "revert_links", number)
    _sweep(lease, "find_nodes", "revert_nodes", number)
    _sweep(lease, "find_unused", "delete_nodes", number)
    lease.set(writing=None)


def undo(lease: Lease, number: int) -> None:
    """Unpublish the newest snapshot in one transaction; the rest is then a recovery."""
    for earlier in range(max(1, number - labels.KEPT), number):
        labels.mark(lease, earlier, StoredSide(lease.db, lease.watch, earlier).relevant())

    def unpublish(run: Run) -> None:
        run(statement("watches.set"), properties={"published": number - 1, "writing": number})
        labels.point_at(run, lease.watch, number - 1)

    lease.write(unpublish)
    recover(lease)


def remove(lease: Lease) -> None:
    lease.set(removing=True)
    _sweep(lease, "find_links", "revert_links", 0)
    _sweep(lease, "find_all", "delete_nodes", 0)
    lease.write(lambda run: run(statement("cleanup.delete_watch")))


def _sweep(lease: Lease, find: str, act: str, number: int) -> None:
    # All ids are read first: a scan need not be stable while its nodes are deleted.
    ids = [row["id"] for row in lease.db.stream(statement(f"cleanup.{find}"), watch=lease.watch, n=number)]
    lease.write_rows(f"cleanup.{act}", ids, n=number)
