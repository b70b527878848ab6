"""One changed page that lists items: which of its lines they account for, and what that makes of its edits."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from crawler.content.extracted import Content
from crawler.content.numerals import AGO, numbers_in, shape
from crawler.items.paging import split
from crawler.items.records import Record
from graphstore.records import Change, Item, LinkChange
from webdelta.changes.echoes import ECHO
from webdelta.changes.excerpts import excerpt
from webdelta.changes.pair import Pair
from webdelta.changes.residue import Lines, meet, residue, touched_lines

OLD, NEW = 0, 1
OWN_WORDS = 25  # that a later page of a list has besides its items
COUNTER_WORDS = 12  # in a line that counts a list's items

_RANK = re.compile(r"^#?\d{1,6}[.)]? (?:\| )?")


class ListedPage:
    """Tell it which items are accounted for, and then call `mark`."""

    def __init__(self, change: Change, pair: Pair) -> None:
        self.change = change
        self.pair = pair
        self.listings = pair.old.listing, pair.new.listing
        self.name = self.listings[NEW].name or self.listings[OLD].name
        self._sides = pair.old, pair.new
        self._records = [defaultdict[str, list[Record]](list) for _ in self._sides]  # by key
        for records, listing in zip(self._records, self.listings, strict=True):
            for record in listing.items:
                records[record.key].append(record)
        self._accounted: Lines = set(), set()
        self._told: Lines = set(), set()
        self._targets: dict[str, bool] = {}  # of the items that are accounted for: whether they are told here

    @property
    def is_later_page(self) -> bool:
        return any(listing.is_later for listing in self.listings)

    def has(self, side: int, key: str) -> bool:
        return key in self._records[side]

    def counter(self, side: int, key: str) -> str:
        return next((record.counter for record in self._records[side].get(key, ())), "")

    def shows(self, side: int, item: Item) -> bool:
        """Whether it stands on that version of the page all the same, where it was not taken for an item."""
        has_link = not item.url or item.url in self._link_targets[side]
        return has_link and f" {item.title} " in self._other_text[side]

    def matters(self, *items: tuple[int, Item]) -> bool:
        """Whether an edit of these items is more than noise. Each comes with its side."""
        change = self.change
        if change.change != "modified":
            return change.reason != "rerouted"
        lines = self._lines_of(*items)
        if self.pair.old.any_order or not any(lines):
            return True
        return meet(lines, self._edited) or any(item.url in self._relinked for _, item in items)

    def account_for(self, *items: tuple[int, Item], is_told: bool = False) -> None:
        """With `is_told`, this page's change tells of them."""
        for side, lines in enumerate(self._lines_of(*items)):
            self._accounted[side].update(lines)
            self._told[side].update(lines if is_told else ())
        self._targets |= {item.url: is_told for _, item in items if item.url}

    def mark(self, sizes: tuple[int, int], moves: tuple[int, int]) -> None:
        """The list had and has so many items in all, and so many came and went."""
        change, has_news = self.change, any(self._accounted) or any(moves)
        if change.change != "modified":
            is_only_a_part = self.is_later_page and all(sizes) and self._own_words() <= OWN_WORDS
            change.why = [] if change.items else [ECHO] if is_only_a_part else change.why
            return
        if self.pair.old.any_order or not (has_news or self._is_reordered()):
            return
        self._account_for_unchanged()
        left = residue(self.pair, self._accounted, _plain)
        if has_news:
            self._account_for_counts(left, sizes, moves)
            left = residue(self.pair, self._accounted, _plain)
        why, others = (
            ECHO if has_news else "cosmetic",
            change.edits[: len(change.edits) - len(self.pair.word_diff.spans)],
        )
        for number, touched in touched_lines(change, self.pair):
            edit = change.edits[number]
            if meet(touched, left):
                others.append(edit)
            if edit.why in ("", ECHO) and meet(touched, self._told):
                change.edits[number] = replace(edit, why="")
            elif not edit.why and not meet(touched, left):
                change.edits[number] = replace(edit, why=why)
        change.links = [self._marked(link, why) for link in change.links]
        change.besides = excerpt([edit for edit in others if not edit.why], change.title) if change.items else ""

    def _lines_of(self, *items: tuple[int, Item]) -> Lines:
        found: Lines = set(), set()
        for side, item in items:
            for record in self._records[side].get(item.key, ()):
                found[side].update(range(*record.lines))
        return found

    @cached_property
    def _edited(self) -> Lines:
        found: Lines = set(), set()
        for number, (old, new) in touched_lines(self.change, self.pair):
            if self.change.edits[number].why in ("", ECHO):
                found[OLD].update(old)
                found[NEW].update(new)
        return found

    @cached_property
    def _relinked(self) -> set[str]:
        return {link.target for link in self.change.links if link.why in ("", ECHO)}

    @cached_property
    def _link_targets(self) -> list[set[str]]:
        return [{target for target, _ in side.links} for side in self._sides]

    @cached_property
    def _other_text(self) -> list[str]:
        return [f" {' '.join(_other_lines(side))} " for side in self._sides]

    def _own_words(self) -> int:
        return sum(len(text.split()) for text in self._other_text)

    def _is_reordered(self) -> bool:
        old, new = ([record.key for record in listing.items] for listing in self.listings)
        return old != new and not any(listing.is_numbered for listing in self.listings)

    def _account_for_unchanged(self) -> None:
        for key in self._records[OLD].keys() & self._records[NEW].keys():
            old, new = ([n for record in records[key] for n in range(*record.lines)] for records in self._records)
            if [_plain(self.pair.old.lines[n].text) for n in old] == [_plain(self.pair.new.lines[n].text) for n in new]:
                self._accounted[OLD].update(old)
                self._accounted[NEW].update(new)

    def _account_for_counts(self, left: Lines, sizes: tuple[int, int], moves: tuple[int, int]) -> None:
        """The pager, and lines such as "Showing 1-10 of 24"."""
        texts = [{n: side.lines[n].text for n in sorted(lines)} for side, lines in zip(self._sides, left, strict=True)]
        pager = {
            word for side in self._sides for link in side.links if self._pages_on(link[0]) for word in link[1].split()
        }
        for side, lines in enumerate(texts):
            is_pager = (
                n for n, text in lines.items() if pager and all(_is_of_pager(word, pager) for word in text.split())
            )
            self._accounted[side].update(is_pager)
        alike = defaultdict[str, tuple[list[int], list[int]]](lambda: ([], []))
        for side, lines in enumerate(texts):
            for n in (n for n, text in lines.items() if len(text.split()) <= COUNTER_WORDS):
                alike[shape(lines[n])][side].append(n)
        for was, now in (both for old, new in alike.values() for both in zip(old, new, strict=False)):
            if self._counts(texts[OLD][was], texts[NEW][now], sizes, moves):
                self._accounted[OLD].add(was)
                self._accounted[NEW].add(now)

    def _counts(self, old: str, new: str, sizes: tuple[int, int], moves: tuple[int, int]) -> bool:
        steps = [(a, b) for a, b in zip(numbers_in(old), numbers_in(new), strict=False) if a != b]
        came, went = moves
        has_size = sizes in steps or any(
            a > sizes[OLD] and b - a == came - went for a, b in steps if self.listings[NEW].next
        )
        is_tab = any(label and label in new and self._is_of_list(target) for target, label in self.pair.new.links)
        return (has_size or is_tab) and all(abs(b - a) <= came + went for a, b in steps)

    def _is_of_list(self, target: str) -> bool:
        return split(target)[0].partition("?")[0] == self.name.partition("?")[0]

    def _pages_on(self, target: str) -> bool:
        return self._is_of_list(target) and (split(target)[1] is not None or self.is_later_page)

    @cached_property
    def _accounted_text(self) -> str:
        sides = zip(self._sides, self._accounted, strict=True)
        return "\n".join(side.lines[n].text for side, lines in sides for n in lines)

    def _marked(self, link: LinkChange, why: str) -> LinkChange:
        if link.why in ("", ECHO) and link.target in self._targets:
            return replace(link, why="" if self._targets[link.target] else why)
        if link.why or why != ECHO:
            return link
        # Any other link of an item came or went with it, unless one with the same label has taken its place.
        labels = [label for label in (link.old_label, link.new_label) if label]
        is_inside = bool(labels) and all(label in self._accounted_text for label in labels) and not self._is_swap(link)
        return replace(link, why=why) if is_inside or self._pages_on(link.target) else link

    def _is_swap(self, link: LinkChange) -> bool:
        label = link.old_label or link.new_label
        return link.change != "relabelled" and label in self._swapped and self._accounted_text.count(str(label)) <= 2

    @cached_property
    def _swapped(self) -> set[str | None]:
        links = self.change.links
        return {one.old_label for one in links if one.change == "removed"} & {
            one.new_label for one in links if one.change == "added"
        }


def _plain(text: str) -> str:
    """Without a rank, an age, or the comma that JSON puts after all but the last."""
    return AGO.sub("", _RANK.sub("", text)).rstrip(",") if " " in text else text.rstrip(",")


def _other_lines(side: Content) -> list[str]:
    inside = {n for record in side.listing.items for n in range(*record.lines)}
    return [side.lines[n].text for n in side.main_lines if n not in inside]


def _is_of_pager(word: str, labels: set[str]) -> bool:
    return word in labels or not any(map(str.isalpha, word))
