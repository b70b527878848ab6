"""What can go wrong with the database."""

from webdelta_errors import WebdeltaError


class DatabaseError(WebdeltaError):
    """Neo4j cannot be started, reached or used."""


class UnreachableError(DatabaseError):
    """No server answers at the address."""


class NotFoundError(WebdeltaError):
    """There is no such watch, snapshot or page."""


class BusyError(WebdeltaError):
    """Another process is writing to the watch."""


class StatementError(WebdeltaError):
    """A user's own Cypher was refused, failed or ran too long."""
