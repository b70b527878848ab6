"""The part of the API that takes snapshots, and takes them back."""

import logging
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from cypher.rewrite import checked
from graphstore import cleanup, inbox, scheduler, watches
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
from webdelta.watch.schedule import utc_now
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

Paths = str | Path | Sequence[str | Path]

log = logging.getLogger("webdelta")


class Snapshots(Connection):
    def snapshot(
        self,
        name: str,
        source: Paths = (),
        *,
        base_url: str | None = None,
        at: str | date | None = None,
        tag: str | None = None,
        refetch: bool = False,
        accept: bool = False,
    ) -> Snapshot:
        """Crawl the live web, or import the mirror folders or archives in `source`. Notices are sent after it."""
        from webdelta.snapshot.run import SnapshotRequest
        from webdelta.worker.watch_run import turn

        order = SnapshotRequest(
            _paths(source), base_url, None if at is None else moment(at), tag, refetch, accept=accept
        )
        with turn(self._db, name, self.server.home, self._progress) as mine:
            if mine.settings.source and not order.paths:
                raise WebdeltaError(f"{name} has a source, so it is not crawled. --each imports what is there.")
            return mine.by_hand(order)

    def each(self, name: str, source: Paths = (), *, base_url: str | None = None) -> list[Imported]:
        """Import each path, or else each one in the watch's source, as a snapshot of its own, once."""
        from webdelta.worker.watch_run import turn

        with turn(self._db, name, self.server.home, self._progress) as mine:
            return mine.each(_paths(source), base_url)

    def backfill(
        self,
        name: str,
        source: Paths,
        *,
        base_url: str | None = None,
        since: When | None = None,
        until: When | None = None,
        every: str | None = None,
        branch: str | None = None,
        tags: bool = False,
        delay: float | str | None = None,
        dry_run: bool = False,
    ) -> Backfill:
        """Fill in earlier snapshots: from `wayback` or another archive's address, a git repository, or dated files."""
        from webdelta.backfill.run import backfill
        from webdelta.backfill.sources import BackfillRequest

        sources = [str(one).strip() for one in ([source] if isinstance(source, str | Path) else source)]
        if not sources or not all(sources):
            raise WebdeltaError("Name a source: `wayback`, an archive's address, a git repository, or dated files.")
        pause = None if delay is None else float(str(checked("delay", delay)))
        wish = BackfillRequest(sources, base_url, *span(since, until), every, branch, tags, pause)
        try:
            return backfill(self._db, name, wish, dry_run, Secrets(self.server.home), self._progress)
        except (DatabaseError, KeyboardInterrupt):
            self._connect_again()  # which finishes what was left
            raise

    def cancel(self, name: str) -> bool:
        """End a scheduled crawl, and say whether one was under way. The watch runs again at its next time."""
        return scheduler.cancel(self._db, self.watch(name).name, utc_now())

    def undo(self, name: str, snapshot: int | str | None = None) -> Snapshot:
        """Take back the newest snapshot, and return it. With `snapshot`, only if it has that number or tag."""
        with Lease(self._db, name).held() as lease:
            newest = references.newest(self._db, watches.find(self._db, name), snapshot)
            cleanup.recover(lease)
            cleanup.undo(lease, newest.number)
        return newest

    def log(self, name: str, pruned: bool = False) -> list[Snapshot]:
        """The snapshots that are kept, or with `pruned` all."""
        return [s for s in watches.snapshots(self._db, self.watch(name).name) if pruned or not s.pruned]

    def export(
        self,
        name: str,
        path: str | Path,
        snapshot: Reference = None,
        *,
        change: str | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> Snapshot:
        """Write a snapshot, a period or one change, and give the newest snapshot of that.

        The name's ending picks the form: .wacz, .html to print, or else WARC, gzipped for .gz.
        """
        from webdelta.history.export import export_change, export_snapshots  # warcio is slow to import

        if (snapshot is not None) + bool(change) + bool(since or until) > 1:
            raise WebdeltaError("Export a snapshot, a change or a period: one of the three.")
        if change:
            found = inbox.entry(self._db, change, "")
            if not found or found.change.watch != self.watch(name).name:
                raise NotFoundError(
                    f"{name} has no change {change[:40]}. `webdelta changes --format json` has the ids."
                )
            return export_change(self._db, found.change, Path(path))
        chosen = [self._snapshot(name, snapshot)]
        if since or until:
            taken = period(self._db, name, since, until).snapshots
            chosen = [one for one in taken if not one.pruned]
            if pruned := [one.number for one in taken if one.pruned]:
                log.warning("%s, so the export lacks that part of the period.", was_pruned(pruned))
        if not chosen:
            raise NotFoundError(f"{name} keeps no snapshot of that period. `webdelta log {name}` lists them.")
        export_snapshots(self._db, name, chosen, Path(path))
        return chosen[-1]


def _paths(source: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([source] if isinstance(source, str | Path) else source)]
