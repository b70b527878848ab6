"""How watches are doing: their stored state, with what only this machine can tell."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from graphstore import scheduler
from graphstore.records import WatchInfo
from webdelta.api.connection import Connection
from webdelta.storage import backup_trouble
from webdelta.watch.schedule import Timetable, WatchStatus, utc_now
from webdelta.watch.secret_needs import absent_from, lacking
from webdelta.watch.secrets import Secrets
from webdelta_errors import combine


def of_watches(connection: Connection, names: str | Sequence[str] | None, scheduler_is_here: bool) -> list[WatchStatus]:
    """The status of one watch, of some, or with None of all."""
    secrets, of_backups = Secrets(connection.home), backup_trouble.read(connection.db)
    # A scheduler in another process has its own environment.
    variables_count = cache(lambda: scheduler_is_here or not scheduler.attended(connection.db))
    found = []
    for state in scheduler.states(connection.db, names):
        status = Timetable(state).status(utc_now())
        absent = absent_from(state.query, secrets.has)
        absent = [one for one in absent if not one.is_variable or variables_count()]
        trouble = combine(status.trouble, lacking(absent), of_backups)
        found.append(replace(status, trouble=trouble) if absent or of_backups else status)
    return found


def of_troubled(connection: Connection, among: Sequence[WatchInfo], scheduler_is_here: bool) -> list[WatchStatus]:
    secrets, suspects = Secrets(connection.home), scheduler.troubled(connection.db, utc_now())
    is_there = cache(secrets.has)
    of_all = backup_trouble.read(connection.db)
    names = [watch.name for watch in among if of_all or watch.name in suspects or absent_from(watch.query, is_there)]
    return [status for status in of_watches(connection, names, scheduler_is_here) if status.trouble]
