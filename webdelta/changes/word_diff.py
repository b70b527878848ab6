"""What changed in a page's text, word by word, under the headings that it falls in."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from rapidfuzz.distance import Indel

from crawler.content.text import CELL, Line
from crawler.words import spaced, unspaced
from graphstore.records import Edit

# The largest product of lengths that is aligned exactly. The cost is about a 64th of it.
EXACT = 50_000_000

Span = tuple[int, int, int, int]  # start and end in the old sequence, start and end in the new


def differences(old: Sequence[str], new: Sequence[str]) -> list[Span]:
    numbers: dict[str, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    spans: list[Span] = []
    for span in _between(a, b, 0, 0, anchor=True):
        if spans and (spans[-1][1], spans[-1][3]) == (span[0], span[2]):
            last = spans.pop()
            span = (last[0], span[1], last[2], span[3])
        spans.append(span)
    return spans


def _between(a: list[int], b: list[int], i: int, j: int, anchor: bool) -> Iterator[Span]:
    if a == b:
        return
    if len(a) * len(b) <= EXACT:
        for op in Indel.opcodes(a, b):
            if op.tag != "equal":
                yield i + op.src_start, i + op.src_end, j + op.dest_start, j + op.dest_end
        return
    anchors = _unique_in_order(a, b) if anchor else []
    if anchors:
        x = y = 0
        for next_x, next_y in (*anchors, (len(a), len(b))):
            yield from _between(a[x:next_x], b[y:next_y], i + x, j + y, anchor=False)
            x, y = next_x + 1, next_y + 1
    else:
        # With nothing to hold on to, compare half with half. That may miss the shortest edit, never an edit.
        x, y = len(a) // 2, len(b) // 2
        yield from _between(a[:x], b[:y], i, j, anchor=False)
        yield from _between(a[x:], b[y:], i + x, j + y, anchor=False)


def _unique_in_order(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """The longest run, in the same order, of items that occur once on each side."""
    in_a, in_b = Counter(a), Counter(b)
    place = {item: y for y, item in enumerate(b) if in_b[item] == 1 == in_a[item]}
    pairs = [(x, place[item]) for x, item in enumerate(a) if item in place]
    tails: list[int] = []
    lengths = []
    for _, y in pairs:
        lengths.append(length := bisect_left(tails, y))
        tails[length : length + 1] = [y]
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - 1 - len(run):
            run.append(pair)
    return run[::-1]


CONTEXT = 8  # words


class WordDiff:
    """The differences between two lists of lines, word by word."""

    def __init__(self, old: list[Line], new: list[Line], any_order: bool = False) -> None:
        self.old, self.new = Words(_in_order_of(old, new) if any_order else old), Words(new)
        self.spans = list(self._spans())

    def edits(self) -> list[Edit]:
        found = []
        for index, (i, i_end, j, j_end) in enumerate(self.spans):
            # Whole lines that were deleted stood under the old page's headings.
            whole_lines = j == j_end and self.old.starts_line(i) and self.old.starts_line(i_end)
            if whole_lines:
                headings = self.old.headings(i, i_end)
            else:
                headings = self.new.headings(j - (j == j_end and not self.old.starts_line(i)), j_end)
            floor = self.spans[index - 1][3] if index else 0
            ceiling = self.spans[index + 1][2] if index + 1 < len(self.spans) else len(self.new.words)
            lead = max(min(i - self.old.line_start(i), CONTEXT), min(j - self.new.line_start(j), CONTEXT))
            trail = max(min(self.old.line_end(i_end) - i_end, CONTEXT), min(self.new.line_end(j_end) - j_end, CONTEXT))
            before = self.new.text(max(floor, j - lead), j)
            after = self.new.text(j_end, min(ceiling, j_end + trail))
            found.append(Edit(headings, before, self.old.text(i, i_end), self.new.text(j, j_end), after))
        return found

    def _spans(self) -> Iterator[Span]:
        old, new = self.old, self.new
        for first, last, new_first, new_last in differences(old.texts, new.texts):
            blocks = [(first, last, new_first, new_last)]
            # Comparing line with line is quicker for a long run, unless the words have only moved between lines.
            if last - first == new_last - new_first > 200 and old.slice(first, last) != new.slice(new_first, new_last):
                blocks = [
                    (x, x + 1, y, y + 1) for x, y in zip(range(first, last), range(new_first, new_last), strict=True)
                ]
            for x, x_end, y, y_end in blocks:
                i, j = old.starts[x], new.starts[y]
                spans = differences(old.slice(x, x_end), new.slice(y, y_end))
                # In a table, each cell's edit is one of its own.
                spans = spans if x < x_end and old.lines[x].columns else _joined(spans)
                for a, b, c, d in spans:
                    yield from self._by_line((i + a, i + b, j + c, j + d))

    def _by_line(self, span: Span) -> list[Span]:
        """The last word of one line and the first of the next are two edits."""
        i, i_end, j, j_end = span
        if i_end - i == j_end - j == 2 and self.old.starts_line(i + 1) and self.new.starts_line(j + 1):
            return [(i, i + 1, j, j + 1), (i + 1, i_end, j + 1, j_end)]
        return [span]


def _joined(spans: list[Span]) -> list[Span]:
    """A word or two that survive by chance in a rewritten passage only make it harder to read."""
    joined: list[Span] = []
    for span in spans:
        if joined:
            last = joined[-1]
            gap = span[0] - last[1]
            sizes = (max(s[1] - s[0], s[3] - s[2]) for s in (last, span))
            if gap <= 2 and gap < min(sizes):
                span = (joined.pop()[0], span[1], last[2], span[3])
        joined.append(span)
    return joined


def _in_order_of(old: list[Line], new: list[Line]) -> list[Line]:
    """The old lines, rearranged so that those that remain stand as they do now."""
    left = Counter(line.text for line in old)
    ordered, vacancies = [], []
    for line in new:
        if left[line.text]:
            left[line.text] -= 1
            ordered.append([line])
        else:
            vacancies.append(len(ordered))
            ordered.append([])
    ordered.append([])
    places = iter(vacancies)
    for line in old:
        if left[line.text]:
            left[line.text] -= 1
            ordered[next(places, -1)].append(line)
    return [line for group in ordered for line in group]


class Words:
    """The words of one version, each with its line."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.texts = [line.text for line in lines]
        by_line = [spaced(text).split(" ") for text in self.texts]
        self.words = list(chain.from_iterable(by_line))
        self.starts = [0, *accumulate(map(len, by_line))]
        self._heading_starts: list[int] = []
        self._paths: list[tuple[str, ...]] = [()]
        above: list[Line] = []
        for start, line in zip(self.starts, lines, strict=False):
            if line.level:
                above = [*(heading for heading in above if heading.level < line.level), line]
                self._heading_starts.append(start)
                self._paths.append(tuple(heading.text for heading in above))

    def slice(self, first_line: int, last_line: int) -> list[str]:
        return self.words[self.starts[first_line] : self.starts[last_line]]

    def text(self, start: int, end: int) -> str:
        return unspaced(" ".join(self.words[start:end]))

    def headings(self, start: int, end: int) -> tuple[str, ...]:
        """Those above these words, and then their path, or their row and column."""
        above = self._paths[bisect_right(self._heading_starts, start)]
        number = bisect_right(self.starts, start) - 1
        if not 0 <= number < len(self.lines):
            return above
        line, first = self.lines[number], self.starts[number]
        if not line.columns or (start == first and end >= self.starts[number + 1]):
            return above + line.where
        # The marks that come with a cell that was empty stand before it.
        leading = next((n for n in range(start, min(end, self.starts[number + 1])) if self.words[n] != CELL), start + 1)
        column = self.words[first:leading].count(CELL)
        return above + line.where + line.columns[column : column + 1]

    def line_start(self, word: int) -> int:
        return self.starts[bisect_right(self.starts, word) - 1]

    def line_end(self, end: int) -> int:
        return self.starts[bisect_right(self.starts, end - 1)]

    def starts_line(self, word: int) -> bool:
        return self.line_start(word) == word

    def lines_of(self, start: int, end: int) -> set[int]:
        """The lines that hold these words. Where there are none, the line that they would stand inside."""
        if start == end:
            return set() if self.starts_line(start) else {bisect_right(self.starts, start) - 1}
        return set(range(bisect_right(self.starts, start) - 1, bisect_right(self.starts, end - 1)))
