"""What the parts of `Tracker` share."""

from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

from graphstore import watches
from graphstore.database import Database
from graphstore.records import Snapshot, WatchInfo
from webdelta.diff import references
from webdelta.diff.references import Reference
from webdelta.progress import Progress, no_progress
from webdelta.storage.server import Server


class Connection:
    def __init__(self, home: str | Path | None = None, progress: Progress = no_progress) -> None:
        self.server = Server(home, progress)
        self._progress = progress
        self._earlier: list[Database] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connect_again()
        while self._earlier:
            self._earlier.pop().close()

    def reporting_to(self, progress: Progress) -> Self:
        """Another handle on the same driver, for work on another thread. Close it like any other."""
        other = copy(self)
        other._progress = progress
        other._earlier = []
        if (db := vars(other).get("_db")) and not db.share():
            del vars(other)["_db"]
        return other

    def watch(self, name: str) -> WatchInfo:
        return watches.find(self._db, name)

    def _connect_again(self) -> None:
        """At the next use. The driver stays open until `close`, because deltas still read through it."""
        if "_db" in vars(self):
            self._earlier.append(vars(self).pop("_db"))

    def _snapshot(self, name: str, reference: Reference) -> Snapshot:
        return references.one(self._db, self.watch(name), reference)

    @cached_property
    def _db(self) -> Database:
        return self.server.connect()
