"""Items that only crossed the end of what is read of a list: pushed off it by new ones, or pulled onto it."""

from collections.abc import Mapping
from itertools import pairwise, takewhile

from graphstore.records import ItemDifference, ListDifferences
from webdelta.changes.listed_page import NEW, OLD, ListedPage


def shifted(pages: Mapping[str, ListedPage], found: ListDifferences) -> set[int]:
    """The `id` of each such difference."""
    lone: dict[tuple[int, str, str], ItemDifference] = {}  # by side, page and key
    turnover: dict[str, list[int]] = {name: [0, 0] for name in found.sizes}  # how many went and came
    for one in found.items:
        if one.change in ("added", "removed"):
            side, items = (NEW, one.now) if one.change == "added" else (OLD, one.was)
            lone |= {(side, item.listed_on, item.key): one for item in items}
            for name in {item.list for item in items}:
                turnover[name][side] += 1
    shifts: set[int] = set()
    for page in pages.values():
        went, came = (_tails(page, side, lone) for side in (OLD, NEW))
        all_went, all_came = turnover.get(page.name, (0, 0))
        is_unread = bool(page.listings[NEW].next) and page.listings[NEW].next not in found.read
        if is_unread or page.listings[NEW].is_window or _is_replaced(pages, page, lone):
            room = all_came - (len(came) if len(came) < len(page.listings[NEW].items) else 0)
            shifts.update(map(id, went[:room]))
        else:
            # The latest few of an archive that is watched too.
            shifts.update(id(one) for one in went[:all_came] if {i.list for i in one.now} & {i.list for i in one.was})
        was_cut = bool(page.listings[OLD].next) and page.listings[OLD].next not in found.read
        if was_cut and len(came) < len(page.listings[NEW].items):
            shifts.update(map(id, came[: max(all_went - len(went), 0)]))
    return shifts


def _tails(page: ListedPage, side: int, lone: Mapping[tuple[int, str, str], ItemDifference]) -> list[ItemDifference]:
    """Of the page's longest list, the items that came or went after the last that stays. The last comes first."""
    listing = page.listings[side]
    start, end = max(pairwise((0, *listing.ends)), key=lambda ends: ends[1] - ends[0], default=(0, 0))
    places = ((side, page.change.url, record.key) for record in reversed(listing.items[start:end]))
    return [lone[place] for place in takewhile(lone.__contains__, places)]


def _is_replaced(
    pages: Mapping[str, ListedPage], page: ListedPage, lone: Mapping[tuple[int, str, str], ItemDifference]
) -> bool:
    """Whether so many have come that nothing of the next page is left in a list that goes on."""
    following = pages.get(page.listings[NEW].next)
    if not following or not following.listings[NEW].next or not following.listings[OLD].items:
        return False
    return all((OLD, following.change.url, record.key) in lone for record in following.listings[OLD].items)
