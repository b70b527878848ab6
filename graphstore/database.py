"""The connection to Neo4j. Every driver error leaves here as one that names a remedy."""

import os
import re
import threading
from asyncio import CancelledError
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from graphstore.errors import DatabaseError, DatabaseUnreachableError, StatementError, UnconfirmedError
from webdelta_errors import Diagnostic
from webdelta_errors.remedies import RunCommand

T = TypeVar("T")
Run = Callable[..., list[neo4j.Record]]
"""Runs a statement with keyword parameters inside one transaction."""

PANIC = "critical error, and needs to be restarted"
_POOL_TRIES = 3
_PASSING = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.TransientError)
_NOT_A_URI = "NEO4J_URI takes a URI such as bolt://host:7687 or neo4j+s://host."
_OUT_OF_MEMORY = Diagnostic(
    "Neo4j ran out of memory. Give it more: for the local server set WEBDELTA_HEAP (such as 4g) and stop it; "
    "on another, raise server.memory.heap.max_size.",
    RunCommand("stop the local one", ("db", "stop")),
)


class Cancelled(KeyboardInterrupt, CancelledError):
    """After a plain interrupt in a commit, the driver waits for the rest of the answer and keeps the connection."""


@dataclass(frozen=True)
class Address:
    """Where a Neo4j server is, and how to sign in to it."""

    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None = None
    console: Path | None = None  # where the local server prints
    ledger: Path | None = None  # the folder for the record of what it has held

    @property
    def local(self) -> bool:
        return self.console is not None

    @staticmethod
    def from_environment() -> "Address | None":
        get = os.environ.get
        if not (uri := get("NEO4J_URI", "").strip()):
            return None
        if not re.match(r"(bolt|neo4j)(\+ss?c?)?://", uri):
            raise DatabaseError(_NOT_A_URI)
        if "@" in uri:
            raise DatabaseError("NEO4J_URI holds a user name. Move it to NEO4J_USERNAME and NEO4J_PASSWORD.")
        return Address(uri, get("NEO4J_USERNAME") or "neo4j", get("NEO4J_PASSWORD", ""), get("NEO4J_DATABASE") or None)


class Database:
    """A pool of connections to Neo4j."""

    def __init__(self, address: Address) -> None:
        self.address = address
        try:
            self._driver = neo4j.GraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password),
                connection_timeout=5,
                connection_acquisition_timeout=10,
                max_transaction_retry_time=15,
                # Aura closes a connection after an hour, and firewalls drop idle ones without a word.
                max_connection_lifetime=1200,
                liveness_check_timeout=60,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError):
            raise DatabaseError(_NOT_A_URI) from None
        # With bookmarks, a read on any member of a cluster sees this process's earlier writes.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._users = 1
        self._counting = threading.Lock()

    def share(self) -> bool:
        """Keep it open for one more `close`, unless it is closed already."""
        with self._counting:
            self._users += self._users > 0
            return self._users > 0

    def verify(self) -> None:
        """Fail at once, where a transaction would go on trying."""
        with self._session(neo4j.READ_ACCESS) as session:
            _patiently(lambda: session.run("CALL () { RETURN 1 AS one } RETURN one").consume())

    def read(self, text: str, /, **parameters: Any) -> list[neo4j.Record]:
        """A statement by itself takes one round trip, and a transaction three. But only the latter is tried again."""
        with self._session(neo4j.READ_ACCESS) as session:
            with suppress(*_PASSING):
                return _patiently(lambda: _runner(session)(text, **parameters))
            return _patiently(lambda: session.execute_read(lambda tx: _runner(tx)(text, **parameters)))

    def stream(self, text: str, at_a_time: int = 1000, /, **parameters: Any) -> Iterator[neo4j.Record]:
        with self._session(neo4j.READ_ACCESS, fetch_size=at_a_time) as session:
            yield from _begin(session).run(text, _unlogged(parameters))

    def rows(self, text: str, /, **parameters: Any) -> Iterator[Any]:
        """`read`, for a statement that ends in `rows.bundled`."""
        return unbundled(self.read(text, **parameters))

    def write(self, work: Callable[[Run], T], seconds: float | None = None) -> T:
        """Run `work` in one transaction, which the server ends after `seconds`. A transient failure is retried."""
        with self._session(neo4j.WRITE_ACCESS) as session:
            unit = neo4j.unit_of_work(timeout=seconds)(lambda tx: work(_runner(tx)))
            return _patiently(lambda: session.execute_write(unit))

    @contextmanager
    def untrusted(self, seconds: float, stopped: StatementError) -> Iterator[neo4j.Transaction]:
        """A transaction for a user's statement, which the server will not let write."""
        with self._session(neo4j.READ_ACCESS, fetch_size=1000) as session:
            try:
                with _begin(session, seconds) as tx:
                    yield tx
                    tx.rollback()
            except exceptions.ClientError as error:
                raise stopped if "TimedOut" in (error.code or "") else StatementError(_said(error)) from error

    def close(self) -> None:
        with self._counting:
            self._users -= 1
            if self._users == 0:
                self._driver.close()

    @contextmanager
    def _session(self, mode: str, fetch_size: int = -1) -> Iterator[neo4j.Session]:
        try:
            with self._driver.session(
                database="neo4j" if self.address.local else self.address.database,
                default_access_mode=mode,
                bookmark_manager=self._bookmarks,
                fetch_size=fetch_size,
            ) as session:
                try:
                    yield session
                except KeyboardInterrupt:
                    # Half an answer may have been read, and a rollback would wait two minutes for the rest.
                    # Told of a cancellation, the driver drops the connection instead.
                    session.__exit__(CancelledError, None, None)  # type: ignore[no-untyped-call]
                    raise
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
            unreachable = f"Cannot reach Neo4j at {self.address.uri}."
            message = f"{unreachable} Check NEO4J_URI and that the server runs, or unset it to use the local one."
            if console := self.address.console:
                with suppress(OSError):
                    if b"OutOfMemoryError" in console.read_bytes():
                        raise DatabaseError(_OUT_OF_MEMORY) from error
                message = Diagnostic(unreachable, RunCommand("start it", ("db", "start")))
            kind = UnconfirmedError if isinstance(error, exceptions.IncompleteCommit) else DatabaseUnreachableError
            raise kind(message) from error
        except exceptions.ConnectionAcquisitionTimeoutError as error:
            raise DatabaseUnreachableError(
                f"Neo4j at {self.address.uri} gave no connection in time, {_POOL_TRIES} times over. "
                "It may be overloaded or paused; try again later."
            ) from error
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise DatabaseError(self._explain(error)) from error

    def _explain(self, error: Exception) -> str:
        uri, local = self.address.uri, self.address.local
        code = getattr(error, "code", None) or ""
        if isinstance(error, exceptions.AuthError) or "AuthenticationRateLimit" in code:
            refused = f"Neo4j at {uri} refused the user name or password."
            if not local:
                return f"{refused} Check NEO4J_USERNAME and NEO4J_PASSWORD."
            return Diagnostic(
                f"{refused} If you changed it, write the new one into the password file.",
                RunCommand("find that file", ("db", "status")),
            )
        if "DatabaseNotFound" in code:
            return f"Neo4j at {uri} has no database {self.address.database}. Check NEO4J_DATABASE."
        if "OutOfMemory" in code:
            return _OUT_OF_MEMORY
        if local and PANIC in str(error):
            return Diagnostic(
                "Neo4j could not write, as on a full disk. Free some space, then stop it.",
                RunCommand("stop it", ("db", "stop")),
            )
        hint = " webdelta needs Neo4j 5.26 or later." if "SyntaxError" in code else ""
        return f"Neo4j at {uri} failed: {_said(error)}{hint}"


def unbundled(records: Iterable[neo4j.Record]) -> Iterator[Any]:
    return (row for (bundle,) in records for row in bundle)


def from_microseconds(since_1970: int) -> datetime:
    """Statements give times as numbers, because the driver is slow over its own."""
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=since_1970)


def _patiently(act: Callable[[], T]) -> T:
    """The driver does not try again when its pool times out, although nothing has been sent by then."""
    for _ in range(_POOL_TRIES - 1):
        with suppress(exceptions.ConnectionAcquisitionTimeoutError):
            return act()
    return act()


def _begin(session: neo4j.Session, seconds: float | None = None) -> neo4j.Transaction:
    """The driver retries no explicit transaction. On finding one connection closed, it drops the idle ones too."""
    with suppress(exceptions.ServiceUnavailable, exceptions.SessionExpired):
        return _patiently(lambda: session.begin_transaction(timeout=seconds))
    return _patiently(lambda: session.begin_transaction(timeout=seconds))


def _said(error: Exception) -> str:
    """The server's words, with their causes. The `message` of the driver's own errors is only ever "50N42"."""
    if not isinstance(error, exceptions.Neo4jError):
        return str(error) or type(error).__name__
    messages: list[str] = []
    cause: BaseException | None = error
    while isinstance(cause, exceptions.GqlError):
        messages.append(cause.message)
        cause = cause.__cause__
    if not re.match(r"[0-9A-Z]{5}\b", messages[0]):
        return messages[0]
    return " ".join(text for text in messages if not text.startswith("50N42")) or f"{error.code} ({messages[0]})"


def _runner(tx: neo4j.ManagedTransaction | neo4j.Session) -> Run:
    def run(text: str, /, **parameters: Any) -> list[neo4j.Record]:
        sent = _unlogged(parameters)
        try:
            return list(tx.run(text, sent))
        except exceptions.TransientError as error:
            # The driver takes this for transient, and would try again in vain.
            if "OutOfMemory" in (error.code or ""):
                raise DatabaseError(_OUT_OF_MEMORY) from error
            raise
        finally:
            # The driver's result holds them in a cycle, which Python may not collect for hundreds of batches.
            for rows in sent.values():
                if isinstance(rows, _Rows):
                    rows.clear()

    return run


class _Rows(list[Any]):
    def __repr__(self) -> str:
        return f"<{len(self)} rows>"


def _unlogged(parameters: dict[str, Any]) -> dict[str, Any]:
    """The driver formats every parameter for its debug log, even when that is off: a tenth of a crawl's time."""
    return {name: _Rows(value) if type(value) in (list, tuple) else value for name, value in parameters.items()}
