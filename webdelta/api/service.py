"""Run the schedules in this process, with their backups."""

import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from graphstore import watches
from graphstore.database import Database
from graphstore.errors import DatabaseError
from webdelta.storage import backup_trouble
from webdelta.storage.server import Server
from webdelta.storage.unused_secrets import forget_secrets
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import UseOption

if TYPE_CHECKING:
    from webdelta.storage.rotation import BackupFile, Rotation


@dataclass(frozen=True)
class Backups:
    """The scheduled backups, the newest first."""

    folder: Path
    files: list["BackupFile"]
    every: str | None  # None unless this process writes them
    keep: int
    trouble: str | None


def rotation_of(
    server: Server, backup: str | Path | bool | None, every: str | None, keep: int | None
) -> "Rotation | None":
    """The scheduled backups that `Tracker.run` is asked for, if any."""
    from webdelta.storage.rotation import Rotation

    if backup:
        return Rotation(server, None if backup is True else Path(backup), every, keep)
    if every is not None or keep is not None:
        raise WebdeltaError(
            "No backups are written, so they have no schedule and none are kept.",
            UseOption("name a folder for them", "backup"),
        )
    return None


class Service:
    """The scheduler of one tracker. Other threads ask it whether it runs, and about its backups."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._rotation: Rotation | None = None
        self.is_running = False

    def run(self, once: bool, jobs: int, stop: threading.Event, rotation: "Rotation | None") -> list[str]:
        from webdelta.worker.scheduler import Worker

        worker = Worker(self._server, jobs, stop, backups=rotation)
        self.is_running, self._rotation = True, rotation
        try:
            # A query may have been changed by another machine, or by a release that kept such secrets.
            with suppress(DatabaseError), closing(self._server.connect("")) as db:
                forget_secrets(db, self._server.home, watches.queries_with_secrets(db, None))
            return worker.run(once)
        finally:
            self.is_running, self._rotation = False, None

    def backups(self, db: Database) -> Backups:
        from webdelta.storage.rotation import Rotation

        running = self._rotation
        rotation = running or Rotation(self._server, None)
        every = running.every if running else None
        return Backups(rotation.folder, rotation.files(), every, rotation.keep, backup_trouble.read(db))
