"""A web archive as a source of pages, for one period at a time."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from crawler.archives.catalog import Catalog, bare
from crawler.archives.cdx import Capture, ExcludedError
from crawler.archives.wayback_replay import Replay, UnplayableError
from crawler.errors import CrawlError, FetchError
from crawler.records import CrawlPolicy, Previous, Response
from crawler.redirects import REDIRECTS
from crawler.urls import host_of, origin_of

CRAWL_GAP = timedelta(hours=1)  # a longer pause between two captures parts two of the archive's crawls

MAX_VERSIONS_TRIED = 3  # of one page in one period
_USABLE_CODES = (0, 200, 203, 404, 410, *REDIRECTS)


class Collection:
    """The pages of an archive, each as its newest capture in the period."""

    workers = 1

    def __init__(self, catalog: Catalog, replay: Replay, policy: CrawlPolicy, covers: Callable[[str], bool]) -> None:
        self.covers = covers
        self._catalog = catalog
        self._replay = replay
        self._policy = policy
        self._origins: dict[str, str] = {}
        self._times: list[datetime] = []  # of the captures that gave the dates
        self.unplayable: set[Capture] = set()  # that were needed

    def survey(self, starts: Sequence[str], folders: Iterable[str], known: Iterable[str]) -> list[datetime]:
        """List what the crawl is likely to need, and give the archive's crawl dates. `known` are the watch's starts."""
        for folder in sorted(set(folders), key=bare):
            self._catalog.list_folder(folder)
        pages: list[Capture] = []
        for start in starts:
            with suppress(ExcludedError):  # the crawl asks again, and lists the page as unknown
                self._catalog.of(start)
                pages += (one for one in self._catalog.filed_with(start) if one.status == 200)
        for url in (*starts[::-1], *(self._policy.urls.canonical(one.url) for one in sorted(pages)), *known):
            self._origins[bare(url).partition("/")[0]] = origin_of(url)
        found = sorted(one for captures in self._catalog for one in captures)
        if not found and self._catalog.excluded:
            raise CrawlError(f"{min(self._catalog.excluded)} is excluded from the archive, so its past is unknown.")
        self._times = [one.time for one in found]
        return crawl_ends((one.time, one.url, one.digest) for one in found)

    def expected(self, dates: Sequence[datetime]) -> int:
        """How many captures will be requested, if the crawl reaches every page that is listed."""
        wanted: dict[object, Capture] = {}
        for captures in self._catalog:
            for after, until in zip((None, *dates), dates, strict=False):
                for one in _best(captures, after, until)[:1]:
                    if one.status < 400:
                        wanted[one if one.status in REDIRECTS else one.digest or one] = one
        return sum(not self._replay.has(one) for one in wanted.values())

    def during(self, after: datetime | None, until: datetime, previous: Previous) -> "Collection":
        # Pages that are looked up later had no say in the dates, and may have been captured just after the start.
        following = self._times[bisect_right(self._times, until) :][:1]
        self._until = min([until + CRAWL_GAP, *(time - timedelta(seconds=1) for time in following)])
        self._after, self._previous = after, previous
        return self

    def scheme(self, address: str) -> str:
        return self._origins.get(bare(f"//{address}").partition("/")[0], "https").partition(":")[0]

    def get(self, url: str, validators: Response | None) -> Response:
        origin = self._origins.get(host_of(url).removeprefix("www."), origin_of(url))
        if origin != origin_of(url):
            return Response(url, 301, redirect=origin + url[len(origin_of(url)) :])
        page, previous, every = self._policy.urls.canonical(url), self._previous, self._catalog.of(url)
        filed = () if every or page in previous.pages else self._catalog.filed_with(page)
        if any(self._page_of(one) == f"{bare(page)}/" for one in filed):
            # A crawler that has seen a folder does not record the redirect to it again.
            return Response(url, 301, redirect=f"{page}/")
        captures = _best(every, self._after, self._until)
        if not captures and page not in previous.pages and page not in previous.statuses:
            captures = _best(every, None, self._until)  # nothing newer is known of it
        failure = FetchError("not_archived", "no capture in this period")
        for capture in _one_of_each_version(captures)[:MAX_VERSIONS_TRIED]:
            try:
                response = self._played(capture, page)
            except UnplayableError as error:
                self.unplayable.add(capture)
                failure = error
                continue
            if response:
                response.location, response.secondhand = url, True
                return response
        raise failure

    def _played(self, capture: Capture, page: str) -> Response | None:
        """None for a redirect to the same page, as from http to https."""
        if capture.status >= 400:
            return Response(page, capture.status)
        copies = self._catalog.copies(capture)
        status = capture.status or next((one.status for one in sorted(copies) if one.url == capture.url), 0)
        try:
            response = self._replay.get(capture, () if status in REDIRECTS else copies)
        except UnplayableError:
            # No archive plays a redirect between two addresses that it files together. It gives the nearest page.
            pages = (one for one in self._catalog.filed_with(page) if self._is_page(one))
            nearest = min(pages, key=lambda one: (abs(one.time - capture.time), one), default=None)
            if status not in REDIRECTS or nearest is None:
                raise
            self._replay.do_without(capture)
            response = Response(page, status, redirect=nearest.url)
        target = response.code in REDIRECTS and self._policy.urls.resolve(capture.url, response.redirect)
        return None if target and bare(self._policy.urls.page(target)) == bare(page) else response

    def _is_page(self, capture: Capture) -> bool:
        """A revisit has no status of its own."""
        same = [capture] if capture.status else self._catalog.copies(capture)
        return not any(one.status in REDIRECTS for one in same)

    def _page_of(self, capture: Capture) -> str:
        return bare(self._policy.urls.canonical(capture.url))


def crawl_ends(captures: Iterable[tuple[datetime, str, str]]) -> list[datetime]:
    """When each of the archive's crawls ended, from each capture's time, URL and digest.

    A crawl ends at a pause, or before a page is captured changed.
    """
    ordered = sorted(captures, key=lambda capture: capture[0])
    times = [capture[0] for capture in ordered]
    ends: list[datetime] = []
    first, index, seen = 0, 0, dict[str, int]()
    while index < len(ordered):
        _, url, digest = ordered[index]
        earlier = seen.setdefault(url, index)
        cut = index if index > first and times[index] - times[index - 1] > CRAWL_GAP else 0
        if not cut and ordered[earlier][2] != digest and times[earlier] < times[index]:
            # At the longest break between the two, and of equal ones where the crawl seems to begin again.
            breaks = range(earlier + 1, index + 1)
            cut = max(breaks, key=lambda at: (times[at] - times[at - 1], ordered[at][1] == ordered[first][1], at))
        if cut:
            ends.append(times[cut - 1])
            first, index, seen = cut, cut, {}
        else:
            index += 1
    return ends + times[-1:]


def _best(captures: Iterable[Capture], after: datetime | None, until: datetime) -> list[Capture]:
    """The newest first, but errors last. A redirect often just leads to a capture of the page from that day."""

    def worth(one: Capture) -> tuple[bool, datetime, Capture]:
        lag = timedelta(days=1) if one.status in REDIRECTS else timedelta()
        return one.status in _USABLE_CODES, one.time - lag, one

    within = (one for one in captures if one.time <= until and (after is None or after < one.time))
    return sorted(within, key=worth, reverse=True)


def _one_of_each_version(captures: Iterable[Capture]) -> list[Capture]:
    first: dict[object, Capture] = {}
    for one in captures:
        first.setdefault((one.digest, one.url) if one.digest else one, one)
    return list(first.values())
