"""The URLs in a file that lists them: one to a line, or in a column of a saved spreadsheet."""

import csv
import io
import logging
import re
from typing import NamedTuple

from cypher.errors import SettingError

_WITH_SCHEME = re.compile(r"(?i)https?://\S.*")
_WITHOUT = re.compile(r"(?i)(localhost|([\w-]+\.)+[^\W\d][\w-]+|\d+(\.\d+){3}|[\w-]+(?=:\d))(:\d+)?([/?#]\S*)?")
_HEADING = re.compile(r"(?i)((page|web|site)[ _-]?)?(ur[li]|link|href|address)s?|web ?site")

log = logging.getLogger("webdelta")


Listed = tuple[str, dict[str, str]]  # a URL, and the other cells of its row by heading


class _Row(NamedTuple):
    line: int
    cells: list[str]


def listed_urls(text: str, is_csv: bool) -> list[str]:
    """`is_csv` is whether the file's name says so. Commas and semicolons are at home in URLs too."""
    return [url for url, _ in listed_pages(text, is_csv)]


def listed_pages(text: str, is_csv: bool) -> list[Listed]:
    for delimiter in "\t;,":
        rows = _rows(text, delimiter)
        first = _first_with_url(rows)
        if first is None or len(rows[first].cells) == 1:
            continue
        if first and len(rows[first - 1].cells) > 1:
            return _column(rows[first - 1].cells, rows[first:])
        body = rows[first:]
        if all(len(row.cells) > 1 for row in body):
            if is_csv or delimiter == "\t" or _cannot_be_urls(text, body, delimiter):
                return _column([], body)
            log.warning("Each line is taken whole for a URL. If %r parts columns, add a heading row.", delimiter)
    rows = _rows(text, "\t")
    first = _first_with_url(rows)
    if first is None:
        return []
    for row in rows[:first]:
        if not _HEADING.fullmatch(row.cells[0]):
            log.warning("Line %d is taken for a heading. If it is a host, start it with http://.", row.line)
    return [(row.cells[0], {}) for row in rows[first:]]


def _rows(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise SettingError(f"Line {reader.line_num} cannot be read: {error}. Save the list as CSV.") from None
    if delimiter == "\t" and not any(sum(map(bool, row.cells)) > 1 for row in rows):
        # Tabs that only indent or pad are no columns.
        rows = [_Row(row.line, ["".join(row.cells)]) for row in rows]
    return [row for row in rows if any(row.cells) and not _is_comment(row.cells)]


def _is_comment(cells: list[str]) -> bool:
    """A column of numbers may have the heading `#`."""
    return cells[0].startswith(("#", "```")) and not (cells[0] == "#" and len(cells) > 1)


def _is_url(cell: str) -> bool:
    return bool(_WITH_SCHEME.fullmatch(cell) or _WITHOUT.fullmatch(cell))


def _first_with_url(rows: list[_Row]) -> int | None:
    return next((index for index, row in enumerate(rows) if any(map(_is_url, row.cells))), None)


def _cannot_be_urls(text: str, body: list[_Row], delimiter: str) -> bool:
    """Whether whole lines would be no URLs, so that they must be rows."""
    lines = text.splitlines()
    for row in body:
        line = lines[row.line - 1].strip()
        if not _is_url(row.cells[0]) or re.search(r'[\s"]', line) or line.endswith(delimiter):
            return True
    return False


def _column(headings: list[str], body: list[_Row]) -> list[Listed]:
    def having(pattern: re.Pattern[str]) -> list[int]:
        return sorted({index for row in body for index, cell in enumerate(row.cells) if pattern.fullmatch(cell)})

    named = [index for index in having(_WITH_SCHEME) + having(_WITHOUT) if _named(headings, index)]
    column, *rivals = list(dict.fromkeys(named)) or having(_WITH_SCHEME) or having(_WITHOUT)
    if rivals:
        raise SettingError(
            f"Columns {column + 1} and {rivals[0] + 1} both hold URLs. Give only the one to watch the heading url."
        )
    urls = []
    for row in body:
        cell = row.cells[column] if column < len(row.cells) else ""
        if _is_url(cell):
            others = zip(headings, row.cells, strict=False)
            urls.append((cell, {name: text for at, (name, text) in enumerate(others) if name and at != column}))
        elif cell and row.cells != headings:
            raise SettingError(f'Line {row.line}: "{cell[:80]}" is not a URL. Mend it, or leave that cell empty.')
    return urls


def _named(headings: list[str], index: int) -> bool:
    return index < len(headings) and bool(_HEADING.fullmatch(headings[index]))
