"""Evidence that a line is template, where the markup does not say so: its kind, the rest of the site, and a model."""

from collections.abc import Callable, Set
from functools import cached_property, partial
from itertools import islice

from crawler.content.announcements import has_stop
from crawler.content.boilerplate import MENU_LABEL, MENU_LINKS, PRICE
from crawler.content.extract import Region
from crawler.content.extracted import Content
from webdelta.changes import vocabulary
from webdelta.changes.line_features import Labels, labels_of
from webdelta.changes.main_content import MainContent

UNLIKELY = 0.09  # chance of being main content, below which a line is template
IF_REPEATED = 0.2  # the factor of that chance for a line that the site's other pages have too
IN_TEMPLATE = 0.2  # and for one that the markup calls template
STATE = 30  # characters. Plain text so short may be a price or a stock state, which other pages share too
COPYRIGHT = 160  # characters in a line that is only that
PROSE = 60  # bytes in a sentence that belongs to a document
BESIDE_PRICE = 8  # lines, which may tell whether the thing can be had
LINKED = 0.7  # of a line's text, if it is made of links
MAX_COPIES = 20  # of a label, that are looked at

Repeated = Callable[[], Set[str]]


class Evidence:
    """What speaks for or against each line of one version being template. All of it is worked out when asked for."""

    def __init__(self, content: Content, repeated: Repeated) -> None:
        """`repeated` gives the texts of the lines that stand on many other pages of the site."""
        self._content = content
        self._texts, self._regions = content.regions.texts, content.regions.lines
        self._model = MainContent(content)
        self._repeated = repeated

    def chance(self, line: int) -> float:
        """That it is main content."""
        if self._regions[line] > Region.MAIN:
            return 1
        return self._model.chance(line) * (IN_TEMPLATE if self._regions[line] <= Region.TEMPLATE else 1)

    def is_furniture(self, line: int) -> bool:
        """A menu, a list of languages or a © line, around the page's own text."""
        if self._regions[line] not in (Region.UNSURE, Region.MAIN) or not self._prose:
            return self._regions[line] <= Region.TEMPLATE
        text = self._texts[line]
        if self._regions[line] == Region.UNSURE and "©" in text and len(text) <= COPYRIGHT:
            return not self._prose[0] < line < self._prose[-1]
        if self._prose[0] <= line <= self._prose[-1]:
            return False
        run = self._run_of_links(line)
        if len(set(vocabulary.LANGUAGES.findall(" ".join(self._texts[n] for n in run).casefold()))) >= 2:
            return True
        is_menu = sum(len(self._labels.within(self._texts[n])) for n in run) >= MENU_LINKS
        return is_menu and self._regions[line] == Region.UNSURE and self._is_at_an_end(run)

    def is_unlikely(self, line: int) -> bool:
        return self._regions[line] <= Region.TEMPLATE or (self._may_be(line) and self.chance(line) < UNLIKELY)

    def is_repeated(self, line: int) -> bool:
        """Whether it is template for standing on many pages. A sentence inside `main` takes more than that."""
        if self._regions[line] <= Region.TEMPLATE:
            return True
        text = self._texts[line]
        if not self._may_be(line) or text not in self._repeated() or not self._has_more_of_its_own:
            return False
        is_telling = self._labels.share_of(text) >= LINKED or (
            self._regions[line] == Region.UNSURE and len(text) > STATE
        )
        return is_telling or self.chance(line) * IF_REPEATED < UNLIKELY

    def is_among_repeated_links(self, line: int) -> bool:
        """Whether it is a link in a menu that other pages have."""
        others = [n for n in self._run_of_links(line) if n != line and abs(n - line) <= 2]
        return self._regions[line] == Region.UNSURE and len(others) >= 2 and all(map(self.is_repeated, others))

    def is_below_text(self, line: int) -> bool:
        """Whether the page's own text has ended before this line."""
        return bool(self._prose) and self._prose[0] < line >= self._prose[-1]

    def lines_with(self, label: str) -> list[int]:
        """Where a link with this label may stand, outside what the markup calls template."""
        lines = self._content.main_lines
        whole = [n for n in self._lines_by_text.get(label, ()) if n in lines]
        return whole[:MAX_COPIES] or list(islice((n for n in lines if label and label in self._texts[n]), MAX_COPIES))

    def _may_be(self, line: int) -> bool:
        near = self._texts[max(line - BESIDE_PRICE, 0) : line + BESIDE_PRICE + 1]
        is_offer = len(self._texts[line]) <= STATE and any(PRICE.search(text[:200]) for text in near)
        return self._regions[line] <= Region.MAIN and not is_offer

    def _is_at_an_end(self, run: range) -> bool:
        """Above the page's heading, or just above its © line and under no heading of its own."""
        if run.stop <= self._prose[0]:
            heading = next(
                (n for n, line in enumerate(self._content.lines) if line.level and not self._is_links(n)), -1
            )
            return run.stop <= heading <= self._prose[0]
        is_last = any("©" in text for text in self._texts[run.start - 1 : run.stop + 1])
        return is_last and len(run) == 1 and not self._content.lines[run.start - 1].level

    def _run_of_links(self, line: int) -> range:
        """The lines around this one that are short links, or the options of one list. Empty if it is no such line."""
        if not self._is_links(line):
            return range(0)
        start = next((n + 1 for n in range(line - 1, max(line - 200, -1), -1) if not self._is_links(n)), 0)
        end = min(line + 200, len(self._texts))
        return range(max(start, line - 200), next((n for n in range(line + 1, end) if not self._is_links(n)), end))

    def _is_links(self, line: int) -> bool:
        text = self._texts[line]
        labels = self._labels.within(text)
        is_short = len(text.encode()) <= 2 * MENU_LABEL * max(len(labels), 1)
        return is_short and (self._labels.share_of(text) >= LINKED or line in self._options)

    @cached_property
    def _options(self) -> set[int]:
        layout = self._content.layout
        places = layout.places() if any(name.startswith("option") for name in layout.names) else []
        return {line for line, place in enumerate(places) if place and place[-1].startswith("option")}

    @cached_property
    def _prose(self) -> list[int]:
        """The first and the last of the lines that are sentences of the page's own: the long ones, if it has any."""
        lines = self._content.main_lines
        for least in (PROSE, 0):
            is_own = partial(self._is_own_sentence, least)
            if (first := next(filter(is_own, lines), None)) is not None:
                return [first, next(filter(is_own, reversed(lines)))]
        return []

    def _is_own_sentence(self, least: int, line: int) -> bool:
        text = self._texts[line]
        is_sentence = len(text.encode()) >= least and (has_stop(text) or len(text) > 2 * PROSE) and "©" not in text
        return is_sentence and self._labels.share_of(text) < LINKED

    @cached_property
    def _has_more_of_its_own(self) -> bool:
        """Or the other pages are copies of this one, and what they share is their content."""
        plain = [text for n in self._content.main_lines if self._labels.share_of(text := self._texts[n]) < LINKED]
        shared = sum(len(text) for text in plain if text in self._repeated())
        return sum(map(len, plain)) > 1.25 * shared + PROSE // 2

    @cached_property
    def _lines_by_text(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for line, text in enumerate(self._texts):
            found.setdefault(text, []).append(line)
        return found

    @cached_property
    def _labels(self) -> Labels:
        return labels_of(self._content)
