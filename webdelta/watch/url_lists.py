"""The URLs in a file that lists them: one to a line, or in a column of a saved spreadsheet."""

import csv
import io
import logging
import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from crawler.errors import FetchError
from cypher.errors import SettingError

_WITH_SCHEME = re.compile(r"(?i)https?://\S.*")
_WITHOUT = re.compile(r"(?i)(localhost|([\w-]+\.)+[^\W\d][\w-]+|\d+(\.\d+){3}|[\w-]+(?=:\d))(:\d+)?([/?#]\S*)?")
_WORDS = re.compile(r"(?is)(?!https?://).*?[^\W\d_].*")
_HEADING = re.compile(r"(?i)((page|web|site)[ _-]?)?(ur[li]|link|href|address)s?|web ?site")

log = logging.getLogger("webdelta")


class Listed(NamedTuple):
    """One row of a list."""

    url: str
    cells: dict[str, str]  # the others, by heading. Where there is no heading row, that is the column's number
    likely_title: str = ""  # the heading of the column that seems to name the pages, by its place


class _Row(NamedTuple):
    line: int
    cells: list[str]


def listed_urls(text: str, is_csv: bool) -> list[str]:
    """`is_csv` is whether the file's name says so. Commas and semicolons are at home in URLs too."""
    return [page.url for page in listed_pages(text, is_csv)]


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
    return [Listed(row.cells[0], {}) for row in rows[first:]]


def pages_in_workbook(body: bytes) -> list[Listed]:
    """The rows of every visible sheet that has a column of addresses."""
    from crawler.content import office  # slow to import

    try:
        tables = office.sheets(body)
    except FetchError as error:
        raise SettingError(f"It {error}.") from None
    if tables is None:
        raise SettingError("It is no workbook. Save its addresses as a spreadsheet or a plain list.")
    return [page for table in tables for page in _pages_in_table(table)]


def _pages_in_table(table: list[list[str]]) -> list[Listed]:
    numbered = (_Row(line, [cell.strip() for cell in cells]) for line, cells in enumerate(table, 1))
    rows = [row for row in numbered if any(row.cells) and not _is_comment(row.cells)]
    first = _first_with_url(rows)
    if first is None:
        return []
    above = rows[first - 1].cells if first else []
    # A cell that stands alone above a wider table is its title.
    is_heading = sum(map(bool, above)) > 1 or any(map(_HEADING.fullmatch, above))
    return _column(above if is_heading else [], rows[first:])


def lists_more_than(text: str, most: int) -> bool:
    """A quick look at the start of a long list, which may miss that it does."""
    if text.count("\n") < most:
        return False
    lines = text.split("\n", 2 * most)[:-1]
    for delimiter in "\t;,":
        with suppress(csv.Error):  # reading it whole names the line
            rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            with_url = (row for row in rows if any(_is_url(cell.strip()) for cell in row) and not _is_comment(row))
            if next(islice(with_url, most, None), None):
                return True
    return False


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
    """A column of numbers may have the heading `#`, and a number or a title may start with `#1`."""
    return cells[0].startswith(("#", "```")) and not (len(cells) > 1 and re.match(r"#(\d|$)", cells[0]))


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
    names = headings or [str(number + 1) for number in range(max(len(row.cells) for row in body))]
    # Whatever a heading says, and in whichever language, the words just before an address are its title.
    worded = [index for index in having(_WORDS) if index != column and index < len(names)]
    likeliest = [index for index in worded if index < column][-1:] or ([] if headings else worded[:1])
    likely_title = names[likeliest[0]] if likeliest else ""
    urls = []
    for row in body:
        cell = row.cells[column] if column < len(row.cells) else ""
        if _is_url(cell):
            others = enumerate(zip(names, row.cells, strict=False))
            urls.append(
                Listed(cell, {name: text for at, (name, text) in others if name and at != column}, likely_title)
            )
        elif cell and row.cells != headings:
            raise SettingError(f'Line {row.line}: "{cell[:80]}" is not a URL. Mend it, or leave that cell empty.')
    return urls


def _named(headings: list[str], index: int) -> bool:
    return index < len(headings) and bool(_HEADING.fullmatch(headings[index]))
