"""A web archive as a source of pages, for one period at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from crawler.checking import REDIRECTS
from crawler.content.formats import declared_format
from crawler.errors import CrawlError, UncheckedError
from crawler.past.cdx import Capture, Index, TooManyError
from crawler.past.replay import Replay
from crawler.past.visits import visit_ends
from crawler.records import Guide, Previous, Response
from crawler.urls import host_of, is_web, origin_of

NO_CAPTURE = "no capture in this period"
MOST_LISTED = 200_000  # captures under one folder. Beyond that, each page is looked up when the crawl comes to it
TRIES = 3  # captures of one page in one period
_TELLING = (0, 200, 203, 404, 410, *REDIRECTS)


class Collection:
    """An archive files a page's addresses together: with http and https, and with `www.` and without."""

    workers = 1

    def __init__(self, index: Index, replay: Replay, guide: Guide, covers: Callable[[str], bool]) -> None:
        self.covers = covers
        self._index = index
        self._replay = replay
        self._guide = guide
        self._captures: dict[str, list[Capture]] = defaultdict(list)
        self._folders: list[str] = []  # that are listed whole
        self._looked_up: set[str] = set()
        self._origins: dict[str, str] = {}

    def survey(self, starts: Sequence[str], folders: Iterable[str], known: Iterable[str]) -> list[datetime]:
        """List what the crawl is likely to need, and give the end of each visit. `known` are the watch's own starts."""
        for folder in sorted(set(map(_bare, folders))):
            if not folder.startswith(tuple(self._folders)):
                with suppress(TooManyError):
                    # An index files `/docs/` as `/docs`.
                    self._file(self._index.captures(folder.rstrip("/"), "prefix", MOST_LISTED), folder)
                    self._folders.append(folder)
        pages = sorted(one for start in starts for one in self._of(start) if one.status == 200)
        for url in (*starts[::-1], *(self._guide.urls.canonical(one.url) for one in pages), *known):
            self._origins[_bare(url).partition("/")[0]] = origin_of(url)
        found = (one for captures in self._captures.values() for one in captures)
        return visit_ends((one.time, one.url, one.digest) for one in found)

    def expected(self, dates: Sequence[datetime]) -> int:
        """The requests for captures, if the crawl reaches every page that is listed."""
        wanted: dict[object, Capture] = {}
        for captures in self._captures.values():
            for after, until in zip((None, *dates), dates, strict=False):
                for one in _best(captures, after, until)[:1]:
                    if one.status < 400:
                        wanted[one if one.status in REDIRECTS else one.digest or one] = one
        return sum(not self._replay.has(one) for one in wanted.values())

    def during(self, after: datetime | None, until: datetime, previous: Previous) -> "Collection":
        self._after, self._until, self._previous = after, until, previous
        return self

    def scheme(self, address: str) -> str:
        return self._origins.get(_bare(f"//{address}").partition("/")[0], "https").partition(":")[0]

    def get(self, url: str, validators: Response | None) -> Response:
        origin = self._origins.get(host_of(url).removeprefix("www."), origin_of(url))
        if origin != origin_of(url):
            return Response(url, 301, redirect=origin + url[len(origin_of(url)) :])
        page, previous = self._guide.urls.canonical(url), self._previous
        captures = _best(self._of(page), self._after, self._until)
        if not captures and page not in previous.pages and page not in previous.statuses:
            captures = _best(self._of(page), None, self._until)  # nothing newer is known of it
        reason = NO_CAPTURE
        for capture in captures[:TRIES]:
            try:
                response = Response(url, capture.status) if capture.status >= 400 else self._replay.get(capture)
            except UncheckedError as error:
                reason = str(error)
                continue
            target = response.code in REDIRECTS and self._guide.urls.resolve(capture.url, response.redirect)
            if not target or _bare(self._guide.urls.page(target)) != _bare(page):
                response.location, response.secondhand = url, True
                return response
        raise UncheckedError(reason)

    def _of(self, page: str) -> list[Capture]:
        key = _bare(page)
        if key not in self._looked_up and not key.startswith(tuple(self._folders)):
            self._looked_up.add(key)
            for address in (key, f"{key}index.html") if key.endswith("/") else (key,):
                try:
                    if not self._captures.get(key):
                        self._file(self._index.captures(address, "exact", MOST_LISTED), key)
                except TooManyError:
                    raise CrawlError(f"The archive has too many captures of {page}. Give --since or --until.") from None
        return self._captures.get(key, [])

    def _file(self, captures: Iterable[Capture], under: str) -> None:
        for key, capture in self._wanted(captures):
            if key.startswith(under):
                self._captures[key].append(capture)

    def _wanted(self, captures: Iterable[Capture]) -> Iterator[tuple[str, Capture]]:
        for capture in captures:
            url = self._guide.urls.canonical(capture.url)
            format = declared_format(url, "" if capture.mime in ("warc/revisit", "unk") else capture.mime)
            is_asset = format.endswith(("/css", "javascript")) or url.endswith("/robots.txt")
            is_page = self._guide.wants(url, format) and (not is_asset or _bare(url) in self._looked_up)
            if is_page and is_web(url) and capture.status not in (206, 304):
                yield _bare(url), capture


def _best(captures: Iterable[Capture], after: datetime | None, until: datetime) -> list[Capture]:
    """The newest first, but errors last. A redirect often just leads to a capture of the page from that day."""

    def worth(one: Capture) -> tuple[bool, datetime]:
        return one.status in _TELLING, one.time - timedelta(days=one.status in REDIRECTS)

    within = (one for one in captures if one.time <= until and (after is None or after < one.time))
    return sorted(within, key=worth, reverse=True)


def _bare(url: str) -> str:
    return url.partition("//")[2].removeprefix("www.")
