"""The web table of a snapshot, and the stream of all its matches."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from cypher.compiler import all_matches
from cypher.model import Alternative, Connectivity, Query
from graphstore.database import Database
from graphstore.matching.graph import Graph, StoredGraph
from graphstore.matching.nearest import Nearest
from graphstore.matching.negations import Doubt, ruled_out
from graphstore.matching.patterns import Patterns
from graphstore.matching.search import Route, Search
from graphstore.matching.solutions import Solution, Solver
from graphstore.schema import key
from graphstore.tables import StoredTable


class Match:
    """`routes` are in step with the connectivities; with none, the only route is the page itself."""

    __slots__ = ("bindings", "key", "option", "routes")

    def __init__(self, option: Alternative, routes: tuple[Route, ...]) -> None:
        self.option = option
        self.routes = routes
        bound = {option.variables[0]: routes[0][0]}
        for edge, route in zip(option.connectivities, routes, strict=False):
            bound[edge.source], bound[edge.target] = route[0], route[-1]
        self.bindings = [bound[name] for name in option.variables]
        self.key = key(*option.variables, *self.bindings, *map(" ".join, routes))

    def row(self) -> dict[str, Any]:
        """The properties of a Tuple node. The lists of numbers point into `pages`."""
        index: dict[str, int] = {}
        parents, sources, targets, ends = (list[int]() for _ in range(4))
        for route in self.routes:
            places = [-1]
            for url in route:
                if url not in index:
                    index[url] = len(index)
                    parents.append(places[-1])
                places.append(index[url])
            sources += places[1:-1]
            targets += places[2:]
            ends += places[-1:] * (len(route) - 1)
        bound = {"key": self.key, "variables": self.option.variables, "bindings": self.bindings}
        return bound | {"pages": list(index), "parents": parents, "sources": sources, "targets": targets, "ends": ends}


@dataclass
class Table:
    """A web table that has just been matched."""

    matches: list[Match] = field(default_factory=list)
    dead_ends: list[str] = field(default_factory=list)  # for each alternative with no match, why


def web_table(graph: Graph, query: Query, doubt: Doubt | None = None) -> Table:
    table = Table()
    search = Search(graph, query)
    everything = graph.satisfying([])
    # For each (variable, page), its nearest tuple over all alternatives and all cuts of a diamond.
    best: dict[tuple[str, str], tuple[tuple[int, int], Match]] = {}
    for option in query.alternatives:
        pages = {name: _candidates(graph, query, option, name, everything) for name in option.variables}
        patterns, ruling = Patterns(graph, query, option), None
        for edge in option.negations:
            sources, targets = pages[edge.source], _candidates(graph, query, option, edge.target, everything)
            pages[edge.source] = sources - ruled_out(patterns, search, edge, sources, targets, doubt or Doubt())
            ruling = edge if sources and not pages[edge.source] else ruling
        solver, solved = Solver(patterns, search, option), False
        for solution in solver.solutions(Solution(dict(pages))) if all(pages.values()) else []:
            solved = True
            nearest = Nearest(graph.db, search, option, solution, len(everything))
            for name, url, match in _tuples(nearest, option, solution):
                lengths = [len(route) for route in match.routes]
                entering = [n for edge, n in zip(option.connectivities, lengths, strict=False) if edge.target == name]
                rank = (sum(entering), sum(lengths))
                if (name, url) not in best or (rank, match.routes) < (
                    best[name, url][0],
                    best[name, url][1].routes,
                ):
                    best[name, url] = rank, match
        if not solved:
            why = f"{ruling} holds of no page" if ruling else _dead_end(graph, query, option, pages, solver.dead_end)
            table.dead_ends.append(why)
    table.matches = list({match.key: match for _, match in best.values()}.values())
    return table


def every_match(db: Database, watch: str, number: int, query: Query) -> Iterator[Match]:
    graph = StoredGraph(db, watch, number)
    search, everything = Search(graph, query), graph.satisfying([])

    @lru_cache(64)
    def routes_from(edge: Connectivity, source: str) -> dict[str, Route]:
        return search.from_nearest(edge, {source}, everything)

    def route(edge: Connectivity, bound: dict[str, str]) -> Route | None:
        return routes_from(edge, bound[edge.source]).get(bound[edge.target])

    # The stored table has kept the answers that were in doubt.
    stored = StoredTable(db, watch, number).bindings() if query.absent else {}

    def allows(option: Alternative, bound: dict[str, str]) -> bool:
        return all(route(edge, bound) for edge in option.connectivities) and not any(
            routes_from(edge, bound[edge.source]).keys() & absent[edge.target] for edge in option.negations
        )

    absent = {name: graph.satisfying([p.label for p in query.about(name)]) for name in query.absent}
    for index, option in enumerate(query.alternatives):
        twins = [other for other in query.alternatives[:index] if set(other.variables) == set(option.variables)]
        compiled = all_matches(query, option, watch, number)
        for (urls,) in db.stream(compiled.text, **compiled.parameters):
            bound = dict(zip(option.variables, urls, strict=True))
            if any(bound[edge.source] not in stored.get(edge.source, ()) for edge in option.negations):
                continue
            # A match that two alternatives allow is still one match.
            if not any(twin.starts == option.starts and allows(twin, bound) for twin in twins):
                routes = tuple(
                    routes_from(edge, bound[edge.source])[bound[edge.target]] for edge in option.connectivities
                )
                yield Match(option, routes or (tuple(urls),))


def _tuples(nearest: Nearest, option: Alternative, solution: Solution) -> Iterator[tuple[str, str, Match]]:
    """A page that another stands under is shown by that one's tuple, so it shares it."""
    shown: dict[str, dict[str, Match]] = {}
    for name in reversed(option.variables):
        shown[name] = {}
        for edge in option.leaving(name):
            place = option.connectivities.index(edge)
            for match in shown[edge.target].values():
                shown[name].setdefault(match.routes[place][0], match)
        urls = sorted(solution.pages[name] - shown[name].keys())
        if urls:
            shown[name] |= {
                url: Match(option, routes) for url, routes in zip(urls, nearest.around(name, urls), strict=True)
            }
        shown[name] = dict(sorted(shown[name].items()))
        yield from ((name, url, match) for url, match in shown[name].items())


def _candidates(graph: Graph, query: Query, option: Alternative, name: str, everything: set[str]) -> set[str]:
    labels = [predicate.label for predicate in query.required(option, name)]
    pages = graph.satisfying(labels) if labels else everything
    return pages & {url for start, url in graph.starts if start == name} if name in option.starts else pages


def _dead_end(
    graph: Graph, query: Query, option: Alternative, pages: dict[str, set[str]], edge: Connectivity | None
) -> str:
    for name in option.variables:
        if not pages[name]:
            required = query.required(option, name)
            unmet = [p for p in required if not graph.satisfying([p.label])][:1] or query.about(name)
            if unmet:
                return f"no page that was reached satisfies {' AND '.join(map(str, unmet))}"
            edge = option.entering(name)[0]
    return f"no pages are linked as {edge} asks"
