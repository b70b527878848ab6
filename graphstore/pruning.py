"""Drop the pages, links and tuples that only old snapshots need. Counts, changes and values stay."""

from collections.abc import Sequence

from cypher.statements import statement
from graphstore import cleanup, labels
from graphstore.database import Run
from graphstore.lease import Lease
from graphstore.records import Snapshot
from graphstore.schema import key
from graphstore.versions import redirects, statuses


def prune(lease: Lease, taken: Sequence[Snapshot], dropped: set[int]) -> None:
    """The snapshots are marked first, so that a crash leaves only data that nothing reads."""
    latest = taken[-1].number
    pruned = dropped | {snapshot.number for snapshot in taken if snapshot.pruned}

    def mark(run: Run) -> None:
        run(statement("keeping.mark_pruned"), numbers=sorted(dropped))
        for number in {*labels.labelled(latest, ())} - {*labels.labelled(latest, pruned)}:
            labels.clear(run, lease.watch, number)

    lease.write(mark)
    # A kept snapshot's delta needs the one before it.
    needed: list[list[int]] = []
    for number in (snapshot.number for snapshot in taken if snapshot.number not in pruned):
        joined = needed and needed[-1][1] >= number - 1
        needed.append([needed.pop()[0] if joined else number - 1, number])
    cleanup.sweep(lease, "keeping.find_pruned_links", "keeping.delete_links", needed=needed)
    cleanup.sweep(lease, "keeping.find_pruned_nodes", "keeping.delete_versions", needed=needed)
    lease.write_rows("keeping.delete_versions", _forgotten_statuses(lease, needed[0][0], latest))
    cleanup.drop_unused(lease)


def _forgotten_statuses(lease: Lease, oldest: int, latest: int) -> list[str]:
    """A status holds until its URL is asked again, so that of a URL that nothing leads to would hold for ever."""
    found, nodes = statuses(lease.db, lease.watch, latest)
    ends, targets = redirects(found), {status.redirects_to for status in found.values()}
    old = [url for url, node in nodes.items() if node.since < oldest and url not in targets]
    rows = [[url, key(lease.watch, url), key(lease.watch, ends.get(url, url))] for url in old]
    return [nodes[row[0]].id for row in lease.db.read(statement("keeping.unlinked"), rows=rows)] if rows else []
