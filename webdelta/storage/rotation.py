"""Backups on a schedule, into one folder, of which the newest few are kept."""

import logging
import os
import shutil
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from cypher.errors import SettingError
from cypher.schedule import parse_schedule
from graphstore import ledger, watches
from graphstore.errors import DatabaseError
from webdelta.progress import CancelledError, Progress
from webdelta.storage import backup_trouble
from webdelta.storage.backup import backup
from webdelta.storage.server import NAME_LOSSES, Server
from webdelta_errors import Diagnostic, WebdeltaError
from webdelta_errors.remedies import UseOption

EVERY = "daily"
KEEP = 7
KEEP_AT_HOME = 3  # in the data folder, whose disk the database needs too
SPARE = 200 * 10**6  # bytes that a backup leaves free there
ABANDONED = 3600  # seconds without a write, after which a draft is taken for that of a killed process

_OTHER_FOLDER = UseOption("name a folder that this user may write to", "backup")

log = logging.getLogger("webdelta")


@dataclass(frozen=True)
class BackupFile:
    """One scheduled backup."""

    path: Path
    written_at: datetime
    size: int


class Rotation:
    """The scheduled backups in one folder. That is its only memory, so it holds across restarts and from cron."""

    def __init__(self, server: Server, folder: Path | None, every: str | None = None, keep: int | None = None) -> None:
        """With no `folder`, they go into the data folder."""
        try:
            self._schedule = parse_schedule(EVERY if every is None else every)
        except SettingError as error:
            raise SettingError(error.cause, UseOption("say how often to back up", "backup_every")) from None
        self._at_home = folder is None
        self.every = every or EVERY
        self.keep = (KEEP_AT_HOME if self._at_home else KEEP) if keep is None else keep
        if self.keep < 1:
            raise SettingError("The number of backups to keep is from 1 up.", UseOption("say how many", "backup_keep"))
        self._server = server
        self.folder = (folder or server.home / "backups").expanduser().absolute()
        # Two databases may share a folder, and neither may count or delete the other's files.
        self._stem = f"webdelta-{server.fingerprint()}"
        self._name = f"{self._stem}-%Y%m%dT%H%M%SZ.backup"
        if folder is None:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WebdeltaError(
                f"The folder {folder} for backups cannot be made: {error.strerror}.", _OTHER_FOLDER
            ) from None
        if not os.access(self.folder, os.W_OK):
            raise WebdeltaError(f"Cannot write into {folder}.", _OTHER_FOLDER)

    def files(self) -> list[BackupFile]:
        """The newest first."""
        found = []
        for path in self.folder.glob(f"{self._stem}-*.backup"):
            # It may have a name of its owner's making, or have just been deleted.
            with suppress(ValueError, FileNotFoundError):
                moment = datetime.strptime(path.name, self._name).replace(tzinfo=UTC)
                found.append(BackupFile(path, moment, path.stat().st_size))
        return sorted(found, key=lambda file: file.written_at, reverse=True)

    def due(self, now: datetime, once: bool) -> bool:
        """With `once`, cron sets the pace, and may come a moment early."""
        schedule, written = self._schedule, self._written(now)
        early = min(timedelta(hours=1), schedule.period / 10) if once and not schedule.is_fixed else timedelta()
        return not written or schedule.after(written[0].written_at) <= now + early

    def run(self, now: datetime, once: bool, progress: Progress) -> None:
        """Write a backup, unless another worker is at it or has just done so. A failure is recorded, and raised."""
        home = self._server.home
        try:
            home.mkdir(parents=True, exist_ok=True)
            with suppress(Timeout), FileLock(home / "backup.lock", timeout=0):
                if self.due(now, once):
                    self._write(now, progress)
        except CancelledError:
            raise
        except Exception as error:
            failure = self._explained(error)
            # If the database is what failed, every command and the app say so.
            with suppress(DatabaseError), closing(self._server.connect()) as db:
                backup_trouble.record(db, failure, now)
            raise failure from None

    def _explained(self, error: Exception) -> WebdeltaError:
        if isinstance(error, WebdeltaError):
            return error
        if isinstance(error, OSError):
            return WebdeltaError(f"Cannot use {error.filename or self.folder}: {error.strerror or error}.")
        log.exception("This is a bug in webdelta.")
        return WebdeltaError(f"It failed with {type(error).__name__}, which is a bug in webdelta.")

    def _write(self, now: datetime, progress: Progress) -> None:
        for draft in self.folder.glob(f".{self._stem}-*.part"):
            if time.time() - draft.stat().st_mtime > ABANDONED:
                draft.unlink()
        path = self.folder / now.astimezone(UTC).strftime(self._name)
        with closing(self._server.connect()) as db:
            # An empty backup would put off the first real one, and push out an older one.
            if not watches.all_watches(db):
                return
            if self._at_home:
                self._prepare_home()
            backup(db, self._server.home, path, (), progress)
            harmed = ledger.audit(db)
        log.info("Wrote the backup %s.", path)
        if harmed:
            log.warning(Diagnostic("Older backups are all kept while snapshots are missing.", NAME_LOSSES))
            return
        for old in self._written(now)[self.keep :]:
            old.path.unlink(missing_ok=True)

    def _prepare_home(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        needed = SPARE + max((file.size for file in self.files()), default=0)
        if shutil.disk_usage(self.folder).free < needed:
            raise WebdeltaError(f"The disk of {self.folder} has less than {needed // 10**6:,} MB free.")

    def _written(self, now: datetime) -> list[BackupFile]:
        """A file from a clock that was far ahead must neither hold up backups nor push out the newest."""
        return [file for file in self.files() if file.written_at <= now + timedelta(minutes=5)]
