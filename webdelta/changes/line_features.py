"""A line's surroundings in numbers, for the model of main content. None of them depends on the page's language."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import lru_cache
from itertools import accumulate

from crawler.content.announcements import has_stop
from crawler.content.extract import Region
from crawler.content.extracted import Content

PROSE = 100  # bytes in a line that is no link
NEAR = (2, 8)  # lines on each side
WIDER = (2, 6, 20)  # the fewest lines of each of the elements around a line that are measured
MAX_ALIKE = 20  # labels with the same first word that are looked for inside a line

_NAME_WORD = re.compile(r"[A-Z]?[a-z]{3,}")

Range = tuple[int, int]  # of lines


class LineFeatures:
    """Measures one version of a page. It must have a layout."""

    def __init__(self, content: Content) -> None:
        self._lines = lines = content.lines
        self._regions = content.regions.lines
        self._tree = _Tree(content)
        self._copies = Counter(content.regions.texts)
        self._title = set(content.title.casefold().split())
        sizes = [len(line.text.encode()) for line in lines]
        labels = labels_of(content)
        linked = [size * labels.share_of(line.text) for size, line in zip(sizes, lines, strict=True)]
        own = [size * (region > Region.TEMPLATE) for size, region in zip(sizes, self._regions, strict=True)]
        prose = [size if size - link >= PROSE else 0 for size, link in zip(own, linked, strict=True)]
        headings = [line.level > 0 for line in lines]
        self._size, self._linked, self._own, self._prose, self._headings = (
            [0.0, *accumulate(column)] for column in (sizes, linked, own, prose, headings)
        )
        self._prose_lines = [number for number, size in enumerate(prose) if size]
        self._page: Range = 0, len(lines)
        self._heading = self._main_heading()
        self._bodies = [self._tree.holding_most(self._prose, share) for share in (0.5, 0.7, 0.9)]
        self._bodies.append(self._tree.holding_most(self._own, 0.6))

    def name_words(self, number: int) -> set[str]:
        """Of the tags, ids and classes around a line. Those that are around the page's text too are kept apart."""
        shared = set(self._tree.lineage(self._bodies[1]))
        lineage = self._tree.lineage(self._tree.holders[number])
        names = self._tree.names
        words = {word for element in lineage if element not in shared for word in _words_in(names[element])}
        nearest = [element for element in lineage if element in shared][:2]
        return words | {f"^{word}" for element in nearest for word in _words_in(names[element])}

    def numbers(self, number: int) -> list[float]:
        return [*self._of_line(number), *self._of_position(number), *self._of_surroundings(number), *self._of_page()]

    def _of_line(self, number: int) -> list[float]:
        line, holder = self._lines[number], self._tree.holders[number]
        words = set(line.text.casefold().split())
        return [
            self._regions[number],
            _sum(self._size, (number, number + 1)),
            _ratio(self._linked, self._size, (number, number + 1)),
            line.level,
            has_stop(line.text),
            self._copies[line.text],
            len(words & self._title) / max(len(words), 1),
            self._tree.names[holder].startswith("li"),
            self._tree.name_counts[self._tree.names[holder]],
        ]

    def _of_position(self, number: int) -> list[float]:
        tree, count, prose = self._tree, len(self._lines), self._prose_lines
        before, after = bisect_left(prose, number), bisect_right(prose, number)
        found = [
            number / count,
            self._share(self._own, (0, number)),
            self._share(self._prose, (0, number)),
            self._share(self._prose, (number + 1, count)),
            number - self._heading,
            number - prose[before - 1] if before else count,
            prose[after] - number if after < len(prose) else count,
        ]
        lineage = tree.lineage(tree.holders[number])
        for other in (*self._bodies, tree.holders[self._heading]):
            others = tree.lineage(other)
            shared = len(set(lineage).intersection(others))
            first, end = tree.ranges[other]
            found += [len(lineage) - shared, len(others) - shared, min(number - first, 0) + max(number + 1 - end, 0)]
        return found

    def _of_surroundings(self, number: int) -> list[float]:
        tree, count = self._tree, len(self._lines)
        ranges = [(max(number - near, 0), number) for near in NEAR]
        ranges += [(number + 1, min(number + 1 + near, count)) for near in NEAR]
        lineage, body = tree.lineage(tree.holders[number]), set(tree.lineage(self._bodies[1]))
        branch = next((element for element in reversed(lineage) if element not in body), lineage[0])
        elements = [next((one for one in lineage if tree.lines_in(one) >= least), 0) for least in WIDER] + [branch]
        found: list[float] = []
        for lines in (*ranges, *(tree.ranges[element] for element in elements)):
            length = max(lines[1] - lines[0], 1)
            found += [_sum(self._size, lines) / length, _sum(self._headings, lines) / length]
            found += [_ratio(column, self._size, lines) for column in (self._linked, self._own, self._prose)]
        for element in elements:
            found += [tree.lines_in(element), self._share(self._own, tree.ranges[element])]
            found += [self._share(self._prose, tree.ranges[element]), tree.name_counts[tree.names[element]]]
        return found

    def _of_page(self) -> list[float]:
        body = self._tree.ranges[self._bodies[0]]
        return [
            len(self._lines),
            self._prose[-1],
            _ratio(self._prose, self._own, self._page),
            _ratio(self._own, self._size, self._page),
            _ratio(self._prose, self._size, body),
            self._share(self._own, body),
        ]

    def _share(self, column: list[float], lines: Range) -> float:
        return _sum(column, lines) / max(column[-1], 1)

    def _main_heading(self) -> int:
        """The heading that is most like the title."""

        def likeness(number: int) -> tuple[bool, float]:
            line = self._lines[number]
            shared = len(self._title.intersection(line.text.casefold().split())) / max(len(self._title), 1)
            return self._regions[number] > Region.TEMPLATE, shared + (line.level == 1) / 2

        return max((n for n, line in enumerate(self._lines) if 0 < line.level <= 2), key=likeness, default=0)


class _Tree:
    """A page's block elements by number, each with the lines that it holds."""

    def __init__(self, content: Content) -> None:
        self.names = ("", *content.layout.names)
        self.name_counts = Counter(self.names)
        self.holders: list[int] = []  # by line
        self.ranges: list[Range] = [(0, len(content.lines))]
        self._parents = [0]
        current = 0
        for mark in content.layout.nesting:
            if mark == "(":
                self._parents.append(current)
                current = len(self.ranges)
                self.ranges.append((len(self.holders), 0))
            elif mark == ")":
                self.ranges[current] = self.ranges[current][0], len(self.holders)
                current = self._parents[current]
            else:
                self.holders.append(current)

    def lineage(self, element: int) -> list[int]:
        """The element and those around it, from the inside out."""
        found = [element]
        while found[-1]:
            found.append(self._parents[found[-1]])
        return found

    def lines_in(self, element: int) -> int:
        return self.ranges[element][1] - self.ranges[element][0]

    def holding_most(self, column: list[float], share: float) -> int:
        """The innermost element that has more than this share of the column."""
        least = share * column[-1]
        return max((n for n, (first, end) in enumerate(self.ranges) if column[end] - column[first] > least), default=0)


class Labels:
    """Which words of a line are a link's label. Only the labels are stored, not where they stand."""

    def __init__(self, labels: frozenset[str]) -> None:
        self._whole = labels
        self._shares: dict[str, float] = {}
        self._by_start: dict[str, list[str]] = {}
        for label in sorted(self._whole):
            if len(alike := self._by_start.setdefault(label.partition(" ")[0], [])) < MAX_ALIKE:
                alike.append(label)

    def within(self, text: str) -> list[str]:
        if text in self._whole:
            return [text]
        starts = self._by_start.keys() & text.split(" ")
        found = (max((one for one in self._by_start[word] if one in text), key=len, default="") for word in starts)
        return list(filter(None, found))

    def share_of(self, text: str) -> float:
        if text not in self._shares:
            self._shares[text] = min(sum(map(len, self.within(text))) / len(text), 1)
        return self._shares[text]


_shared_labels = lru_cache(2)(Labels)


def labels_of(content: Content) -> Labels:
    """The two versions of a page most often have the same, and most of their lines too."""
    return _shared_labels(frozenset(label for _, label in content.links if label))


@lru_cache(20_000)
def _words_in(name: str) -> frozenset[str]:
    return frozenset([re.split("[#.]", name)[0], *map(str.lower, _NAME_WORD.findall(name))])


def _sum(column: list[float], lines: Range) -> float:
    return column[lines[1]] - column[lines[0]]


def _ratio(part: list[float], whole: list[float], lines: Range) -> float:
    return _sum(part, lines) / max(_sum(whole, lines), 1)
