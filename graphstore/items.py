"""Item nodes: write those that differ from the last snapshot's, and compare two snapshots' in Cypher."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from crawler.records import ItemRow
from cypher.statements import statement
from graphstore.comparison import Comparison
from graphstore.database import Database
from graphstore.records import Item, ItemDifference, ListDifferences
from graphstore.schema import key
from graphstore.tables import ReplayedTable

MOSTLY = 0.5  # of a list's items, whose links must have changed for their titles to be trusted
FEWEST = 3

Listed = Mapping[str, Sequence[ItemRow]]  # by page


@dataclass
class ItemEdits:
    """What must be written for some pages to list what they now do."""

    closed: list[str] = field(default_factory=list)  # element ids
    created: list[tuple[str, str | None, ItemRow]] = field(default_factory=list)  # with its page and its link's end


def edits_for(db: Database, watch: str, listed: Listed, stored: Iterable[str], ends: Mapping[str, str]) -> ItemEdits:
    """Only the pages that are `stored` may have items already. `ends` are those of redirects."""
    keys = [key(watch, url) for url in stored]
    standing = {tuple(row[:4]): row[4] for row in db.rows(statement("items.open"), keys=keys)} if keys else {}
    edits = ItemEdits()
    for page, rows in listed.items():
        for row in rows:
            if standing.pop((page, row["key"], row["list"], row["digest"]), None) is None:
                edits.created.append((page, ends.get(row["url"], row["url"]), row))
    edits.closed = list(standing.values())
    return edits


def listing_pages(db: Database, watch: str, number: int) -> list[str]:
    return list(db.read(statement("items.pages"), watch=watch, n=number)[0][0])


def compare(
    comparison: Comparison, relevant: Collection[str], starts: Collection[str], listed: Callable[[bool], Listed]
) -> ListDifferences:
    """`listed` gives the changed pages' items on the old or the new side, for when the stored ones do not hold."""
    old, new = comparison.sides
    asked: dict[str, Any] = {"watch": new.watch, "old": old.number, "new": new.number, "earlier": {}, "given": None}
    asked |= {"last": max(old.number, new.number), "relevant": dict.fromkeys(relevant, True)}
    asked["changed"] = {page.url: page.change for page in comparison.pages}
    if comparison.edited or any(isinstance(side, ReplayedTable) for side in (old, new)):
        sides = listed(False), listed(True)
        asked["changed"] = {url: asked["changed"][url] for side in sides for url in side}
        asked["given"] = [
            {**row, "listed_on": page, "is_old": side is sides[0]}
            for side in sides
            for page in side
            for row in side[page]
        ]
    pages = new.db.read(statement("items.lists"), **asked)
    sizes: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for _, name, was, now, _ in pages:
        sizes[name][0] += was
        sizes[name][1] += now
    for _, name, _, _, lost in pages:
        if lost and sizes[name][0] == 0 < sizes[name][1]:
            asked["earlier"][name] = max(lost, asked["earlier"].get(name, 0))
    unknown = old.with_status("unknown")
    asked["unread"] = {name: True for page, name, *_ in pages if page in unknown}
    asked["starts"] = {name: True for page, name, *_ in pages if page in starts}
    found = [
        ItemDifference(change, *([_item(row) for row in side] for side in sides))
        for change, sides in new.db.rows(statement("items.changed"), **asked)
    ]
    found = _paired(new.db, found, lambda item: item.likeness, lambda was, now, _: True)
    found = _paired(new.db, found, lambda item: f"{item.list} {item.title}", partial(_trusts_title, sizes))
    found = _paired(new.db, found, _besides_title, _is_retitled)
    read = {page for page, _, _, now, _ in pages if now} - new.with_status("unknown")
    return ListDifferences(found, {name: (was, now) for name, (was, now) in sizes.items()}, read, {*asked["earlier"]})


def _paired(
    db: Database, found: list[ItemDifference], mark: Callable[[Item], str], agree: Callable[[Item, Item, int], bool]
) -> list[ItemDifference]:
    """An item that went and one that came are the same if they alone have a mark, and if they `agree`.

    That is also told how many such pairs their list has.
    """
    lone = [(n, one.change == "added", one.item) for n, one in enumerate(found) if one.change in ("added", "removed")]
    if len({came for _, came, _ in lone}) < 2:
        return found
    pairs = db.read(statement("items.paired"), rows=[[mark(item), came, n] for n, came, item in lone])[0][0]
    in_list = defaultdict[str, int](int)
    for went, _ in pairs:
        in_list[found[went].item.list] += 1
    joined: dict[int, ItemDifference | None] = {}
    for went, came in pairs:
        was, now = found[went].item, found[came].item
        if agree(was, now, in_list[was.list]):
            joined[went], joined[came] = None, ItemDifference("modified", found[went].was, found[came].now)
    return [kept for n, one in enumerate(found) if (kept := joined.get(n, one))]


def _trusts_title(sizes: Mapping[str, list[int]], was: Item, now: Item, pairs: int) -> bool:
    """A job's title is used again for another, under another link. A redesign changes most of the links at once."""
    return not (was.url and now.url) or pairs >= max(FEWEST, MOSTLY * sizes[was.list][0])


def _besides_title(item: Item) -> str:
    return repr((item.list, item.url, [field for field in item.fields.items() if field[1] != item.title]))


def _is_retitled(was: Item, now: Item, pairs: int) -> bool:
    """Whether a word of a title was edited, where nothing else tells the item from the others."""
    old, new = was.title.split(), now.title.split()
    edited = {*old} ^ {*new}
    return 0 < len(edited) <= 2 < min(len(old), len(new)) and not any(map(str.isdigit, "".join(edited)))


def _item(row: list[Any]) -> Item:
    item_key, title, url, fields, page, name, likeness = row
    return Item(item_key, title, url, json.loads(fields), page, list=name, likeness=likeness)
