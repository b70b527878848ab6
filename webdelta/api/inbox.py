"""The part of the API that reads changes across watches, and marks them."""

from collections.abc import Sequence
from datetime import timedelta

from graphstore import inbox
from graphstore.errors import NotFoundError
from graphstore.inbox_fields import place_of
from graphstore.records import Entry
from webdelta.api.connection import Connection
from webdelta.diff.conditions import chosen
from webdelta.history.search import KINDS
from webdelta.watch.dates import When, span
from webdelta_errors import WebdeltaError

SHOWN = ("major", "unread", "starred", "minor", "all")
MAX_NOTE = 10_000
MAX_SEARCH = 200


class Inbox(Connection):
    def inbox(
        self,
        show: str = "major",
        *,
        watches: Sequence[str] | None = None,
        search: str = "",
        change: str = "",
        since: When | None = None,
        until: When | None = None,
        before: str = "",
        limit: int = 50,
        reader: str = "",
    ) -> list[Entry]:
        """Changes across watches, newest first. `before` is the `place` of an entry, to go on after it."""
        if not 1 <= limit <= 1000:
            raise WebdeltaError("The limit is a number from 1 to 1,000.")
        return inbox.entries(self._db, _selection(show, watches, search, change, since, until, before, reader), limit)

    def entry(self, id: str, reader: str = "") -> Entry:
        """One change, by its id."""
        if found := inbox.entry(self._db, id, reader):
            return found
        raise NotFoundError(f"There is no change {id[:40]}. Its watch or its snapshot may have been deleted.")

    def unread(self, reader: str = "") -> dict[str, int]:
        """By watch, of those that have any."""
        return inbox.unread(self._db, reader)

    def mark(
        self,
        id: str,
        *,
        read: bool | None = None,
        starred: bool | None = None,
        note: str | None = None,
        reader: str = "",
    ) -> Entry:
        """What is not given stays as it is. An empty note deletes the reader's own."""
        if note is not None:
            note = "\n".join(note.strip().splitlines())
            if len(note) > MAX_NOTE:
                raise WebdeltaError(f"A note holds up to {MAX_NOTE:,} characters, and this one has {len(note):,}.")
        inbox.mark(self._db, reader, [id], read, starred, note)
        return self.entry(id, reader)

    def mark_read(
        self,
        show: str = "unread",
        *,
        watches: Sequence[str] | None = None,
        search: str = "",
        change: str = "",
        since: When | None = None,
        until: When | None = None,
        before: str = "",
        reader: str = "",
    ) -> int:
        """Mark all that `inbox` would list as read, and say how many that is."""
        return inbox.mark_read(self._db, _selection(show, watches, search, change, since, until, before, reader))

    def hand_over_marks(self, reader: str) -> None:
        """Give the marks that were made under no name to this reader."""
        inbox.hand_over(self._db, reader)


def _selection(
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
    last = place_of(end + timedelta(microseconds=1)) if end and end.year < 9999 else inbox.LAST
    names = [watches] if isinstance(watches, str) else watches
    first = place_of(start) if start else ""
    return inbox.Selection(reader, show, names, "".join(kinds), search, first, min(last, before or last))
