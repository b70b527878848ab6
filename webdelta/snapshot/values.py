"""Fill in the values that a watch did not have before, or that were read in another way."""

from crawler.records import PRICED
from graphstore import values, watches
from graphstore.lease import Lease
from graphstore.records import Snapshot
from webdelta.watch.policy import QueryPolicy


def fill_values(lease: Lease, policy: QueryPolicy, last: Snapshot | None = None) -> None:
    """Read them from the bodies that are stored, back to where pruning has left a gap."""
    wanted = policy.query.values
    if last and last.sells and last.reading < PRICED:
        # Or a price that is now read rightly would seem to have moved.
        stale = set(map(str, policy.query.offered))
        lease.set(values=[text for text in values.filled(lease.db, lease.watch) if text not in stale])
        wanted += policy.query.offered
    if wanted and not {*map(str, wanted)} <= {*values.filled(lease.db, lease.watch)}:
        taken = watches.snapshots(lease.db, lease.watch)
        gap = max((snapshot.number for snapshot in taken if snapshot.pruned), default=0)
        values.fill(lease, wanted, [s.number for s in taken if s.number > gap], policy.value)
