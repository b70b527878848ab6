"""The differing words of two shown pages, found so that rows, cells and lines stay whole.

The shortest edit of the words alone runs from the middle of one row to the middle of the next.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from crawler.content.text import Line
from webdelta.changes.word_diff import Span, WordDiff, differences
from webdelta.render.html.tokens import ShownPage

MOST_TRIED = 10_000  # pairs of lines in one run

Stretch = tuple[int, int]  # of words


class Units:
    """A stretch of a page's words, cut into lines. With `rows`, the lines of a table row are one unit."""

    def __init__(self, page: ShownPage, stretch: Stretch, rows: bool) -> None:
        self.page, (first, end), starts = page, stretch, page.compared.starts
        inner = starts[bisect_right(starts, first) : bisect_left(starts, end)]
        if rows:
            inner = [word for word in inner if not page.row_of(word) or page.row_of(word) != page.row_of(word - 1)]
        self.bounds = [first, *inner, end] if first < end else [first]
        self.words = [page.compared.words[a:b] for a, b in pairwise(self.bounds)]
        self.texts = [" ".join(words) for words in self.words]
        self.rows = [page.row_of(word) if rows else None for word in self.bounds[:-1]]

    def stretch(self, first: int, end: int) -> Stretch:
        return self.bounds[first], self.bounds[end]

    def cells(self, unit: int) -> list[Stretch]:
        """Of a row. A cell with no words has an empty stretch."""
        row, (first, end) = self.rows[unit], self.stretch(unit, unit + 1)
        if not row:
            return []
        columns = [cell.column if (cell := self.page.element_of(word).cell) else 0 for word in range(first, end)]
        return list(pairwise([first, *(first + bisect_right(columns, n) for n in range(1, row.cells)), end]))

    def depth(self, bound: int) -> int:
        """Of the innermost block that holds the words on both sides."""
        word = self.bounds[bound]
        if not 0 < word < len(self.page.places):
            return 0
        element, before = self.page.element_of(word), self.page.token_of(word - 1)
        while element.start > before and element.parent:
            element = element.parent
        return element.depth


def spans_of(old: ShownPage, new: ShownPage) -> list[Span]:
    return list(_aligned(Units(old, (0, len(old.places)), True), Units(new, (0, len(new.places)), True)))


def _aligned(old: Units, new: Units) -> Iterator[Span]:
    for x, x_end, y, y_end in _slid(differences(old.texts, new.texts), old, new):
        before, after = old.stretch(x, x_end), new.stretch(y, y_end)
        if x == x_end or y == y_end:
            yield *before, *after
            continue
        paired = list(_paired(old, new, (x, x_end, y, y_end)))
        # Where lines were split or joined, their words tell it better.
        flowing = _flowing(old, new, before, after) if x_end - x + y_end - y > 2 else paired
        in_rows = any(old.rows[x:x_end]) and any(new.rows[y:y_end])
        yield from flowing if not flowing or (2 * _size(flowing) < _size(paired) and not in_rows) else paired


def _slid(runs: list[Span], old: Units, new: Units) -> Iterator[Span]:
    """Among repeated lines, a run that came or went could stand at several places. Take the one between elements."""
    floor = (0, 0)
    ceilings = [*((run[0], run[2]) for run in runs[1:]), (len(old.texts), len(new.texts))]
    for (x, x_end, y, y_end), ceiling in zip(runs, ceilings, strict=False):
        shift = 0
        if x == x_end or y == y_end:
            units, first, end = (new, y, y_end) if x == x_end else (old, x, x_end)
            low = high = 0
            while x + low > floor[0] and units.texts[first + low - 1] == units.texts[end + low - 1]:
                low -= 1
            while x_end + high < ceiling[0] and units.texts[first + high] == units.texts[end + high]:
                high += 1
            shift = min((units.depth(first + n) + units.depth(end + n), -n, n) for n in range(low, high + 1))[2]
        floor = (x_end + shift, y_end + shift)
        yield x + shift, x_end + shift, y + shift, y_end + shift


def _paired(old: Units, new: Units, run: Span) -> Iterator[Span]:
    """Units that are alike are compared with each other. The rest came or went whole."""
    x, x_end, y, y_end = run
    for a, b in (*_alike(old, new, run), (x_end, y_end)):
        if x < a or y < b:
            yield *old.stretch(x, a), *new.stretch(y, b)
        if a < x_end:
            yield from _inside(old, new, a, b)
        x, y = a + 1, b + 1


def _inside(old: Units, new: Units, a: int, b: int) -> Iterator[Span]:
    before, after = old.stretch(a, a + 1), new.stretch(b, b + 1)
    cells, new_cells = old.cells(a), new.cells(b)
    if cells and len(cells) == len(new_cells):
        for cell, new_cell in zip(cells, new_cells, strict=True):
            yield from _aligned(Units(old.page, cell, False), Units(new.page, new_cell, False))
    else:
        yield from _flowing(old, new, before, after)


def _alike(old: Units, new: Units, run: Span) -> list[tuple[int, int]]:
    """The pairs, in order, with the greatest sum of likeness."""
    x, x_end, y, y_end = run
    if (x_end - x) * (y_end - y) > MOST_TRIED:
        middle, new_middle = (x + x_end) // 2, (y + y_end) // 2
        return _alike(old, new, (x, middle, y, new_middle)) + _alike(old, new, (middle, x_end, new_middle, y_end))
    names = [_name(new, b) for b in range(y, y_end)]
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0, ())] * (len(names) + 1)
    for a in range(x, x_end):
        name, above, best = _name(old, a), best, best[:1]
        for n, b in enumerate(range(y, y_end)):
            likeness = _likeness(old.words[a], new.words[b]) + bool(name and name == names[n])
            found = above[n + 1] if above[n + 1][0] >= best[n][0] else best[n]
            if above[n][0] + likeness > found[0]:
                found = (above[n][0] + likeness, (*above[n][1], (a, b)))
            best.append(found)
    return list(best[-1][1])


def _name(units: Units, unit: int) -> str:
    """A row is known by its first cell, however much the others change."""
    cells = units.cells(unit)
    return units.page.compared.text(*cells[0]) if cells else ""


def _likeness(old: list[str], new: list[str]) -> float:
    common = LCSseq.similarity(old, new)
    share = 2 * common / (len(old) + len(new))
    return share if share >= 0.4 or common >= 0.8 * min(len(old), len(new)) else 0


def _flowing(old: Units, new: Units, before: Stretch, after: Stretch) -> list[Span]:
    wording = WordDiff([Line(old.page.compared.text(*before))], [Line(new.page.compared.text(*after))])
    i, j = before[0], after[0]
    return [(i + a, i + b, j + c, j + d) for a, b, c, d in wording.spans]


def _size(spans: list[Span]) -> int:
    return sum(i_end - i + j_end - j for i, i_end, j, j_end in spans)
