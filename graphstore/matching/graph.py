"""A snapshot's pages and links, as the matching statements take them."""

from collections import defaultdict
from collections.abc import Sequence, Set
from functools import cached_property, partial
from sys import intern
from typing import Any, Protocol

from cypher.compiler import joined_pages
from cypher.model import Connectivity, Query
from cypher.statements import statement
from graphstore.database import Database
from graphstore.gatherer import ALONE, Gatherer
from graphstore.schema import key


class Graph(Protocol):
    """The pages and links among which a query is matched."""

    db: Database
    starts: list[tuple[str, str]]

    def satisfying(self, predicates: list[str]) -> set[str]: ...

    def step(self, ends: Sequence[str], link: str | None, backward: bool) -> tuple[str, dict[str, Any]]:
        """The statement for one hop from these pages, and the parameters of its head."""


class StoredGraph:
    """A snapshot in the database. Those with one `gatherer` share their statements."""

    def __init__(
        self,
        db: Database,
        watch: str,
        number: int,
        starts: list[tuple[str, str]] | None = None,
        gatherer: Gatherer = ALONE,
    ) -> None:
        """`starts` spares reading them."""
        self.db = db
        self.starts = starts or [
            (one, url) for one, url in db.read(statement("versions.starts"), watch=watch, n=number)
        ]
        self._watch = watch
        self._number = number
        self._gatherer = gatherer

    def satisfying(self, predicates: list[str]) -> set[str]:
        part = {"watch": self._watch, "n": self._number, "pages": [], "predicates": predicates}
        return self._gatherer.run(partial(_satisfying, self.db), part, key=_satisfying)[self._watch]

    @cached_property
    def links(self) -> int:
        """How many a search may have to look at, which includes those that have ended."""
        return int(self.db.read(statement("matching.links"), watch=self._watch, n=self._number)[0]["links"])

    def joined(
        self, query: Query, edge: Connectivity, sources: Set[str], targets: Set[str]
    ) -> tuple[set[str], set[str]]:
        """The sources and the targets that the connectivity's path pattern joins."""
        compiled = joined_pages(query, edge)

        def read(parts: list[dict[str, Any]]) -> dict[str, tuple[set[str], set[str]]]:
            most = max(len(part["urls"]) for part in parts)
            rows = self.db.read(compiled.text, **compiled.parameters, parts=parts, most=most)[0][0]
            return {watch: (set(joined_sources), set(joined_targets)) for watch, joined_sources, joined_targets in rows}

        keys, urls = [key(self._watch, url) for url in sources], dict.fromkeys(targets, True)
        part = {"watch": self._watch, "n": self._number, "keys": keys, "urls": urls}
        found = self._gatherer.run(read, part, key=(compiled.text, *compiled.parameters.values()))
        return found.get(self._watch, (set(), set()))

    def step(self, ends: Sequence[str], link: str | None, backward: bool) -> tuple[str, dict[str, Any]]:
        keys = [key(self._watch, url) for url in ends]
        text = statement("matching.backward" if backward else "matching.forward")
        return text, {"keys": keys, "n": self._number, "link": link}


class ReplayedGraph:
    """A snapshot whose bodies were read again under another query or rule. Nothing of it is stored."""

    def __init__(
        self,
        db: Database,
        starts: list[tuple[str, str]],
        pages: list[dict[str, object]],
        links: dict[str, dict[str, tuple[str, ...]]],
    ) -> None:
        """`links` gives, by source and target, the link variables that the link fails."""
        self.db = db
        self.starts = starts
        self.pages = pages
        self._forward = links
        self._backward: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for source, targets in links.items():
            for target, fails in targets.items():
                self._backward[target][source] = fails

    def satisfying(self, predicates: list[str]) -> set[str]:
        return _satisfying(self.db, [{"watch": "", "n": 0, "pages": self.pages, "predicates": predicates}])[""]

    def step(self, ends: Sequence[str], link: str | None, backward: bool) -> tuple[str, dict[str, Any]]:
        links = self._backward if backward else self._forward
        neighbours = [[url for url, fails in links.get(end, {}).items() if link not in fails] for end in ends]
        return statement("matching.given"), {"next": neighbours, "backward": backward}


def _satisfying(db: Database, parts: list[dict[str, Any]]) -> dict[str, set[str]]:
    rows = db.read(statement("matching.candidates"), parts=parts)[0][0]
    return {watch: set(map(intern, urls)) for watch, urls in rows}
