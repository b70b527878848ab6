"""Which Neo4j a data folder uses: its local server, or the one that the environment names."""

import hashlib
import logging
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, urlencode

from platformdirs import user_data_path

from graphstore import ledger, schema
from graphstore.database import Address, Database
from graphstore.errors import DatabaseError, DatabaseUnreachableError, NotStartedError
from graphstore.ledger import Loss, losses_file
from graphstore.server.browser import browser_of
from graphstore.server.config import STYLE
from graphstore.server.local import USERNAME, LocalServer
from webdelta.progress import Progress, no_progress
from webdelta.storage.migrations import migrate
from webdelta_errors import Diagnostic, combine
from webdelta_errors.remedies import RunCommand

NAMED = 10  # watches in one message
NAME_LOSSES = RunCommand("name all that is missing", ("check",))


def missing(loss: Loss, ledger: Path) -> Diagnostic:
    if loss.whole:
        what = f"The watch {loss.watch}{_with_snapshots(loss)} is missing from the database."
    else:
        verb = "is" if len(loss.numbers) == 1 else "are"
        what = (
            f"{_snapshots(loss.numbers).capitalize()} of {loss.watch} {verb} missing from the database; "
            "any that has such a number now was taken later."
        )
    return combine(what, _way_back(loss), f"To go on without what is missing, delete {losses_file(ledger)}.")


def unopened(losses: Sequence[Loss], data: Path) -> Diagnostic:
    """What a local server that does not start held, and how to get it back."""
    lines: list[str] = [f"If its files are damaged, move {data} aside to start an empty database, then restore."]
    lines += [combine(f"It held {loss.watch}{_with_snapshots(loss)}.", _way_back(loss)) for loss in losses[:NAMED]]
    if more := len(losses[NAMED:]):
        lines.append(Diagnostic(f"And {more} more.", NAME_LOSSES))
    return combine(*lines, separator="\n")


def _way_back(loss: Loss) -> Diagnostic:
    backup = loss.backup
    if backup is None:
        return Diagnostic(
            "No backup of it is known here.", RunCommand("load one that you have", ("restore", "FILE", "--replace"))
        )
    reach = f"goes up to snapshot {backup.published}" if backup.published else "has no snapshot"
    moved = "" if Path(backup.path).exists() else " (the file is no longer there)"
    return Diagnostic(
        f"The newest backup known, of {backup.written_at:%Y-%m-%d %H:%M} UTC, {reach}{moved}.",
        RunCommand(f"restore {loss.watch}", ("restore", backup.path, "--watch", loss.watch, "--replace")),
    )


def _with_snapshots(loss: Loss) -> str:
    return f" ({_snapshots(loss.numbers)})" if loss.numbers else ""


def _snapshots(numbers: Sequence[int]) -> str:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    listed = ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in spans)
    return f"snapshots {listed}" if len(numbers) > 1 else f"snapshot {listed}"


log = logging.getLogger("webdelta")


@dataclass(frozen=True)
class ServerStatus:
    """Whether Neo4j runs, and how to reach it."""

    running: bool
    bolt_uri: str | None
    browser_url: str | None
    username: str
    password_file: str | None


class Server:
    """The Neo4j that one data folder uses."""

    def __init__(self, home: str | Path | None = None, progress: Progress = no_progress) -> None:
        self.home = Path(home or os.environ.get("WEBDELTA_HOME") or user_data_path("webdelta")).expanduser().absolute()
        self._progress = progress
        self._named = Address.from_environment()
        self._local = LocalServer(self.home)
        self._open: Database | None = None
        self.ledger = self.home / "published" / (self.fingerprint() if self._named else "local")

    @property
    def is_local(self) -> bool:
        return self._named is None

    def needs_restart(self) -> bool:
        return self.is_local and self._local.panicked

    def start(self) -> ServerStatus:
        """Start the local server unless it runs, and check that it can be used."""
        self.connect().close()
        return self.status()

    def stop(self) -> bool:
        """Stop the local server, and say whether it was running."""
        if self._named:
            raise DatabaseError("NEO4J_URI names a server that webdelta does not run. Unset it to stop the local one.")
        return self._local.stop()

    def status(self) -> ServerStatus:
        local = self._local
        if not self._named:
            return ServerStatus(local.running, local.bolt_uri, local.browser_url, USERNAME, str(local.password_file))
        db = self._database(self._named)
        try:
            db.verify()
            running = True
        except DatabaseUnreachableError:
            running = False
        finally:
            db.close()
        return ServerStatus(running, self._named.uri, None, self._named.username, None)

    def browser_link(self, statement: str) -> str:
        """The address of the server's Neo4j Browser, with `statement` in its editor."""
        status, given = self.start(), {"cmd": "edit", "arg": statement}
        browser = status.browser_url
        if self._named:
            with closing(self._database(self._named)) as db:
                browser = browser_of(db)
            given |= {"db": self._named.database} if self._named.database else {}
        dbms = str(status.bolt_uri).replace("://", f"://{quote(status.username, safe='')}@")
        return f"{browser}?{urlencode({'dbms': dbms, **given}, quote_via=quote)}"

    def style(self) -> str:
        """The GraSS style that colours changes in Neo4j Browser."""
        return STYLE.read_text("utf-8")

    def connect(self, watch: str | None = None) -> Database:
        """It warns of what the database has lost: of one watch, or of all."""
        db = self._database(self._named or self._started())
        try:
            db.verify()
            if schema.prepare(db):
                migrate(db, self._progress)
            lost = ledger.audit(db, watch)
        except BaseException:
            db.close()
            raise
        for loss in lost[:NAMED]:
            log.warning("%s", missing(loss, self.ledger))
        if more := len(lost[NAMED:]):
            log.warning(Diagnostic(f"Something is missing of {more} more watch(es).", NAME_LOSSES))
        return db

    def fingerprint(self) -> str:
        """Tells this database from others in a file's name. It goes by the address: an emptied one is the same."""
        where = str(self.home.resolve())
        if named := self._named:
            where = f"{named.uri.partition('://')[2].rstrip('/')} {named.database or 'neo4j'}".lower()
        return hashlib.sha256(os.fsencode(where)).hexdigest()[:8]

    def _database(self, address: Address) -> Database:
        """Those who use this server at the same time share a driver."""
        address = replace(address, ledger=self.ledger)
        if (db := self._open) is None or db.address != address or not db.share():
            db = self._open = Database(address)
        return db

    def _started(self) -> Address:
        try:
            self._local.start(self._progress)
            return Address(str(self._local.bolt_uri), USERNAME, self._local.password(), console=self._local.console)
        except NotStartedError as error:
            if held := ledger.at_stake(self.ledger):
                raise NotStartedError(combine(error, unopened(held, self._local.data), separator="\n")) from None
            raise
        except OSError as error:
            raise DatabaseError(
                f"Cannot use {error.filename or self.home}: {error.strerror or error}. "
                "WEBDELTA_HOME moves the data folder, and WEBDELTA_CACHE the jars."
            ) from error
