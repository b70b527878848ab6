"""Print an answer in the format that was asked for."""

import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from webdelta.api.delta import Delta
from webdelta.cli.arguments import PICTURES, ROWS
from webdelta.cli.console import Console
from webdelta.diff.algebra import WebTable
from webdelta.render.data import as_json, as_rows
from webdelta.render.data.as_rows import Columns
from webdelta.render.pictures.picture import Picture
from webdelta.render.text import listings
from webdelta.render.text.delta import DeltaText
from webdelta.render.text.markdown import table_markdown

PAGE = "url title change reason variables moved_from moved_to"
WEIGHT = "significance why id importance signals"
SNAPSHOT = "number taken_at tag pages added removed modified unknown baseline broken major minor"


class Output:
    """Where a command's answer goes, and in which format."""

    def __init__(self, console: Console, format: str, path: Path | None) -> None:
        self._console = console
        self._path = path
        self.format = format
        self.paint = console.paint(path)

    def tell(self, message: str) -> None:
        """Say something beside the answer, on standard error."""
        self._console.tell(message)

    def lines(self, lines: Iterable[str]) -> None:
        self._console.result(lines, self._path)

    def write(self, text: str) -> None:
        self.lines([text])

    def raw(self, data: bytes) -> None:
        self._console.raw_result(data, self._path)

    def show(self, parts: dict[str, Any], text: Iterable[str], listing: str = "", columns: Columns | str = "") -> None:
        """Print `parts` as data, or else `text`. `listing` names the part that CSV and JSON Lines give."""
        if self.format == "json":
            text = as_json.document(parts)
        elif self.format == "jsonl":
            text = as_rows.json_lines(parts[listing])
        elif self.format == "csv":
            text = as_rows.csv_lines(as_rows.named(columns) if isinstance(columns, str) else columns, parts[listing])
            text = as_rows.for_excel(text) if self._path or _redirected_to_new_file() else text
        self.lines(text)

    def draw(self, picture: Picture) -> None:
        self.write(getattr(picture, self.format)())

    def table(self, table: WebTable) -> None:
        if self.format in PICTURES:
            self.draw(table.picture())
        elif self.format == "graphml":
            self.write(table.graph().graphml())
        else:
            text = table_markdown(table) if self.format == "markdown" else listings.tuple_lines(table)
            tuples = (one for one in table) if self.format in ("json", *ROWS) else None
            self.show(
                {"tuples": tuples, "unseen": table.unseen}, text, "tuples", as_rows.tuple_columns(table.variables)
            )

    def delta(self, delta: Delta, unfolded: bool = False) -> None:
        if whole := {"html": delta.report, "markdown": delta.markdown, "cypher": delta.cypher}.get(self.format):
            self.write(whole())
        elif self.format in PICTURES:
            self.draw(delta.picture())
        elif self.format == "graphml":
            self.write(delta.graph().graphml())
        else:
            parts = {} if self.format == "text" else delta.json()
            text = DeltaText(delta.record, self.paint, unfolded).lines()
            self.show(parts, text, "pages", f"{PAGE} excerpt {WEIGHT}")


def _redirected_to_new_file() -> bool:
    try:
        found = os.fstat(sys.stdout.fileno())
    except OSError:
        return False
    return stat.S_ISREG(found.st_mode) and not found.st_size
