"""One page at several addresses, as under `/activity` and `/activity/weekly`. The shortest tells what changed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from graphstore.records import Change
from webdelta.changes.echoes import ECHO
from webdelta.changes.pair import Pair

ALIKE = 0.7  # of their lines, that two copies share


class Copies:
    """Finds the edits that a page with the same title and nearly the same text has too, at an address above."""

    def __init__(self) -> None:
        self._pages: dict[int, dict[str, tuple[Change, set[int]]]] = defaultdict(dict)  # by title, then URL

    def note(self, change: Change, pair: Pair) -> None:
        if change.change == "modified" and pair.new.title and not all(edit.why for edit in change.edits):
            lines = [pair.new.lines[number] for number in pair.new.main_lines]
            name = hash((pair.new.title, *(line.text for line in lines if line.level == 1)))
            self._pages[name][change.url] = change, {hash(line.text) for line in lines}

    def mark(self) -> None:
        for pages in self._pages.values():
            for url in sorted(pages, key=len, reverse=True):
                change, lines = pages[url]
                first, its_lines = next(pages[one] for one in (*_above(url), url) if one in pages)
                if first is not change and len(lines & its_lines) >= ALIKE * len(lines | its_lines):
                    _mark(change, first)


def _above(url: str) -> Iterator[str]:
    """The addresses that this one adds to, the shortest first."""
    for end in re.finditer("[/?&]", url):
        yield from (url[: end.start()], url[: end.end()])


def _mark(copy: Change, first: Change) -> None:
    edits = {replace(edit, headings=()) for edit in first.edits if edit.why in ("", ECHO)}
    links = {(link.target, link.change) for link in first.links if link.why in ("", ECHO)}
    if not all(edit.why for edit in copy.edits) and all(
        edit.why or replace(edit, headings=()) in edits for edit in copy.edits
    ):
        copy.edits = [replace(edit, why=edit.why or ECHO) for edit in copy.edits]
        copy.links = [replace(k, why=k.why or ECHO) if (k.target, k.change) in links else k for k in copy.links]
        first.echoed_in.append(copy.url)
