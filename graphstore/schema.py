"""The storage format's version, its indexes, and how things are keyed."""

import hashlib

from cypher.statements import statement
from graphstore.database import Database, Run
from graphstore.errors import DatabaseError
from graphstore.records import label_stem

VERSION = 3
DRAFT = "Past_"  # before a watch's name, for its history while that is filled in. No watch has a capital

# The nodes that have an interval, each with the relationship from its Page. Undo, recovery, backups, backfill and the
# check all go by these tables, so a new kind needs only its line here.
VERSIONED = {"Document": "HAS_VERSION", "Status": "HAS_STATUS", "Value": "HAS_VALUE", "Item": "LISTS", "Tuple": None}
OUTLIVE_PRUNING = ("Value",)  # and so does an Item with a price
# The relationships from a Document to a Body.
BODY_TYPES = BODY, CONTENT, SCREENSHOT = ("HAS_BODY", "HAS_CONTENT", "HAS_SCREENSHOT")


def prepare(db: Database) -> bool:
    """Set up an empty or older database, and say whether watches wait to be migrated. A newer one is refused."""
    found = db.read(statement("schema.version"))
    version = found[0]["version"] if found else 0
    if version > VERSION:
        raise DatabaseError(
            f"This database is in storage format {version}, and this webdelta reads up to "
            f"{VERSION}. Upgrade webdelta. Nothing was changed."
        )
    if version == VERSION:
        return bool(found[0]["migrating"])
    _create_indexes(db)
    db.write(lambda run: run(statement("schema.wait")))
    # From here on older releases keep out, so none writes what the migration has already passed.
    return bool(db.write(lambda run: run(statement("schema.mark"), version=VERSION))[0]["migrating"])


def behind(db: Database) -> list[str]:
    return [row[0] for row in db.read(statement("schema.behind"), version=VERSION)]


def format_of(db: Database, watch: str) -> int:
    return int(db.read(statement("schema.format"), **naming(watch))[0][0])


def all_migrated(db: Database) -> None:
    db.write(lambda run: run(statement("schema.migrated"), version=VERSION))


def _create_indexes(db: Database) -> None:
    def create(run: Run) -> None:
        for text in statement("schema.create").split(";"):
            run(text)

    try:
        db.write(create)
    except DatabaseError:
        # IF NOT EXISTS can still lose to a command that makes the same index at the same moment.
        db.write(create)


def key(*parts: str) -> int:
    """Pages are indexed by a hash of watch and URL, because an index refuses keys over 8 kB."""
    return int.from_bytes(hashlib.blake2b("\n".join(parts).encode(), digest_size=8).digest(), signed=True)


def naming(watch: str) -> dict[str, str]:
    """The parameters by which statements find a watch. No two may share a label stem."""
    return {"watch": watch, "unique": f"watch {label_stem(watch)}"}
