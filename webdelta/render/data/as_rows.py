"""`--format csv` and `jsonl`: one line for each entry of a listing."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

from webdelta.render.data.as_json import encode
from webdelta.text import safe

Columns = Mapping[str, Sequence[str]]  # by heading, the path of names that leads to a cell

# In many countries a spreadsheet splits lines at semicolons, whatever is quoted, so a cell can begin after one too.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@＝＋－＠])""")

SPAN = "watch url title since until since_at until_at sentence moved_from maybe_earlier maybe_later"
TERM = "term old new"


def named(names: str) -> Columns:
    return {name: [name] for name in names.split()}


def tuple_columns(variables: Iterable[str], *side: str) -> Columns:
    paths = [*(["bindings", name] for name in variables), ["pages"]]
    return {
        ".".join([*side, *(path if path == ["bindings", "pages"] else path[-1:])]): [*side, *path] for path in paths
    }


def json_lines(rows: Iterable[Any]) -> Iterator[str]:
    return map(encode, rows)


def csv_lines(columns: Columns, rows: Iterable[Any]) -> Iterator[str]:
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="")
    headings: list[object] = list(columns)
    for cells in chain([headings], ([_at(row, path) for path in columns.values()] for row in rows)):
        writer.writerow(map(_cell, cells))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def for_excel(lines: Iterable[str]) -> Iterator[str]:
    """Excel reads UTF-8 only after a byte order mark. Other programs trip over one, so ASCII goes without."""
    lines = iter(lines)
    with SpooledTemporaryFile(2**24, "w+", encoding="utf-8", errors="replace", newline="\n") as held:
        mark = ""
        for line in lines:
            held.write(f"{line}\n")
            if not line.isascii():
                mark = "\ufeff"
                break
        held.seek(0)
        for line in held:
            yield mark + line[:-1]
            mark = ""
    yield from lines


def cell_text(value: object) -> str:
    if value is None or isinstance(value, str | datetime):
        return value.isoformat() if isinstance(value, datetime) else value or ""
    if isinstance(value, list) and all(isinstance(item, str) and " " not in item for item in value):
        return " ".join(value)
    return encode(value)


def _at(row: Any, path: Sequence[str]) -> object:
    for name in path:
        row = row.get(name) if isinstance(row, dict) else getattr(row, name, None)
    return row


def _cell(value: object) -> str:
    """A spreadsheet takes a leading apostrophe for "this is text"."""
    text = safe(cell_text(value).replace("\n", " ").replace("\t", " "))
    return text if isinstance(value, int | float) else _FORMULA.sub("'", text)
