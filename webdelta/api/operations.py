"""The part of the API that keeps watches running and their data safe."""

import logging
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from cypher.parser import parse
from cypher.rewrite import checked
from graphstore import integrity, ledger, notices, scheduler, watches
from graphstore.errors import DatabaseError
from graphstore.lease import Lease
from graphstore.records import Latest, State, WatchInfo
from webdelta.api.connection import Connection
from webdelta.storage import backup_trouble, retention, server
from webdelta.storage.data_folder import forget_secrets
from webdelta.watch.schedule import Timetable, WatchStatus, utc_now
from webdelta.watch.secret_needs import absent_from, lacking
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError, combine

if TYPE_CHECKING:
    from webdelta.storage.rotation import BackupFile, Rotation

log = logging.getLogger("webdelta")

Names = str | Sequence[str]


@dataclass(frozen=True)
class Problem:
    watch: str
    problem: str


@dataclass(frozen=True)
class Sent:
    destination: str  # as the query names it
    error: str | None


@dataclass(frozen=True)
class Backups:
    """The scheduled backups, the newest first."""

    folder: Path
    files: list["BackupFile"]
    every: str | None  # None unless this process writes them
    keep: int
    trouble: str | None


class Operations(Connection):
    # While this tracker runs the schedules:
    _is_running = False
    _rotation: "Rotation | None" = None

    def run(
        self,
        once: bool = False,
        *,
        jobs: int = 16,
        stop: threading.Event | None = None,
        backup: str | Path | bool | None = None,
        backup_every: str | None = None,
        backup_keep: int | None = None,
    ) -> list[str]:
        """Take each watch when it is due, until `stop` is set. Give the watches whose last run failed.

        With a folder in `backup`, write backups into it: daily, and keeping seven, unless told otherwise. True stands
        for `backups` in the data folder, which keeps three.
        """
        from webdelta.storage.rotation import Rotation
        from webdelta.worker.scheduler import Worker

        if not backup and (backup_every, backup_keep) != (None, None):
            raise WebdeltaError("--backup-every and --backup-keep need a folder. Name one with --backup.")
        folder = Path(backup) if isinstance(backup, str | Path) else None
        rotation = Rotation(self.server, folder, backup_every, backup_keep) if backup else None
        worker = Worker(self.server, jobs, stop or threading.Event(), backups=rotation)
        self._is_running, self._rotation = True, rotation
        try:
            # A query may have been changed by another machine, or by a release that kept such secrets.
            with suppress(DatabaseError), closing(self.server.connect("")) as db:
                forget_secrets(db, self.server.home, watches.queries_with_secrets(db, None))
            return worker.run(once)
        finally:
            self._is_running, self._rotation = False, None

    def status(self, name: str | None = None) -> list[WatchStatus]:
        """Of all watches, or of one."""
        return self._statuses(scheduler.states(self._db, name and watches.find(self._db, name).name))

    def _statuses(self, states: Sequence[State]) -> list[WatchStatus]:
        secrets, of_backups = Secrets(self.server.home), backup_trouble.read(self._db)
        # A scheduler in another process has its own environment.
        variables_count = cache(lambda: self._is_running or not self.attended())
        found = []
        for state in states:
            status = Timetable(state).status(utc_now())
            absent = absent_from(state.query, secrets.has)
            absent = [one for one in absent if not one.is_variable or variables_count()]
            trouble = combine(status.trouble, lacking(absent), of_backups)
            found.append(replace(status, trouble=trouble) if absent or of_backups else status)
        return found

    def troubled(self, among: Sequence[WatchInfo]) -> list[WatchStatus]:
        """The status of those of these watches that have trouble. It is quicker than that of all."""
        secrets, suspects = Secrets(self.server.home), scheduler.troubled(self._db, utc_now())
        is_there = cache(secrets.has)
        of_all = backup_trouble.read(self._db)
        names = [
            watch.name for watch in among if of_all or watch.name in suspects or absent_from(watch.query, is_there)
        ]
        return [status for status in self._statuses(scheduler.states(self._db, names)) if status.trouble]

    def backups(self) -> Backups:
        """Those that this tracker's `run` writes, or else those in the data folder."""
        from webdelta.storage.rotation import Rotation

        rotation = self._rotation or Rotation(self.server, None)
        every = self._rotation.every if self._rotation else None
        return Backups(rotation.folder, rotation.files(), every, rotation.keep, backup_trouble.read(self._db))

    def latest(self) -> dict[str, Latest]:
        """The counts of each watch's newest snapshot."""
        return watches.latest(self._db)

    def attended(self) -> bool:
        """Whether a scheduler runs on this database."""
        return scheduler.attended(self._db)

    def pause(self, name: str, paused: bool = True) -> None:
        scheduler.pause(self._db, watches.find(self._db, name).name, paused)

    def destinations(self, name: str) -> dict[str, str]:
        """The service of each, by what the query calls it."""
        from webdelta.notices import destinations

        named = parse(self.watch(name).query).settings.notify
        return {one: destinations.service_of(one, Secrets(self.server.home)) for one in named}

    def test_notice(self, name: str) -> list[Sent]:
        """Send one to each destination now. Nothing is queued."""
        from webdelta.notices import content, destinations

        named = parse(watches.find(self._db, name).query).settings.notify
        if not named:
            raise WebdeltaError(f"{name} has no destination. Give it one with `webdelta edit {name} --notify URL`.")
        notice = content.about_state(name, "test", f"Notices about {name} will arrive here.", utc_now())
        sent = []
        for destination in named:
            try:
                destinations.send(destination, Secrets(self.server.home), name, [notice], None)
                notices.release(self._db, name, destination, utc_now())
                sent.append(Sent(destination, None))
            except WebdeltaError as error:
                sent.append(Sent(destination, str(error)))
        return sent

    def prune(self, name: str, keep: int | str) -> list[int]:
        """Keep a number of snapshots, or those of a period. Give the numbers of those that were pruned."""
        keep = str(checked("keep", keep))
        with Lease(self._db, name).held() as lease:
            return retention.prune(lease, keep, utc_now())

    def backup(self, path: str | Path, watch: Names = (), with_secrets: bool = False) -> list[str]:
        """Write these watches, or all, into one file. Give their names.

        `with_secrets` adds their typed secrets and the app's accounts, for a move to another machine.
        """
        from webdelta.storage.backup import backup

        names = backup(self._db, self.server.home, Path(path), _names(watch), self._progress, with_secrets)
        typed = [one.name for one in watches.all_watches(self._db) if one.name in names and "secret:" in one.query]
        if typed and not with_secrets:
            log.warning("The backup lacks the secrets of %s. --with-secrets puts them in.", ", ".join(typed))
        return names

    def restore(self, path: str | Path, watch: Names = (), replace: bool = False) -> list[str]:
        from webdelta.storage.backup import restore

        try:
            return restore(self._db, self.server.home, Path(path).expanduser(), _names(watch), replace, self._progress)
        except BaseException:
            self._connect_again()  # which finishes what was left
            raise

    def check(self, watch: Names = ()) -> list[Problem]:
        asked = _names(watch)
        lost = [loss for loss in ledger.audit(self._db, thorough=True) if loss.watch in asked or not asked]
        found = [Problem(loss.watch, server.missing(loss, self.server.ledger)) for loss in lost]
        gone = {loss.watch for loss in lost if loss.whole}
        names = [name for name in asked or [one.name for one in watches.all_watches(self._db)] if name not in gone]
        for done, name in enumerate(names):
            self._progress("Checking", done, len(names))
            found += [Problem(name, problem) for problem in integrity.problems(self._db, name)]
        return found


def _names(watch: Names) -> list[str]:
    return [watch] if isinstance(watch, str) else list(watch)
