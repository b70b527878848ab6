"""Read changes across watches, and mark them."""

from collections.abc import Sequence
from datetime import UTC, timedelta

from graphstore import inbox
from graphstore.database import Database
from graphstore.errors import NotFoundError
from graphstore.inbox_fields import place_of, search_terms
from graphstore.records import Entry
from webdelta.diff.conditions import chosen
from webdelta.history.search import KINDS
from webdelta.text import ZONE
from webdelta.watch.dates import When, span
from webdelta_errors import WebdeltaError

SHOWN = ("major", "unread", "starred", "minor", "turned-down", "all")
MAX_NOTE = 10_000
MAX_SEARCH = 200


def selection(
    show: str,
    watches: Sequence[str] | None,
    search: str,
    change: str,
    since: When | None,
    until: When | None,
    before: str,
    reader: str,
) -> inbox.Selection:
    if show not in SHOWN:
        raise WebdeltaError(f"The inbox shows {', '.join(SHOWN)}, not {show[:40]}.")
    if len(search) > MAX_SEARCH:
        raise WebdeltaError(f"Search for at most {MAX_SEARCH} characters.")
    if len(kinds := chosen("kind of change", change, KINDS)) > 1:
        raise WebdeltaError("The inbox shows one kind of change, or all.")
    start, end = span(since, until)
    end = end + timedelta(microseconds=1) if end and end.year < 9999 else None
    times, dates = (
        (place_of(start.astimezone(zone)) if start else "", place_of(end.astimezone(zone)) if end else inbox.LAST)
        for zone in (UTC, ZONE.get())
    )
    names = [watches] if isinstance(watches, str) else watches
    terms = sorted(search_terms(search), key=len, reverse=True)
    return inbox.Selection(reader, show, names, "".join(kinds), terms, times, dates, before or inbox.LAST)


def entries(db: Database, selected: inbox.Selection, limit: int) -> list[Entry]:
    if not 1 <= limit <= 1000:
        raise WebdeltaError("The limit is a number from 1 to 1,000.")
    return inbox.entries(db, selected, limit)


def entry(db: Database, id: str, reader: str) -> Entry:
    for found in inbox.by_ids(db, [id], reader):
        return found
    raise NotFoundError(f"There is no change {id[:40]}. Its watch or its snapshot may have been deleted.")


def mark(db: Database, id: str, reader: str, read: bool | None, starred: bool | None, note: str | None) -> Entry:
    if note is not None:
        note = "\n".join(note.strip().splitlines())
        if len(note) > MAX_NOTE:
            raise WebdeltaError(f"A note holds up to {MAX_NOTE:,} characters, and this one has {len(note):,}.")
    inbox.mark(db, reader, [id], read, starred, note)
    return entry(db, id, reader)
