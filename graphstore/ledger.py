"""A record, outside the database, of the snapshots that it has held. What it then lacks is named as lost.

Neo4j drops everything after a damaged place in its log, and what is left looks whole: only this can tell.
"""

import logging
import secrets
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cypher.statements import statement
from graphstore.batches import batches
from graphstore.database import Database, unbundled
from graphstore.schema import naming

# The losses have a file of their own, because deleting that is how a user accepts them.
# Number 0 among them stands for the watch itself.
_TABLES = """
PRAGMA fullfsync = ON;
CREATE TABLE IF NOT EXISTS watch (name PRIMARY KEY, lineage, published, stamp);
CREATE TABLE IF NOT EXISTS snapshot (watch, number, stamp, PRIMARY KEY (watch, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS backup (watch PRIMARY KEY, path, written_at, published);
CREATE TABLE IF NOT EXISTS losses.lost (watch, lineage, number, stamp, UNIQUE (watch, lineage, number, stamp));
"""

log = logging.getLogger("webdelta")


@dataclass(frozen=True)
class Backup:
    """The newest backup of a watch that the ledger knows of."""

    path: str
    written_at: datetime
    published: int  # the newest snapshot in it


@dataclass(frozen=True)
class Loss:
    """The snapshots of one watch that the database once held and now lacks."""

    watch: str
    whole: bool  # the watch itself is gone
    numbers: list[int]
    backup: Backup | None  # the newest from before the loss


def new_stamp() -> int:
    return secrets.randbits(63)


def losses_file(folder: Path) -> Path:
    return folder / "missing.sqlite"


def record(db: Database, *watches: str) -> None:
    """After a watch was saved, removed or restored, or a snapshot published or taken back."""
    with _opened(db.address.ledger, create=True) as book:
        if book:
            _compare(db, book, watches)


def record_newest(db: Database, watches: Collection[str]) -> None:
    """After each has published one snapshot. The rest of a history is read only if the one before was not noted."""
    with _opened(db.address.ledger, create=True) as book:
        if not book or not watches:
            return
        rows = db.write(lambda run: run(statement("ledger.newest"), names=list(map(naming, watches))))
        others = set(watches)
        with book:
            for name, lineage, number, stamp, before in unbundled(rows):
                asked = (
                    "UPDATE watch SET published = ?, stamp = ? WHERE (name, lineage, published, stamp) IS (?, ?, ?, ?)"
                )
                if book.execute(asked, [number, stamp, name, lineage, number - 1, before]).rowcount:
                    book.execute("REPLACE INTO snapshot VALUES (?, ?, ?)", [name, number, stamp])
                    others.remove(name)
        _compare(db, book, sorted(others))


def audit(db: Database, watch: str | None = None, thorough: bool = False) -> list[Loss]:
    """Note what is new in the database, and give what it has lost. A data folder that only reads keeps no ledger."""
    with _opened(db.address.ledger, create=db.address.local) as book:
        if book:
            noted = set(book.execute("SELECT * FROM watch WHERE name = coalesce(?, name)", [watch]))
            text = statement("ledger.heads" if watch is None else "ledger.head")
            heads = set(map(tuple, db.rows(text, **naming(watch or ""))))
            # A log is lost from some point on, so a watch whose newest snapshot is there has the others too.
            doubtful = {head[0] for head in (noted | heads if thorough else noted ^ heads)}
            _compare(db, book, sorted(doubtful | {loss.watch for loss in _losses(book, watch)}))
            return _losses(book, watch)
    return []


def at_stake(folder: Path) -> list[Loss]:
    """What is lost if the database never opens again."""
    with _opened(folder, create=False) as book:
        if book:
            heads = book.execute("SELECT name, published FROM watch ORDER BY name").fetchall()
            return [Loss(name, True, [*range(1, newest + 1)], _backup(book, name)) for name, newest in heads]
    return []


def record_backup(db: Database, path: Path, published: Mapping[str, int]) -> None:
    """A backup from after a loss cannot mend it, so the earlier one stays on record."""
    now, shown = datetime.now(UTC).isoformat(), str(path).encode(errors="replace").decode()
    with _opened(db.address.ledger, create=True) as book:
        if book:
            harmed = {loss.watch for loss in _losses(book, None)}
            rows = [(watch, shown, now, number) for watch, number in published.items() if watch not in harmed]
            with book:
                book.execute("DELETE FROM backup WHERE path = ?", [shown])
                book.executemany("REPLACE INTO backup VALUES (?, ?, ?, ?)", rows)


def forget_losses(db: Database, watch: str) -> None:
    with _opened(db.address.ledger, create=False) as book:
        if book:
            with book:
                book.execute("DELETE FROM lost WHERE watch = ?", [watch])


def _compare(db: Database, book: sqlite3.Connection, watches: Iterable[str]) -> None:
    for batch in batches(watches, 500):
        with book:
            # Locked before the database is asked, so that no other process notes something newer meanwhile.
            book.execute("BEGIN IMMEDIATE")
            # A cluster's leader answers this, because another member may lag.
            rows = db.write(lambda run: run(statement("ledger.history"), names=list(map(naming, batch))))  # noqa: B023
            histories = {name: (lineage, set(map(tuple, held))) for name, lineage, held in unbundled(rows)}
            for watch in batch:
                _note(db, book, watch, *histories.get(watch, (None, set())))


def _note(db: Database, book: sqlite3.Connection, watch: str, lineage: int | None, held: set[tuple[int, int]]) -> None:
    """`held` are the numbers and stamps of its snapshots. A watch that the database lacks has no `lineage`."""
    noted = set(book.execute("SELECT number, stamp FROM snapshot WHERE watch = ?", [watch]))
    known = set(book.execute("SELECT lineage, number, stamp FROM lost WHERE watch = ?", [watch]))
    absent = set(known)
    for (former,) in book.execute("SELECT lineage FROM watch WHERE name = ?", [watch]).fetchall():
        absent |= {(former, number, stamp) for number, stamp in (noted - held) | {(0, 0)}}
    absent = {row for row in absent if row[1:] not in held and (lineage is None or row[1] != 0)}
    if absent:
        ((ended, undone),) = db.write(lambda run: run(statement("ledger.withdrawn"), **naming(watch)))
        ended, undone = set(ended), set(undone)
        absent = {row for row in absent if f"{watch} {row[0]}" not in ended and row[2] not in undone}
    if absent != known:
        book.execute("DELETE FROM lost WHERE watch = ?", [watch])
        book.executemany("INSERT INTO lost VALUES (?, ?, ?, ?)", [(watch, *row) for row in absent])
    book.executemany("DELETE FROM snapshot WHERE watch = ? AND number = ?", [(watch, n) for n, _ in noted - held])
    book.executemany("REPLACE INTO snapshot VALUES (?, ?, ?)", [(watch, *row) for row in held - noted])
    if lineage is not None:
        book.execute("REPLACE INTO watch VALUES (?, ?, ?, ?)", [watch, lineage, *max(held, default=(0, None))])
    else:
        book.execute("DELETE FROM watch WHERE name = ?", [watch])
        if not absent:
            book.execute("DELETE FROM backup WHERE watch = ?", [watch])


def _losses(book: sqlite3.Connection, watch: str | None) -> list[Loss]:
    lost: dict[str, set[int]] = {}
    for name, number in book.execute("SELECT watch, number FROM lost WHERE watch = coalesce(?, watch)", [watch]):
        lost.setdefault(name, set()).add(number)
    return [Loss(name, 0 in lost[name], sorted(lost[name] - {0}), _backup(book, name)) for name in sorted(lost)]


def _backup(book: sqlite3.Connection, watch: str) -> Backup | None:
    row = book.execute("SELECT path, written_at, published FROM backup WHERE watch = ?", [watch]).fetchone()
    return Backup(row[0], datetime.fromisoformat(row[1]), row[2]) if row else None


@contextmanager
def _opened(folder: Path | None, create: bool) -> Iterator[sqlite3.Connection | None]:
    """Trouble with the ledger is told, and stops nothing. SQLite flushes each commit to the disk."""
    book = None
    try:
        if folder and (create or folder.exists()):
            folder.mkdir(parents=True, exist_ok=True)
            book = sqlite3.connect(folder / "published.sqlite", timeout=60)
            book.execute("ATTACH ? AS losses", [bytes(losses_file(folder))])
            book.executescript(_TABLES)
    except (OSError, sqlite3.Error) as error:
        _warn(folder, error)
        if book:
            book.close()
        book = None
    if book is None:
        yield None
        return
    with closing(book):
        try:
            yield book
        except sqlite3.Error as error:
            _warn(folder, error)


def _warn(folder: Path | None, error: Exception) -> None:
    log.warning(
        "Cannot keep the record of published snapshots in %s (%s), so a loss could pass unnoticed. "
        "Make that folder writable, or delete it if it is damaged.",
        folder,
        getattr(error, "strerror", None) or error,
    )
