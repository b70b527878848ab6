"""The migration to storage format 2, in which a change has its edits and its significance."""

from dataclasses import replace

from graphstore import changes as stored
from graphstore import watches
from graphstore.changes import History
from graphstore.lease import Lease
from graphstore.records import Change, SiteWideEdit, Snapshot
from graphstore.tables import StoredTable
from webdelta.changes import build
from webdelta.diff.compare import between
from webdelta.diff.load import describe, site_of
from webdelta.diff.replay import query_of
from webdelta.faults import log_and_continue
from webdelta.progress import Progress
from webdelta.watch.policy import QueryPolicy


def migrate(lease: Lease, progress: Progress) -> None:
    """Give the changes that storage format 1 kept their records, as far as the bodies remain."""
    db, watch = lease.db, lease.watch
    numbers = stored.undescribed(db, watch)
    for done, number in enumerate(numbers):
        progress(f"Upgrading {watch}", done, len(numbers))
        old, new = watches.snapshots(db, watch, number - 1, number)
        changes = list(History(db, watch, [new]).changes())
        described, shared = [replace(change) for change in changes], list[SiteWideEdit]()
        with log_and_continue(f"the edits of snapshot {number} of {watch}"):
            shared = _described(lease, old, new, described)
            changes = described
        build.name(changes, watch, old, new)
        stored.rewrite(lease, build.counted(new, changes, shared), changes, shared)


def _described(lease: Lease, old: Snapshot, new: Snapshot, changes: list[Change]) -> list[SiteWideEdit]:
    if new.pruned:
        policy = QueryPolicy(query_of(lease.db, lease.watch, new))
        sides = StoredTable(lease.db, lease.watch, old.number), StoredTable(lease.db, lease.watch, new.number)
        return describe(changes, sides, policy, site_of(sides[1], None), find_moves=False)
    compared = between(lease.db, lease.watch, old, new)
    comparison = compared.comparison
    routes = {page.url: page.route for page in comparison.pages}
    for change in changes:
        change.route = routes.get(change.url, [change.url])
    site = site_of(comparison.new, comparison)
    return describe(changes, comparison.sides, compared.policy, site, find_moves=False)
