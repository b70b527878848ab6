"""Why an edit or a link change in one page is minor. One with no reason is major."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cache
from typing import Literal

from crawler.content.extract import Region
from crawler.content.extracted import Content
from graphstore.records import Edit
from webdelta.changes.addresses import destination
from webdelta.changes.announcements import Announcements
from webdelta.changes.cosmetics import in_one_order, read_alike, recased
from webdelta.changes.pair import Pair
from webdelta.changes.repeats import Repeats, RepeatsOf
from webdelta.changes.signals import DECISIVE, signals_of
from webdelta.changes.template import Evidence
from webdelta.changes.word_diff import WordDiff, Words

AROUND = 2  # words on each side of an edit, which decide whether a space has meaning
MAX_EXAMINED = 300  # edits, or links, of one page. With more, it is major whatever the rest are
ANNOUNCED = 0.7  # the chance that a new sentence in the template is news, and no slogan
WEIGHED = 3  # of an edit's lines on each side

Why = Literal["template", "cosmetic"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """On one edit or link change."""

    why: Why | None  # it is minor
    chance: float  # that it is in the main content
    announces: bool = False


def verdicts(
    pair: Pair, repeats: RepeatsOf = Repeats, redirects: Mapping[str, str] = {}
) -> tuple[list[Verdict], dict[str, Verdict]]:
    """One for each of the wording's spans, and one for each target that was added, removed or relabelled."""
    word_diff, repeats = pair.word_diff, cache(repeats)
    old = _Side(word_diff.old, pair.old, Evidence(pair.old, lambda: repeats().old))
    new = _Side(word_diff.new, pair.new, Evidence(pair.new, lambda: repeats().new))
    labels = recased(pair.old.links, pair.new.links)
    whys = _of_edits(word_diff, old, new, labels)
    if None in whys and _only_reordered(pair):
        whys = [why or "cosmetic" for why in whys]
    announcements, found = Announcements(pair), []
    is_examined = whys.count(None) <= MAX_EXAMINED
    for why, span, edit in zip(whys, word_diff.spans, pair.text_edits, strict=True):
        lines = old.own_lines(*span[:2]), new.own_lines(*span[2:])
        regions = {side.regions.lines[n] for side, own in zip((pair.old, pair.new), lines, strict=True) for n in own}
        is_doubtful = is_examined and not why and max(regions) > Region.TEMPLATE
        if is_doubtful and _is_template(edit, lines, old.evidence, new.evidence, repeats):
            why = "template"
        if why == "template" and announcements.are_in(span):
            found.append(Verdict(None, ANNOUNCED, announces=True))
        else:
            chance = _chance(lines, old, new) if len(whys) <= MAX_EXAMINED else 1
            found.append(Verdict(why, chance, regions == {Region.ALERT}))
    return found, _of_links(old, new, labels, redirects)


class _Side:
    """The lines of one version, in the order in which they were compared."""

    def __init__(self, words: Words, content: Content, evidence: Evidence) -> None:
        self._words = words
        self.texts = words.texts
        self._starts = words.starts
        self.links = content.regions.links
        self.evidence = evidence
        regions = content.regions
        self._numbers: range | list[int] = range(len(self.texts))  # that each has in the page
        if self.texts != regions.texts:  # the watch ignores order
            greatest = {regions.texts[n]: n for n in sorted(self._numbers, key=regions.lines.__getitem__)}
            self._numbers = [greatest[text] for text in self.texts]
        self.places = [regions.lines[number] for number in self._numbers]

    def own_lines(self, start: int, end: int) -> list[int]:
        """The lines that hold these words or would, by their numbers in the page."""
        return [self._numbers[line] for line in sorted(self._words.lines_of(start, end))]

    def texts_in(self, place: Region) -> set[str]:
        return {text for text, found in zip(self.texts, self.places, strict=True) if found == place}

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
        elif place <= Region.ALERT and (relabelled or read_alike(old.around(i, i_end), new.around(j, j_end))):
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
    exact = [" ".join(text for text, place in side if place > Region.ALERT) for side in (old, new)]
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


def _only_reordered(pair: Pair) -> bool:
    old, new = pair.old, pair.new
    if not (old.layout.nesting and new.layout.nesting) or Region.RULED in old.regions.lines:
        return False
    before, after = (Counter(side.regions.texts[n] for n in side.main_lines) for side in (old, new))
    return before == after and in_one_order(old) == in_one_order(new)


def _is_template(
    edit: Edit, lines: tuple[list[int], list[int]], old: Evidence, new: Evidence, repeats: RepeatsOf
) -> bool:
    """By other evidence than the markup. It takes more for a number or a "not", since one can be all that changes."""
    was, now = lines
    if all(map(old.is_furniture, was)) and all(map(new.is_furniture, now)):
        return True
    if not DECISIVE.isdisjoint(signals_of(edit)):
        return False
    if all(map(old.is_unlikely, was)) and all(map(new.is_unlikely, now)):
        return True
    before = all(old.is_repeated(line) or old.is_among_repeated_links(line) for line in was)
    after = all(new.is_repeated(line) or new.is_among_repeated_links(line) for line in now)
    # A line that only this page has come to say differently is its own.
    return (before and after) or (bool(was and now) and (before or after) and repeats().is_either)


def _chance(lines: tuple[list[int], list[int]], old: _Side, new: _Side) -> float:
    sides = zip((old.evidence, new.evidence), lines, strict=True)
    return max(side.chance(line) for side, found in sides for line in found[:: len(found) // WEIGHED + 1])


def _of_links(old: _Side, new: _Side, labels: dict[str, str], redirects: Mapping[str, str]) -> dict[str, Verdict]:
    @cache
    def leads_to(target: str) -> str:
        return destination(redirects.get(target, target))

    found: dict[str, Verdict] = {}
    for side, other in ((old, new), (new, old)):
        lone = side.links.keys() - other.links.keys()
        doubtful = sum(side.links[link] > Region.TEMPLATE for link in lone)
        others: dict[str, Set[str]] = {}
        for target, label in other.links.keys() - side.links.keys() if doubtful else ():
            others[leads_to(target)] = {labels.get(label, label), *others.get(leads_to(target), ())}
        for target, label in sorted(lone):
            place, verdict = side.links[target, label], Verdict(None, 1)
            twins = others.get(leads_to(target), ()) if Region.TEMPLATE < place < Region.ALWAYS else ()
            if place <= Region.TEMPLATE:
                verdict = Verdict("template", 0)
            elif any(read_alike([labels.get(label, label)], [twin]) for twin in twins):
                verdict = Verdict("cosmetic", 1)
            elif place <= Region.MAIN and doubtful <= MAX_EXAMINED:
                verdict = _by_its_lines(side.evidence, label)
            if verdict.why is None or target not in found:
                found[target] = verdict
    return found


def _by_its_lines(evidence: Evidence, label: str) -> Verdict:
    tests = evidence.is_furniture, evidence.is_unlikely, evidence.is_repeated, evidence.is_among_repeated_links
    if not (lines := evidence.lines_with(label)):
        return Verdict(None, 1)
    is_template = all(any(test(line) for test in tests) for line in lines)
    return Verdict("template" if is_template else None, max(map(evidence.chance, lines[:WEIGHED])))
