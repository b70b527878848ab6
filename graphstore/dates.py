"""The dates that documents and links carry beside their snapshot numbers."""

from collections.abc import Callable
from datetime import UTC, datetime

from cypher.statements import statement
from graphstore import watches
from graphstore.batches import batches
from graphstore.lease import Lease

PAGES_AT_A_TIME = 200
PROPERTIES = ("since_date", "until_date", "first_linked")


def day_of(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()


def set_all(lease: Lease, progress: Callable[[int, int], None] = lambda *_: None) -> None:
    """Work them out from the numbers, where those have shifted or had no dates. It can be run again."""
    days = ["", *(day_of(snapshot.taken_at) for snapshot in watches.snapshots(lease.db, lease.watch))]
    pages = list(lease.db.rows(statement("dates.pages"), watch=lease.watch))
    for done, batch in enumerate(batches(pages, PAGES_AT_A_TIME)):
        progress(done * PAGES_AT_A_TIME, len(pages))
        lease.write_rows("dates.of_versions", batch, days=days)
        lease.write_rows("dates.of_links", batch, days=days)
