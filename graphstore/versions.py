"""What a stored snapshot holds, in the crawler's records."""

import marshal
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from sys import intern
from typing import Any, NamedTuple

import zstandard

from crawler.records import Response, Status, Summary
from cypher.statements import statement
from graphstore.batches import batches
from graphstore.database import Database, from_microseconds, unbundled
from graphstore.records import Version
from graphstore.schema import key

_OF_RESPONSE = ("location", "content_type", "last_modified", "etag", "payload", "robots", "look")
_FIELDS = (*_OF_RESPONSE[:-1], "screenshot_hash")  # the same, as a Response names them


class Stored(NamedTuple):
    document: str  # element ids
    validator: str
    fingerprint: str


class StatusNode(NamedTuple):
    id: str
    since: int


class _Known:
    """A crawl holds one for every page. So what it needs only once is kept as bytes, in half of the memory."""

    __slots__ = ("_packed", "_url", "summary")

    def __init__(self, url: str, node: list[str], summary: Summary, seen: dict[str, Any]) -> None:
        self.summary = summary
        self._url = url
        texts = [seen.get(name, "") for name in _OF_RESPONSE]
        self._packed = marshal.dumps((node, seen["digest"], "unsettled" not in seen, texts))

    @property
    def node(self) -> Stored:
        return Stored(*marshal.loads(self._packed)[0])

    @property
    def digest(self) -> str:
        return str(marshal.loads(self._packed)[1])

    @property
    def response(self) -> Response:
        _, _, strong_date, texts = marshal.loads(self._packed)
        response = Response(**dict(zip(_FIELDS, texts, strict=True)), strong_date=strong_date)
        response.location = response.location or self._url
        return response


class SnapshotIndex:
    """The pages and statuses of one snapshot. To a crawl, this is what the last snapshot held."""

    def __init__(
        self,
        db: Database,
        watch: str,
        number: int,
        same_query: bool = False,
        conditional: bool = False,
        rows: tuple[Iterable[Any], Iterable[Any]] | None = None,
    ) -> None:
        """`rows` are those of its pages and its statuses, if they have been read already."""
        self.same_query = same_query
        self.conditional = conditional
        self.accept_all = False
        self.approved_urls: Collection[str] = ()
        self._db = db
        self._watch = watch
        self._number = number
        self.pages: dict[str, _Known] = {}
        pages = rows[0] if rows else unbundled(db.stream(statement("versions.known"), 10, watch=watch, n=number))
        for url, node, validator, title, holds, fingerprint, seen in pages:
            url = intern(url)
            self.pages[url] = _Known(url, [node, validator, fingerprint], _summary(title, holds, seen), seen)
        self.statuses, self.status_nodes = _statuses(rows[1]) if rows else statuses(db, watch, number)

    def node(self, url: str) -> Stored:
        return self.pages[url].node

    def lasted(self, url: str) -> int:
        return self._number + 1 - self.status_nodes[url].since

    def stored(self, url: str) -> Response:
        return next(bodies(self._db, self._watch, self._number, [url]))[1]

    def screenshot(self, url: str) -> bytes:
        return screenshot(self._db, self._watch, self._number, url)

    def original(self, url: str, payload: str) -> Response | None:
        rows = self._db.read(statement("versions.original"), key=key(self._watch, url), n=self._number, payload=payload)
        return _response(rows[0]) if rows else None


def statuses(db: Database, watch: str, number: int) -> tuple[dict[str, Status], dict[str, StatusNode]]:
    """By URL: each status, and its node."""
    return _statuses(db.read(statement("versions.statuses"), watch=watch, n=number))


def _statuses(rows: Iterable[Any]) -> tuple[dict[str, Status], dict[str, StatusNode]]:
    found, nodes = {}, {}
    for url, id, state, kind, code, reason, redirects_to, since in rows:
        found[url], nodes[url] = Status(state, kind, code or 0, reason or "", redirects_to or ""), StatusNode(id, since)
    return found, nodes


def versions_of(db: Database, watch: str, published: int, url: str) -> list[Version]:
    rows = db.read(statement("versions.of_page"), key=key(watch, url), n=published)
    return [replace(Version(*facts), fetched_at=time and from_microseconds(time * 1000)) for *facts, time in rows]


def redirects(found: dict[str, Status]) -> dict[str, str]:
    """Where each redirecting URL ends up. Redirects from different snapshots can form a circle."""
    ends = {}
    for url in found:
        chain = [url]
        while (status := found.get(chain[-1])) and status.redirects_to and status.redirects_to not in chain:
            chain.append(status.redirects_to)
        if len(chain) > 1:
            ends[url] = chain[-1]
    return ends


def bodies(db: Database, watch: str, number: int, urls: Iterable[str]) -> Iterator[tuple[str, Response]]:
    """The versions of these pages at one snapshot, in the order asked. Pages with none are left out."""
    for batch in batches(urls, 50):
        rows = db.read(statement("versions.bodies"), keys=[key(watch, url) for url in batch], n=number)
        found = {row["url"]: row for row in rows}
        yield from ((url, _response(found[url])) for url in batch if url in found)


def screenshot(db: Database, watch: str, number: int, url: str) -> bytes:
    """Empty if the page has none at that snapshot."""
    rows = db.read(statement("versions.screenshots"), keys=[key(watch, url)], n=number)
    return zstandard.decompress(rows[0][0]) if rows else b""


def validator_properties(url: str, summary: Summary, response: Response, digest: str) -> dict[str, object]:
    """What lets the next crawl skip a page. Null, which Neo4j does not store, stands for the usual value."""
    return {
        "digest": digest,
        "version": summary.version,
        "outline": summary.outline,
        "shape": summary.short_page_hash or None,
        "region": summary.region or None,
        "wall": summary.is_blocked or None,
        "gist": summary.dateless_hash or None,
        "canonical": summary.canonical or None,
        "noindex": summary.noindex or None,
        "session": summary.session or None,
        "blank": summary.blank or None,
        "etag": response.etag or None,
        "payload": response.payload or None,
        "unsettled": not response.strong_date or None,
        **response_properties(url, response),
    }


def response_properties(url: str, response: Response) -> dict[str, object]:
    return {
        "location": None if response.location == url else response.location,
        "content_type": response.content_type or None,
        "last_modified": response.last_modified or None,
        "robots": response.robots or None,
        "look": response.screenshot_hash or None,
    }


def _summary(title: str, holds: list[str], seen: dict[str, Any]) -> Summary:
    get = seen.get
    return Summary(
        title,
        _shared(*holds),
        seen["outline"],
        seen["version"],
        get("shape", ""),
        "region" in seen,
        "wall" in seen,
        get("gist", ""),
        get("canonical", ""),
        "noindex" in seen,
        get("session", ""),
        get("blank", ""),
    )


@lru_cache(1000)
def _shared(*holds: str) -> tuple[str, ...]:
    return holds


def _response(row: Any) -> Response:
    body = zstandard.decompress(row["data"])
    response = Response(row["location"] or row["url"], 200, body, row["content_type"] or "", row["last_modified"] or "")
    response.robots, response.screenshot_hash = row["robots"] or "", row["look"] or ""
    response.code, response.headers = row["status"] or 200, row["headers"] or ""
    response.fetched_at = (row["fetched_at"] or 0) / 1000
    return response
