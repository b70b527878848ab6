"""Backups on a schedule, into one folder, of which the newest few are kept."""

import logging
import os
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from cypher.errors import SettingError
from cypher.schedule import parse_schedule
from graphstore import ledger
from webdelta.keeping.backups import backup
from webdelta.keeping.server import Server
from webdelta.progress import Progress
from webdelta_errors import WebdeltaError

EVERY = "daily"
KEEP = 7
ABANDONED = 3600  # seconds without a write, after which a draft is taken for that of a killed process

log = logging.getLogger("webdelta")


class Rotation:
    """The folder is its only memory, so it holds across restarts and from cron."""

    def __init__(self, server: Server, folder: Path, every: str | None, keep: int | None) -> None:
        try:
            self._schedule = parse_schedule(EVERY if every is None else every)
        except SettingError as error:
            raise SettingError(f"--backup-every: {error}") from None
        self._keep = KEEP if keep is None else keep
        if self._keep < 1:
            raise SettingError("--backup-keep takes a number from 1 up.")
        self._server = server
        self._folder = folder.expanduser().absolute()
        # Two databases may share a folder, and neither may count or delete the other's files.
        self._stem = f"webdelta-{server.fingerprint()}"
        self._name = f"{self._stem}-%Y%m%dT%H%M%SZ.backup"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WebdeltaError(f"--backup takes a folder, and {folder} cannot be made: {error.strerror}.") from None
        if not os.access(self._folder, os.W_OK):
            raise WebdeltaError(f"Cannot write into {folder}. Give --backup a folder that this user may write to.")

    def due(self, now: datetime, once: bool) -> bool:
        """With `once`, cron sets the pace, and may come a moment early."""
        schedule, written = self._schedule, self._written(now)
        early = min(timedelta(hours=1), schedule.period / 10) if once and not schedule.is_fixed else timedelta()
        return not written or schedule.after(max(written)) <= now + early

    def run(self, now: datetime, once: bool, progress: Progress) -> None:
        """Write a backup, unless another worker is at it or has just done so."""
        home = self._server.home
        try:
            home.mkdir(parents=True, exist_ok=True)
            with suppress(Timeout), FileLock(home / "backup.lock", timeout=0):
                if self.due(now, once):
                    self._write(now, progress)
        except OSError as error:
            raise WebdeltaError(f"Cannot use {error.filename or self._folder}: {error.strerror or error}.") from None

    def _write(self, now: datetime, progress: Progress) -> None:
        for draft in self._folder.glob(f".{self._stem}-*.part"):
            if time.time() - draft.stat().st_mtime > ABANDONED:
                draft.unlink()
        path = self._folder / now.astimezone(UTC).strftime(self._name)
        with closing(self._server.connect()) as db:
            names = backup(db, path, (), progress)
            harmed = ledger.audit(db)
        log.info("Wrote the backup %s.", path)
        if harmed:
            log.warning("Older backups are all kept while snapshots are missing. `webdelta check` names them.")
        elif names:
            for _, old in sorted(self._written(now).items())[: -self._keep]:
                old.unlink(missing_ok=True)

    def _written(self, now: datetime) -> dict[datetime, Path]:
        """A file from a clock that was far ahead must neither hold up backups nor push out the newest."""
        found = {}
        for path in self._folder.glob(f"{self._stem}-*.backup"):
            with suppress(ValueError):
                moment = datetime.strptime(path.name, self._name).replace(tzinfo=UTC)
                if moment <= now + timedelta(minutes=5):
                    found[moment] = path
        return found
