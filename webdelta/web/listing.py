"""A list of changes to take away: as rows for a spreadsheet, and as one document."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from fastapi import Response

from graphstore.records import Entry
from webdelta.changes.excerpts import edit_text, link_text, telling
from webdelta.records import kind_of
from webdelta.render.data import as_json, as_rows
from webdelta.render.items import item_line, told_items
from webdelta.render.reasons import moved_values
from webdelta.text import as_seen, clipped
from webdelta.web.context import RequestContext, download

MOST_IN_A_MEMO = 500
LONGEST_CELL = 32_000  # characters. Excel takes no more

_COLUMNS = "taken_at watch snapshot url title change reason significance why excerpt id importance signals"
COLUMNS = as_rows.named(f"{_COLUMNS} moved_from values items edits starred notes link")


def entry_fields(entry: Entry, origin: str) -> dict[str, Any]:
    marks = {name: value for name, value in as_json.fields_of(entry).items() if name != "change"}
    return as_json.change_fields(entry.change) | marks | {"link": f"{origin}/changes/{entry.change.id}"}


def taken_away(
    context: RequestContext, format: str, entries: Iterable[Entry], titles: dict[str, str], about: list[str]
) -> Response:
    """`about` says in a few words each how the list was filtered."""
    if format == "json":
        return download("json", "changes", COLUMNS, (entry_fields(entry, context.origin) for entry in entries))
    if format == "csv":
        return download("csv", "changes", COLUMNS, (_row(entry, context.origin) for entry in entries))
    shown = list(islice(entries, MOST_IN_A_MEMO + 1))
    return context.page(
        "memo.html", entries=shown[:MOST_IN_A_MEMO], more=shown[MOST_IN_A_MEMO:], titles=titles, about=about
    )


def _row(entry: Entry, origin: str) -> dict[str, Any]:
    change = entry.change
    edits, links = telling(change)
    texts = {
        "values": moved_values(change),
        "items": list(map(item_line, told_items(change))),
        "edits": [*map(edit_text, edits), *(link_text(link, link.target) for link in links)],
        "notes": [f"{note.reader}: {note.text}" if note.reader else note.text for note in entry.notes],
    }
    cells = {name: clipped(" ¶ ".join(parts), LONGEST_CELL) for name, parts in texts.items()}
    return entry_fields(entry, origin) | cells | {"change": kind_of(change), "taken_at": as_seen(change.taken_at)}
