"""Which pages match, decided by the compiled path pattern of each connectivity.

A pattern searches from each source by itself, and under a lower bound above 1 it goes depth first. Where that is too
slow (docs/performance.md), the connectivity is left to the search that finds the routes.
"""

from collections.abc import Set

from cypher.model import Alternative, Connectivity, Query
from graphstore.matching.graph import Graph, StoredGraph

# The most links that a pattern may have to follow, if it searches more than once: searches times links in the snapshot.
PATTERN_BUDGET = 250_000
# The highest upper bound of a pattern that goes depth first.
DEEPEST = 4


def has_pattern(edge: Connectivity) -> bool:
    return edge.least <= 1 or edge.most <= DEEPEST


def _is_too_slow(graph: StoredGraph, edge: Connectivity, sources: Set[str], cuts: int) -> bool:
    # Single hops from different pages share no link, so together they cost one search.
    searches = cuts * (len(sources) if edge.most > 1 else 1)
    return searches > 1 and searches * graph.links > PATTERN_BUDGET


class Patterns:
    """Runs the path patterns of one alternative."""

    def __init__(self, graph: Graph, query: Query, option: Alternative) -> None:
        # A snapshot that was read again is not in the database, so no pattern can match it.
        self._graph = graph if isinstance(graph, StoredGraph) else None
        self._query = query
        self._edges = [edge for edge in option.connectivities if has_pattern(edge)]

    def sources_joined(self, edge: Connectivity, sources: Set[str], targets: Set[str]) -> set[str] | None:
        """None if that is left to the search."""
        if self._graph is None or not has_pattern(edge) or _is_too_slow(self._graph, edge, sources, 1):
            return None
        return self._graph.joined(self._query, edge, sources, targets)[0]

    def narrow(self, pages: dict[str, set[str]], fixed: str | None, cuts: int) -> Connectivity | None:
        """Keep in `pages` those that every pattern joins. Returns the connectivity that left none, if one did.

        In one of the `cuts` of a diamond, `fixed` is the variable that has lost pages since the last call.
        """
        if self._graph is None:
            return None
        pending = [edge for edge in self._edges if fixed in (None, edge.source, edge.target)]
        while pending:
            edge = pending.pop(0)
            if _is_too_slow(self._graph, edge, pages[edge.source], cuts):
                continue
            sources, targets = self._graph.joined(self._query, edge, pages[edge.source], pages[edge.target])
            if not sources:
                return edge
            narrowed = {name for name, kept in ((edge.source, sources), (edge.target, targets)) if kept != pages[name]}
            pages[edge.source], pages[edge.target] = sources, targets
            pending += [c for c in self._edges if c != edge and c not in pending and {c.source, c.target} & narrowed]
        return None
