"""The captures that a backfill has learnt of from an archive's index."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator

from crawler.archives.cdx import Capture, ExcludedError, Index, TooManyError
from crawler.archives.wayback_client import FailedRequestError
from crawler.content.formats import declared_format
from crawler.errors import CrawlError
from crawler.records import CrawlPolicy
from crawler.urls import page_url
from webdelta_errors.remedies import UseOption

MOST_LISTED = 200_000  # captures under one folder. Beyond that, each page is looked up when the crawl comes to it

log = logging.getLogger("webdelta")


class Catalog:
    """Captures by page and by digest. A page that no listed folder holds is looked up when it is first needed."""

    def __init__(self, index: Index, policy: CrawlPolicy) -> None:
        self._index = index
        self._policy = policy
        self._by_key: dict[str, dict[str, set[Capture]]] = defaultdict(lambda: defaultdict(set))  # and then by page
        self._by_digest: dict[str, set[Capture]] = defaultdict(set)
        self._folders: dict[str, str | None] = {}  # each with the key at which its listing may have stopped early
        self._looked_up: set[str] = set()
        self.excluded: set[str] = set()  # the keys that the index refuses

    def __iter__(self) -> Iterator[set[Capture]]:
        """The captures of each page."""
        return (captures for pages in self._by_key.values() for captures in pages.values())

    def list_folder(self, url: str) -> None:
        folder = bare(url)
        if folder.startswith(tuple(self._folders)):
            return
        try:
            # An index files `/docs/` as `/docs`.
            listed = self._index.captures(folder.rstrip("/"), "prefix", MOST_LISTED)
        except TooManyError:
            cause = "has too many captures to list"
        except FailedRequestError:
            cause = "fails to list its captures"
        except ExcludedError:
            cause = "refuses to list its captures"
        else:
            last_key = max((_key(bare(one.url)) for one in listed), default="")
            self._folders[folder] = last_key if self._index.may_stop_early else None
            self._add(one for one in listed if f"{bare(self._policy.urls.canonical(one.url))}/".startswith(folder))
            return
        log.warning(
            "The archive %s under %s. Each page is looked up by itself, and only the start's captures give dates.",
            cause,
            folder,
        )

    def of(self, url: str) -> set[Capture]:
        """The captures of the page at a resolved URL. Raises ExcludedError."""
        page = bare(self._policy.urls.page(url))
        key = _key(page)
        if not self._is_listed(page):
            self._look_up(page, page)
            if page.endswith("/") and (page_url(url) != url or not self._by_key[key][page]):
                self._look_up(f"{page}index.html", page)
        if key in self.excluded:
            raise ExcludedError
        return self._by_key[key][page]

    def filed_with(self, page: str) -> list[Capture]:
        """The captures of a page that was looked up, and of the addresses that the archive files with it."""
        return [one for captures in self._by_key[_key(bare(page))].values() for one in captures]

    def copies(self, capture: Capture) -> set[Capture]:
        """The other captures with the same body."""
        return self._by_digest[capture.digest] - {capture} if capture.digest else set()

    def _is_listed(self, page: str) -> bool:
        holding = (last_key for folder, last_key in self._folders.items() if page.startswith(folder))
        return any(last_key is None or _key(page) < last_key for last_key in holding)

    def _look_up(self, address: str, page: str) -> None:
        if _key(address) in self._looked_up or _key(page) in self.excluded:
            return
        self._looked_up.add(_key(address))
        try:
            self._add(self._index.captures(address, "exact", MOST_LISTED))
        except ExcludedError:
            self.excluded.add(_key(page))
        except TooManyError:
            raise CrawlError(
                f"The archive has too many captures of {page}.",
                UseOption("start later", "since"),
                UseOption("end earlier", "until"),
            ) from None

    def _add(self, captures: Iterable[Capture]) -> None:
        for capture in captures:
            url = self._policy.urls.canonical(capture.url)
            page = bare(url)
            format = declared_format(url, "" if capture.mime in ("warc/revisit", "unk") else capture.mime)
            is_asset = format.endswith(("/css", "javascript")) or url.endswith("/robots.txt")
            is_page = self._policy.wants(url, format) and (not is_asset or _key(page) in self._looked_up)
            if is_page and capture.status not in (206, 304):
                self._by_key[_key(page)][page].add(capture)
                self._by_digest[capture.digest].add(capture)


def bare(url: str) -> str:
    """The URL without its scheme and `www.`, in which the addresses of one page differ over the years."""
    return url.partition("//")[2].removeprefix("www.")


def _key(page: str) -> str:
    """An index also disregards case, a last slash, and the order of parameters."""
    path, mark, query = page.lower().partition("?")
    return path.rstrip("/") + mark + "&".join(sorted(query.split("&")))
