"""Routes between two sets of pages, one Cypher step for each hop.

Listing paths is exponential and SHORTEST breaks ties in no fixed order, so the search carries a
sorted frontier instead. Each hop visits a link at most once for each origin that a page keeps.
"""

from collections import Counter, defaultdict
from collections.abc import Set
from itertools import pairwise
from sys import intern

from cypher.model import Connectivity, Query
from graphstore.matching.graph import Graph

Route = tuple[str, ...]


class Search:
    """A breadth-first search for the routes of a connectivity."""

    def __init__(self, graph: Graph, query: Query) -> None:
        self._graph = graph
        self._query = query

    def from_nearest(self, edge: Connectivity, sources: Set[str], targets: Set[str]) -> dict[str, Route]:
        """By target: the route from its nearest source."""
        return {route[-1]: route for route in self._routes(edge, sources, targets, False, False)}

    def to_nearest(self, edge: Connectivity, sources: Set[str], targets: Set[str]) -> dict[str, Route]:
        """By source: the route to its nearest target."""
        return {route[-1]: route[::-1] for route in self._routes(edge, targets, sources, True, False)}

    def every_pair(self, edge: Connectivity, sources: Set[str], targets: Set[str]) -> list[Route]:
        return self._routes(edge, sources, targets, False, True)

    def _routes(
        self, edge: Connectivity, origins: Set[str], wanted: Set[str], backward: bool, every: bool
    ) -> list[Route]:
        """To reach a lower bound, the lowest walk may use a link twice, which a route may not.

        Such links become critical, which bars their second use, and the search runs again. That is
        exact, and far cheaper than carrying every link that each route has used.
        """
        critical: set[str] = set()
        while True:
            routes = self._walks(edge, origins, wanted, backward, every, sorted(critical))
            uses = (Counter(pairwise(route)) for route in routes if edge.least > 1)
            repeated = {f" {a}>{b} " for count in uses for (a, b), times in count.items() if times > 1}
            if not repeated:
                return routes
            critical |= repeated

    def _walks(
        self,
        edge: Connectivity,
        origins: Set[str],
        wanted: Set[str],
        backward: bool,
        every: bool,
        critical: list[str],
    ) -> list[Route]:
        # A page that is itself an origin needs its second-nearest one.
        keep = len(origins) if every else min(len(origins), 2 if edge.least and origins & wanted else 1)
        link = edge.link if edge.link in self._query.links else None
        frontier: list[tuple[Route, int, str]] = [((url,), i, "") for i, url in enumerate(sorted(origins))]
        reached: dict[str, list[int]] = defaultdict(list)
        found: dict[object, Route] = {}
        possible = len(wanted - origins if edge.least and len(origins) == 1 else wanted)
        for hops in range(edge.most + 1):
            # Below the lower bound a page may be passed again, on a longer way round.
            if hops >= edge.least or edge.least == 1:
                for route, origin, used in frontier:
                    reached[route[-1] + used].append(origin)
                    if route[-1] in wanted and (route[-1] != route[0] or not edge.least):
                        found.setdefault((route[0], route[-1]) if every else route[-1], route)
            if hops == edge.most or not frontier or len(found) == possible * (len(origins) if every else 1):
                break
            routes, numbers, used_links = zip(*frontier, strict=True)
            ends = [route[-1] for route in routes]
            text, head = self._graph.step(ends, link, backward)
            state = {"origins": numbers, "used": used_links, "ends": ends if critical else []}
            rows = self._graph.db.rows(text, **head, **state, reached=dict(reached), keep=keep, critical=critical)
            frontier = [((*routes[i], intern(url)), numbers[i], used) for i, url, used in rows]
        return list(found.values())
