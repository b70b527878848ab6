"""The delta of two snapshots, as programs use it."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from crawler.content.extracted import Content
from graphstore import watches
from graphstore.records import (
    BrokenCitation,
    BrokenLink,
    Change,
    Edit,
    LinkChange,
    SiteWideEdit,
    TuplePair,
    UnknownPage,
    WebTuple,
)
from webdelta.changes import filters
from webdelta.changes.paragraphs import Passage, passages_of
from webdelta.diff.algebra import WebTable
from webdelta.diff.diff import Diff
from webdelta.history import reports
from webdelta.records import CHANGES, SITE_WIDE, DeltaRecord, PageDiff
from webdelta.render.data import as_json, browser
from webdelta.render.data.graphs import PageGraph
from webdelta.render.html.report import MAX_TUPLES
from webdelta.render.pictures.delta_view import DeltaView
from webdelta.render.pictures.picture import Picture
from webdelta.render.text.markdown import delta_markdown
from webdelta.watch.definition import with_alert
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import UseOption


class Delta:
    """What changed from one snapshot to another. It reads the database as its parts are asked for."""

    def __init__(self, compared: Diff) -> None:
        self._compared = compared
        self._comparison = compared.comparison
        self.watch = compared.watch
        self.old_watch = self._comparison.old.watch
        self.old = compared.old
        self.new = compared.new
        self.edited = compared.edited

    @property
    def record(self) -> DeltaRecord:
        return self._compared.record

    @property
    def pages(self) -> list[Change]:
        return self._compared.pages

    @property
    def site_wide(self) -> list[SiteWideEdit]:
        return self._compared.site_wide

    @property
    def baseline(self) -> int:
        return self.record.baseline

    @property
    def unknown(self) -> list[UnknownPage]:
        return self.record.unknown

    @property
    def broken_links(self) -> list[BrokenLink]:
        return self.record.broken_links

    @property
    def broken_citations(self) -> list[BrokenCitation]:
        return self.record.broken_citations

    @cached_property
    def links(self) -> list[LinkChange]:
        cut = self._compared.whole(page for page in self._modified if page.link_count > len(page.links))
        whole = {page.url: page for page in (*self._modified, *cut)}
        return [link for page in whole.values() for link in page.links]

    @property
    def edits(self) -> dict[str, list[Edit]]:
        """All edits of each modified page."""
        return {page.url: page.edits for page in self._whole}

    @cached_property
    def particular(self) -> dict[str, tuple[list[Edit], list[LinkChange]]]:
        """By modified page, its edits and link changes that are not site-wide. Pages with only those are left out."""
        return {
            page.url: ([e for e in page.edits if e.why != SITE_WIDE], [k for k in page.links if k.why != SITE_WIDE])
            for page in self._whole
            if not page.site_wide_only
        }

    def delta_plus(self) -> Iterator[WebTuple]:
        return self._comparison.delta_plus()

    def delta_minus(self) -> Iterator[WebTuple]:
        return self._comparison.delta_minus()

    def delta_modified(self) -> Iterator[TuplePair]:
        return self._comparison.delta_modified()

    def table(self, kind: str) -> WebTable:
        """Delta+, Delta-, or one side of Delta-M, as an operand of the algebra."""
        return self._compared.table(kind)

    def join(self, kind: str = "inner") -> Iterator[TuplePair]:
        if kind not in ("inner", "left", "right"):
            raise WebdeltaError(f"A join is inner, left or right, not {kind}.")
        return self._comparison.join(kind)

    def has(self, kinds: Collection[str] = CHANGES, alert: bool = False) -> bool:
        """Whether there is something of these kinds to report. With `alert`, that setting of the watch applies."""
        compared = self._compared
        query = with_alert(
            compared.policy.query, watches.find(compared.comparison.new.db, compared.watch).default_alert
        )
        return filters.has(self.record, kinds, query.settings, alert)

    def page(self, url: str) -> PageDiff:
        """What changed inside one page. `url` may be a path, or a URL without its scheme."""
        return self._compared.page(url)

    def passages(self, change: Change) -> list[Passage]:
        """The edits of a change's text in their paragraphs."""
        pair = self._compared.pair(change.url)
        if change.change != "modified" and not (change.moved_from or change.moved_to):
            pair = replace(pair, old=Content()) if change.change == "added" else replace(pair, new=Content())
        return passages_of(change.edits, pair)

    def marked(self, url: str) -> str:
        """One page's own markup as an HTML file, with insertions and deletions marked."""
        return reports.marked(self._compared, url)

    def screenshots(self, url: str, marked: bool = True) -> tuple[bytes, bytes]:
        """One page before and after, as PNG, with boxes around what differs. Empty on a side that has none."""
        return reports.screenshots(self._compared, url) if marked else self._compared.screenshots(url)

    def picture(self) -> Picture:
        """The delta graph, folded if it is large."""
        return self._view.picture()

    def graph(self) -> PageGraph:
        """The changed pages and their routes, with nothing folded."""
        return self._view.graph()

    def json(self) -> dict[str, Any]:
        """The parts of `diff --format json`. The long ones are iterators."""
        tables: dict[str, Iterator[Any]] = {"delta_plus": self.delta_plus(), "delta_minus": self.delta_minus()}
        return as_json.delta_parts(self.record, self.links, tables | {"delta_modified": self.delta_modified()})

    def _repr_html_(self) -> str:
        return self.picture().svg()

    def markdown(self) -> str:
        return delta_markdown(self.record, self._view)

    def report(self) -> str:
        """One HTML file that works offline."""
        return reports.report_file(self._compared)

    def report_data(self, tuples: int = MAX_TUPLES) -> dict[str, Any]:
        """What the viewer draws, with so many tuples of each of the three tables."""
        return reports.viewer_data(self._compared, tuples)

    def cypher(self) -> str:
        """A statement that draws this delta in Neo4j Browser."""
        if self.old_watch != self.watch:
            raise WebdeltaError(
                "Neo4j Browser cannot draw the delta of two watches, but the HTML report can.",
                UseOption("write that", "format"),
            )
        if self._compared.has_nodes:
            return browser.changes_of(self.watch, self.new.number)
        changed = [page.url for page in self._view.changed]
        return browser.pages_of(self.watch, changed, self.graph(), self.old.number, self.new.number)

    @cached_property
    def _view(self) -> DeltaView:
        return DeltaView(self.record, self._compared.surroundings())

    @property
    def _modified(self) -> list[Change]:
        return [page for page in self.pages if page.change == "modified"]

    @cached_property
    def _whole(self) -> list[Change]:
        return self._compared.whole(self._modified)
