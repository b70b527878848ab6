"""Answers that fit an assistant's context: a page of rows, with long texts and lists cut, and saying so."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

from webdelta.render.data.as_json import encode
from webdelta_errors import WebdeltaError

MOST_ROWS = 100
LONGEST_TEXT = 4000  # characters
LONGEST_LIST = 50
LONGEST_ANSWER = 40_000  # characters of JSON


def page_of(rows: Iterable[Any], offset: int, limit: int, about: dict[str, Any] | None = None) -> dict[str, Any]:
    """`next_offset` is null on the last page."""
    if not (0 <= offset <= 10**6 and 1 <= limit <= MOST_ROWS):
        raise WebdeltaError(f"The offset is from 0 to a million, and the limit from 1 to {MOST_ROWS}.")
    head = {name: _bounded(value, LONGEST_ANSWER // 20) for name, value in (about or {}).items()}
    shown, room = list[Any](), LONGEST_ANSWER - len(json.dumps(head, ensure_ascii=False)) - 100
    for row in (_bounded(row, LONGEST_ANSWER // 3) for row in islice(rows, offset, offset + limit + 1)):
        room -= len(json.dumps(row, ensure_ascii=False)) + 2
        if len(shown) == limit or (room < 0 and shown):
            return head | {"rows": shown, "next_offset": offset + len(shown)}
        shown.append(row)
    return head | {"rows": shown, "next_offset": None}


def _bounded(value: Any, room: int) -> Any:
    cut = _cut(json.loads(encode(value)))
    text = json.dumps(cut, ensure_ascii=False)
    return cut if len(text) <= room else _cut(text, min(room // 2, LONGEST_TEXT))


def _cut(value: Any, longest: int = LONGEST_TEXT) -> Any:
    match value:
        case str() if len(value) > longest:
            return f"{value[:longest]}… [{len(value) - longest:,} more characters]"
        case list():
            more = [f"… [{len(value) - LONGEST_LIST:,} more]"] if len(value) > LONGEST_LIST else []
            return [*map(_cut, value[:LONGEST_LIST]), *more]
        case dict():
            return {name: _cut(inner) for name, inner in value.items()}
    return value
