"""Which changed pages are asked for a second time, and what a watch remembers of the answers.

A remembered spot says whom to ask. It makes an edit minor only on a page that bears it out.
"""

import json
from collections import Counter
from collections.abc import Callable

from crawler.content.extracted import Content
from crawler.content.numerals import shape
from crawler.records import link_key
from graphstore.records import Change, Edit
from webdelta.changes import volatile
from webdelta.changes.pair import Pair
from webdelta.changes.volatile import Spot

# Pages with no remembered spot are asked until so many have shown nothing new. An edit of a number gets more tries.
TRIES = 3
TRIES_FOR_NUMBERS = 8
MAX_EXPLORED = 25
MAX_REFUTED = 25  # pages that are asked in vain for the sake of other pages' spots
REPEATS = 4  # requests for a page with a spot of its own, since a rotating block may show the same twice
REPEATS_ON_RETURN = 10  # and for one that has gone back to earlier words, of which there may be only two
# Pages that must bear a spot out in one snapshot, and none refute it, before those that did before are spared.
SAMPLE = 25
MAX_SPOTS = 100

AskAgain = Callable[[Change, Content], Content | None]  # is given the new version, in case the answer is the same
Spots = dict[Spot, set[int]]
"""The least recent first, each with the `link_key` of the pages on which it differed when they were last asked."""


def spots_from_json(text: str) -> Spots:
    return {Spot(*row[:4]): set(row[4:]) for row in json.loads(text)}


def spots_as_json(spots: Spots) -> str:
    return json.dumps([[*spot, *sorted(pages)] for spot, pages in list(spots.items())[-MAX_SPOTS:]])


class SecondRequests:
    """Marks the volatile edits of one delta, and brings `spots` up to date."""

    def __init__(self, spots: Spots, ask_again: AskAgain | None) -> None:
        self._spots = spots
        self._ask_again = ask_again
        self._explored = self._explored_in_vain = self._refuted_pages = self._refuted_returns = 0
        self._confirmed = Counter[Spot]()
        self._refuted: set[Spot] = set()

    def mark(self, change: Change, pair: Pair, returns: bool) -> None:
        """`returns` is whether the page has gone back to words that it had before."""
        suspects = volatile.touched(change, pair, self._spots)
        own = [spot for spot in suspects if link_key(change.url) in self._spots[spot]]
        if not self._ask_again:
            volatile.mark(change, pair, own)
            return
        volatile.mark(change, pair, [one for one in own if self._confirmed[one] >= SAMPLE and one not in self._refuted])
        if not _major_edits(change):
            return
        if returns and (own or self._refuted_returns < TRIES):
            self._refuted_returns += not self._ask(self._ask_again, change, pair, suspects, own, returns)
        elif own or (suspects and self._refuted_pages < MAX_REFUTED):
            self._refuted_pages += not self._ask(self._ask_again, change, pair, suspects, own)
        elif self._may_explore(change):
            known = set(self._spots)
            self._explored += 1
            self._explored_in_vain += known.issuperset(self._ask(self._ask_again, change, pair, [], []))

    def _may_explore(self, change: Change) -> bool:
        numbers = any(shape(edit.deleted) == shape(edit.inserted) for edit in _major_edits(change))
        return self._explored < MAX_EXPLORED and self._explored_in_vain < (TRIES_FOR_NUMBERS if numbers else TRIES)

    def _ask(
        self, ask: AskAgain, change: Change, pair: Pair, suspects: list[Spot], own: list[Spot], returns: bool = False
    ) -> list[Spot]:
        """Give the spots in which the page differs from one request to the next."""
        found: list[Spot] = []
        for _ in range(REPEATS_ON_RETURN if returns else REPEATS if own else 1):
            if (again := ask(change, pair.new)) is None:
                break
            # An answer from a cache, or from a server that is not yet updated, shows a change and no noise.
            if returns or again.lines != pair.old.lines:
                found += volatile.spots_between(pair.new, again)
            found += volatile.differing(pair.new, again, own)
            volatile.mark(change, pair, found)
            if returns and again.lines == pair.old.lines:
                volatile.mark_all(change, pair)
            if not _major_edits(change) or (found and set(own) <= set(found)):
                break
        self._remember(link_key(change.url), suspects, found)
        return found

    def _remember(self, page: int, suspects: list[Spot], found: list[Spot]) -> None:
        for spot in dict.fromkeys(found):
            self._spots[spot] = self._spots.pop(spot, set())
            self._spots[spot].add(page)
            self._confirmed[spot] += 1
        for spot in set(suspects).difference(found):
            self._refuted.add(spot)
            self._spots[spot].discard(page)
            if not self._spots[spot]:
                del self._spots[spot]


def _major_edits(change: Change) -> list[Edit]:
    return [edit for edit in change.edits if not edit.why]
