"""Two versions of one page, as the watch's rules compare them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from crawler.content.page import Page
from crawler.content.text import Line
from graphstore.comparison import Comparison
from graphstore.lease import batches
from graphstore.records import LinkChange
from graphstore.tables import StoredSide
from graphstore.versions import bodies
from webdelta.comparing.wording import Edit, Wording
from webdelta.taking.guide import QueryGuide

TITLE = ("(title)",)


@dataclass
class PagePair:
    """A side on which the page has no version is None."""

    url: str
    old: Page | None
    new: Page | None

    @cached_property
    def wording(self) -> Wording:
        old, new = (page.compared_lines if page else [] for page in (self.old, self.new))
        return Wording(old, new, any(page and page.rules.ignore_order for page in (self.old, self.new)))

    def edits(self) -> list[Edit]:
        old, new = (
            [Line(page.compared_title)] if page and page.compared_title else [] for page in (self.old, self.new)
        )
        title = [replace(edit, headings=TITLE) for edit in Wording(old, new).edits()]
        return title + self.wording.edits()

    def anchors(self) -> Iterator[tuple[str, str, str, bool]]:
        """The compared anchors, in the form that the statement for link changes takes."""
        for page, is_new in ((self.old, False), (self.new, True)):
            yield from (
                (self.url, target, label, is_new) for target, label in sorted(page.compared_links if page else ())
            )


@dataclass(frozen=True)
class PageDiff:
    url: str
    title: str
    edits: list[Edit]
    links: list[LinkChange]


def page_pairs(comparison: Comparison, guide: QueryGuide, urls: list[tuple[str, str]]) -> Iterator[PagePair]:
    """`urls` has each page's old URL and its new one, which differ if it moved."""
    for batch in batches(urls, 50):
        old = _pages(comparison.old, guide, [url for url, _ in batch])
        new = _pages(comparison.new, guide, [url for _, url in batch])
        yield from (PagePair(now, old.get(before), new.get(now)) for before, now in batch)


def _pages(side: StoredSide, guide: QueryGuide, urls: list[str]) -> dict[str, Page]:
    wanted = {side.stored_url(url): url for url in urls}
    found = bodies(side.db, side.watch, side.number, wanted)
    return {wanted[stored]: guide.page(wanted[stored], response) for stored, response in found}
