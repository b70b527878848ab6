"""What a stored snapshot holds, in the crawler's records."""

import marshal
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from sys import intern
from typing import Any, NamedTuple

from crawler.records import Response, Status, Summary
from cypher.statements import statement
from graphstore.batches import batches
from graphstore.bodies import Chain, decode
from graphstore.database import Database, from_microseconds, unbundled
from graphstore.records import Version
from graphstore.schema import CONTENT, SCREENSHOT, key

_OF_RESPONSE = ("location", "content_type", "last_modified", "etag", "payload", "robots", "look")
_FIELDS = (*_OF_RESPONSE[:-1], "screenshot_hash")  # the same, as a Response names them


class Stored(NamedTuple):
    """Where a version is in the graph, and its fingerprint."""

    document: str  # element ids
    validator: str
    fingerprint: str


class StatusNode(NamedTuple):
    """The element id of a Status, and the snapshot since which it has held."""

    id: str
    since: int


class _Known:
    """A crawl holds one for every page. So what it needs only once is kept as bytes, in half of the memory."""

    __slots__ = ("_packed", "_url", "summary")

    def __init__(self, url: str, node: list[str], summary: Summary, seen: dict[str, Any]) -> None:
        self.summary = summary
        self._url = url
        texts = [seen.get(name, "") for name in _OF_RESPONSE]
        digest = seen["digest"][:32]  # formats 1 and 2 kept all of it
        self._packed = marshal.dumps((node, digest, "unsettled" not in seen, texts))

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

    def __init__(self, db: Database, watch: str, number: int) -> None:
        """An empty one. `load_index` and `load_indexes` fill it."""
        self.same_query = self.conditional = self.accept_all = False
        self.approved_urls: Collection[str] = ()
        self.pages: dict[str, _Known] = {}
        self.statuses: dict[str, Status] = {}
        self.status_nodes: dict[str, StatusNode] = {}
        self._db = db
        self._watch = watch
        self._number = number

    def node(self, url: str) -> Stored:
        return self.pages[url].node

    def lasted(self, url: str) -> int:
        return self._number + 1 - self.status_nodes[url].since

    def stored(self, url: str) -> Response:
        return next(bodies(self._db, self._watch, self._number, [url]))[1]

    def screenshot(self, url: str) -> bytes:
        return attached(self._db, self._watch, self._number, [url], SCREENSHOT).get(url, b"")

    def content(self, url: str) -> bytes:
        return attached(self._db, self._watch, self._number, [url], CONTENT).get(url, b"")

    def original(self, url: str, payload: str) -> Response | None:
        rows = self._db.read(statement("versions.original"), key=key(self._watch, url), n=self._number, payload=payload)
        return _response(self._db, self._watch, rows[0]) if rows else None


def load_index(db: Database, watch: str, number: int) -> SnapshotIndex:
    return load_indexes(db, {watch: number})[watch]


def load_indexes(db: Database, numbers: Mapping[str, int]) -> dict[str, SnapshotIndex]:
    """For each watch, that of the snapshot with its number."""
    found = {watch: SnapshotIndex(db, watch, number) for watch, number in numbers.items()}
    if not (parts := [{"watch": watch, "n": number} for watch, number in numbers.items() if number]):
        return found
    for watch, url, node, title, holds, seen in unbundled(db.stream(statement("versions.known"), 10, parts=parts)):
        url = intern(url)
        found[watch].pages[url] = _Known(url, node, _summary(title, holds, seen), seen)
    for watch, url, status, node in _statuses(db, parts):
        found[watch].statuses[url], found[watch].status_nodes[url] = status, node
    return found


def statuses(db: Database, watch: str, number: int) -> tuple[dict[str, Status], dict[str, StatusNode]]:
    """By URL: each status, and its node."""
    found, nodes = {}, {}
    for _, url, status, node in _statuses(db, [{"watch": watch, "n": number}]):
        found[url], nodes[url] = status, node
    return found, nodes


def _statuses(db: Database, parts: list[dict[str, Any]]) -> Iterator[tuple[str, str, Status, StatusNode]]:
    for watch, url, node, state, kind, code, reason, target in db.rows(statement("versions.statuses"), parts=parts):
        yield watch, url, Status(state, kind, code or 0, reason or "", target or ""), StatusNode(*node)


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
        yield from ((url, _response(db, watch, found[url])) for url in batch if url in found)


def chains_of(
    db: Database, watch: str, number: int, urls: Iterable[str], types: Sequence[str]
) -> dict[str, dict[str, Chain]]:
    """The bodies that hang on the versions of these pages, by the type of their relationship and by URL."""
    found: dict[str, dict[str, Chain]] = {name: {} for name in types}
    if keys := [key(watch, url) for url in urls]:
        for url, kind, chain in db.read(statement("bodies.of_pages"), keys=keys, n=number, types=types):
            found[kind][url] = chain
    return found


def attached(db: Database, watch: str, number: int, urls: Iterable[str], kind: str) -> dict[str, bytes]:
    """The extracted content or the screenshot of each of these pages that has one at that snapshot."""
    return {url: decode(db, watch, chain) for url, chain in chains_of(db, watch, number, urls, [kind])[kind].items()}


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
        "tool": summary.like_a_tool or None,
        "lines": summary.line_keys or None,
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
        "tool" in seen,
        get("lines", b""),
        get("blank", ""),
    )


@lru_cache(1000)
def _shared(*holds: str) -> tuple[str, ...]:
    return holds


def _response(db: Database, watch: str, row: Any) -> Response:
    body = decode(db, watch, row["chain"])
    response = Response(row["location"] or row["url"], 200, body, row["content_type"] or "", row["last_modified"] or "")
    response.robots, response.screenshot_hash = row["robots"] or "", row["look"] or ""
    response.code, response.headers = row["status"] or 200, row["headers"] or ""
    response.fetched_at = (row["fetched_at"] or 0) / 1000
    return response
