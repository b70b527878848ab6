"""Why an edit or a link change in one page is minor. One with no reason is major."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from crawler.content.announcements import has_stop, is_sentence
from crawler.content.extract import Region
from crawler.content.regions import Regions
from crawler.content.text import squeezed
from webdelta.changes.cosmetics import plain_address, read_alike, recased
from webdelta.changes.word_diff import Span, WordDiff, Words

STATE = 30  # characters. Plain text so short may be a price or a stock state, which other pages share too.
REWORDED = 70  # percent of their characters that two lines share, if one is the other in new words
AROUND = 2  # words on each side of an edit, which decide whether a space has meaning

Why = Literal["template", "cosmetic"]


@dataclass(frozen=True, slots=True)
class Whys:
    """Why each of a page's edits and link changes is minor, or None for one that is major."""

    edits: list[Why | None]  # one for each of the wording's spans
    links: dict[str, Why | None]  # for each target that was added, removed or relabelled

    @property
    def major(self) -> bool:
        return None in self.edits or None in self.links.values()


def whys(word_diff: WordDiff, old: Regions, new: Regions, repeated: Set[str] = frozenset()) -> Whys:
    """`repeated` has the texts of lines that stand on many of the site's other pages. The title always matters."""
    before = _Side(word_diff.old, old, repeated)
    after = _Side(word_diff.new, new, repeated)
    labels = recased(old.links.keys(), new.links.keys())
    edits = _with_announcements(_of_edits(word_diff, before, after, labels), word_diff, before, after)
    return Whys(edits, _of_links(before, after, labels))


class _Side:
    """The lines of one version, in the order in which they were compared."""

    def __init__(self, words: Words, places: Regions, repeated: Set[str]) -> None:
        self._words = words
        self.texts = texts = words.texts
        self._starts = words.starts
        self.places = list(places.lines)
        self.links = places.links
        self.unannouncing = places.unannouncing
        if repeated:
            self._place_repeated(places.texts, repeated)
        if texts != places.texts:  # the watch ignores order
            greatest = {text: place for place, text in sorted(zip(self.places, places.texts, strict=True))}
            self.places = [greatest[text] for text in texts]

    def _place_repeated(self, texts: list[str], repeated: Set[str]) -> None:
        """Repeated lines are template from each end of the page up to the first line that is the page's own."""
        labels = {label for _, label in self.links}
        placed = set()
        for order in (range(len(texts)), reversed(range(len(texts)))):
            for n in order:
                if self.places[n] <= Region.TEMPLATE:
                    continue
                if self.places[n] != Region.UNSURE or texts[n] not in repeated:
                    break
                if len(texts[n]) > STATE or texts[n] in labels or "©" in texts[n]:
                    self.places[n] = Region.TEMPLATE
                    placed.add(texts[n])
        placed -= self.texts_in(Region.UNSURE, texts)
        self.links = {
            link: Region.TEMPLATE if place == Region.UNSURE and link[1] in placed else place
            for link, place in self.links.items()
        }

    def texts_in(self, place: Region, texts: list[str] | None = None) -> set[str]:
        return {text for text, found in zip(texts or self.texts, self.places, strict=True) if found == place}

    def lines_of(self, start: int, end: int) -> range:
        """The lines that hold these words."""
        return range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)) if start < end else range(0)

    def around(self, start: int, end: int) -> list[str]:
        start, end = max(0, start - AROUND), min(self._starts[-1], end + AROUND)
        found = []
        for n in self.lines_of(start, end):
            found.append(self._words.text(max(start, self._starts[n]), min(end, self._starts[n + 1])))
        return found

    def document(self, other: "_Side") -> list[tuple[str, int]]:
        """What is not template. A line of unsure place that the other version has in its template is that too."""
        known = other.texts_in(Region.TEMPLATE) - other.texts_in(Region.UNSURE) - other.texts_in(Region.MAIN)
        return [
            (text, place)
            for text, place in zip(self.texts, self.places, strict=True)
            if place > Region.UNSURE or (place == Region.UNSURE and text not in known)
        ]


def _of_edits(word_diff: WordDiff, old: _Side, new: _Side, labels: dict[str, str]) -> list[Why | None]:
    found: list[Why | None] = []
    for i, i_end, j, j_end in word_diff.spans:
        was, now = old.lines_of(i, i_end), new.lines_of(j, j_end)
        place = max([old.places[n] for n in was] + [new.places[n] for n in now])
        relabelled = labels and [labels.get(old.texts[n]) for n in was] == [new.texts[n] for n in now]
        if place <= Region.TEMPLATE:
            found.append("template")
        elif place <= Region.MAIN and (relabelled or read_alike(old.around(i, i_end), new.around(j, j_end))):
            found.append("cosmetic")
        else:
            found.append(None)
    if None not in found:
        return _with_misaligned(found, word_diff, old, new) if found else found
    if _same_document(old.document(new), new.document(old)):
        # A redesign: the text has only moved past the template, or was aligned with words of it.
        return [why or "template" for why in found]
    return found


def _same_document(old: list[tuple[str, int]], new: list[tuple[str, int]]) -> bool:
    exact = [" ".join(text for text, place in side if place > Region.MAIN) for side in (old, new)]
    return exact[0] == exact[1] and read_alike([text for text, _ in old], [text for text, _ in new])


def _with_misaligned(found: list[Why | None], word_diff: WordDiff, old: _Side, new: _Side) -> list[Why | None]:
    """When a new item of a listing stands next to its copy in a sidebar, either can be taken for the new one."""
    before, after = (
        Counter(text for text, place in zip(side.texts, side.places, strict=True) if place >= Region.MAIN)
        for side in (old, new)
    )
    if before == after:
        return found
    for index, (i, i_end, j, j_end) in enumerate(word_diff.spans):
        texts = [old.texts[n] for n in old.lines_of(i, i_end)] + [new.texts[n] for n in new.lines_of(j, j_end)]
        if found[index] == "template" and any(before[text] != after[text] for text in texts):
            found[index] = None
    return found


def _with_announcements(found: list[Why | None], word_diff: WordDiff, old: _Side, new: _Side) -> list[Why | None]:
    if "template" not in found:
        return found
    announcements = _Announcements(old, new)
    return [
        None if why == "template" and announcements.are_in(span, word_diff.new) else why
        for why, span in zip(found, word_diff.spans, strict=True)
    ]


class _Announcements:
    """A new sentence in the template matters, unless it is a link, a control, or an old one in other words."""

    def __init__(self, old: _Side, new: _Side) -> None:
        self._new = new
        self._lost = list(set(old.texts) - set(new.texts))
        self._before = squeezed("".join(old.texts))
        self._labels = {squeezed(label) for _, label in new.links if label}
        self._silent = sorted(self._labels | new.unannouncing, key=len, reverse=True)
        self._first_own = next((n for n, place in enumerate(new.places) if place > Region.TEMPLATE), 0)

    def are_in(self, span: Span, words: Words) -> bool:
        old_start, old_end, start, end = span
        lines = [n for n in self._new.lines_of(start, end) if self._new.places[n] != Region.NEVER]
        if len(lines) == 1 and old_start == old_end:
            if self._is_banner_link(lines[0]):
                return True
            if not (words.starts_line(start) and words.starts_line(end)):
                added = words.text(start, end)  # to a line that was there
                return has_stop(added) and self._is_new_sentence(added)
        texts = (self._new.texts[n] for n in lines)
        return any(self._is_new_sentence(text) and not self._is_reworded(text) for text in texts)

    def _is_new_sentence(self, text: str) -> bool:
        letters = squeezed(text)
        if not is_sentence(text) or letters in self._before or any(letters in part for part in self._silent):
            return False
        return is_sentence(_without(text, self._silent))

    def _is_reworded(self, text: str) -> bool:
        return bool(extractOne(text, self._lost, scorer=ratio, score_cutoff=REWORDED))

    def _is_banner_link(self, number: int) -> bool:
        """A sentence that is a link, above the content, and not one of a list of headlines."""
        texts = self._new.texts
        letters = squeezed(texts[number])
        if number >= self._first_own or letters in self._before or any(letters in t for t in self._new.unannouncing):
            return False
        near = texts[max(number - 1, 0) : number + 2]
        return [text for text in near if squeezed(text) in self._labels and is_sentence(text)] == [texts[number]]


def _without(text: str, parts: list[str]) -> str:
    """The `parts` have no white space, and are found whatever white space the text has in them."""
    places = [place for place, character in enumerate(text) if not character.isspace()]
    letters, characters = squeezed(text), list(text)
    for part in parts:
        if (start := letters.find(part)) >= 0:
            for place in places[start : start + len(part)]:
                characters[place] = " "
    return "".join(characters)


def _of_links(old: _Side, new: _Side, labels: dict[str, str]) -> dict[str, Why | None]:
    found: dict[str, Why | None] = {}
    for side, other in ((old, new), (new, old)):
        lone = side.links.keys() - other.links.keys()
        others: dict[str, list[str]] = {}
        if any(side.links[link] > Region.TEMPLATE for link in lone):
            for target, label in other.links.keys() - side.links.keys():
                others.setdefault(plain_address(target), []).append(label)
        for target, label in sorted(lone):
            place = side.links[target, label]
            why: Why | None = None
            if place <= Region.TEMPLATE:
                why = "template"
            elif place < Region.ALWAYS:
                twins = ([labels.get(twin, twin)] for twin in others.get(plain_address(target), []))
                why = "cosmetic" if any(read_alike([labels.get(label, label)], twin) for twin in twins) else None
            if why is None or target not in found:
                found[target] = why
    return found
