"""The delta of two snapshots. Each part is worked out when it is first asked for."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graphstore.comparison import Comparison
from graphstore.errors import NotFoundError
from graphstore.records import BrokenLink, LinkChange, PageChange, Snapshot, TuplePair, UnknownPage, WebTuple
from graphstore.tables import RereadSide
from webdelta.comparing.moves import mark_moves
from webdelta.comparing.pages import PageDiff, PagePair, page_pairs
from webdelta.comparing.site_wide import SiteWideEdit, core, link_key, site_wide
from webdelta.comparing.wording import Edit
from webdelta.taking.guide import QueryGuide
from webdelta_errors import WebdeltaError

# The viewing modules read a Delta, and most commands need none of them, so they are imported on use.
if TYPE_CHECKING:
    from webdelta.asking.algebra import WebTable
    from webdelta.viewing.graphs import PageGraph
    from webdelta.viewing.model import DeltaView
    from webdelta.viewing.picture import Picture

CHANGES = ("added", "removed", "modified")
TABLES = (*CHANGES, "modified_old")


class Delta:
    def __init__(self, old: Snapshot, new: Snapshot, comparison: Comparison, guide: QueryGuide, edited: bool) -> None:
        self.watch = comparison.new.watch
        self.old_watch = comparison.old.watch
        self.old = old
        self.new = new
        self.edited = edited
        self._comparison = comparison
        self._guide = guide

    @cached_property
    def pages(self) -> list[PageChange]:
        mark_moves(self._comparison, self._guide)
        return self._comparison.pages

    @property
    def baseline(self) -> int:
        return len(self._comparison.baseline)

    @property
    def unknown(self) -> list[UnknownPage]:
        return self._comparison.unknown

    @cached_property
    def broken_links(self) -> list[BrokenLink]:
        return self._comparison.broken_links()

    @cached_property
    def links(self) -> list[LinkChange]:
        if self._stored_links_serve:
            return self._comparison.stored_link_changes(self._comparison.urls("modified"))
        return [link for _, links in self._inside.values() for link in links]

    @property
    def edits(self) -> dict[str, list[Edit]]:
        """By modified page."""
        return {url: edits for url, (edits, _) in self._inside.items()}

    @cached_property
    def site_wide(self) -> list[SiteWideEdit]:
        return site_wide(self.edits, self.links, self.new.pages, self._written_href, self.watch)

    @cached_property
    def particular(self) -> dict[str, tuple[list[Edit], list[LinkChange]]]:
        """By modified page, its edits and link changes that are not site-wide. Pages with only those are left out."""
        texts = {(edit.old, edit.new) for edit in self.site_wide if edit.kind == "text"}
        anchors = {(edit.kind, edit.old, edit.new, edit.target) for edit in self.site_wide}
        shared = {url for edit in self.site_wide for url in edit.pages}
        links = defaultdict(list)
        for link in self.links:
            # A site-wide edit inside a link's label is that same edit again.
            relabelling = core(Edit((), "", link.old_label or "", link.new_label or "", ""))
            if link_key(link) not in anchors and not (link.change == "relabelled" and relabelling in texts):
                links[link.source].append(link)
        own = {url: ([e for e in edits if core(e) not in texts], links[url]) for url, edits in self.edits.items()}
        return {url: changes for url, changes in own.items() if any(changes) or url not in shared}

    def delta_plus(self) -> Iterator[WebTuple]:
        return self._comparison.delta_plus()

    def delta_minus(self) -> Iterator[WebTuple]:
        return self._comparison.delta_minus()

    def delta_modified(self) -> Iterator[TuplePair]:
        return self._comparison.delta_modified()

    def table(self, kind: str) -> "WebTable":
        """Delta+, Delta-, or one side of Delta-M, as an operand of the algebra."""
        from webdelta.asking.algebra import table_of

        if kind not in TABLES:
            raise WebdeltaError(f"The delta tables are {', '.join(TABLES)}, not {kind}.")
        old = kind in ("removed", "modified_old")

        def modified() -> Iterator[WebTuple]:
            found = (pair.old if old else pair.new for pair in self.delta_modified())
            return iter({repr(one): one for one in found if one}.values())

        tuples = {"added": self.delta_plus, "removed": self.delta_minus}.get(kind, modified)
        title = f"{kind}({self.watch}, {self.old.number}, {self.new.number})"
        return table_of(title, self._comparison.sides[not old], self._guide, tuples)

    def join(self, kind: str = "inner") -> Iterator[TuplePair]:
        if kind not in ("inner", "left", "right"):
            raise WebdeltaError(f"A join is inner, left or right, not {kind}.")
        return self._comparison.join(kind)

    def has(self, kinds: Collection[str] = CHANGES) -> bool:
        """Whether there is something of these kinds to report. A rerouted page never is."""
        report = set(self._guide.query.settings.report)
        changes = {
            kind
            for p in self._comparison.pages
            if p.reason != "rerouted" and (not report or report & set(p.variables))
            for kind in (p.change, p.reason)
        }
        others = ("broken" in kinds and self.broken_links) or ("unknown" in kinds and self.unknown)
        return bool(changes.intersection(kinds) or others)

    def page(self, url: str) -> PageDiff:
        """What changed inside one page. `url` may be a path, or a URL without its scheme."""
        pair = self._versions(url)
        shown = pair.new or pair.old
        assert shown
        return PageDiff(pair.url, shown.title, pair.edits(), self._comparison.given_link_changes(list(pair.anchors())))

    def marked(self, url: str) -> str:
        """One page's own markup as an HTML file, with insertions and deletions marked."""
        from webdelta.output.marked_page import marked_page  # html5lib is slow to import

        pair = self._versions(url)
        return marked_page(pair, self._comparison.given_link_changes(list(pair.anchors())))

    def picture(self) -> "Picture":
        """The delta graph, folded if it is large."""
        return self._view().picture()

    def graph(self) -> "PageGraph":
        """The changed pages and their routes, with nothing folded."""
        return self._view().graph()

    def _repr_html_(self) -> str:
        return self.picture().svg()

    def markdown(self) -> str:
        from webdelta.viewing.markdown import delta_markdown

        return delta_markdown(self, self._view())

    def report(self) -> str:
        """One HTML file that works offline."""
        from webdelta.viewing.report import report

        return report(self.report_data())

    def report_data(self) -> dict[str, Any]:
        from webdelta.viewing.report import report_data

        return report_data(self, self._view())

    def cypher(self) -> str:
        """A statement that draws this delta in Neo4j Browser."""
        from webdelta.viewing import browser

        if self.old_watch != self.watch:
            raise WebdeltaError("Neo4j Browser cannot draw the delta of two watches. Use --format html.")
        if self.new.number == self.old.number + 1 and not isinstance(self._comparison.new, RereadSide):
            return browser.changes_of(self.watch, self.new.number)
        return browser.pages_of(self.watch, self._view(), self.old.number, self.new.number)

    def _view(self) -> "DeltaView":
        from webdelta.viewing.model import DeltaView

        return DeltaView(self, self._comparison, self._guide)

    def _versions(self, url: str) -> PagePair:
        for option in self._guide.pages_named(url):
            pair = next(page_pairs(self._comparison.sides, self._guide, [(option, option)]))
            if pair.old and pair.new:
                return pair
            if pair.old or pair.new:
                moved = next((page for page in self.pages if page.url == option), None)
                ends = (moved.moved_from or option, moved.moved_to or option) if moved else (option, option)
                return next(page_pairs(self._comparison.sides, self._guide, [ends]))
        raise NotFoundError(
            f"Neither snapshot {self.old.number} nor {self.new.number} of {self.watch} has the page {url}. "
            f"`webdelta table {self.watch}` lists its pages."
        )

    @property
    def _stored_links_serve(self) -> bool:
        """The stored anchors are all of them, so they do unless a rule leaves some out."""
        settings = self._guide.query.settings
        return not (self._comparison.edited or settings.select or settings.ignore or settings.ignore_text)

    @cached_property
    def _inside(self) -> dict[str, tuple[list[Edit], list[LinkChange]]]:
        found = {}
        for pair in page_pairs(
            self._comparison.sides, self._guide, [(url, url) for url in self._comparison.urls("modified")]
        ):
            differ = (
                not self._stored_links_serve
                and pair.old
                and pair.new
                and pair.old.compared_links != pair.new.compared_links
            )
            found[pair.url] = (
                pair.edits(),
                self._comparison.given_link_changes(list(pair.anchors()) if differ else []),
            )
        return found

    def _written_href(self, link: LinkChange) -> str:
        pair = self._versions(link.source)
        page = pair.old if link.change == "removed" else pair.new
        hrefs = [href for href, _, _ in page.extract.links] if page else []
        resolved = ((href, page and self._guide.urls.resolve(page.base, href)) for href in hrefs)
        same = (href for href, target in resolved if target and self._guide.urls.page(target) == link.target)
        return next(same, link.target)
