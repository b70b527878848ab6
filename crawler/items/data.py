"""The items of a document that is data: JSON, a spreadsheet or CSV file, or a feed."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from crawler.content import json_text
from crawler.content.json_text import Path
from crawler.content.text import CELL, Line, encodable, words
from crawler.items.records import MAX_ITEMS, Fields
from crawler.items.rows import Row

FEWEST = 2  # rows
DEEPEST = 3  # objects within a record, whose keys become fields such as `owner.name`
MAX_FIELDS = 100

_LINK = re.compile(r"(?i)html_url|(?:web|absolute|page|detail)_?url|permalink|url|link|href")
_COLUMN = re.compile(r"(column \d+)(?: \((.*)\))?")
_ADDRESS = re.compile(r"https?://\S+")

Resolver = Callable[[str], str | None]  # gives the page that an address leads to


def table_rows(lines: Sequence[Line], resolve: Resolver) -> Iterator[list[Row]]:
    """Of each table among a document's lines. Its header, and any title above that, are no rows."""
    for columns, group in groupby(enumerate(lines), lambda one: one[1].columns):
        cells = (
            [(number, [cell.strip() for cell in line.text.split(CELL)]) for number, line in group] if columns else []
        )
        first = next((place for place, (_, row) in enumerate(cells) if sum(map(bool, row)) > 1), len(cells))
        if not FEWEST <= len(cells) - first - 1 <= MAX_ITEMS:
            continue
        is_header = names_columns(cells[first][1])
        names = column_names(cells[first][1] if is_header else [], len(columns))
        rows = []
        for number, row in cells[first + is_header :]:
            values: Fields = {name: cell for name, cell in zip(names, row, strict=False) if cell}
            links = {
                name: to
                for name, cell in values.items()
                if _ADDRESS.fullmatch(str(cell)) and (to := resolve(str(cell)))
            }
            rows += [Row(values, links, lines=(number, number + 1))] if values else []
        yield rows


def names_columns(cells: Sequence[str]) -> bool:
    """Whether a first row is a header. Years may head columns, but no other number does."""
    return not any(
        re.fullmatch(r"[\d\W]+", cell) and not re.fullmatch(r"(19|20)\d\d", cell) and any(map(str.isdigit, cell))
        for cell in cells
    )


def column_names(header: Sequence[str], width: int) -> list[str]:
    names: list[str] = []
    for number in range(min(width, MAX_FIELDS)):
        name = header[number][:80] if number < len(header) else ""
        names.append(name if name and name not in names else f"{name or 'column'} {number + 1}")
    return names


def json_rows(
    parts: Sequence[tuple[Path, Any]], lines: Sequence[Line], named: Sequence[str], resolve: Resolver
) -> Iterator[list[Row]]:
    """`parts` are what is compared of a document, and `named` the JSONPaths of its items, if the watch has any."""
    spans: dict[str, tuple[int, int]] = {}
    for number, line in enumerate(lines):
        spans[line.where[0]] = spans.get(line.where[0], (number,))[0], number + 1
    if named:
        lists = [[(path, one) for path, one in json_text.find(parts[0][1], selector)] for selector in named]
        lists = [
            json_text.members(*found[0]) if len(found) == 1 and isinstance(found[0][1], list) else found
            for found in lists
        ]
    else:
        lists = [list(parts)] if len(parts) >= FEWEST else [found for part in parts for found in _lists(*part)]
    for members in lists:
        rows = [
            _row(one, spans.get(json_text.written_path(path), (0, 0)), resolve)
            for path, one in members[: MAX_ITEMS + 1]
        ]
        yield [row for row in rows if row.values and row.lines != (0, 0)]


def _lists(path: Path, value: Any) -> Iterator[list[tuple[Path, Any]]]:
    """The outermost arrays of objects, and the objects whose values are all objects with the same keys."""
    if not isinstance(value, dict | list) or len(path) > 6:
        return
    members = json_text.members(path, value)
    records = [(at, one) for at, one in members if isinstance(one, dict)]
    if (
        isinstance(value, list)
        and records
        and len(records) == len(members)
        and (len(records) > 1 or _is_flat(records[0][1]))
    ):
        yield records
    elif len(records) == len(members) > FEWEST and len({frozenset(one) for _, one in records}) == 1:
        yield [(at, {"id": at[-1]} | one) for at, one in records]
    else:
        for member in members:
            yield from _lists(*member)


def _is_flat(record: dict[str, Any]) -> bool:
    """A lone object that holds a list of its own is only a wrapper."""
    return not any(isinstance(one, list) and any(isinstance(inner, dict) for inner in one) for one in record.values())


def _row(record: Any, lines: tuple[int, int], resolve: Resolver) -> Row:
    values = dict(list(_flattened(record, "", 0))[:MAX_FIELDS])
    names = sorted(filter(_LINK.fullmatch, values), key=len, reverse=True)
    links = {name: to for name in names if isinstance(href := values[name], str) and (to := resolve(href))}
    return Row(values, links, lines=lines)


def _flattened(value: Any, name: str, depth: int) -> Iterator[tuple[str, str | float | bool]]:
    if isinstance(value, dict) and depth < DEEPEST:
        for key, inner in value.items():
            yield from _flattened(inner, f"{name}.{key}" if name else key, depth + 1)
        return
    name = encodable(name) or "value"
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        value = ", ".join(value)
    if isinstance(value, int | float) and abs(value) < 2**53:
        yield name, value
    elif value is not None and (text := words(json_text.spelt(value, numeric=False))) not in ("", "{}"):
        yield name, text
