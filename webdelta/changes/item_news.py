"""Tell each item that came, went or changed once: on its own page's change, or else on that of a page that lists it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from crawler.content.offers import SOLD_OUT
from crawler.items.records import AVAILABILITY, TEXT
from crawler.records import ItemRow
from graphstore.records import Change, Edit, Item, ItemDifference, ListDifferences
from webdelta.changes.excerpts import excerpt
from webdelta.changes.listed_page import NEW, OLD, ListedPage
from webdelta.changes.pair import Pair
from webdelta.changes.shifts import shifted
from webdelta.records import CHANGES

MANY = 3  # items. If so many leave a list empty, or all change alike, the page's edits tell of it instead
NEARLY_ALL = 0.8
STATE_WORDS = 3

Listed = Mapping[str, Sequence[ItemRow]]
Compare = Callable[[Callable[[bool], Listed]], ListDifferences]
"""Finds the items that differ. It may ask for those of the changed pages, on the old side or the new."""


class ItemNews:
    """Give it every change with `note`, and then call `tell`."""

    def __init__(self, changes: Sequence[Change], redirects: Mapping[str, str], states: Mapping[str, str]) -> None:
        """`states` are the last states of the pages that are no longer watched."""
        self._changes = {change.url: change for change in changes}
        self._redirects = redirects
        self._states = states
        self._pages: dict[str, ListedPage] = {}
        self.carriers: set[str] = set()  # the pages whose change matters for its items

    def note(self, change: Change, pair: Pair) -> None:
        old, new = pair.old.listing, pair.new.listing
        is_paged = bool(new.items) and bool(new.next or new.is_later)
        if is_paged or [one.digest for one in old.items] != [one.digest for one in new.items]:
            self._pages[change.url] = ListedPage(change, pair)

    def tell(self, compare: Compare) -> None:
        if not self._pages:
            return
        found = compare(lambda side: {url: page.listings[side].rows() for url, page in self._pages.items()})
        shifts = shifted(self._pages, found)
        news = []
        for difference in found.items:
            if difference.change == "moved" or id(difference) in shifts:
                self._account_for_move(difference)
            elif item := self._as_news(difference):
                news.append((difference, item))
        moves = defaultdict[str, Counter[str]](Counter)
        for difference, item in _without_masses(news, found):
            if self._tell(difference, item, found):
                moves[item.list][str(item.change)] += 1
        for page in self._pages.values():
            counts = moves[page.name]
            page.mark(found.sizes.get(page.name, (0, 0)), (counts["added"], counts["removed"]))
            order = {record.key: n for side in page.listings for n, record in enumerate(side.items)}
            page.change.items.sort(key=lambda item: (CHANGES.index(str(item.change)), order.get(item.key, 0)))

    def _places(self, difference: ItemDifference) -> Iterator[tuple[ListedPage, list[tuple[int, Item]]]]:
        """The changed pages that list it, each with its versions there."""
        by_page: dict[str, list[tuple[int, Item]]] = defaultdict(list)
        for side, items in ((NEW, difference.now), (OLD, difference.was)):
            for item in items:
                by_page[item.listed_on].append((side, item))
        return ((self._pages[url], items) for url, items in by_page.items() if url in self._pages)

    def _account_for_move(self, difference: ItemDifference) -> None:
        """Only a move between the pages of one list is nothing. One from list to list is an edit of both."""
        for page, items in self._places(difference):
            was, now = (
                {item.listed_on for item in side if item.list == page.name} for side in (difference.was, difference.now)
            )
            # One with no old version is back from a page that could not be read.
            if len(items) == 1 and (difference.change != "moved" or (was - now and now - was) or not difference.was):
                page.account_for(*items)

    def _as_news(self, difference: ItemDifference) -> Item | None:
        if difference.change != "modified":
            item, other = difference.item, OLD if difference.change == "added" else NEW
            page = self._pages.get(item.listed_on)
            return None if page and page.shows(other, item) else replace(item, change=difference.change)
        for now in difference.now:
            earlier = [one for one in difference.was if one.list == now.list] or difference.was[
                : now.key != difference.was[0].key
            ]
            was = next((one for one in earlier if one.listed_on == now.listed_on), earlier[0] if earlier else None)
            if was and (modified := self._modified(was, now)):
                return modified
        self._account_for_move(replace(difference, change="moved"))
        return None

    def _modified(self, was: Item, now: Item) -> Item | None:
        """None if only its markup, its number in the list, or the parameters of its link differ."""
        pages = ((side, self._pages.get(item.listed_on), item) for side, item in enumerate((was, now)))
        counters = {page.counter(side, item.key) for side, page, item in pages if page}
        old, new = ({name: value for name, value in item.fields.items() if name not in counters} for item in (was, now))
        is_moved = bool(was.url and now.url) and str(was.url).partition("?")[0] != str(now.url).partition("?")[0]
        is_swapped = old.keys() == new.keys() and old != new
        if not (is_moved or is_swapped) and _words(was.title, old) == _words(now.title, new):
            return None
        fields = now.fields
        if old.get(AVAILABILITY) in SOLD_OUT and AVAILABILITY not in new:
            fields = fields | {AVAILABILITY: "InStock"}
        old_title, old_url = was.title if was.title != now.title else None, was.url if is_moved else None
        return replace(
            now, fields=fields, change="modified", old_fields=was.fields, old_title=old_title, old_url=old_url
        )

    def _tell(self, difference: ItemDifference, item: Item, found: ListDifferences) -> bool:
        places = [(page, items) for page, items in self._places(difference) if page.matters(*items)]
        if item.list in found.resumed and not places:
            places += [(page, []) for page in self._pages.values() if page.name == item.list]
        own = self._own_change(item)
        # A page that came or went tells of all that it lists, unless it is one more page of a list.
        listing = next((page for page, _ in places if page.change.change == "modified" or page.is_later_page), None)
        carrier = (own or (listing and listing.change)) if places else None
        if not carrier:
            return False
        if own and item.change == "removed" and own.reason != "gone":
            item = replace(
                item, last_state=self._states.get(own.url) or last_state(own.edits * (own.change == "modified"))
            )
        carrier.items.append(item)
        if item.url or own or not places[0][1]:
            self.carriers.add(carrier.url)
        for page, items in places:
            if page.change is carrier or item.change != "modified" or _says_the_same(items, item):
                page.account_for(*items, is_told=page.change is carrier)
                if page.change is not carrier and page.change.url not in carrier.echoed_in:
                    carrier.echoed_in.append(page.change.url)
        return True

    def _own_change(self, item: Item) -> Change | None:
        """That of the page which it links to, if that is news too."""
        own = self._changes.get(self._redirects.get(item.url or "", item.url or ""))
        if not own or own.why or own.reason == "rerouted" or own.moved_to:
            return None
        if own.change == "modified":
            return own if any(not edit.why for edit in own.edits) else None
        return own if own.change == item.change or own.moved_from else None


def last_state(edits: Sequence[Edit]) -> str:
    """What became of a page, such as `Open → Closed`."""
    # A badge beside the heading is easily taken for part of the template.
    for edit in (edit for edit in edits if not edit.why or (edit.why == "template" and edit.headings)):
        sides = edit.deleted, edit.inserted
        if all(0 < len(text.split()) <= STATE_WORDS and not re.search(r"\d", text) for text in sides):
            return " → ".join(sides)
    return excerpt([edit for edit in edits if not edit.why])


def _words(title: str, fields: Mapping[str, object]) -> set[str]:
    return {word for text in (title, *fields.values()) for word in str(text).split() if any(map(str.isalnum, word))}


def _says_the_same(versions: list[tuple[int, Item]], told: Item) -> bool:
    """Whether another page that lists an item shows no change of it besides the one that is told."""
    if len(versions) != 2:
        return True
    now, was = (_words(item.title, item.fields) for _, item in versions)
    return now - was <= _words(told.title, told.fields) and was - now <= _words(
        told.old_title or told.title, told.old_fields or {}
    )


def _without_masses(
    news: list[tuple[ItemDifference, Item]], found: ListDifferences
) -> Iterator[tuple[ItemDifference, Item]]:
    """Without the items of a list that has turned empty, and without what a redesign has done to all of a list."""
    counts = Counter((item.list, item.change) for _, item in news)
    for difference, item in news:
        (was, now), count = found.sizes[item.list], counts[item.list, item.change]
        if item.change == "removed":
            has_none_left = count >= was if item.list not in found.resumed else counts[item.list, "added"] >= now
            is_mass = has_none_left and (item.list in found.resumed or (count >= MANY and not now))
        else:
            is_all = item.change == "modified" and count >= max(MANY, NEARLY_ALL * (now - counts[item.list, "added"]))
            is_mass = is_all and not _has_new_value(item)
        if not is_mass:
            yield difference, item


def _has_new_value(item: Item) -> bool:
    old = item.old_fields or {}
    return any(name != TEXT and name in old and old[name] != value for name, value in item.fields.items())
