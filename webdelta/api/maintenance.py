"""Prune, back up, restore and check what is stored."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cypher.rewrite import checked
from graphstore import integrity, ledger, watches
from graphstore.database import Database
from graphstore.lease import Lease
from webdelta.api.connection import Connection
from webdelta.storage import retention, server
from webdelta.watch.schedule import utc_now
from webdelta_errors import Diagnostic
from webdelta_errors.remedies import UseOption

log = logging.getLogger("webdelta")

Names = str | Sequence[str]


@dataclass(frozen=True)
class IntegrityProblem:
    """Something that is missing or inconsistent in what is stored of a watch."""

    watch: str
    problem: str


def prune(db: Database, name: str, keep: int | str) -> list[int]:
    keep = str(checked("keep", keep))
    with Lease(db, name).held() as lease:
        return retention.prune(lease, keep, utc_now())


def backup(connection: Connection, path: str | Path, watch: Names, with_secrets: bool) -> list[str]:
    from webdelta.storage.backup import backup as write_backup

    names = write_backup(connection.db, connection.home, Path(path), _names(watch), connection.progress, with_secrets)
    typed = [one.name for one in watches.all_watches(connection.db) if one.name in names and "secret:" in one.query]
    if typed and not with_secrets:
        cause = f"The backup lacks the secrets of {', '.join(typed)}."
        log.warning(Diagnostic(cause, UseOption("put them in", "with_secrets")))
    return names


def restore(connection: Connection, path: str | Path, watch: Names, replace: bool) -> list[str]:
    from webdelta.storage.backup import restore as load_backup

    try:
        return load_backup(
            connection.db, connection.home, Path(path).expanduser(), _names(watch), replace, connection.progress
        )
    except BaseException:
        connection.reconnect()  # which finishes what was left
        raise


def check(connection: Connection, watch: Names) -> list[IntegrityProblem]:
    asked = _names(watch)
    lost = [loss for loss in ledger.audit(connection.db, thorough=True) if loss.watch in asked or not asked]
    found = [IntegrityProblem(loss.watch, server.missing(loss, connection.server.ledger)) for loss in lost]
    gone = {loss.watch for loss in lost if loss.whole}
    names = [name for name in asked or [one.name for one in watches.all_watches(connection.db)] if name not in gone]
    for done, name in enumerate(names):
        connection.progress("Checking", done, len(names))
        found += [IntegrityProblem(name, problem) for problem in integrity.problems(connection.db, name)]
    return found


def _names(watch: Names) -> list[str]:
    return [watch] if isinstance(watch, str) else list(watch)
