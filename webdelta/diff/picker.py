"""A stored page to point at."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, count

from crawler.content.page import Page
from crawler.content.text import words
from cypher.rewrite import checked
from cypher.values import Value
from graphstore import watches
from graphstore.changes import History
from graphstore.database import Database
from graphstore.errors import NotFoundError
from graphstore.records import Snapshot
from graphstore.versions import bodies
from webdelta.changes.parts import Parts
from webdelta.render.html.picker import pickable_page
from webdelta.text import clipped
from webdelta.watch import attributes
from webdelta.watch.policy import QueryPolicy
from webdelta_errors import WebdeltaError

RECALLED = 12  # snapshots, from which a value is read


@dataclass(frozen=True)
class Pick:
    """The selector for a part that a person has pointed at."""

    selector: str
    parts: list[int]  # that it finds
    text: str
    around: int | None  # a larger part
    ignore: str  # the rule that ignores it, and nothing else
    alike: str  # the selector of the record that it is part of, and of those like that


@dataclass(frozen=True)
class PastValue:
    """What a selector would have read in an earlier snapshot."""

    taken_at: datetime
    value: float | str | None
    reason: str | None  # why there is none


class Picker:
    """Finds selectors in one stored page."""

    def __init__(self, db: Database, watch: str, policy: QueryPolicy, typed: str, at: Snapshot) -> None:
        self._db = db
        self._watch = watch
        self._policy = policy
        self._at = at
        found = next(bodies(db, watch, at.number, policy.pages_named(typed)), None)
        if found is None:
            raise NotFoundError(f"Snapshot {at.number} does not have the page {typed[:200]}.")
        page = policy.page(*found)
        if not page.is_html:
            raise WebdeltaError(f"Only a web page has parts to point at, and this is {page.format}.")
        self.url, self.title = page.url, page.title
        self._response = page.response
        self._parts = Parts(page.markup)

    def markup(self) -> str:
        """Harmless HTML, in which each part has its number in `data-part`."""
        return pickable_page(self._parts, self.title)

    def pick(self, part: int | str) -> Pick:
        """By number or by selector."""
        parts = self._parts
        if isinstance(part, int) and not 0 <= part < len(parts.nodes):
            raise NotFoundError("The page has no such part. It may have changed, so load it again.")
        selector = parts.selector(part) if isinstance(part, int) else str(checked("select", part))
        found = parts.matching(selector)
        text = " … ".join(words(parts.nodes[number].text(separator=" ")) for number in found[:5])
        ignore = parts.ignore_rule(part, self.url) if isinstance(part, int) else selector
        alike = parts.alike(part) if isinstance(part, int) else selector
        return Pick(selector, found, clipped(text, 300), parts.around(found[0]) if found else None, ignore, alike)

    def item_titles(self, selector: str) -> list[str]:
        """Of the items that the page would have under this selector."""
        query = self._policy.query
        policy = QueryPolicy(replace(query, settings=replace(query.settings, items=(selector,))))
        return [item.title for item in policy.content(self.url, self._response).listing.items]

    def variable(self) -> str:
        """The one that binds this page. Of several, the furthest from the start."""
        tuples = History(self._db, self._watch, [self._at]).partners(self._at.number, [self.url])
        bound = {name for bindings in tuples for name, url in bindings.items() if url == self.url}
        for name in reversed(self._policy.query.variables):
            if name in bound:
                return name
        raise WebdeltaError("This page only lies on the way to those that are watched, so it can have no value.")

    def free_name(self, wanted: str, selector: str) -> str:
        """A name for a new value that takes the place of no other, nor of its history."""
        query = self._policy.query
        taken = {value.name for value in query.values if value.selector != selector}
        if self._at.sells:
            taken |= {value.name for value in query.offered}
        names = chain([wanted], (f"{wanted[:60]}{number}" for number in count(2)))
        return next(name for name in names if name not in taken)

    def past_values(self, selector: str, kind: str) -> list[PastValue]:
        """What a NUMBER or TEXT value would have been, oldest first, and only where it moved."""
        value, past = Value("", kind, "", "elements", selector), list[PastValue]()
        kept = [one for one in watches.snapshots(self._db, self._watch, 1, self._at.number) if not one.pruned]
        for snapshot in kept[-RECALLED:]:
            for page in self._page(snapshot):
                found = attributes.value_of(page, value)
                if not past or (past[-1].value, past[-1].reason) != found:
                    past.append(PastValue(snapshot.taken_at, *found))
        return past

    def _page(self, snapshot: Snapshot) -> list[Page]:
        return [self._policy.page(*found) for found in bodies(self._db, self._watch, snapshot.number, [self.url])]
