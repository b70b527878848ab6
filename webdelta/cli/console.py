"""Results go to standard output; progress and warnings go to standard error."""

import logging
import os
import sys
import time
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from webdelta.render.text.paint import Paint
from webdelta.text import safe
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import UseOption

if TYPE_CHECKING:
    from rich.progress import Progress


class Console(logging.Handler):
    """The terminal: it prints results, log records and a progress bar, and keeps them from mixing."""

    def __init__(self, dated: bool) -> None:
        """With `dated`, log lines start with the time."""
        super().__init__()
        self._bar: Progress | None = None
        self._task = ""
        self._dated = dated
        self._is_terminal = sys.stderr.isatty()

    def paint(self, output: Path | None = None) -> Paint:
        wanted = output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        if wanted and sys.platform == "win32":
            from rich.console import detect_legacy_windows

            return Paint(not detect_legacy_windows())  # the old console would print the codes
        return Paint(wanted)

    def result(self, lines: Iterable[str], output: Path | None = None) -> None:
        lines = iter(lines)
        first = list(islice(lines, 1))
        self.clear()
        ended = (f"{line}\n" for line in chain(first, lines))
        if output is None:
            sys.stdout.writelines(ended)
            sys.stdout.flush()
        else:
            _write_file(output, (line.encode(errors="replace") for line in ended))

    def raw_result(self, data: bytes, output: Path | None) -> None:
        if output is not None:
            _write_file(output, [data])
        elif sys.stdout.isatty():
            raise WebdeltaError(
                "A page's own bytes could upset a terminal.", UseOption("write them to a file", "output")
            )
        else:
            sys.stdout.buffer.write(data)
            sys.stdout.flush()

    def tell(self, message: str) -> None:
        self.clear()
        print(message, file=sys.stderr)

    def emit(self, record: logging.LogRecord) -> None:
        date = time.strftime("%Y-%m-%d %H:%M:%SZ ", time.gmtime()) if self._dated else ""
        self.tell(safe(date + ("Warning: " if record.levelno == logging.WARNING else "") + self.format(record)))

    def progress(self, task: str, done: int, total: int | None) -> None:
        if not self._is_terminal:
            # In a log or a mail from cron, only the slow first start is worth a line.
            if task != self._task and task.endswith("Neo4j"):
                self.tell(f"{task}…")
            self._task = task
            return
        if self._bar is None or task != self._task:
            from rich.console import Console as RichConsole
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            self.clear()
            columns = (TextColumn(task), BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
            self._bar = Progress(*columns, console=RichConsole(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task("", total=total)
            self._bar.start()
            self._task = task
        count = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=count)

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _write_file(path: Path, parts: Iterable[bytes]) -> None:
    from webdelta.files import replacing

    with replacing(path) as file:
        file.writelines(parts)
