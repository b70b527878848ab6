"""The CDX index of a web archive.

The Wayback Machine answers with one JSON array, whose last row may be a key to go on from. pywb answers with an
object on each line, and has pages only if its index is of the ZipNum kind.
"""

import json
import logging
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from crawler.archives.wayback_client import ArchiveError, Client, FailedRequestError
from crawler.errors import CrawlError, FetchError
from crawler.urls import host_of, origin_of

WAYBACK = "https://web.archive.org/web"
WAYBACK_INDEX_INTERVAL = 2.5  # seconds. It allows 30 requests a minute, and asks clients to stay a fifth below that
PAGE_ROWS = (20_000, 1_000, 100)  # asked for at a time. After a failure, the next size is tried
MOST_SMALL_PAGES = 200  # of one listing
REFUSALS = (403, 451)
_PAGE_BYTES = 100 * 2**20
_WAYBACK_INDEX = "/cdx/search/cdx"
_NAMES = {"original": "url", "statuscode": "status", "mimetype": "mime"}
# Crawlers have taken mail addresses for links, and the index files those under the host's home page.
_WEB_URL = re.compile(r"(?i)https?://[^/@]+(?:/|$)")

log = logging.getLogger("webdelta")


class Capture(NamedTuple):
    """One row of the index."""

    time: datetime
    url: str
    status: int  # 0 for a revisit, which repeats an earlier body
    digest: str
    mime: str

    @property
    def stamp(self) -> str:
        return _stamp(self.time)


class TooManyError(Exception):
    """The index has more than it was asked to list, or than it will."""


class ExcludedError(FetchError):
    """The archive withholds a site, usually at its owner's request."""

    def __init__(self) -> None:
        super().__init__("archive_excluded", "the site is excluded from the archive")


class Index:
    """The captures of one collection in one period."""

    def __init__(
        self, client: Client, address: str, since: datetime | None, until: datetime | None, interval: float
    ) -> None:
        """`address` is that of a collection, or of its index. `interval` holds if it turns out to be Wayback's."""
        self._client = client
        self._interval = interval
        self._period = {name: _stamp(time) for name, time in (("from", since), ("to", until)) if time}
        address = address.partition("?")[0].rstrip("/")
        if address.endswith(_WAYBACK_INDEX):
            address = f"{address.removesuffix(_WAYBACK_INDEX)}/web"
        address = address.removesuffix("/cdx")
        root = address.removesuffix("/web")
        self._layouts = [(f"{address}/cdx", address), (root + _WAYBACK_INDEX, f"{root}/web")]
        if address.endswith("/web") or host_of(address) == host_of(WAYBACK):
            self._layouts.reverse()
        self._sizes = {"exact": list(PAGE_ROWS), "prefix": list(PAGE_ROWS)}
        self.bad_dates: set[tuple[str, str]] = set()  # the stamp and URL of each row that was skipped for that

    @property
    def is_wayback(self) -> bool:
        """Whether it runs the Wayback Machine's software, as far as is known yet."""
        return self._layouts[0][0].endswith(_WAYBACK_INDEX)

    @property
    def may_stop_early(self) -> bool:
        """Wayback reads only so many rows for one answer. If too few are of the period, it gives no key to go on."""
        return self.is_wayback and bool(self._period)

    def raw_address(self, capture: Capture) -> str:
        """`id_` asks for a capture as it was, with no banner and no rewritten link."""
        return f"{self._layouts[0][1]}/{capture.stamp}id_/{capture.url}"

    def captures(self, url: str, kind: str, most: int) -> list[Capture]:
        """`kind` is `exact` or `prefix`. Raises TooManyError, ExcludedError and ArchiveError."""
        found: list[Capture] = []
        for pages, rows in enumerate(self._pages({"url": url, "matchType": kind, "output": "json", **self._period}), 1):
            try:
                found += filter(None, (self._capture(row) for row in rows if row.get("method", "GET") == "GET"))
            except (KeyError, TypeError, AttributeError):
                raise self._broken() from None
            if len(found) > most or (pages > MOST_SMALL_PAGES and self._sizes[kind][0] < PAGE_ROWS[0]):
                raise TooManyError
        return found

    def _capture(self, row: dict[str, Any]) -> Capture | None:
        stamp, url, status = str(row["timestamp"]), row["url"].strip(), str(row.get("status", ""))
        if not _WEB_URL.match(url):
            return None
        if (time := _time(stamp)) is None:
            self.bad_dates.add((stamp, url))
            return None
        digest, mime = str(row.get("digest", "")).strip("-").removeprefix("sha1:"), str(row.get("mime", ""))
        return Capture(time, url, int(status) if status.isdecimal() else 0, digest, mime)

    def _pages(self, asked: dict[str, Any]) -> Iterator[list[Any]]:
        asked |= {"showResumeKey": "true"}
        lines = self._page(asked)
        if lines and isinstance(lines[0], list):
            yield from self._resumed(asked, lines[0])
            return
        pages = 1
        if asked["matchType"] == "prefix":
            told = self._ask(asked | {"showNumPages": "true", "limit": 1})
            pages = told[0].get("pages", 1) if told and isinstance(told[0], dict) else 1
        for page in count(1):
            if len(lines) >= self._sizes[asked["matchType"]][0]:
                raise TooManyError
            yield lines
            if not isinstance(pages, int) or page >= pages:
                return
            lines = self._page(asked | {"page": page})

    def _resumed(self, asked: dict[str, Any], table: Any) -> Iterator[list[Any]]:
        keys = set()
        while table:
            try:
                key = str(table.pop()[0]) if table[-2:-1] == [[]] else ""
                names = [_NAMES.get(name, name) for name in table[0]]
                page = [dict(zip(names, row, strict=True)) for row in table[1:] if row]
            except (ValueError, TypeError, LookupError):
                raise self._broken() from None
            if key in keys:
                raise self._broken()
            yield page
            keys.add(key)
            table = next(iter(self._page(asked, key)), None) if key else None

    def _page(self, asked: dict[str, Any], key: str = "") -> list[Any]:
        """The server reads on until a page is full, so over a short period a large page takes it too long."""
        sizes = self._sizes[asked["matchType"]]
        while len(sizes) > 1:
            try:
                return self._ask(asked | {"limit": sizes[0]}, key)
            except FailedRequestError:
                del sizes[0]
                log.info("The archive's index fails. Asking for %s rows at a time.", f"{sizes[0]:,}")
        return self._ask(asked | {"limit": sizes[0]}, key)

    def _ask(self, asked: dict[str, Any], key: str = "") -> list[Any]:
        """The JSON values of the answer."""
        query = urlencode(asked)
        if key:
            query += f"&resumeKey={quote(key, safe='%+')}"  # it comes escaped already
        interval = self._interval if self.is_wayback else 0
        try:
            answer, body = self._client.get(f"{self._layouts[0][0]}?{query}", _PAGE_BYTES, interval, repeat_504=False)
        except FetchError:
            raise self._broken() from None
        if answer.status == 404 and b"No Captures found" in body[:1000]:
            return []
        if answer.status in REFUSALS and self.is_wayback:
            raise ExcludedError
        if len(self._layouts) > 1 and (answer.status != 200 or body.lstrip().startswith(b"<")):
            self._layouts.pop(0)
            return self._ask(asked, key)
        del self._layouts[1:]
        if answer.status in REFUSALS:
            raise ExcludedError
        if answer.status != 200:
            raise CrawlError(
                f"{origin_of(self._layouts[0][0])} answers HTTP {answer.status} when asked for its CDX index. Give "
                "`wayback`, or a collection's address such as http://localhost:8080/my-collection."
            )
        if len(body) > _PAGE_BYTES:
            raise TooManyError
        try:
            return [json.loads(body)] if body.lstrip().startswith(b"[") else list(map(json.loads, body.splitlines()))
        except (ValueError, RecursionError):
            raise self._broken() from None

    def _broken(self) -> ArchiveError:
        return ArchiveError(self._layouts[0][0], "sent a broken page of its index")


def _time(stamp: str) -> datetime | None:
    """None for a stamp that is no date, or on which nothing can have been captured."""
    digits = stamp[:14].ljust(14, "0")
    try:
        time = datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}Z")
    except ValueError:
        return None
    return time if time.year >= 1990 and time < datetime.now(UTC) + timedelta(days=1) else None


def _stamp(time: datetime) -> str:
    return f"{time:%Y%m%d%H%M%S}"
