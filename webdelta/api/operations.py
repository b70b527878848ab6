"""The part of the API that keeps watches running and their data safe."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cypher.editing import checked
from cypher.parser import parse
from graphstore import checking, ledger, running, watches
from graphstore.lease import Lease
from graphstore.records import Latest
from webdelta.api.connection import Connection
from webdelta.keeping import losses, retention
from webdelta.watch.secrets import Secrets
from webdelta.watch.timetable import Timetable, WatchStatus, utc_now
from webdelta_errors import WebdeltaError

Names = str | Sequence[str]


@dataclass(frozen=True)
class Problem:
    watch: str
    problem: str


@dataclass(frozen=True)
class Sent:
    destination: str  # as the query names it
    error: str | None


class Operations(Connection):
    def run(
        self,
        once: bool = False,
        *,
        jobs: int = 16,
        stop: threading.Event | None = None,
        backup: str | Path | None = None,
        backup_every: str | None = None,
        backup_keep: int | None = None,
    ) -> list[str]:
        """Take each watch when it is due, until `stop` is set. Give the watches whose last run failed.

        With a folder in `backup`, write backups into it: daily, and keeping seven, unless told otherwise.
        """
        from webdelta.keeping.rotation import Rotation
        from webdelta.worker.scheduler import Worker

        if backup is None and (backup_every, backup_keep) != (None, None):
            raise WebdeltaError("--backup-every and --backup-keep need a folder. Name one with --backup.")
        backups = None if backup is None else Rotation(self.server, Path(backup), backup_every, backup_keep)
        return Worker(self.server, jobs, stop or threading.Event(), backups=backups).run(once)

    def status(self, name: str | None = None) -> list[WatchStatus]:
        """Of all watches, or of one."""
        states = running.states(self._db, name and watches.find(self._db, name).name)
        return [Timetable(state).status(utc_now()) for state in states]

    def latest(self) -> dict[str, Latest]:
        """The counts of each watch's newest snapshot."""
        return watches.latest(self._db)

    def attended(self) -> bool:
        """Whether a scheduler runs on this database."""
        return running.attended(self._db)

    def pause(self, name: str, paused: bool = True) -> None:
        running.pause(self._db, watches.find(self._db, name).name, paused)

    def destinations(self, name: str) -> dict[str, str]:
        """The service of each, by what the query calls it."""
        from webdelta.notices import destinations

        named = parse(self.watch(name).query).settings.notify
        return {one: destinations.service_of(one, Secrets(self.server.home)) for one in named}

    def test_notice(self, name: str) -> list[Sent]:
        """Send one to each destination now. Nothing is queued."""
        from webdelta.notices import composing, destinations  # Apprise is slow to import

        named = parse(watches.find(self._db, name).query).settings.notify
        if not named:
            raise WebdeltaError(f"{name} has no destination. Give it one with `webdelta edit {name} --notify URL`.")
        notice = composing.about_state(name, "test", f"Notices about {name} will arrive here.", utc_now())
        sent = []
        for destination in named:
            try:
                destinations.send(destination, Secrets(self.server.home), name, [notice], None)
                sent.append(Sent(destination, None))
            except WebdeltaError as error:
                sent.append(Sent(destination, str(error)))
        return sent

    def prune(self, name: str, keep: int | str) -> list[int]:
        """Keep a number of snapshots, or those of a period. Give the numbers of those that were pruned."""
        keep = str(checked("keep", keep))
        with Lease(self._db, name).held() as lease:
            return retention.prune(lease, keep, utc_now())

    def backup(self, path: str | Path, watch: Names = ()) -> list[str]:
        """Write these watches, or all, into one file. Give their names."""
        from webdelta.keeping.backups import backup

        return backup(self._db, Path(path), _names(watch), self._progress)

    def restore(self, path: str | Path, watch: Names = (), replace: bool = False) -> list[str]:
        from webdelta.keeping.backups import restore

        try:
            return restore(self._db, Path(path).expanduser(), _names(watch), replace, self._progress)
        except BaseException:
            self._connect_again()  # which finishes what was left
            raise

    def check(self, watch: Names = ()) -> list[Problem]:
        asked = _names(watch)
        lost = [loss for loss in ledger.audit(self._db, thorough=True) if loss.watch in asked or not asked]
        found = [Problem(loss.watch, losses.missing(loss, self.server.ledger)) for loss in lost]
        gone = {loss.watch for loss in lost if loss.whole}
        names = [name for name in asked or [one.name for one in watches.all_watches(self._db)] if name not in gone]
        for done, name in enumerate(names):
            self._progress("Checking", done, len(names))
            found += [Problem(name, problem) for problem in checking.problems(self._db, name)]
        return found


def _names(watch: Names) -> list[str]:
    return [watch] if isinstance(watch, str) else list(watch)
