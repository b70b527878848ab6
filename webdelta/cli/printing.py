"""Print an answer in the format that was asked for."""

import os
import stat
import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from webdelta.api.delta import Delta
from webdelta.api.tracker import Tracker
from webdelta.cli.arguments import PICTURES, ROWS
from webdelta.cli.console import Console
from webdelta.diff.algebra import WebTable
from webdelta.records import CHANGES
from webdelta.render.data import as_json, as_rows
from webdelta.render.data.as_rows import Columns
from webdelta.render.pictures.picture import Picture
from webdelta.render.text import listings
from webdelta.render.text.delta import DeltaText
from webdelta.render.text.markdown import table_markdown

PAGE = "url title change reason variables moved_from moved_to"
WEIGHT = "significance why id"
SNAPSHOT = "number taken_at tag pages added removed modified unknown baseline broken major minor"


def _redirected_to_new_file() -> bool:
    try:
        found = os.fstat(sys.stdout.fileno())
    except OSError:
        return False
    return stat.S_ISREG(found.st_mode) and not found.st_size


class Printing:
    """The base of each group of commands, whose public methods are named after them."""

    def __init__(self, tracker: Tracker, options: Namespace, console: Console) -> None:
        self._tracker = tracker
        self._options = options
        self._console = console
        self._format = options.format
        self._output = getattr(options, "output", None)
        self._paint = console.paint(self._output)

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self._options, name) for name in names}

    def _write(self, *texts: str) -> None:
        self._console.result(texts, self._output)

    def _print(
        self, parts: dict[str, Any], text: Iterable[str], listing: str = "", columns: Columns | str = ""
    ) -> None:
        """`listing` names the part that CSV and JSON Lines give."""
        if self._format == "json":
            text = as_json.document(parts)
        elif self._format == "jsonl":
            text = as_rows.json_lines(parts[listing])
        elif self._format == "csv":
            text = as_rows.csv_lines(as_rows.named(columns) if isinstance(columns, str) else columns, parts[listing])
            text = as_rows.for_excel(text) if self._output or _redirected_to_new_file() else text
        self._console.result(text, self._output)

    def _draw(self, picture: Picture) -> None:
        self._write(getattr(picture, self._format)())

    def _print_table(self, table: WebTable) -> None:
        if self._format in PICTURES:
            self._draw(table.picture())
        elif self._format == "graphml":
            self._write(table.graph().graphml())
        else:
            text = table_markdown(table) if self._format == "markdown" else listings.tuple_lines(table)
            tuples = (one for one in table) if self._format in ("json", *ROWS) else None
            self._print(
                {"tuples": tuples, "unseen": table.unseen}, text, "tuples", as_rows.tuple_columns(table.variables)
            )

    def _print_delta(self, delta: Delta) -> int:
        """Give the exit status."""
        options = vars(self._options)
        if whole := {"html": delta.report, "markdown": delta.markdown, "cypher": delta.cypher}.get(self._format):
            self._write(whole())
        elif self._format in PICTURES:
            self._draw(delta.picture())
        elif self._format == "graphml":
            self._write(delta.graph().graphml())
        else:
            parts = {} if self._format == "text" else delta.json()
            self._print(
                parts,
                DeltaText(delta.record, self._paint, options.get("all", False)).lines(),
                "pages",
                f"{PAGE} excerpt {WEIGHT}",
            )
        alerted = options.get("exit_code") and delta.has(CHANGES, alert=True)
        return int(alerted or delta.has(options.get("fail_on", ())))
