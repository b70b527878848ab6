"""A tracker's connection to its database."""

import threading
from pathlib import Path

from graphstore.database import Database
from webdelta.progress import Progress
from webdelta.storage.server import Server


class Connection:
    """A database that is opened when first needed, with the data folder and where to report progress."""

    def __init__(self, server: Server, progress: Progress, db: Database | None = None) -> None:
        self.server = server
        self.progress = progress
        self._db = db
        self._earlier: list[Database] = []
        self._opening = threading.Lock()  # the app's threads share a tracker

    @property
    def home(self) -> Path:
        return self.server.home

    @property
    def db(self) -> Database:
        with self._opening:
            if self._db is None:
                self._db = self.server.connect()
            return self._db

    def shared(self, progress: Progress) -> "Connection":
        """Another connection on the same driver, which is closed by itself."""
        db = self._db
        return Connection(self.server, progress, db if db and db.share() else None)

    def reconnect(self) -> None:
        """Connect anew at the next use. The driver stays open until `close`, because deltas still read through it."""
        db, self._db = self._db, None
        if db:
            self._earlier.append(db)

    def close(self) -> None:
        self.reconnect()
        while self._earlier:
            self._earlier.pop().close()
