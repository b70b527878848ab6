"""Which snapshots to keep."""

from datetime import datetime

from cypher.schedule import parse_period
from graphstore import cleanup, watches
from graphstore.lease import Lease


def prune(lease: Lease, keep: str, now: datetime) -> list[int]:
    """Keep a number of snapshots or those of a period, and always the newest and the tagged. Give the others."""
    taken = watches.snapshots(lease.db, lease.watch)
    period = None if keep.isdecimal() else parse_period(keep)
    old = [s for s in taken[:-1] if now - s.taken_at > period] if period else taken[: -int(keep)]
    dropped = {snapshot.number for snapshot in old if not snapshot.tag and not snapshot.pruned}
    if dropped:
        cleanup.recover(lease)
        cleanup.prune(lease, taken, dropped)
    return sorted(dropped)
