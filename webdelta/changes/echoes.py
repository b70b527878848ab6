"""A listing, archive or feed that only repeats what the delta tells of the pages that it lists.

An item is a line that is a link, with the lines under it. What its page's own change accounts for is
taken out of both versions; an edit is an echo if it touches nothing that then still differs.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from crawler.content.extracted import Content
from crawler.content.text import Line
from graphstore.records import Change, Edit, LinkChange
from webdelta.changes.pair import Pair
from webdelta.changes.residue import meet, residue, touched_lines
from webdelta.changes.site_wide import core
from webdelta.changes.word_diff import WordDiff
from webdelta.records import parts_of

ECHO = "echo"
CAPTION = 8  # words in a date or a category that stands above an item's link
OWN_WORDS = 25  # that a listing has besides its items

Items = dict[str, list[int]]  # by target, the places of its lines


@dataclass
class _Listing:
    change: Change
    pair: Pair
    old: Items
    new: Items
    told: set[str] = field(default_factory=set)  # the items that are accounted for

    @property
    def moving(self) -> dict[str, bool]:
        """Whether each item that is on one side only has come."""
        return {url: url in self.new for url in self.old.keys() ^ self.new.keys()}


class Echoes:
    """Finds the edits of listings that only repeat another change of the delta."""

    def __init__(self, changes: Sequence[Change], watched: set[str], redirects: Mapping[str, str]) -> None:
        """`watched` are the pages of the new table."""
        self._changes = {change.url: change for change in changes if change.reason != "rerouted"}
        self._watched = watched
        self._redirects = redirects
        self._listings: list[_Listing] = []

    def note(self, change: Change, pair: Pair) -> None:
        """Keep the page if it may be a listing."""
        if all(part.why for part in parts_of(change)):
            return
        listing = _Listing(change, pair, self._items(pair.url, pair.old), self._items(pair.url, pair.new))
        if change.change != "modified" and _own_words(listing) > OWN_WORDS:
            return
        if any(url in self._watched or url in self._changes for url in listing.moving) or self._reworded(listing):
            self._listings.append(listing)

    def mark(self) -> None:
        """Once every change has been noted."""
        moves = Counter(move for listing in self._listings for move in listing.moving.items())
        modified = [listing for listing in self._listings if listing.change.change == "modified"]
        listed = {url for listing in modified for url in listing.moving}
        whole = [one for one in self._listings if one.change.change != "modified" and _only_lists(one, listed)]
        for listing in whole:
            listing.change.why = [ECHO]
        for listing in self._listings:
            listing.told = {url for url, came in listing.moving.items() if self._came_or_went(url, came)}
        if any(listing.told for listing in self._listings):
            for listing in self._listings:
                self._add_shifts(listing, moves)
        for listing in modified:
            listing.told |= {url for url in self._reworded(listing) if self._repeats(listing, url)}
            _mark(listing, self._redirects)
        for listing in (*modified, *whole):
            if listing.change.why or any(part.why == ECHO for part in parts_of(listing.change)):
                for source in (self._changes[url] for url in listing.told if url in self._changes):
                    source.echoed_in += [listing.change.url]

    def _came_or_went(self, url: str, came: bool) -> bool:
        source = self._changes.get(url)
        return source is not None and source.change == ("added" if came else "removed") and not source.why

    def _add_shifts(self, listing: _Listing, moves: Counter[tuple[str, bool]]) -> None:
        """An item goes on to the next page, or off the end, to make room for one that has come; or the reverse."""
        unchanged = {url: came for url, came in listing.moving.items() if url in self._watched}
        listing.told |= {url for url, came in unchanged.items() if moves[url, not came]}
        room = Counter(listing.moving[url] for url in listing.told)
        for came in (True, False):
            others = sorted(url for url in unchanged.keys() - listing.told if unchanged[url] == came)
            if len(others) <= room[not came]:
                listing.told.update(others)

    def _reworded(self, listing: _Listing) -> list[str]:
        """The items on both sides whose page is modified, and whose lines differ."""
        both = (url for url in listing.old.keys() & listing.new.keys() if url in self._changes)
        return [url for url in both if len({tuple(side) for side in _lines_of(listing, url)}) > 1]

    def _repeats(self, listing: _Listing, url: str) -> bool:
        told = {core(edit.deleted, edit.inserted) for edit in self._changes[url].edits if not edit.why}
        edits = WordDiff(*_lines_of(listing, url)).edits()
        others = [edit for edit in edits if core(edit.deleted, edit.inserted) not in told]
        return len(others) < len(edits) and all(map(_only_cut_elsewhere, others))

    def _items(self, url: str, content: Content) -> Items:
        targets = {label or target: target for target, label in sorted(content.links) if target != url}
        lines, main = content.lines, content.main_lines
        heads = [place for place in main if lines[place].text in targets]
        # Under headings, a line that is a link is a tag, a date or "Read more".
        heads = [place for place in heads if lines[place].level] or heads
        usual = max((after - before for before, after in pairwise(heads)), default=0)
        items: Items = {}
        for head, end in pairwise([*heads, len(lines)]):
            target = targets[lines[head].text]
            places = items.setdefault(self._redirects.get(target, target), [])
            places += [place for place in _extent(lines, head, end, usual) if place in main]
        return items


def _only_lists(listing: _Listing, listed: set[str]) -> bool:
    """Whether a page that came or went has only items that other listings gain or lose, and is none itself."""
    change = listing.change
    return listing.moving.keys() <= listed and not (change.url in listed or change.moved_from or change.moved_to)


def _own_words(listing: _Listing) -> int:
    """Of a page that came or went, the words that are in no item."""
    content, items = (listing.pair.new, listing.new) if listing.new else (listing.pair.old, listing.old)
    inside = {place for places in items.values() for place in places}
    return sum(len(content.lines[place].text.split()) for place in content.main_lines if place not in inside)


def _extent(lines: list[Line], head: int, end: int, usual: int) -> Iterator[int]:
    level = lines[head].level
    if head and (level or usual > 1) and not lines[head - 1].level and len(lines[head - 1].text.split()) <= CAPTION:
        yield head - 1
    yield head
    for place in range(head + 1, end if level else min(end, head + min(usual, 4))):
        if 0 < lines[place].level <= (level or 6):
            return
        yield place


def _lines_of(listing: _Listing, url: str) -> tuple[list[Line], list[Line]]:
    old, new = listing.pair.old.lines, listing.pair.new.lines
    return [old[place] for place in listing.old[url]], [new[place] for place in listing.new[url]]


def _only_cut_elsewhere(edit: Edit) -> bool:
    """A summary of so many words ends sooner or later when a word comes or goes."""
    ending = f"{edit.deleted} {edit.inserted} {edit.after[:8]}"
    return ("…" in ending or "..." in ending) and len(ending.split()) <= 10


def _mark(listing: _Listing, redirects: Mapping[str, str]) -> None:
    change, pair = listing.change, listing.pair
    sides = ((pair.old, listing.old), (pair.new, listing.new))
    told = [{place for url in listing.told for place in items.get(url, ())} for _, items in sides]
    if not any(told):
        return
    left = residue(pair, (told[0], told[1]))
    for number, touched in touched_lines(change, pair):
        if not change.edits[number].why and not meet(touched, left):
            change.edits[number] = replace(change.edits[number], why=ECHO)
    said = "\n".join(side.lines[p].text for (side, _), places in zip(sides, told, strict=True) for p in places)

    def echoes(link: LinkChange) -> bool:
        label = link.new_label or link.old_label
        inside = link.change != "relabelled" and bool(label) and str(label) in said and not any(left)
        return not link.why and (inside or redirects.get(link.target, link.target) in listing.told)

    change.links = [replace(link, why=ECHO) if echoes(link) else link for link in change.links]
