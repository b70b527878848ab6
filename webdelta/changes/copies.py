"""One page at several addresses, as under `/activity` and `/activity/weekly`. The shortest tells what changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphstore.records import Change
from webdelta.changes.echoes import ECHO
from webdelta.changes.pair import Pair

ALIKE = 0.75  # of their lines, that two copies share


class Copies:
    """Finds the edits that a page with the same title and nearly the same text has too, at an address above."""

    def __init__(self, changes: Sequence[Change]) -> None:
        titled = {(one.title, one.url): one for one in changes if one.change == "modified" and one.title}
        self._pairs: list[tuple[Change, Change]] = []  # each possible copy, with the page above it
        for (title, url), change in titled.items():
            above = next((titled[title, one] for one in _above(url) if (title, one) in titled), change)
            self._pairs += [(change, above)] if above is not change else []
        self._lines = {change.url: set[int]() for pair in self._pairs for change in pair}

    def note(self, change: Change, pair: Pair) -> None:
        if change.url in self._lines and not all(edit.why for edit in change.edits):
            self._lines[change.url].update(hash(pair.new.lines[number].text) for number in pair.new.main_lines)

    def mark(self) -> None:
        """Once every change has been noted."""
        for copy, above in self._pairs:
            ours, theirs = self._lines[copy.url], self._lines[above.url]
            if ours and len(ours & theirs) >= ALIKE * len(ours | theirs):
                _mark(copy, above)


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
