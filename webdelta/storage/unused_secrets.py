"""Delete the typed secrets and the sessions that no watch needs any more."""

import logging
from collections.abc import Iterable
from pathlib import Path

from cypher.parser import parse
from cypher.validators import SECRET
from graphstore import watches
from graphstore.database import Database
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import settings_of
from webdelta.watch.secrets import Secrets

log = logging.getLogger("webdelta")


def forget_secrets(db: Database, home: Path, queries: Iterable[str], successor: str = "") -> None:
    """Those that only these queries name, and no watch as it is now.

    `successor` is the query that has taken their place. If it names all that they did, no other need be read.
    """
    secrets, kept = Secrets(home), set(SECRET.findall(successor))

    def may_leave_any(text: str) -> bool:
        dropped = (name for kind, name in set(SECRET.findall(text)) - kept if kind == "secret")
        return any(secrets.has(f"secret:{name}") for name in dropped) or bool(settings_of(text).login)

    if not (earlier := set(filter(may_leave_any, queries))):
        return
    present = {watch.query for watch in watches.all_watches(db)}
    earlier -= present
    try:
        secrets.forget("\n".join(earlier), "\n".join(present))
        if sessions := _sessions(earlier, secrets):
            for file in sessions - _sessions(present, secrets):
                file.unlink(missing_ok=True)
    except OSError as error:
        log.warning("Cannot delete %s, which no watch needs any more: %s.", error.filename, error.strerror)


def _sessions(queries: Iterable[str], secrets: Secrets) -> set[Path]:
    files: set[Path] = set()
    for text in queries:
        if settings_of(text).login:
            from webdelta.snapshot.sources import session_files  # most commands need no HTTP client

            files |= session_files(QueryPolicy(parse(text)), secrets)
    return files
