"""`--format json`. Lists that can be long are streamed."""

import json
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from graphstore.records import Change, PageChange
from webdelta.comparing.delta import Delta
from webdelta.output.page_text import excerpt

if TYPE_CHECKING:
    from webdelta.asking.trends import Trends

encode = json.JSONEncoder(default=lambda value: _plain(value)).encode


def document(parts: dict[str, Any]) -> Iterator[str]:
    """The lines of one object, with a line for each entry of a list."""
    yield "{"
    for index, (name, value) in enumerate(parts.items(), 1):
        comma = "," * (index < len(parts))
        if not isinstance(value, list | Iterator):
            yield f' "{name}": {encode(value)}{comma}'
            continue
        held = f' "{name}": ['
        for number, entry in enumerate(value):
            yield held + "," * (number > 0)
            held = f"  {encode(entry)}"
        yield f"{held}]{comma}"
    yield "}"


def fields_of(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def change_fields(change: Change) -> dict[str, Any]:
    """A page has `moved_from` or `moved_to` only if it moved."""
    return {name: value for name, value in fields_of(change).items() if value is not None}


def trend_parts(trends: "Trends") -> dict[str, Any]:
    parts = {"snapshots": trends.log(), "rates": trends.rates, "pages": trends.pages, "folders": trends.folders}
    return parts | {"values": trends.values()}


def delta_parts(delta: Delta) -> dict[str, Any]:
    edits = delta.edits

    def page(change: PageChange) -> dict[str, Any]:
        shown = {name: value for name, value in fields_of(change).items() if value is not None}
        if change.change == "modified":
            own, _ = delta.particular.get(change.url, ([], []))
            shown |= {
                "excerpt": excerpt(own or edits[change.url]),
                "site_wide_only": change.url not in delta.particular,
            }
        return shown

    return {
        "watch": delta.watch,
        "old": {"watch": delta.old_watch, "number": delta.old.number, "taken_at": delta.old.taken_at},
        "new": {"watch": delta.watch, "number": delta.new.number, "taken_at": delta.new.taken_at},
        "edited": delta.edited,
        "baseline": delta.baseline,
        "pages": map(page, delta.pages),
        "links": delta.links,
        "site_wide": delta.site_wide,
        "unknown": delta.unknown,
        "broken_links": delta.broken_links,
        "delta_plus": delta.delta_plus(),
        "delta_minus": delta.delta_minus(),
        "delta_modified": delta.delta_modified(),
    }


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if is_dataclass(value):
        return fields_of(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
