"""What differs on every request. Two answers of one moment show it, and the words around it mark its spot."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from crawler.content.boilerplate import PRICE
from crawler.content.extracted import Content
from crawler.content.numerals import AGO, CLOCK, shape
from graphstore.records import Change, Edit
from webdelta.changes.pair import Pair
from webdelta.changes.word_diff import Span, Words

VOLATILE = "volatile"
AROUND = 3  # words on each side that mark a spot
SHORT_LINE = 14  # words, in which "3 years ago" is a time stamp and no part of a story

_DIGITS = re.compile(r"\d+")


class Spot(NamedTuple):
    """Up to `most` words between two runs of others. With a `shape`, only its digits may differ."""

    before: str
    after: str
    most: int
    shape: str = ""


def spots_between(new: Content, again: Content) -> list[Spot]:
    """They were served within moments of each other."""
    word_diff = Pair("", new, again).word_diff
    words, spots = word_diff.old, []
    for start, end, other_start, other_end in _by_block(word_diff.spans, words):
        ours, theirs = words.text(start, end), word_diff.new.text(other_start, other_end)
        if shape(ours) == shape(theirs) and not CLOCK.search(ours):
            if not PRICE.search(words.text(max(words.line_start(start), start - 1), min(words.line_end(end), end + 1))):
                spots.append(Spot(*_around(words, start, end), end - start, shape(ours)))
            continue
        if CLOCK.search(ours):
            start, end = _with_date(words, start, end)
        spots.append(Spot(*_around(words, start, end), 2 * max(end - start, other_end - other_start) + 2))
    # A page that is all new on every request is not thereby never worth hearing of.
    return [spot for spot in spots if spot.before or spot.after]


def touched(change: Change, pair: Pair, spots: Collection[Spot]) -> list[Spot]:
    """The spots that hold a part of an edit which has no reason to be minor yet."""
    word_diff = pair.word_diff
    spans = [span for place, span in pair.spans_among(change.edits) if not change.edits[place].why]
    if not spans or not spots:
        return []
    found = []
    deleted = {word for start, end, _, _ in spans for word in range(start, end)}
    inserted = {word for _, _, start, end in spans for word in range(start, end)}
    for words, edited in ((word_diff.old, deleted), (word_diff.new, inserted)):
        found += [spot for spot, covered in _covered(words, spots).items() if not edited.isdisjoint(covered)]
    return list(dict.fromkeys(found))


def differing(first: Content, second: Content, spots: Collection[Spot]) -> list[Spot]:
    """The spots that two answers both have, with other words in them."""
    said = [
        {spot: [words.words[word] for word in covered] for spot, covered in _covered(words, spots).items()}
        for words in (Words(first.lines), Words(second.lines))
    ]
    return [spot for spot in said[0] if said[1].get(spot, said[0][spot]) != said[0][spot]]


def mark(change: Change, pair: Pair, spots: Collection[Spot]) -> None:
    if not spots:
        return
    word_diff = pair.word_diff
    old, new = (set[int]().union(*_covered(words, spots).values()) for words in (word_diff.old, word_diff.new))
    for place, (a, b, c, d) in pair.spans_among(change.edits):
        if old.issuperset(range(a, b)) and new.issuperset(range(c, d)):
            change.edits[place] = replace(change.edits[place], why=VOLATILE)


def mark_all(change: Change, pair: Pair) -> None:
    """For a page that answers with either version from one moment to the next."""
    for place, _ in pair.spans_among(change.edits):
        if not change.edits[place].why and "price" not in change.edits[place].signals:
            change.edits[place] = replace(change.edits[place], why=VOLATILE)


def mark_ages(change: Change, pair: Pair) -> None:
    for place, _ in pair.spans_among(change.edits):
        if _only_ages(change.edits[place]):
            change.edits[place] = replace(change.edits[place], why=VOLATILE)


def _only_ages(edit: Edit) -> bool:
    if len(f"{edit.before} {edit.deleted} {edit.after}".split()) > SHORT_LINE:
        return False
    old, new = (AGO.subn("", f"{edit.before} {text} {edit.after}") for text in (edit.deleted, edit.inserted))
    return old[1] > 0 and old[1] == new[1] and old[0].split() == new[0].split()


def _by_block(spans: Sequence[Span], words: Words) -> Iterator[Span]:
    """Two quotations share a word here and there by chance, and a third will not."""
    joined: list[Span] = []
    for span in spans:
        if joined and span[0] - joined[-1][1] < AROUND and not words.starts_line(span[0]):
            last = joined.pop()
            span = (last[0], span[1], last[2], span[3])
        joined.append(span)
    for start, end, other_start, other_end in joined:
        first, last_word = words.line_start(start), words.line_end(end)
        # Most of a line is taken for all of it, unless what is left is a caption such as "Tip:".
        if 2 * (end - start) > last_word - first > 2 * AROUND:
            lead = 0 if words.text(first, start).endswith(":") else start - first
            yield start - lead, last_word, other_start - lead, other_end + last_word - end
        else:
            yield start, end, other_start, other_end


def _with_date(words: Words, start: int, end: int) -> tuple[int, int]:
    """Within a moment only a clock's seconds differ. By tomorrow its date will too."""
    first, last = words.line_start(start), words.line_end(end)
    numbers = [p for p in range(max(first, start - 5), min(last, end + 5)) if _DIGITS.search(words.words[p])]
    if len(numbers) > 1 and any(re.search(r"\b20\d\d\b", words.words[p]) for p in numbers):
        # The names of the day and the month can come before the first number.
        names = [p for p in range(max(first, numbers[0] - 2), numbers[0]) if re.fullmatch(r"\w+,?", words.words[p])]
        return min(start, *names, *numbers), max(end, numbers[-1] + 1)
    return start, end


def _around(words: Words, start: int, end: int) -> tuple[str, str]:
    """Words of its own line are the same on every page that has it. The lines beside it are a last resort."""
    first = words.line_start(start)
    last = words.line_end(end) if end > start else end
    if first == start and last == end:
        first, last = 0, len(words.words)
    return shape(words.text(max(first, start - AROUND), start)), shape(words.text(end, min(last, end + AROUND)))


def _covered(words: Words, spots: Collection[Spot]) -> dict[Spot, list[int]]:
    """The places of the words that are in each spot that the page has."""
    covered: dict[Spot, list[int]] = {}
    if not spots:
        return covered
    shapes = shape(" ".join(words.words)).split(" ")
    places = defaultdict(list)
    for place, word in enumerate(shapes):
        places[word].append(place)
    for spot in spots:
        marker = (spot.before or spot.after).split()
        found = [place for place in places[marker[0]] if shapes[place : place + len(marker)] == marker]
        # Words that stand many times, as in a table, mark no one spot, unless they are a counter's caption.
        for place in found if len(found) == 1 or spot.shape else ():
            start = place + len(marker) if spot.before else words.line_start(max(place - 1, 0))
            end = _end_of(spot, start, shapes, words) if spot.before else place
            if 0 < end - start <= spot.most and spot.shape in ("", " ".join(shapes[start:end])):
                covered.setdefault(spot, []).extend(range(start, end))
    return covered


def _end_of(spot: Spot, start: int, shapes: list[str], words: Words) -> int:
    """At the words that follow it, or else at the end of its line. `start` if that is too far."""
    after = spot.after.split()
    for end in range(start, min(start + spot.most, len(shapes)) + 1):
        if shapes[end : end + len(after)] == after if after else end > start and words.starts_line(end):
            return end
    return start
