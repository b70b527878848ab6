"""Take things out of the store: a half-written snapshot, the newest, those that are pruned, or a whole watch."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cypher.statements import statement
from graphstore import labels, ledger, watches
from graphstore.database import Database, Run
from graphstore.errors import BusyError
from graphstore.lease import Lease
from graphstore.records import Snapshot
from graphstore.schema import DRAFT, OUTLIVE_PRUNING, VERSIONED, key, naming
from graphstore.versions import redirects, statuses
from webdelta_errors import WebdeltaError

LINKS_AT_A_TIME = 20_000

log = logging.getLogger("webdelta")

Progress = Callable[[str, int, int | None], None]


def recover(lease: Lease, progress: Progress = lambda *_: None) -> None:
    """Remove what was written for a snapshot that was never published, or for a restore that was cut short."""
    if lease.found_restoring:
        log.info("Clearing up after an interrupted restore of %s.", lease.watch)
        drop_aside(lease)
    if lease.found_drafting:
        drop_draft(lease.db, lease.watch)
        lease.found_drafting = False
    # Only the database knows: a publication can go through although its caller saw it fail.
    number = lease.unfinished()
    if number is None:
        return
    if lease.found_writing:
        lease.found_writing = False
        log.info("Clearing up an unfinished snapshot of %s, which was interrupted.", lease.watch)
    task = "Clearing up an unfinished snapshot"
    progress(task, 0, None)
    lease.write(lambda run: labels.clear(lease, run, [labels.label(lease.watch, "next")], number))
    _revert_links(lease, lease.watch, number, partial(progress, task))
    for_each_batch(lease, "cleanup.find_nodes", "cleanup.revert_nodes", n=number)
    drop_unused(lease)
    lease.set(writing=None)


def undo(lease: Lease, number: int) -> None:
    """Unpublish the newest snapshot in one transaction; the rest is then a recovery."""
    if number > 1 and watches.snapshots(lease.db, lease.watch, number - 1, number - 1)[0].pruned:
        raise WebdeltaError(f"Snapshot {number} cannot be taken back, because the one before it was pruned.")

    def unpublish(run: Run) -> None:
        run(statement("ledger.undo"), n=number)
        run(statement("watches.set"), properties={"published": number - 1, "writing": number})
        labels.reset(lease, run, number - 1, until_now=number)

    lease.write(unpublish)
    ledger.record(lease.db, lease.watch)
    recover(lease)


def empty(lease: Lease) -> None:
    """Leave only the Watch node, hidden."""

    def hide(run: Run) -> None:
        run(statement("ledger.end"))
        run(statement("watches.set"), properties={"removing": True})

    lease.write(hide)
    drop_all(lease, lease.watch)
    if lease.found_restoring:
        drop_aside(lease)


def remove(lease: Lease) -> None:
    if lease.found_drafting:
        drop_draft(lease.db, lease.watch)
    empty(lease)
    lease.write(lambda run: run(statement("cleanup.delete_watch")))
    ledger.record(lease.db, lease.watch)


def aside(watch: str) -> tuple[str, str]:
    """What a restore files its nodes under before the swap, and the old ones after it. No watch has such a name."""
    return f"{watch} (restoring)", f"{watch} (replaced)"


def drop_aside(lease: Lease) -> None:
    for under in aside(lease.watch):
        drop_all(lease, under)
    lease.set(restoring=None)
    lease.found_restoring = False


def drop_draft(db: Database, watch: str) -> None:
    """Unless a backfill is at work on it. One that was cut short while it became the watch has no root left."""
    name = DRAFT + watch
    db.write(lambda run: run(statement("backfill.create"), **naming(name)))

    def forget(run: Run) -> None:
        run(statement("backfill.end"), real=naming(watch)["unique"])

    with suppress(BusyError), Lease(db, name).held() as draft:
        drop_all(draft, name)
        draft.write(forget)


def drop_unused(lease: Lease, under: str | None = None) -> None:
    """Deleting a body may leave its base unused."""
    while for_each_batch(lease, "cleanup.find_unused", "cleanup.delete_nodes", under):
        pass


def for_each_batch(lease: Lease, find: str, act: str, under: str | None = None, **parameters: object) -> int:
    """Run the statement `act` on the ids that `find` gives, a batch at a time. Returns how many there were."""
    # All ids are read first: a scan need not be stable while its nodes are deleted.
    text = f"CALL () {{ {statement(find)} }} WITH id AS row {statement('rows.bundled')}"
    ids = list(lease.db.rows(text, watch=under or lease.watch, **parameters))
    lease.write_rows(act, ids, **parameters)
    return len(ids)


def drop_all(lease: Lease, under: str) -> None:
    _revert_links(lease, under, 0, lambda *_: None)
    for_each_batch(lease, "cleanup.find_all", "cleanup.delete_nodes", under)


def _revert_links(lease: Lease, under: str, number: int, progress: Callable[[int, int], None]) -> None:
    """Page by page: sending each link's id there and back would take longer than deleting it."""
    pages = list(lease.db.rows(statement("cleanup.find_links"), watch=under, n=number))
    total, done, batch, weight = sum(links for _, links in pages), 0, [], 0
    for page, links in pages:
        batch.append(page)
        weight += links
        if weight >= LINKS_AT_A_TIME or done + weight == total:
            lease.write_rows("cleanup.revert_links", batch, n=number)
            done, batch, weight = done + weight, [], 0
            progress(done, total)


def prune(lease: Lease, taken: Sequence[Snapshot], dropped: set[int]) -> None:
    """The snapshots are marked first, so that a crash leaves only data that nothing reads."""
    latest = taken[-1].number
    pruned = dropped | {snapshot.number for snapshot in taken if snapshot.pruned}

    def mark(run: Run) -> None:
        run(statement("backup.mark_pruned"), numbers=sorted(dropped))
        after = labels.expected(lease.watch, [replace(one, pruned=one.number in pruned) for one in taken])
        labels.clear(lease, run, [name for name, number in after.items() if not number], latest - labels.NUMBERED)

    lease.write(mark)
    # A kept snapshot's delta needs the one before it.
    needed: list[list[int]] = []
    for number in (snapshot.number for snapshot in taken if snapshot.number not in pruned):
        joined = needed and needed[-1][1] >= number - 1
        needed.append([needed.pop()[0] if joined else number - 1, number])
    kinds = [kind for kind in VERSIONED if kind not in OUTLIVE_PRUNING]
    for_each_batch(lease, "backup.find_pruned_links", "backup.delete_links", needed=needed)
    for_each_batch(lease, "backup.find_pruned_nodes", "backup.delete_versions", needed=needed, labels=kinds)
    lease.write_rows("backup.delete_versions", _forgotten_statuses(lease, needed[0][0], latest))
    drop_unused(lease)


def _forgotten_statuses(lease: Lease, oldest: int, latest: int) -> list[str]:
    """A status holds until its URL is asked again, so that of a URL that nothing leads to would hold for ever."""
    found, nodes = statuses(lease.db, lease.watch, latest)
    ends, targets = redirects(found), {status.redirects_to for status in found.values()}
    old = [url for url, node in nodes.items() if node.since < oldest and url not in targets]
    rows = [[url, key(lease.watch, url), key(lease.watch, ends.get(url, url))] for url in old]
    return [nodes[row[0]].id for row in lease.db.read(statement("backup.unlinked"), rows=rows)] if rows else []
