"""Take snapshots, take them back, and export them."""

import logging
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from cypher.rewrite import checked
from graphstore import cleanup, inbox, watches
from graphstore.database import Database
from graphstore.errors import DatabaseError, NotFoundError
from graphstore.lease import Lease
from graphstore.records import Snapshot
from webdelta.api.connection import Connection
from webdelta.diff import references
from webdelta.diff.references import Reference
from webdelta.history.search import period
from webdelta.records import Backfill, Imported
from webdelta.render.reasons import was_pruned
from webdelta.watch.dates import When, moment, span
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand, UseOption

if TYPE_CHECKING:
    from webdelta.backfill.sources import BackfillRequest

Paths = str | Path | Sequence[str | Path]

log = logging.getLogger("webdelta")


def find(db: Database, name: str, reference: Reference) -> Snapshot:
    return references.one(db, watches.find(db, name), reference)


def take(
    connection: Connection,
    name: str,
    source: Paths,
    base_url: str | None,
    at: str | date | None,
    tag: str | None,
    *,
    refetch: bool,
    accept: bool,
) -> Snapshot:
    from webdelta.snapshot.request import SnapshotRequest
    from webdelta.worker.watch_run import open_run

    request = SnapshotRequest(_paths(source), base_url, None if at is None else moment(at), tag, refetch, accept=accept)
    with open_run(connection.db, name, connection.home, connection.progress) as run:
        if run.settings.source and not request.paths:
            raise WebdeltaError(
                f"{name} has a source, so it is not crawled.", UseOption("import what is there", "each")
            )
        return run.by_hand(request)


def import_each(connection: Connection, name: str, source: Paths, base_url: str | None) -> list[Imported]:
    from webdelta.worker.watch_run import open_run

    with open_run(connection.db, name, connection.home, connection.progress) as run:
        return run.each(_paths(source), base_url)


def backfill_request(
    source: Paths,
    base_url: str | None,
    since: When | None,
    until: When | None,
    every: str | None,
    branch: str | None,
    tags: bool,
    delay: float | str | None,
) -> "BackfillRequest":
    from webdelta.backfill.sources import BackfillRequest

    sources = [str(one).strip() for one in ([source] if isinstance(source, str | Path) else source)]
    if not sources or not all(sources):
        raise WebdeltaError("Name a source: `wayback`, an archive's address, a git repository, or dated files.")
    pause = None if delay is None else float(str(checked("delay", delay)))
    return BackfillRequest(sources, base_url, *span(since, until), every, branch, tags, pause)


def backfill(connection: Connection, name: str, request: "BackfillRequest", dry_run: bool) -> Backfill:
    from webdelta.backfill import run

    try:
        return run.backfill(connection.db, name, request, dry_run, Secrets(connection.home), connection.progress)
    except (DatabaseError, KeyboardInterrupt):
        connection.reconnect()  # which finishes what was left
        raise


def undo(db: Database, name: str, snapshot: int | str | None) -> Snapshot:
    with Lease(db, name).held() as lease:
        newest = references.newest(db, watches.find(db, name), snapshot)
        cleanup.recover(lease)
        cleanup.undo(lease, newest.number)
    return newest


def export(
    db: Database, name: str, path: Path, snapshot: Reference, change: str | None, since: When | None, until: When | None
) -> Snapshot:
    from webdelta.history.export import export_change, export_snapshots  # warcio is slow to import

    if [snapshot is not None, bool(change), bool(since or until)].count(True) > 1:
        raise WebdeltaError("Export a snapshot, a change or a period: one of the three.")
    if change:
        found = next(iter(inbox.by_ids(db, [change], "")), None)
        if not found or found.change.watch != watches.find(db, name).name:
            raise NotFoundError(
                f"{name} has no change {change[:40]}.", RunCommand("see the ids", ("changes", name, "--format", "json"))
            )
        return export_change(db, found.change, path)
    chosen = [find(db, name, snapshot)]
    if since or until:
        taken = period(db, name, since, until).snapshots
        chosen = [one for one in taken if not one.pruned]
        if pruned := [one.number for one in taken if one.pruned]:
            log.warning("%s, so the export lacks that part of the period.", was_pruned(pruned))
    if not chosen:
        raise NotFoundError(
            f"{name} keeps no snapshot of that period.", RunCommand("list the snapshots", ("log", name))
        )
    export_snapshots(db, name, chosen, path)
    return chosen[-1]


def _paths(source: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([source] if isinstance(source, str | Path) else source)]
