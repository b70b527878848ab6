"""Where a server says that its Neo4j Browser is."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from graphstore.database import Database
from graphstore.errors import DatabaseError, DatabaseUnreachableError
from webdelta_errors import Diagnostic, combine
from webdelta_errors.remedies import RunCommand

_SETTINGS = "SHOW SETTINGS YIELD name, value WHERE name STARTS WITH 'server.http' RETURN name, value"
_ADDRESS = re.compile(r"([\w.-]*|\[[\da-fA-F:]+\]):(\d+)")
_ITSELF = ("", "localhost", "127.0.0.1", "0.0.0.0", "[::1]", "[::]")
_BY_HAND = Diagnostic(
    "Open its Browser yourself.",
    RunCommand("print the style to load there", ("db", "style")),
    RunCommand("print a statement to paste there", ("diff", "NAME", "--format", "cypher")),
)


def browser_of(db: Database) -> str:
    try:
        settings = {row["name"]: row["value"] for row in db.read(_SETTINGS)}
    except DatabaseUnreachableError:
        raise
    except DatabaseError as error:
        raise DatabaseError(combine("The server would not say where its Browser is.", error, _BY_HAND)) from error
    return browser_address(settings, db.address.uri)


def browser_address(settings: Mapping[str, str | None], uri: str) -> str:
    """Unless it is told its name, a server calls itself localhost. It is then on the host that Bolt reached."""
    for scheme in ("https", "http"):
        address = _ADDRESS.fullmatch(settings.get(f"server.{scheme}.advertised_address") or "")
        if address and settings.get(f"server.{scheme}.enabled") == "true":
            reached = urlsplit(uri).hostname or "localhost"
            host = address[1] if address[1] not in _ITSELF else f"[{reached}]" if ":" in reached else reached
            return f"{scheme}://{host}:{address[2]}/browser/"
    raise DatabaseError(combine(f"The server at {uri} names no HTTP address.", _BY_HAND))
