"""The part of the API that takes snapshots, and takes them back."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from graphstore import cleanup, watches
from graphstore.lease import Lease
from graphstore.records import Snapshot
from webdelta.api.connection import Connection
from webdelta.changes.records import Imported
from webdelta.history import references
from webdelta.history.references import Reference
from webdelta.history.sides import query_of
from webdelta.watch.dates import moment
from webdelta.watch.guide import QueryGuide
from webdelta_errors import WebdeltaError

Paths = str | Path | Sequence[str | Path]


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
        from webdelta.snapshot.taking import Order
        from webdelta.worker.turn import turn  # reading needs no HTTP client

        order = Order(_paths(source), base_url, None if at is None else moment(at), tag, refetch, accept=accept)
        with turn(self._db, name, self.server.home, self._progress) as mine:
            if mine.settings.source and not order.paths:
                raise WebdeltaError(f"{name} has a source, so it is not crawled. --each imports what is there.")
            return mine.by_hand(order)

    def each(self, name: str, source: Paths = (), *, base_url: str | None = None) -> list[Imported]:
        """Import each path, or else each one in the watch's source, as a snapshot of its own, once."""
        from webdelta.worker.turn import turn

        with turn(self._db, name, self.server.home, self._progress) as mine:
            return mine.each(_paths(source), base_url)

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

    def export(self, name: str, path: str | Path, snapshot: Reference = None) -> Snapshot:
        """Write a snapshot as a WARC file, gzipped if its name ends in .gz."""
        from webdelta.history.export import export  # warcio is slow to import

        taken = self._snapshot(name, snapshot)
        export(self._db, name, taken, Path(path), QueryGuide(query_of(self._db, name, taken)).urls)
        return taken


def _paths(source: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([source] if isinstance(source, str | Path) else source)]
