"""The words and phrases that a site has gained and lost between two snapshots, by the number of its pages.

A page is one string of tokens with a space on both sides of each, so a term is found in it as a substring.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from crawler.content.extract import Region
from crawler.words import GLUE, run_on, spaced
from graphstore import texts
from graphstore.database import Database
from graphstore.records import Snapshot
from graphstore.tables import StoredTable
from webdelta.history.phrases import with_plain_marks
from webdelta.history.texts import Texts
from webdelta.records import Term
from webdelta.watch.policy import QueryPolicy

MOST_TERMS = 100  # that were gained, and as many that were lost
MOST_TRIED = 3000  # seeds of each kind
LONGEST = 24  # tokens in a term
TELLING = 16  # bytes, from which a term counts in full
EXPLAINED = 0.8  # of a part's gain or loss. A phrase with so much of it stands for the part
REPEATED = 5  # pages at least, and over half of all, for a line that markup does not place to be template

Gram = tuple[str, ...]
Page = list[str]  # the tokens of each line

_STOP = "|"  # for any punctuation that ends a phrase
_MARKS = "\u0300-\u036f\u0590-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0ece\u102b-\u103e\u17b4-\u17d3"
_LETTER = rf"\w{_MARKS}{GLUE}"
_JOINERS = "-'./"  # between two letters, as in "don't" or "1.4.3", they are tokens of their own
_PUNCTUATION = re.compile(rf"[^{_LETTER}\s](?:(?<![{_LETTER}][{_JOINERS}])|(?![{_LETTER}]))")
_JOINED = re.compile(f" ([{_JOINERS}]) ")


class _Edited(NamedTuple):
    """A page that has changed: its two versions, and the lines that stayed, went and came. Each is one string."""

    before: str
    after: str
    kept: str
    went: str
    came: str

    @classmethod
    def of(cls, before: Page, after: Page) -> "_Edited":
        was, now = set(before), set(after)
        return cls(*map(_joined, (before, after, was & now, was - now, now - was)))


def terms_between(db: Database, watch: str, policy: QueryPolicy, old: Snapshot, new: Snapshot) -> list[Term]:
    """The most telling first."""
    before, after = _pages(db, watch, policy, (old.number, new.number))
    pairs = ((before.get(url, []), after.get(url, [])) for url in sorted({*before, *after}))
    changed = [_Edited.of(was, now) for was, now in pairs if was != now]
    pages = list(map(_joined, after.values()))
    gains = _gains(changed)
    holding = _holding(pages, gains)
    sizes = len(before), len(after)

    def weight(gram: Gram) -> tuple[float, int, Gram]:
        return _weight("".join(gram), holding[gram] - gains[gram], holding[gram], *sizes), len(gram), gram

    site = _Site(changed, pages)
    found: list[Term] = []
    for sign in (1, -1):
        seeds = heapq.nlargest(MOST_TRIED, (gram for gram, gain in gains.items() if gain * sign > 0), key=weight)
        found += site.terms((gram, gains[gram]) for gram in seeds if weight(gram)[0] > 0)
    return sorted(found, key=lambda term: -_weight(term.term, term.old, term.new, *sizes))


def _pages(db: Database, watch: str, policy: QueryPolicy, numbers: Sequence[int]) -> list[dict[str, Page]]:
    """The main content of the relevant pages, in each of these snapshots."""
    relevant = [set(StoredTable(db, watch, number).relevant()) for number in numbers]
    sides: list[dict[str, list[tuple[str, int]]]] = [{} for _ in numbers]
    for version, lines, regions in Texts(db, watch, policy).lines(texts.versions(db, watch, max(numbers), numbers)):
        own = [line for line in zip(lines, regions, strict=True) if line[1] > Region.TEMPLATE]
        for number, urls, side in zip(numbers, relevant, sides, strict=True):
            if version.since <= number < version.until and version.url in urls:
                side[version.url] = own
    template = set[tuple[str, int]]().union(*map(_repeated, sides))
    tokens = cache(_tokens)
    return [
        {url: [tokens(one[0]) for one in own if one not in template] for url, own in side.items()} for side in sides
    ]


def _repeated(pages: dict[str, list[tuple[str, int]]]) -> set[tuple[str, int]]:
    unsure = Counter(line for own in pages.values() for line in set(own) if line[1] == Region.UNSURE)
    return {line for line, count in unsure.items() if count >= REPEATED and count > len(pages) / 2}


def _tokens(line: str) -> str:
    text = _PUNCTUATION.sub(f" {_STOP} ", with_plain_marks(line).lower())
    for joiner in _JOINERS:
        text = text.replace(joiner, f" {joiner} ")
    return " ".join(spaced(text).replace(GLUE, "").split())


def _joined(lines: Iterable[str]) -> str:
    return f" {f' {_STOP} '.join(lines)} "


def _grams(text: str) -> Iterator[Iterable[Gram]]:
    """Of one, two and three tokens."""
    tokens = text.split()
    return (zip(*(tokens[start:] for start in range(size)), strict=False) for size in (1, 2, 3))


def _is_term(gram: Gram) -> bool:
    is_letter = len(gram) == len(gram[0]) == 1 and gram[0].isascii()  # such as the end of "don't"
    return _STOP not in gram and gram[0] not in _JOINERS and gram[-1] not in _JOINERS and not is_letter


def _gains(changed: list[_Edited]) -> dict[Gram, int]:
    """In pages, and negative for a loss. Where there are enough, only those of several pages."""
    gains = Counter[Gram]()
    for page in changed:
        went, came = (set[Gram]().union(*_grams(lines)) for lines in (page.went, page.came))
        gains.update(gram for gram in came - went if f" {' '.join(gram)} " not in page.kept)
        gains.subtract(gram for gram in went - came if f" {' '.join(gram)} " not in page.kept)
    several = {gram: gain for gram, gain in gains.items() if abs(gain) > 1 and _is_term(gram)}
    return several if len(several) >= MOST_TRIED else {g: gain for g, gain in gains.items() if gain and _is_term(g)}


def _holding(pages: list[str], wanted: dict[Gram, int]) -> Counter[Gram]:
    counts, known = Counter[Gram](), set(wanted)
    for page in pages:
        for grams in _grams(page):
            counts.update(known.intersection(grams))
    return counts


def _weight(term: str, old: int, new: int, old_pages: int, new_pages: int) -> float:
    """How telling it is: 0 for a term that has only grown or shrunk with the site, and little for a short one.

    Dunning's log-likelihood ratio alone would put a fall from 2 pages to none above one from 10 to 7.
    """
    # A page more on each side gives a watch of one page something to go by.
    old_pages, new_pages = old_pages + 1, new_pages + 1
    if (new - old) * (new / new_pages - old / old_pages) <= 0:
        return 0
    share = (old + new) / (old_pages + new_pages)
    cells = [(old, old_pages * share), (new, new_pages * share)]
    cells += [(old_pages - old, old_pages * (1 - share)), (new_pages - new, new_pages * (1 - share))]
    surprise = 2 * sum(seen * math.log(seen / expected) for seen, expected in cells if seen)
    moved = min(abs(new - old), abs(new - old * new_pages / old_pages))
    return (surprise + moved**2 * (1 - share) ** 2) * min(len(term.encode()) / TELLING, 1) ** 2


class _Site:
    """Grows each seed into the longest phrase that has come or gone with it."""

    def __init__(self, changed: list[_Edited], pages: list[str]) -> None:
        self._changed = changed
        self._pages = pages

    def terms(self, seeds: Iterable[tuple[Gram, int]]) -> Iterator[Term]:
        told: list[tuple[str, int]] = []
        for gram, gain in seeds:
            seed = f" {' '.join(gram)} "
            if any(_stands_for(*one, seed, gain) for one in told):
                continue
            phrase, own = self._grown(seed, gain)
            if own and not any(_stands_for(*one, phrase, own) for one in told):
                told.append((phrase, own))
                new = sum(phrase in page for page in self._pages)
                yield Term(_written(phrase), new - own, new)
            if len(told) == MOST_TERMS:
                return

    def _grown(self, seed: str, gain: int) -> tuple[str, int]:
        # A phrase can come or go only in a line that did, and those are far quicker to search.
        holding = [(page.before, page.after) for page in self._changed if seed in page.went or seed in page.came]
        moved = [pair[gain > 0] for pair in holding if seed not in pair[gain < 0]]

        def gain_of(phrase: str) -> int:
            return sum((phrase in after) - (phrase in before) for before, after in holding)

        phrase = seed
        for leftwards in (False, True):
            while phrase.count(" ") <= LONGEST and (longer := _commonest_longer(phrase, moved, leftwards)):
                if gain_of(longer) / gain < EXPLAINED:
                    break
                phrase = longer
        return phrase, gain_of(phrase)


def _commonest_longer(phrase: str, pages: list[str], leftwards: bool) -> str | None:
    """With one more word, and the joiner that leads to it."""
    counts = Counter[str]()
    for page in pages[:50]:
        if (start := page.find(phrase)) >= 0:
            end = start + len(phrase)
            beside = (
                page[max(start - 200, 0) : start].split()[:-3:-1] if leftwards else page[end : end + 200].split()[:2]
            )
            step = beside if beside and beside[0] in _JOINERS else beside[:1]
            if step and _STOP not in step:
                counts[f" {' '.join(step[::-1])}{phrase}" if leftwards else f"{phrase}{' '.join(step)} "] += 1
    return max(sorted(counts), key=counts.__getitem__, default=None)


def _stands_for(told: str, told_gain: int, other: str, gain: int) -> bool:
    """For its parts, and for the longer phrases that it is in."""
    return (other in told and told_gain / gain >= EXPLAINED) or (told in other and told_gain / gain >= 1)


def _written(phrase: str) -> str:
    return run_on(_JOINED.sub(r"\1", phrase).split())
