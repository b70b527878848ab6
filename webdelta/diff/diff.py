"""Two snapshots, compared. Each part is read, or worked out, when it is first asked for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from crawler.content.extracted import Content, content_of
from crawler.content.page import Page
from graphstore import changes as stored
from graphstore.changes import History
from graphstore.comparison import Comparison
from graphstore.errors import NotFoundError
from graphstore.records import Change, SiteWideEdit, Snapshot, WebTuple
from graphstore.tables import ReplayedTable, StoredTable
from webdelta.changes import build
from webdelta.changes.edits import judged_edits
from webdelta.changes.pair import Pair
from webdelta.changes.site_wide import key_of
from webdelta.diff.algebra import WebTable, table_of
from webdelta.diff.citations import broken_citations
from webdelta.diff.contents import Ends, contents_of, ends_of, open_contents
from webdelta.diff.load import describe, site_of
from webdelta.records import CHANGES, SITE_WIDE, DeltaRecord, PageDiff, Surroundings, by_importance, parts_of
from webdelta.watch.policy import QueryPolicy
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand

TABLES = (*CHANGES, "modified_old")


class Diff:
    """The delta of two snapshots, with the pages behind it."""

    def __init__(
        self, old: Snapshot, new: Snapshot, comparison: Comparison, policy: QueryPolicy, edited: bool, recorded: bool
    ) -> None:
        """With `recorded`, these are the changes that were stored when `new` was taken."""
        self.old = old
        self.new = new
        self.comparison = comparison
        self.policy = policy
        self.edited = edited
        self.recorded = recorded
        self.watch = comparison.new.watch

    @cached_property
    def _described(self) -> tuple[list[Change], list[SiteWideEdit]]:
        return self._stored() if self.recorded else self._worked_out()

    @property
    def pages(self) -> list[Change]:
        return self._described[0]

    @property
    def site_wide(self) -> list[SiteWideEdit]:
        return self._described[1]

    @cached_property
    def record(self) -> DeltaRecord:
        comparison, (pages, shared) = self.comparison, self._described
        baseline = self.new.baseline if self.recorded else len(comparison.baseline)
        broken = comparison.broken_links() if self.new.broken or not self.recorded else []
        sides = (self.watch, comparison.old.watch, self.old, self.new)
        citations = broken_citations(comparison, self.policy)
        return DeltaRecord(*sides, self.edited, baseline, pages, shared, comparison.unknown, broken, citations)

    @property
    def has_nodes(self) -> bool:
        """Whether Change nodes draw it."""
        return self.new.number == self.old.number + 1 and not isinstance(self.comparison.new, ReplayedTable)

    def whole(self, changes: Iterable[Change]) -> list[Change]:
        """With all of their edits and link changes, where a record was cut and the bodies remain."""
        found = {change.url: change for change in changes}
        shared = {(edit.kind, edit.old, edit.new, edit.target) for edit in self.site_wide}
        with open_contents(self.comparison.sides, self.policy, self.comparison.retargets) as contents:
            for change, pair in contents.pairs([change for change in found.values() if change.cut]):
                edits, links, _ = judged_edits(pair)
                fresh = parts_of(replace(change, edits=edits, links=links))
                whys = {part: SITE_WIDE if key_of(part) in shared else part.why for part in fresh}
                whys |= {part: part.why for part in parts_of(change)}
                edits, links = [replace(e, why=whys[e]) for e in edits], [replace(k, why=whys[k]) for k in links]
                found[change.url] = replace(change, edits=edits, links=links, cut=False, failure="")
        return list(found.values())

    def page(self, typed: str) -> PageDiff:
        """Between snapshots that have no record, the page is judged alone, which spares reading all the others."""
        url = self._ends(typed)[1]
        change = next((page for page in self.pages if page.url == url), None) if self.recorded else None
        if change and (change.change == "modified" or change.moved_from):
            (change,) = self.whole([change])
            weight = change.significance, change.why, change.echoed_in
            return PageDiff(url, change.title, change.edits, change.links, *weight, change.cut, change.failure)
        # A page that came or went with the query may have been stored on both sides.
        (old, new), (was, now), pair = self.comparison.sides, self._ends(typed), self.pair(typed)
        title = new.titles([now]).get(now) or old.titles([was]).get(was, "")
        edits, links, _ = judged_edits(pair)
        if change is None:
            change = Change(url, title, "modified", "", [], edits=list(edits), links=list(links))
            build.conclude(change, matters=not (pair.old.lines and pair.new.lines))
        return PageDiff(url, title, edits, links, change.significance, change.why, change.echoed_in)

    def pair(self, typed: str) -> Pair:
        (old, new), (was, now) = self.comparison.sides, self._ends(typed)
        return Pair(now, self._content(old, was), self._content(new, now)).retargeted(self.comparison.retargets)

    def size_of(self, typed: str) -> int:
        """Of the larger version, in bytes."""
        ends = self._ends(typed)
        sides = zip(self.comparison.sides, ends, strict=True)
        return max(len(response.body) for side, url in sides for _, response in side.bodies([url]))

    def both(self, typed: str) -> tuple[Page | None, Page | None, Pair]:
        """The page as it was and as it is, and what is compared of them."""
        ends = self._ends(typed)
        sides = zip(self.comparison.sides, ends, strict=True)
        old, new = (
            next((self.policy.page(*found, with_regions=True) for found in side.bodies([url])), None)
            for side, url in sides
        )
        before, now = (content_of(page, self.policy.watched_values(page)) if page else Content() for page in (old, new))
        return old, new, Pair(ends[1], before, now).retargeted(self.comparison.retargets)

    def screenshots(self, typed: str) -> tuple[bytes, bytes]:
        """As it was and as it is. Empty on a side that has none."""
        old, new = (side.screenshot(url) for side, url in zip(self.comparison.sides, self._ends(typed), strict=True))
        return old, new

    def surroundings(self, also: Iterable[str] = ()) -> Surroundings:
        old, new = self.comparison.sides
        unknown = [page.url for page in self.record.unknown]
        routes = self.comparison.routes_to(unknown)
        every = [*(page.route for page in self.record.pages), *routes.values()]
        changed = {page.url for page in self.record.pages}
        urls = {*unknown, *also, *(url for route in every for url in route)} - changed
        titles = new.titles(urls)
        titles |= old.titles(urls - titles.keys())
        pairs = {pair for route in every for pair in pairwise(route)}
        before, now = old.labels(pairs), new.labels(pairs)
        return Surroundings(titles, routes, {pair: (before.get(pair), now.get(pair)) for pair in pairs})

    def table(self, kind: str) -> WebTable:
        if kind not in TABLES:
            raise WebdeltaError(f"The delta tables are {', '.join(TABLES)}, not {kind}.")
        old, comparison = kind in ("removed", "modified_old"), self.comparison

        def modified() -> Iterator[WebTuple]:
            found = (pair.old if old else pair.new for pair in comparison.delta_modified())
            return iter({repr(one): one for one in found if one}.values())

        tuples = {"added": comparison.delta_plus, "removed": comparison.delta_minus}.get(kind, modified)
        title = f"{kind}({self.watch}, {self.old.number}, {self.new.number})"
        return table_of(title, comparison.sides[not old], self.policy, tuples)

    def _content(self, side: StoredTable, url: str) -> Content:
        return dict(contents_of(side, self.policy, [url])).get(url, Content())

    def _stored(self) -> tuple[list[Change], list[SiteWideEdit]]:
        history = History(self.comparison.new.db, self.watch, [self.new])
        pages = list(history.changes(names=history.value_names(self.policy.query)))
        return pages, stored.site_wide(history.db, self.watch, self.new.number, pages)

    def _worked_out(self) -> tuple[list[Change], list[SiteWideEdit]]:
        comparison = self.comparison
        if not (pages := comparison.pages):
            return [], []
        site = site_of(comparison.new, comparison, (self.old, self.new) if comparison.old.watch == self.watch else None)
        shared = describe(pages, comparison.sides, self.policy, site, find_moves=True)
        build.name(pages, self.watch, self.old, self.new)
        return by_importance(pages), shared

    def _ends(self, typed: str) -> Ends:
        for url in self.policy.pages_named(typed):
            held = [bool(side.titles([url])) for side in self.comparison.sides]
            moved = any(held) and not all(held) and next((p for p in self.pages if p.url == url), None)
            if any(held):
                return ends_of(moved) if moved and (moved.moved_from or moved.moved_to) else (url, url)
        raise NotFoundError(
            f"Neither snapshot {self.old.number} nor {self.new.number} of {self.watch} has the page {typed}.",
            RunCommand("list its pages", ("table", self.watch)),
        )
