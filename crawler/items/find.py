"""All that a page lists, whatever its format."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from crawler.content.extract import Shown
from crawler.content.json_text import is_json_path
from crawler.content.page import Page
from crawler.content.text import Line, squeezed
from crawler.items import data, html_tables, structured
from crawler.items.cards import NUMBER, cards_of, item_of
from crawler.items.elements import Run, unmarked
from crawler.items.html_lists import Found, lists_of
from crawler.items.paging import paging_of, split
from crawler.items.product import shown_offer
from crawler.items.records import MAX_ITEMS, MAX_TITLE, TEXT, Listing, Record, clipped
from crawler.items.rows import counts_up, items_of, with_distinct_keys
from crawler.items.signs import signs_of
from crawler.urls import host_of, is_web, without_port

_EDGE = "\x0c\x85"  # around a record. Both count as white space
_MORE = re.compile(r'(?i)"(?:next\w*|has_?more)": (?!null|false|"")')


def listing_of(page: Page) -> Listing:
    """A watch that compares only some words of a page has no items there."""
    if page.rules.select_text:
        return Listing()
    paging = paging_of(page.url, page.linked)
    shown, is_numbered = page.extract.shown, False
    if shown:
        reader = _HtmlReader(page, shown, paging.name)
        found = lists_of(shown, reader.resolve, signs_of(page.regions, page.markup), paging.is_later)
        if found and shown.named is None and (page.offers or shown_offer(page).currency):
            # The tables on a product's own page only describe it.
            found = [one for one in found if one.is_linked]
        lists = reader.items(found)
        lists += _structured(page, [item for items in lists for item in items]) if shown.named is None else []
        is_numbered = any((parent := one.runs[0][0].parent) is not None and parent.tag == "ol" for one in found)
    else:
        lists = _of_document(page)
    lists = [with_distinct_keys([_without_ignored(page, item) for item in items]) for items in lists]
    items = [item for items in lists for item in items]
    # Another list of the page may show the same linked item in another way.
    with_distinct_keys([item for item in items if not item.url] if len(lists) > 1 else [])
    if not 0 < len(items) <= MAX_ITEMS:
        return Listing()
    is_window = bool(page.extract.entries) or (not shown and bool(_MORE.search(page.text)))
    is_numbered = is_numbered or any(items[0].counter for items in lists if items)
    ends = tuple(accumulate(len(items) for items in lists if items))
    return Listing(items, paging.name, paging.next, paging.is_later, is_window, is_numbered, ends)


def unseen_items(page: Page) -> list[str]:
    """What a page lists only in its structured data. That is compared too, as a price there is."""
    if page.rules.select or page.rules.select_text or page.rules.items or not page.is_html or page.offers:
        return []
    things = structured.listed_things(page.markup, page.target_of)
    return sorted(
        f"{one.title} {' '.join(map(str, one.fields.values()))}".strip() for one in things if one.title not in page.text
    )


class _HtmlReader:
    """Reads the records that were found in a page, and finds their lines."""

    def __init__(self, page: Page, shown: Shown, list_name: str) -> None:
        self._page = page
        self._shown = shown
        self._list_name = list_name
        self._host = without_port(host_of(page.url))

    def resolve(self, href: str) -> str | None:
        """A link to this page, or to another of its list, leads to no item."""
        target = self._page.target_of(href)
        if not target or target == self._page.url or not is_web(target):
            return None
        # `?p=123` is as often a post as it is a page of the list.
        is_near = target.startswith(self._list_name.partition("?")[0]) and not re.search(r"[?&]p=\d", target)
        return None if is_near and split(target)[0] == self._list_name else target

    def items(self, found: Sequence[Found]) -> list[list[Record]]:
        lists = [self._read(one) for one in found if len(one.runs) <= MAX_ITEMS]
        if records := [pair for pairs in lists for pair in pairs]:
            self._place(records)
        return [[item for _, item in pairs] for pairs in lists]

    def _read(self, found: Found) -> list[tuple[Run, Record]]:
        if found.kind == "cards":
            return self._cards(found)
        if found.kind == "table":
            rows = html_tables.table_rows([run[0] for run in found.runs], self.resolve)
        else:
            rows = html_tables.term_rows(found.runs, self.resolve)
        items = items_of([row for _, row in rows], self._host) if rows else []
        return [(run, item) for (run, _), item in zip(rows, items, strict=True)]

    def _cards(self, found: Found) -> list[tuple[Run, Record]]:
        cards = ((card.run, item_of(card, self._host)) for card in cards_of(found.runs, self.resolve))
        # Among records with links, what has only a few words is a heading.
        records = [(run, item) for run, item in cards if item and (item.url or item.fields or not found.is_linked)]
        if counts_up([item.fields.get(NUMBER, "") for _, item in records]):
            for _, item in records:
                item.counter = NUMBER
        elif self._shown.named is None and all(not item.url and [*item.fields] == [NUMBER] for _, item in records):
            return []  # figures with their captions
        return records

    def _place(self, records: list[tuple[Run, Record]]) -> None:
        """Marks in the tree show where each record's text starts and ends in that of the page."""
        for number, (run, _) in enumerate(records):
            if run[0].first_child is not None:
                run[0].first_child.insert_before(f"{_EDGE}{number}{_EDGE}")
                run[-1].insert_child(f"{_EDGE}{number}{_EDGE}")
        parts = "".join(top.text() for top in self._shown.tops).split(_EDGE)
        offsets = accumulate(len(squeezed(unmarked(text))) for text in parts[::2])
        lines = self._page.uncut_lines
        starts = [0, *accumulate(len(line.text) - line.text.count(" ") for line in lines)]
        renumbered = self._page.compared_line_numbers
        opened: dict[str, int] = {}
        for mark, offset in zip(parts[1::2], offsets, strict=False):
            if mark in opened and mark.isdecimal() and int(mark) < len(records) and opened[mark] < offset <= starts[-1]:
                first, end = bisect_right(starts, opened[mark]) - 1, bisect_left(starts, offset)
                records[int(mark)][1].lines = renumbered[first], renumbered[end]
            opened[mark] = offset


def _structured(page: Page, shown: list[Record]) -> list[list[Record]]:
    """A list in JSON-LD counts unless the page shows it too."""
    if page.offers or page.rules.select:
        heading = next((line.text for line in page.compared_lines if line.level == 1), page.title)
        return [structured.variants(page.compared_offers, heading)]
    known = {name for item in shown for name in (item.title, item.url) if name}
    things = structured.listed_things(page.markup, page.target_of)
    return [] if any(one.title in known or one.url in known for one in things) else [things]


def _of_document(page: Page) -> list[list[Record]]:
    compared, lines = page.extract.region or page.extract, page.compared_lines
    if compared.entries:
        return [_entries(page, compared.entries, lines)]

    def resolve(href: str) -> str | None:
        return target if (target := page.target_of(href)) and is_web(target) else None

    if compared.parts:
        named = [selector for selector in page.rules.items if is_json_path(selector)]
        is_off = page.rules.items and not named
        rows = (
            []
            if is_off
            else list(data.json_rows(page.extract.parts if named else compared.parts, lines, named, resolve))
        )
    else:
        rows = [] if page.rules.items else list(data.table_rows(lines, resolve))
    return [items_of(one, without_port(host_of(page.url))) for one in rows if one]


def _entries(page: Page, entries: Sequence[tuple[str, str, int]], lines: list[Line]) -> list[Record]:
    """A feed's dates are not compared, so they are no field."""
    numbers, items = page.compared_line_numbers, []
    ends = [*(start for _, _, start in entries[1:]), len(numbers) - 1]
    for (href, id, start), end in zip(entries, ends, strict=True):
        first, last = numbers[min(start, len(numbers) - 1)], numbers[min(end, len(numbers) - 1)]
        if texts := [line.text for line in lines[first:last]]:
            url, rest = page.target_of(href) if href else None, clipped(" ".join(texts[1:]))
            title = clipped(texts[0], MAX_TITLE)
            items.append(Record(url or id or title, title, url, {TEXT: rest} if rest else {}, (first, last)))
    return items


def _without_ignored(page: Page, item: Record) -> Record:
    if page.rules.ignore_text and page.is_html:
        item.key = item.key if item.url else page.without_ignored(item.key) or item.key
        item.title = page.without_ignored(item.title) or item.title
        cut = {
            name: page.without_ignored(value) if isinstance(value, str) else value
            for name, value in item.fields.items()
        }
        item.fields = {name: value for name, value in cut.items() if value != ""}
    return item
