"""A failed backup, as every watch's trouble and as one notice to each destination."""

from collections.abc import Callable
from datetime import datetime

from graphstore import backup, notices, watches
from graphstore.database import Database
from graphstore.records import Notice
from webdelta.notices import alarms
from webdelta.notices.content import storable
from webdelta.watch.schedule import settings_of, utc_now
from webdelta_errors import Diagnostic, WebdeltaError


def read(db: Database) -> Diagnostic | None:
    return backup.backup_trouble(db)


def record(db: Database, error: WebdeltaError, now: datetime) -> None:
    """Only the first of several failures in a row is told."""
    trouble = Diagnostic(storable(f"The last backup failed. {error.cause[:1000]}"), *error.remedies)
    if backup.set_backup_trouble(db, trouble) is None:
        _tell_all(db, lambda watch: alarms.no_backup(watch, trouble, now), now)


def clear(db: Database) -> None:
    """After a backup of all watches."""
    if read(db) and backup.set_backup_trouble(db, None):
        now = utc_now()
        _tell_all(db, lambda watch: alarms.backed_up_again(watch, now), now)


def _tell_all(db: Database, notice_for: Callable[[str], Notice], now: datetime) -> None:
    """Each destination hears of it through the first watch that has it."""
    told: set[str] = set()
    for watch in watches.all_watches(db):
        if destinations := [named for named in settings_of(watch.query).notify if named not in told]:
            notices.announce(db, watch.name, notice_for(watch.name), destinations, now)
            told.update(destinations)
