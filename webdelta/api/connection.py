"""What the parts of `Tracker` share."""

from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

from graphstore import watches
from graphstore.database import Database
from graphstore.records import Snapshot, WatchInfo
from webdelta.history import references
from webdelta.history.references import Reference
from webdelta.keeping.server import Server
from webdelta.progress import Progress, no_progress


class Connection:
    def __init__(self, home: str | Path | None = None, progress: Progress = no_progress) -> None:
        self.server = Server(home, progress)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if "_db" in vars(self):
            vars(self).pop("_db").close()

    def reporting_to(self, progress: Progress) -> Self:
        """Another handle on the same driver, for work on another thread. Close it like any other."""
        other = copy(self)
        other._progress = progress
        if (db := vars(other).get("_db")) and not db.share():
            del vars(other)["_db"]
        return other

    def watch(self, name: str) -> WatchInfo:
        return watches.find(self._db, name)

    def _snapshot(self, name: str, reference: Reference) -> Snapshot:
        return references.one(self._db, self.watch(name), reference)

    @cached_property
    def _db(self) -> Database:
        return self.server.connect()
