"""One web table, stored or read again, as a side of a comparison."""

from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import Any

from crawler.records import Response
from cypher.statements import statement
from graphstore.batches import batches
from graphstore.database import Database
from graphstore.records import Link, WebTuple
from graphstore.schema import CONTENT, SCREENSHOT, key
from graphstore.versions import attached, bodies, statuses

Pair = tuple[str, str]


class StoredTable:
    """The web table of a stored snapshot, with its pages."""

    rebase: tuple[str, str] | None = None

    def __init__(self, db: Database, watch: str, number: int) -> None:
        self.db = db
        self.watch = watch
        self.number = number
        self._labels: dict[Pair, str] = {}

    def parameters(self, side: str) -> dict[str, Any]:
        return {side: self.number, f"{side}_tuples": [], f"{side}_pages": [], f"{side}_number": self.number}

    def stored_url(self, url: str) -> str:
        """The URL under which a page's body is stored."""
        return url

    def bodies(self, urls: Iterable[str]) -> Iterator[tuple[str, Response]]:
        """Pages with no version are left out."""
        wanted: dict[str, list[str]] = {}
        for url in dict.fromkeys(urls):
            wanted.setdefault(self.stored_url(url), []).append(url)
        for stored, response in bodies(self.db, self.watch, self.number, wanted):
            response.rebase = self.rebase
            yield from ((url, response) for url in wanted[stored])

    def screenshot(self, url: str) -> bytes:
        stored = self.stored_url(url)
        return attached(self.db, self.watch, self.number, [stored], SCREENSHOT).get(stored, b"")

    def contents(self, urls: Iterable[str]) -> dict[str, bytes]:
        """Their extracted content, packed. A page that is read under another URL than its own has none."""
        own = (url for url in urls if self.stored_url(url) == url and not self.rebase)
        return attached(self.db, self.watch, self.number, own, CONTENT)

    def unreadable(self, but: Container[str] = ()) -> set[str]:
        """The pages that the query wanted, but that have no version because they could not be checked.

        `but` has the kinds of status to pass over.
        """
        unknown = self.with_status("unknown", but)
        return unknown - self.titles(unknown).keys()

    def awaited(self) -> set[str]:
        """Those of them that were newly linked when they first could not be checked."""
        return set(self.db.read(statement("versions.awaited"), watch=self.watch, n=self.number)[0][0])

    def left_out(self) -> set[str]:
        """The pages that its crawl found to be views, or part of a trap."""
        return self.with_status("left_out")

    def titles(self, urls: Iterable[str]) -> dict[str, str]:
        stored = {url: self.stored_url(url) for url in urls}
        found = self.titles_of([key(self.watch, url) for url in set(stored.values())])
        return {url: found[name] for url, name in stored.items() if name in found}

    def titles_of(self, keys: list[int]) -> dict[str, str]:
        rows = self.db.read(statement("versions.titles"), keys=keys, n=self.number) if keys else []
        return {row[0]: row[1] for row in rows}

    def labels(self, pairs: Iterable[Pair]) -> dict[Pair, str]:
        """Holds at least the labels of these links."""
        if missing := set(pairs) - self._labels.keys():
            keys = [[key(self.watch, source), key(self.watch, target)] for source, target in missing]
            rows = self.db.read(statement("versions.labels"), pairs=keys, n=self.number)
            self._labels.update(((row[0], row[1]), row[2]) for row in rows)
        return self._labels

    def versions(self, urls: Iterable[str]) -> dict[str, dict[str, Any]]:
        """By page: its title and digests."""
        rows = self.db.read(statement("algebra.versions"), keys=[key(self.watch, url) for url in urls], n=self.number)
        return {row[0]["url"]: row[0] for row in rows}

    def relevant(self) -> list[str]:
        return list(self.db.read(statement("tables.relevant"), **self._alone())[0]["urls"])

    def bindings(self) -> dict[str, set[str]]:
        """The pages that each variable matches."""
        return {row[0]: set(row[1]) for row in self.db.read(statement("tables.bound"), **self._alone())}

    def tuples(self) -> Iterator[WebTuple]:
        rows = self.db.stream(statement("tables.holding"), side="new", urls=None, **self._alone())
        return self.shown(row["tuple"] for row in rows)

    def shown(self, rows: Iterable[dict[str, Any]]) -> Iterator[WebTuple]:
        """Tuples store no labels, so that relabelling a link does not rewrite them."""
        for batch in batches(rows, 1000):
            links = [
                list(
                    dict.fromkeys(
                        (row["pages"][a], row["pages"][b]) for a, b in zip(row["sources"], row["targets"], strict=True)
                    )
                )
                for row in batch
            ]
            labels = self.labels(pair for pairs in links for pair in pairs)
            for row, pairs in zip(batch, links, strict=True):
                bindings = dict(zip(row["variables"], row["bindings"], strict=True))
                yield WebTuple(bindings, sorted(row["pages"]), [Link(*pair, labels[pair]) for pair in pairs])

    def with_status(self, state: str, but: Container[str] = ()) -> set[str]:
        found = statuses(self.db, self.watch, self.number)[0]
        return {url for url, status in found.items() if status.state == state and status.kind not in but}

    def _alone(self) -> dict[str, Any]:
        return {"watch": self.watch, "old": 0, "old_tuples": [], **self.parameters("new")}


class ReplayedTable(StoredTable):
    """A snapshot under a query or rule that it was not taken with."""

    def __init__(
        self,
        stored: StoredTable,
        tuples: list[dict[str, Any]],
        pages: list[dict[str, Any]],
        labels: dict[Pair, str],
        unreadable: set[str],
        stored_urls: dict[str, str],
    ) -> None:
        super().__init__(stored.db, stored.watch, stored.number)
        self._tuples = tuples
        self._pages = pages
        self._labels = labels
        self._unreadable = unreadable
        self._stored_urls = stored_urls

    def parameters(self, side: str) -> dict[str, Any]:
        return super().parameters(side) | {
            side: 0,
            f"{side}_tuples": self._tuples,
            f"{side}_pages": self._pages,
        }

    def stored_url(self, url: str) -> str:
        return self._stored_urls.get(url, url)

    def unreadable(self, but: Container[str] = ()) -> set[str]:
        return self._unreadable

    def versions(self, urls: Iterable[str]) -> dict[str, dict[str, Any]]:
        return {url: self._by_url[url] for url in urls}

    @cached_property
    def _by_url(self) -> dict[str, dict[str, Any]]:
        return {page["url"]: page for page in self._pages}
