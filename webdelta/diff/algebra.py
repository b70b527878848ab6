"""Web tables and their algebra. A table is lazy: nothing is read until it is iterated."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from crawler.urls import Urls
from cypher.addresses import check_url
from cypher.filters import Where, parse_where
from cypher.statements import statement
from graphstore.batches import batches
from graphstore.database import Database
from graphstore.records import Link, WebTuple
from graphstore.tables import StoredTable
from webdelta.diff.conditions import Seen, chosen, satisfying
from webdelta.render.data.graphs import PageGraph, table_graph
from webdelta.render.pictures.picture import MAX_TUPLES, Picture, table_picture
from webdelta.text import counted
from webdelta.watch.attributes import with_schemes
from webdelta.watch.policy import QueryPolicy
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand

Row = dict[str, Any]  # a tuple as the statements of algebra.cypher take it


@dataclass(frozen=True, eq=False, repr=False)
class WebTable:
    """A set of web tuples, and the operators of the web algebra."""

    title: str
    variables: list[str]
    unseen: int  # pages that its query would ask for, but that the stored crawl lacks
    _db: Database
    _rows: Callable[[], Iterator[Row]]
    _origins: Mapping[str, tuple[StoredTable, QueryPolicy]]  # by the id that a row's versions carry
    _tuples: Callable[[], Iterable[WebTuple]] | None = None  # a shortcut past the rows
    _rebased: bool = False

    def __iter__(self) -> Iterator[WebTuple]:
        return iter(self._tuples()) if self._tuples else map(_tuple, self._rows())

    def __repr__(self) -> str:
        return f"<WebTable {self.title}>"

    def select(self, where: str | Where) -> "WebTable":
        """The tuples whose pages satisfy the predicates."""
        parsed = parse_where(where, self.variables, []) if isinstance(where, str) else where
        if parsed.edits or parsed.weights:
            raise WebdeltaError(
                "A table holds pages, not changes.", RunCommand("search what was inserted or deleted", ("changes",))
            )
        tests = defaultdict(list)
        for predicate in parsed.pages:
            tests[predicate.variable if predicate.variable in self.variables else ""].append(predicate)

        def passing(name: str, batch: list[Row]) -> dict[str, bool]:
            pages = defaultdict(set)
            for row in batch:
                bound = dict(zip(row["variables"], row["bindings"], strict=True)).get(name)
                for url, version in zip(row["pages"], row["versions"], strict=True):
                    if not name or url == bound:
                        pages[version["id"]].add(Seen(url, version["title"], version["url"]))
            fit = ((id, satisfying(*self._origins[id], tests[name], seen)) for id, seen in pages.items())
            return {f"{id} {url}": True for id, urls in fit for url in urls}

        def rows() -> Iterator[Row]:
            for batch in batches(self._rows(), 1000):
                yield from self._run("select", tuples=batch, passing={name: passing(name, batch) for name in tests})

        return self._derived(f"select({self.title})", rows)

    def project(self, *variables: str) -> "WebTable":
        """Only these variables, with the links between them."""
        kept = chosen("variable", variables, self.variables)
        if not kept:
            raise WebdeltaError(f"Project on at least one of {', '.join(self.variables)}.")
        title = f"project({self.title}, {', '.join(kept)})"
        table = self._derived(title, lambda: self._run("project", tuples=list(self._rows()), variables=kept))
        return replace(table, variables=[name for name in self.variables if name in kept])

    def join(self, other: "WebTable") -> "WebTable":
        """Each pair that shares a joinable page, as one tuple. A variable that both have gets a number."""
        taken, renamed = {*self.variables, *other.variables}, {}
        for name in other.variables:
            free = (f"{name}{n}" for n in range(2, len(taken) + 3) if f"{name}{n}" not in taken)
            renamed[name] = next(free) if name in self.variables else name
            taken.add(renamed[name])
        return self._with(other, "join", "join", [*self.variables, *renamed.values()], renamed=renamed)

    def left_join(self, other: "WebTable") -> "WebTable":
        """The tuples of this table that join with none of the other."""
        return self._with(other, "left_join", "outer_join", self.variables, side="left")

    def right_join(self, other: "WebTable") -> "WebTable":
        return self._with(other, "right_join", "outer_join", other.variables, side="right")

    def union(self, other: "WebTable") -> "WebTable":
        variables = list(dict.fromkeys([*self.variables, *other.variables]))
        return self._with(other, "union", "combine", variables, operator="union")

    def intersect(self, other: "WebTable") -> "WebTable":
        return self._with(other, "intersect", "combine", self.variables, operator="intersect")

    def difference(self, other: "WebTable") -> "WebTable":
        return self._with(other, "difference", "combine", self.variables, operator="difference")

    def rebase(self, old: str, new: str) -> "WebTable":
        """As if the pages under the URL `old` stood under `new`."""
        bases = {"old": base_url(old), "new": base_url(new)}

        def rows() -> Iterator[Row]:
            for batch in batches(self._rows(), 1000):
                yield from self._run("rebase", tuples=batch, **bases)

        return replace(self._derived(f"rebase({self.title})", rows), _rebased=True)

    def graph(self) -> PageGraph:
        return table_graph(map(_titled, self._rows()))

    def picture(self) -> Picture:
        shown = list(map(_titled, islice(self._rows(), MAX_TUPLES + 1)))
        size = f"the first {MAX_TUPLES} tuples" if len(shown) > MAX_TUPLES else counted(len(shown), "tuple")
        return table_picture(f"{self.title}: {size}", table_graph(shown[:MAX_TUPLES]))

    def _repr_html_(self) -> str:
        return self.picture().svg()

    def _derived(self, title: str, rows: Callable[[], Iterator[Row]]) -> "WebTable":
        return replace(self, title=title, _rows=rows, _tuples=None)

    def _with(self, other: "WebTable", title: str, name: str, variables: list[str], **parameters: Any) -> "WebTable":
        origins, rebased = {**self._origins, **other._origins}, self._rebased or other._rebased
        # Identities hold under one query's rules, and cover links, which a rebase does not move.
        one_query = len({policy.query.meaning for _, policy in origins.values()}) == 1
        marks = ["text_digest"] if rebased else ["identity"] if one_query else ["identity", "fingerprint"]

        def rows() -> Iterator[Row]:
            return self._run(name, left=list(self._rows()), right=list(other._rows()), marks=marks, **parameters)

        title = f"{title}({self.title}, {other.title})"
        return WebTable(title, variables, self.unseen + other.unseen, self._db, rows, origins, None, rebased)

    def _run(self, name: str, **parameters: Any) -> Iterator[Row]:
        return (row[0] for row in self._db.stream(statement(f"algebra.{name}"), **parameters))


def table_of(
    title: str, side: StoredTable, policy: QueryPolicy, tuples: Callable[[], Iterable[WebTuple]], unseen: int = 0
) -> WebTable:
    origin = str(id(side))

    def rows() -> Iterator[Row]:
        for batch in batches(tuples(), 1000):
            versions = side.versions({url for one in batch for url in one.pages})
            for one in batch:
                yield {
                    "variables": list(one.bindings),
                    "bindings": list(one.bindings.values()),
                    "pages": one.pages,
                    "links": [[link.source, link.target, link.label] for link in one.links],
                    "versions": [versions[url] | {"id": origin} for url in one.pages],
                }

    return WebTable(title, policy.query.variables, unseen, side.db, rows, {origin: (side, policy)}, tuples)


def base_url(typed: str) -> str:
    if len(spellings := with_schemes(check_url(typed))) > 1:
        raise WebdeltaError(f"Write the base URL in full: {' or '.join(spellings)}.")
    return Urls().canonical(spellings[0]).partition("?")[0].removesuffix("/") + "/"


def _tuple(row: Row) -> WebTuple:
    bindings = dict(zip(row["variables"], row["bindings"], strict=True))
    return WebTuple(bindings, sorted(row["pages"]), [Link(*link) for link in row["links"]])


def _titled(row: Row) -> tuple[WebTuple, dict[str, str]]:
    return _tuple(row), {url: version["title"] for url, version in zip(row["pages"], row["versions"], strict=True)}
