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
    """An open LINKS_TO relationship."""

    id: str
    anchors: list[Anchor]
    fails: list[str]


@dataclass
class LinkEdits:
    """The relationships that a batch of pages closes, and those that it creates, by both ends."""

    closed: list[str] = field(default_factory=list)
    created: dict[str, dict[str, tuple[Any, ...]]] = field(default_factory=lambda: defaultdict(dict))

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
            else:
                self.created[source][target] = (*_lists(target, group), fails or None)
        self.closed += [link.id for link in stored.values()]


def _lists(target: str, group: list[Anchor]) -> tuple[str, list[str] | None, list[str] | None, list[str] | None]:
    """`label`, `hrefs`, `labels` and `rels`. A list takes a block of the store, so none is kept that says nothing."""
    # The driver sends a list three times as fast as a tuple.
    hrefs, labels, rels = map(list, zip(*group, strict=True))
    return (
        next(filter(None, labels), ""),
        hrefs if hrefs.count(target) < len(hrefs) else None,
        labels if len(labels) > 1 else None,
        rels if any(rels) else None,
    )


def stored_links(db: Database, watch: str, urls: Iterable[str]) -> dict[str, dict[str, StoredLink]]:
    """The open links of these pages, by source and target."""
    found: dict[str, dict[str, StoredLink]] = defaultdict(dict)
    if keys := [key(watch, url) for url in urls]:
        for source, target, id, hrefs, labels, rels, fails in db.rows(statement("pages.links_of"), keys=keys):
            anchors = zip(hrefs or [target] * len(labels), labels, rels or [""] * len(labels), strict=True)
            found[source][target] = StoredLink(id, list(anchors), fails or [])
    return found
