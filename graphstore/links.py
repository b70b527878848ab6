"""Write a page's links: one relationship to each page, and only those that differ from the stored ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from crawler.records import Anchor, Anchors
from cypher.statements import statement
from graphstore.database import Database
from graphstore.schema import key


@dataclass(slots=True)
class StoredLink:
    id: str
    anchors: list[Anchor]
    fails: list[str]


@dataclass
class LinkEdits:
    closed: list[str] = field(default_factory=list)
    created: dict[str, dict[str, tuple[Any, ...]]] = field(default_factory=lambda: defaultdict(dict))  # by both ends

    def add(self, source: str, anchors: Anchors, stored: dict[str, StoredLink], ends: Mapping[str, str]) -> None:
        """`ends` maps a URL that redirects to where it leads."""
        by_target: dict[str, list[Anchor]] = defaultdict(list)
        for anchor in anchors:
            by_target[ends.get(anchor[0], anchor[0])].append(anchor)
        for target, group in by_target.items():
            failed = anchors[group[0]]
            fails = [name for name in failed if all(name in anchors[anchor] for anchor in group)] if failed else []
            if (old := stored.get(target)) and set(old.anchors) == set(group) and old.fails == fails:
                del stored[target]
                continue
            # The driver sends a list three times as fast as a tuple.
            hrefs, labels, rels = map(list, zip(*group, strict=True))
            label = next(filter(None, labels), "")
            # Each list takes a block of the store, even if it says nothing.
            self.created[source][target] = (label, hrefs, labels, rels if any(rels) else None, fails or None)
        self.closed += [link.id for link in stored.values()]


def stored_links(db: Database, watch: str, urls: Iterable[str]) -> dict[str, dict[str, StoredLink]]:
    """The open links of these pages, by source and target."""
    found: dict[str, dict[str, StoredLink]] = defaultdict(dict)
    if keys := [key(watch, url) for url in urls]:
        for source, target, id, hrefs, labels, rels, fails in db.read(statement("snapshots.links_of"), keys=keys):
            anchors = list(zip(hrefs, labels, rels or [""] * len(hrefs), strict=True))
            found[source][target] = StoredLink(id, anchors, fails or [])
    return found
