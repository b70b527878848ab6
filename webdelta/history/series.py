"""The values of pages and the prices of items as series, each unbroken by a change of address."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from crawler.items.records import PRICE
from graphstore.changes import History
from graphstore.records import Series


def series_of(history: History, name: str, pages: list[str], of_pages: bool) -> Iterator[Series]:
    """Those whose URL or title holds one of `pages`, or all. An item's own page, if it has a price, stands for it."""
    found = {one.url: one for one in history.series(name)} if of_pages else {}
    for one in history.item_prices() if name == PRICE else ():
        if one.url not in found or all(span[2] is None for span in found[one.url].spans):
            found[one.url] = one
    wanted = [text.lower() for text in pages]
    for parts in _chains(sorted(found.values(), key=lambda one: one.url)):
        if not wanted or any(text in f"{one.url} {one.title}".lower() for one in parts for text in wanted):
            yield replace(parts[-1], spans=[span for one in parts for span in one.spans])


def _chains(series: list[Series]) -> Iterator[list[Series]]:
    """One series goes on as another if that alone begins, under the same title, where it alone ends."""
    ends, starts = defaultdict[tuple[str, int], list[Series]](list), defaultdict[tuple[str, int], list[Series]](list)
    for one in series:
        starts[one.title, one.spans[0][0]].append(one)
        ends[one.title, one.spans[-1][1]].append(one)
    before = {
        new[0].url: ends[joint][0] for joint, new in starts.items() if joint[0] and len(new) == 1 == len(ends[joint])
    }
    continued = {one.url for one in before.values()}
    for last in (one for one in series if one.url not in continued):
        parts = [last]
        while parts[0].url in before:
            parts.insert(0, before[parts[0].url])
        yield parts
