"""Two web tables compared in Cypher: the changed pages, the joins, and Delta+, Delta- and Delta-M."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import tee
from typing import Any

from neo4j import Record

from crawler.records import link_key
from cypher.statements import statement
from graphstore import labels
from graphstore.records import BrokenCitation, BrokenLink, Change, TuplePair, UnknownPage, WebTuple
from graphstore.schema import key
from graphstore.tables import ReplayedTable, StoredTable
from graphstore.versions import redirects, statuses


class Comparison:
    """Two web tables, and what Cypher finds between them."""

    def __init__(
        self,
        old: StoredTable,
        new: StoredTable,
        identity: str,
        edited: bool,
        recorded: bool = False,
        unpublished: bool = False,
        one_of_many: bool = False,
    ) -> None:
        """With `recorded`, the new side's Change nodes list every changed page, which spares a pass over both sides.

        With `unpublished`, the caller holds the lease and has labelled the new side, which is not yet published.
        For `one_of_many` small watches, no statement is planned that would serve only this one.
        """
        self.old = old
        self.new = new
        self.edited = edited
        self._identity = identity
        self._recorded = recorded
        self._unpublished = unpublished
        self._one_of_many = one_of_many
        self._db = new.db
        self._sides = {"watch": new.watch, **old.parameters("old"), **new.parameters("new")}
        if old.watch != new.watch:
            self._sides["old_number"] = 0  # another watch's numbers mean nothing in this one's history
        self._statuses, self._status_nodes = statuses(new.db, new.watch, new.number)
        self.redirects = redirects(self._statuses)

    @property
    def sides(self) -> tuple[StoredTable, StoredTable]:
        return self.old, self.new

    @cached_property
    def pages(self) -> list[Change]:
        return [page for page in self._found if page.reason not in ("baseline", "unseen")]

    @cached_property
    def baseline(self) -> list[str]:
        return [page.url for page in self._found if page.reason == "baseline"]

    @property
    def unknown(self) -> list[UnknownPage]:
        found = dict.fromkeys(self._lost, "not in the snapshot")
        found |= {url: status.reason for url, status in self._statuses.items() if status.state == "unknown"}
        return [UnknownPage(*entry) for entry in sorted(found.items())]

    @cached_property
    def retargets(self) -> dict[str, tuple[str, str]]:
        """Where a link led and where it leads, for those that redirect out of the watch."""
        return {href: self._moved[href] for row in self._retargeted for href in row["hrefs"]}

    def urls(self, change: str) -> list[str]:
        return [page.url for page in self.pages if page.change == change]

    def routes_to(self, urls: Iterable[str]) -> dict[str, list[str]]:
        """For those of the pages that are in the new table."""
        asked = {url: {"change": "modified", "as_before": False} for url in urls}
        rows = self._read("reasons", changed=asked, one_sided=False, unreadable=[], lost=[]) if asked else []
        return {row["url"]: row["route"] for row in rows}

    def broken_links(self) -> list[BrokenLink]:
        if not any(status.state == "gone" for status in self._statuses.values()):
            return []
        rows = self._read("broken", unreadable=self.unreadable, baseline=self.baseline, added=self.urls("added"))
        return [BrokenLink(*row) for row in rows]

    def cited_sections(self) -> dict[str, list[str]]:
        """By page, for those with another version on each side."""
        return dict(self._db.rows(statement("tables.cited"), **self._sides))

    def citations_of(self, sections: Mapping[str, list[str]]) -> list[BrokenCitation]:
        """The links from relevant pages to these sections."""
        lost = [[key(self.new.watch, url), names] for url, names in sections.items() if names]
        relevant = set(self.new.relevant()) if lost else set()
        return [BrokenCitation(*row) for row in self._read("citing", lost=lost) if row[0] in relevant] if lost else []

    def delta_plus(self) -> Iterator[WebTuple]:
        return self._tuples("holding", "new", urls=urls) if (urls := self._differing("added")) else iter(())

    def delta_minus(self) -> Iterator[WebTuple]:
        return self._tuples("holding", "old", urls=urls) if (urls := self._differing("removed")) else iter(())

    def delta_modified(self) -> Iterator[TuplePair]:
        modified = self._differing("modified")
        unshown = set(modified)
        for pair in self._pairs("modified_pairs", modified=modified) if modified else ():
            assert pair.old and pair.new
            unshown -= set(pair.old.pages) & set(pair.new.pages)
            yield pair
        if unshown:
            yield from self._pairs("modified_elsewhere", urls=sorted(unshown))

    def join(self, kind: str) -> Iterator[TuplePair]:
        modified = self.urls("modified")
        if kind == "inner":
            return self._pairs("join", modified=modified)
        if kind == "left":
            return (TuplePair(one, None) for one in self._tuples("outer_join", "old", modified=modified))
        return (TuplePair(None, one) for one in self._tuples("outer_join", "new", modified=modified))

    @cached_property
    def unreadable(self) -> list[str]:
        """The pages that may have been there all along, although the old side lacks them.

        A page that could not be read is as unknown at the URL that it now redirects to.
        """
        unreadable = self.old.unreadable()
        if unreadable:
            unreadable = unreadable - self.old.awaited()
        unreadable = unreadable | self.old.left_out()
        return [*unreadable, *(self.redirects[url] for url in unreadable & self.redirects.keys())]

    @property
    def _lost(self) -> list[str]:
        """What another query would have asked for, had the new snapshot been taken with it."""
        return list(self.new.unreadable()) if isinstance(self.new, ReplayedTable) else []

    @cached_property
    def _moved(self) -> dict[str, tuple[str, str]]:
        """The redirects that end elsewhere than before."""
        old, new = self.old, self.new
        newer = (url for url in self.redirects if self._status_nodes[url].since > old.number)
        if self.edited or self._identity != "content" or old.watch != new.watch or not any(newer):
            return {}
        before = redirects(statuses(old.db, old.watch, old.number)[0])
        return {url: (before[url], end) for url, end in self.redirects.items() if before.get(url, end) != end}

    @cached_property
    def _retargeted(self) -> list[Record]:
        watch = self.new.watch
        moved = [
            {"url": url, "link": link_key(url), "was": key(watch, was), "now": key(watch, now)}
            for url, (was, now) in self._moved.items()
        ]
        return self._read("retargeted", moved=moved) if moved else []

    @cached_property
    def _across_labels(self) -> dict[str, str] | None:
        """Each changed page's change, or None unless both sides are stored snapshots that have their labels."""
        watch, old, new = self.new.watch, self.old.number, self.new.number
        if self.edited or old == new or any(isinstance(side, ReplayedTable) for side in self.sides):
            return None
        if self._unpublished and self._one_of_many:
            return labels.upcoming(self._db, watch, old)
        if self._unpublished:
            return labels.changed(self._db, watch, "latest", "next")
        newest = labels.newest(self._db, watch)
        if (old, new) != (newest[0] - 1, newest[0]):
            return None
        changes = labels.changed(self._db, watch, "previous", "latest")
        # A reader holds no lease, so a writer may have moved the labels meanwhile.
        return changes if labels.newest(self._db, watch) == newest else None

    def _differing(self, change: str) -> list[str]:
        """The pages that put a tuple in Delta+, Delta- or Delta-M."""
        if self._across_labels is None:
            return self.urls(change)
        baseline = set(self.baseline)
        changes = {row["url"]: row["change"] for row in self._retargeted} | self._across_labels
        return [url for url, found in changes.items() if found == change and url not in baseline]

    def _changed(self) -> list[Record]:
        if self._recorded:
            return self._read("recorded")
        if self._across_labels is None:
            return self._read("changed", edited=self.edited, identity=self._identity)
        pages = [[key(self.new.watch, url), change] for url, change in self._across_labels.items()]
        return self._read("describe", pages=pages, identity=self._identity) if pages else []

    @cached_property
    def _found(self) -> list[Change]:
        rows = self._changed() if self._recorded else [*self._retargeted, *self._changed()]
        changed = {row["url"]: {**row, "key": key(self.new.watch, row["url"])} for row in rows}
        if not changed:
            return []
        one_sided = any(row["change"] != "modified" for row in rows)
        rows = self._read(
            "reasons",
            changed=changed,
            one_sided=one_sided,
            unreadable=self.unreadable if one_sided else [],
            lost=self._lost,
        )
        return [
            Change(url, changed[url]["title"], changed[url]["change"], reason, sorted(variables), route)
            for url, route, variables, reason in rows
        ]

    def _read(self, name: str, **parameters: Any) -> list[Record]:
        return self._db.read(statement(f"tables.{name}"), **self._sides, **parameters)

    def _tuples(self, name: str, side: str, **parameters: Any) -> Iterator[WebTuple]:
        rows = self._db.stream(statement(f"tables.{name}"), side=side, **self._sides, **parameters)
        return (self.old if side == "old" else self.new).shown(row["tuple"] for row in rows)

    def _pairs(self, name: str, **parameters: Any) -> Iterator[TuplePair]:
        olds, news = tee(self._db.stream(statement(f"tables.{name}"), **self._sides, **parameters))
        return map(TuplePair, self.old.shown(row["old"] for row in olds), self.new.shown(row["new"] for row in news))
