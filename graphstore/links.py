"""Write a page's links: one relationship to each page, and only those that differ from the stored ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from crawler.records import Anchor, Anchors, LinkTest, Placings
from cypher.statements import statement
from graphstore.database import Database
from graphstore.schema import key

_UNPLACED: tuple[bool, list[str]] = False, []


@dataclass(slots=True)
class StoredLink:
    """An open LINKS_TO relationship."""

    id: str
    anchors: list[Anchor]
    fails: list[str]
    is_main: bool | None  # None if an earlier release stored it
    fragments: list[str]
    first_linked: str | None


@dataclass
class LinkEdits:
    """The relationships that a batch of pages closes or gives a region, and those that it creates, by both ends."""

    closed: list[str] = field(default_factory=list)
    placed: list[list[Any]] = field(default_factory=list)
    created: dict[str, dict[str, list[Any]]] = field(default_factory=lambda: defaultdict(dict))

    def add(
        self, source: str, anchors: Anchors, placings: Placings, stored: dict[str, StoredLink], ends: Mapping[str, str]
    ) -> None:
        """`ends` maps a URL that redirects to where it leads."""
        by_target: dict[str, list[Anchor]] = defaultdict(list)
        for anchor in anchors:
            by_target[ends.get(anchor[0], anchor[0])].append(anchor)
        for target, group in by_target.items():
            failed = anchors[group[0]]
            fails = [name for name in failed if all(name in anchors[anchor] for anchor in group)] if failed else []
            is_main, fragments = _placing(group, placings)
            old = stored.get(target)
            if old and set(old.anchors) == set(group) and old.fails == fails:
                if old.is_main is None:
                    self.placed.append([old.id, is_main, fragments or None])
                if old.is_main is None or (old.is_main, old.fragments) == (is_main, fragments):
                    del stored[target]
                    continue
            first_linked = old.first_linked if old else None
            self.created[source][target] = _row(target, group, is_main, fragments, fails, first_linked)
        self.closed += [link.id for link in stored.values()]


def _placing(group: list[Anchor], placings: Placings) -> tuple[bool, list[str]]:
    if len(group) == 1:
        return placings.get(group[0][0], _UNPLACED)
    found = [placings.get(href, _UNPLACED) for href in {anchor[0] for anchor in group}]
    return any(is_main for is_main, _ in found), sorted({one for _, fragments in found for one in fragments})


def _row(
    target: str, group: list[Anchor], is_main: bool, fragments: list[str], fails: list[str], first_linked: str | None
) -> list[Any]:
    """As `pages.links` takes it. A list takes a block of the store, so none is kept that says nothing."""
    href, label, rel = group[0]
    if len(group) == 1 and href == target and not (rel or fragments or fails or first_linked):
        return [label, is_main]
    # The driver sends a list three times as fast as a tuple.
    hrefs, labels, rels = map(list, zip(*group, strict=True))
    return [
        next(filter(None, labels), ""),
        is_main,
        fragments or None,
        labels if len(labels) > 1 else None,
        fails or None,
        hrefs if hrefs.count(target) < len(hrefs) else None,
        rels if any(rels) else None,
        first_linked,
    ]


def stored_links(db: Database, watch: str, urls: Iterable[str]) -> dict[str, dict[str, StoredLink]]:
    """The open links of these pages, by source and target."""
    found: dict[str, dict[str, StoredLink]] = defaultdict(dict)
    if keys := [key(watch, url) for url in urls]:
        for row in db.rows(statement("pages.links_of"), keys=keys):
            source, target, id, hrefs, labels, rels, fails, is_main, fragments, first_linked = row
            anchors = zip(hrefs or [target] * len(labels), labels, rels or [""] * len(labels), strict=True)
            found[source][target] = StoredLink(id, list(anchors), fails or [], is_main, fragments or [], first_linked)
    return found


def as_parsed(source: str, links: Collection[StoredLink], test: LinkTest) -> tuple[Anchors, Placings]:
    """A page's stored links, to be grouped anew by where they lead."""
    anchors = test(source, {anchor: bool(link.is_main) for link in links for anchor in link.anchors})
    placings: Placings = {}
    for link in links:
        hrefs = {anchor[0] for anchor in link.anchors}
        placings |= dict.fromkeys(hrefs, (bool(link.is_main), link.fragments))
        # Only the link has kept a region, so the test is less exact than what it said of each anchor then.
        anchors |= dict.fromkeys(link.anchors, tuple(link.fails)) if len(hrefs) == 1 else {}
    return anchors, placings
