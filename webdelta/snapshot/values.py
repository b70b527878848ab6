"""Fill in a VALUE that a watch did not have before."""

from graphstore import values, watches
from graphstore.lease import Lease
from webdelta.watch.guide import QueryGuide


def fill_values(lease: Lease, guide: QueryGuide) -> None:
    """Read a new VALUE from the bodies that are stored, back to where pruning has left a gap."""
    if guide.query.values and not {*map(str, guide.query.values)} <= {*values.filled(lease.db, lease.watch)}:
        taken = watches.snapshots(lease.db, lease.watch)
        gap = max((snapshot.number for snapshot in taken if snapshot.pruned), default=0)
        values.fill(lease, guide.query.values, [s.number for s in taken if s.number > gap], guide.value)
