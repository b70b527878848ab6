"""Two versions of one page, as the watch's rules compare them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise

from crawler.content.page import Page
from crawler.content.text import Line
from crawler.records import Response
from graphstore.lease import batches
from graphstore.records import LinkChange
from graphstore.tables import StoredSide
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


def page_pairs(
    sides: tuple[StoredSide, StoredSide], guide: QueryGuide, urls: list[tuple[str, str]]
) -> Iterator[PagePair]:
    """`urls` has each page's old URL and its new one, which differ if it moved."""
    # The database fetches the next bodies while these are parsed.
    with ThreadPoolExecutor(1, "webdelta-bodies") as thread:
        fetching = (
            (batch, [thread.submit(_fetch, side, [ends[i] for ends in batch]) for i, side in enumerate(sides)])
            for batch in batches(urls, 50)
        )
        for current, _ in pairwise(chain(fetching, [None])):
            assert current
            batch, (old, new) = current
            for before, now in batch:
                found = ((before, old.result().get(before)), (now, new.result().get(now)))
                yield PagePair(now, *(guide.page(url, response) if response else None for url, response in found))


def _fetch(side: StoredSide, urls: list[str]) -> dict[str, Response]:
    return dict(side.bodies(urls))
