"""The storage format's version, its indexes, and how things are keyed."""

import hashlib

from cypher.statements import statement
from graphstore.database import Database
from graphstore.errors import DatabaseError

VERSION = 1


def prepare(db: Database) -> None:
    """Set up an empty database. One in a newer format is refused before anything is written."""
    found = db.read(statement("schema.version"))
    if not found:
        for text in statement("schema.create").split(";"):
            _create(db, text)
        db.write(lambda run: run(statement("schema.wait")))
        db.write(lambda run: run(statement("schema.mark"), version=VERSION))
    elif found[0]["version"] > VERSION:
        raise DatabaseError(
            f"This database is in storage format {found[0]['version']}, and this webdelta reads up to "
            f"{VERSION}. Upgrade webdelta. Nothing was changed."
        )


def _create(db: Database, text: str) -> None:
    try:
        db.write(lambda run: run(text))
    except DatabaseError:
        # IF NOT EXISTS can still lose to a command that makes the same index at the same moment.
        db.write(lambda run: run(text))


def key(*parts: str) -> int:
    """Pages are indexed by a hash of watch and URL, because an index refuses keys over 8 kB."""
    return int.from_bytes(hashlib.blake2b("\n".join(parts).encode(), digest_size=8).digest(), signed=True)


def label_stem(watch: str) -> str:
    return watch.replace("-", "_")


def naming(watch: str) -> dict[str, str]:
    """The parameters by which statements find a watch. No two may share a label stem."""
    return {"watch": watch, "unique": f"watch {label_stem(watch)}"}
