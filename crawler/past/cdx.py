"""The CDX index of a web archive.

The Wayback Machine answers with one JSON array, whose last row may be a key to go on from. pywb answers with an
object on each line, and has pages only if its index is of the ZipNum kind.
"""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from crawler.errors import CrawlError, UncheckedError
from crawler.past.client import ArchiveError, Client
from crawler.urls import host_of, origin_of

WAYBACK = "https://web.archive.org/web"
ROWS = 20_000  # asked for at a time
_PAGE_SIZE = 100 * 2**20
_WAYBACK_INDEX = "/cdx/search/cdx"
_NAMES = {"original": "url", "statuscode": "status", "mimetype": "mime"}


class Capture(NamedTuple):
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


class Index:
    def __init__(self, client: Client, address: str, since: datetime | None, until: datetime | None) -> None:
        """`address` is that of a collection, or of its index."""
        self._client = client
        self._period = {name: _stamp(time) for name, time in (("from", since), ("to", until)) if time}
        address = re.sub(
            r"/cdx(/search/cdx)?$", lambda end: "/web" * bool(end[1]), address.partition("?")[0].rstrip("/")
        )
        root = address.removesuffix("/web")
        self._layouts = [(f"{address}/cdx", address), (root + _WAYBACK_INDEX, f"{root}/web")]
        if address.endswith("/web") or host_of(address) == host_of(WAYBACK):
            self._layouts.reverse()
        self.requests = 0

    def raw_address(self, capture: Capture) -> str:
        """`id_` asks for a capture as it was, with no banner and no rewritten link."""
        return f"{self._layouts[0][1]}/{capture.stamp}id_/{capture.url}"

    def captures(self, url: str, kind: str, most: int) -> list[Capture]:
        """`kind` is `exact` or `prefix`. Raises TooManyError."""
        found: list[Capture] = []
        for rows in self._pages({"url": url, "matchType": kind, "output": "json", **self._period}):
            try:
                found += (_capture(row) for row in rows if row.get("method", "GET") == "GET")
            except (KeyError, ValueError, TypeError, AttributeError):
                raise self._broken() from None
            if len(found) > most:
                raise TooManyError
        return found

    def _pages(self, asked: dict[str, Any]) -> Iterator[list[Any]]:
        asked |= {"limit": ROWS, "showResumeKey": "true"}
        lines = self._ask(asked)
        if lines and isinstance(lines[0], list):
            yield from self._resumed(asked, lines[0])
            return
        pages = 1
        if asked["matchType"] == "prefix":
            told = self._ask(asked | {"showNumPages": "true", "limit": 1})
            pages = told[0].get("pages", 1) if told and isinstance(told[0], dict) else 1
        for page in count(1):
            if len(lines) >= ROWS:
                raise TooManyError
            yield lines
            if not isinstance(pages, int) or page >= pages:
                return
            lines = self._ask(asked | {"page": page})

    def _resumed(self, asked: dict[str, Any], table: Any) -> Iterator[list[Any]]:
        keys = set()
        while table:
            try:
                names, *rows = table
                key = str(rows.pop()[0]) if rows[-2:-1] == [[]] else ""
                names = [_NAMES.get(name, name) for name in names]
                page = [dict(zip(names, row, strict=True)) for row in rows if row]
            except (ValueError, TypeError, LookupError):
                raise self._broken() from None
            if key in keys:
                raise self._broken()
            yield page
            keys.add(key)
            table = next(iter(self._ask(asked, key)), None) if key else None

    def _ask(self, asked: dict[str, Any], key: str = "") -> list[Any]:
        """The JSON values of the answer."""
        # A key comes escaped already.
        query = urlencode(asked) + f"&resumeKey={quote(key, safe='%+')}" * bool(key)
        self.requests += 1
        try:
            answer, body = self._client.get(f"{self._layouts[0][0]}?{query}", _PAGE_SIZE)
        except UncheckedError:
            raise self._broken() from None
        if answer.status == 404 and b"No Captures found" in body[:1000]:
            return []
        if len(self._layouts) > 1 and (answer.status != 200 or body.lstrip().startswith(b"<")):
            self._layouts.pop(0)
            return self._ask(asked, key)
        del self._layouts[1:]
        if answer.status != 200:
            raise CrawlError(
                f"{origin_of(self._layouts[0][0])} answers HTTP {answer.status} when asked for its CDX index. Give "
                "`wayback`, or a collection's address such as http://localhost:8080/my-collection."
            )
        try:
            return [json.loads(body)] if body.lstrip().startswith(b"[") else list(map(json.loads, body.splitlines()))
        except (ValueError, RecursionError):
            raise self._broken() from None

    def _broken(self) -> ArchiveError:
        return ArchiveError(self._layouts[0][0], "sent a broken page of its index")


def _capture(row: dict[str, Any]) -> Capture:
    stamp, status = str(row["timestamp"]), str(row.get("status", ""))
    time = datetime.strptime(stamp[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    digest, mime = str(row.get("digest", "")).strip("-").removeprefix("sha1:"), str(row.get("mime", ""))
    return Capture(time, row["url"].strip(), int(status) if status.isdecimal() else 0, digest, mime)


def _stamp(time: datetime) -> str:
    return f"{time:%Y%m%d%H%M%S}"
