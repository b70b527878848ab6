"""What can go wrong with the database."""

from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand


class DatabaseError(WebdeltaError):
    """Neo4j cannot be started, reached or used."""


class DatabaseUnreachableError(DatabaseError):
    """No server answers at the address."""


class UnconfirmedError(DatabaseUnreachableError):
    """The connection broke during a commit, which may or may not have gone through."""


class NotStartedError(DatabaseError):
    """The local server was launched, and could not open its files."""


class NotFoundError(WebdeltaError):
    """There is no such watch, snapshot or page."""


class BusyError(WebdeltaError):
    """Another process is writing to the watch."""


class ConflictError(WebdeltaError):
    """The watch is no longer at the revision that an edit was meant for."""


class StatementError(WebdeltaError):
    """A user's own Cypher was refused, failed or ran too long."""


class DamagedError(WebdeltaError):
    """A stored body cannot be unpacked."""

    def __init__(self, watch: str) -> None:
        super().__init__(
            f"A stored page of {watch} is damaged.", RunCommand("learn which", ("check", "--watch", watch))
        )
