"""A table as a line of text for each row, which knows the names of its row and its columns."""

import csv
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import StringIO
from itertools import islice

from crawler.content.text import CELL, Line, words

_NAMED_DELIMITER = re.compile(r"(?i)sep=(.)\r?\n")
_NAME = 40  # characters

csv.field_size_limit(2**31 - 1)


def table_lines(table: Iterable[Sequence[str]]) -> list[Line]:
    rows = [[words(cell).replace(CELL, "¦") for cell in row] for row in table]
    # A title may stand above the header.
    header = next((row for row in rows if sum(map(bool, row)) > 1), [])
    width = max(map(len, rows), default=0)
    columns = tuple(_named("column", n + 1, header[n] if n < len(header) else "") for n in range(width))
    return [
        Line(words(f" {CELL} ".join(row)).rstrip(f" {CELL}"), 0, (_named("row", number, name),), columns)
        for number, row in enumerate(rows, 1)
        if (name := next(filter(None, row), ""))
    ]


def csv_rows(text: str) -> list[list[str]] | None:
    """None if it has only one column."""
    if named := _NAMED_DELIMITER.match(text):
        return list(_reader(text[named.end() :], named[1]))
    # csv.Sniffer gives up on a title row, and takes decimal commas for delimiters.
    fits = {delimiter: _fit(text[:50_000], delimiter) for delimiter in "\t;,|"}
    best = max(fits, key=lambda delimiter: fits[delimiter])
    return list(_reader(text, best)) if fits[best][0] else None


def _reader(text: str, delimiter: str) -> Iterable[list[str]]:
    return csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows have the commonest number of cells, and that number."""
    widths: list[int] = []
    with suppress(csv.Error):
        widths += (len(row) for row in islice(_reader(text, delimiter), 100) if len(row) > 1)
    return max(((widths.count(width), width) for width in set(widths)), default=(0, 0))


def _named(kind: str, number: int, name: str) -> str:
    return f"{kind} {number} ({name[:_NAME]})" if name else f"{kind} {number}"
