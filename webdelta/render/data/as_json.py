"""`--format json`. Lists that can be long are streamed."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from graphstore.records import Change, Edit, Item, LinkChange
from webdelta.records import DeltaRecord, Figures, PageHistory

_PAGE = "id url title change reason variables route significance why importance signals"
_PAGE_IF_ANY = "moved_from moved_to echoed_in review"
_ITEM = "key title url fields listed_on"
_ITEM_IF_ANY = "change old_fields old_title old_url last_state"

encode = json.JSONEncoder(default=lambda value: _plain(value)).encode


def document(parts: dict[str, Any]) -> Iterator[str]:
    """The lines of one object, with a line for each entry of a list."""
    yield "{"
    for index, (name, value) in enumerate(parts.items(), 1):
        comma = "," if index < len(parts) else ""
        if not isinstance(value, list | Iterator):
            yield f' "{name}": {encode(value)}{comma}'
            continue
        held = f' "{name}": ['
        for number, entry in enumerate(value):
            yield f"{held}," if number else held
            held = f"  {encode(entry)}"
        yield f"{held}]{comma}"
    yield "}"


def fields_of(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def page_fields(change: Change) -> dict[str, Any]:
    shown = {name: getattr(change, name) for name in _PAGE.split()}
    shown |= {name: getattr(change, name) for name in _PAGE_IF_ANY.split() if getattr(change, name)}
    if change.change == "modified" or change.excerpt:
        shown |= {"excerpt": change.excerpt, "site_wide_only": change.site_wide_only}
    return shown | ({"items": list(map(item_fields, change.items))} if change.items else {})


def item_fields(item: Item) -> dict[str, Any]:
    shown = {name: getattr(item, name) for name in _ITEM.split()}
    return shown | {name: value for name in _ITEM_IF_ANY.split() if (value := getattr(item, name)) is not None}


def change_fields(change: Change) -> dict[str, Any]:
    dated = {name: getattr(change, name) for name in ("watch", "snapshot", "taken_at", "fetched_at", "values")}
    fields = page_fields(change) | dated | {"edits": change.edits, "cut": change.cut}
    return fields if change.items else fields | {"items": []}


def changes_parts(changes: Iterable[Change], pruned: set[int]) -> dict[str, Any]:
    """`pruned` comes last, since it may grow as the changes are read."""
    return {"changes": map(change_fields, changes), "pruned": pruned}


def history_parts(history: PageHistory) -> dict[str, Any]:
    return fields_of(history) | {"changes": map(change_fields, history.changes)}


def trend_parts(trends: Figures) -> dict[str, Any]:
    parts = {"snapshots": trends.log(), "rates": trends.rates, "pages": trends.pages, "folders": trends.folders}
    return parts | {"values": trends.values()}


def delta_parts(delta: DeltaRecord, links: list[LinkChange], tables: dict[str, Iterator[Any]]) -> dict[str, Any]:
    """`links` are whole, also where a page's record is cut."""
    return {
        "watch": delta.watch,
        "old": {"watch": delta.old_watch, "number": delta.old.number, "taken_at": delta.old.taken_at},
        "new": {"watch": delta.watch, "number": delta.new.number, "taken_at": delta.new.taken_at},
        "edited": delta.edited,
        "baseline": delta.baseline,
        "pages": map(page_fields, delta.pages),
        "links": links,
        "site_wide": delta.site_wide,
        "unknown": delta.unknown,
        "broken_links": delta.broken_links,
        "broken_citations": delta.broken_citations,
        **tables,
    }


def _plain(value: object) -> object:
    if isinstance(value, set):
        return sorted(value)
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Edit | LinkChange):
        shown = {name: part for name, part in fields_of(value).items() if name not in ("weight", "signals")}
        return {name: part for name, part in shown.items() if name != "why" or part}
    if is_dataclass(value):
        return fields_of(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
