"""Which pages match, decided by the compiled path pattern of each connectivity.

A pattern searches from each source by itself, and under a lower bound above 1 it goes depth first. Where that is too
slow (docs/performance.md), the connectivity is left to the search that finds the routes.
"""

from cypher.model import Alternative, Connectivity, Query
from graphstore.matching.graph import Graph, StoredGraph

# The most links that a pattern may have to follow, if it searches more than once: searches times links in the snapshot.
PATTERN_BUDGET = 250_000
# The highest upper bound of a pattern that goes depth first.
DEEPEST = 4


def has_pattern(edge: Connectivity) -> bool:
    return edge.least <= 1 or edge.most <= DEEPEST


class Patterns:
    """Runs the path patterns of one alternative."""

    def __init__(self, graph: Graph, query: Query, option: Alternative) -> None:
        # A snapshot that was read again is not in the database, so no pattern can match it.
        self._graph = graph if isinstance(graph, StoredGraph) else None
        self._query = query
        self._edges = [edge for edge in option.connectivities if has_pattern(edge)]

    def narrow(self, pages: dict[str, set[str]], fixed: str | None, cuts: int) -> Connectivity | None:
        """Keep in `pages` those that every pattern joins. Returns the connectivity that left none, if one did.

        In one of the `cuts` of a diamond, `fixed` is the variable that has lost pages since the last call.
        """
        if self._graph is None:
            return None
        pending = [edge for edge in self._edges if fixed in (None, edge.source, edge.target)]
        while pending:
            edge = pending.pop(0)
            # Single hops from different pages share no link, so together they cost one search.
            searches = cuts * (len(pages[edge.source]) if edge.most > 1 else 1)
            if searches > 1 and searches * self._graph.links > PATTERN_BUDGET:
                continue
            sources, targets = self._graph.joined(self._query, edge, pages[edge.source], pages[edge.target])
            if not sources:
                return edge
            narrowed = {name for name, kept in ((edge.source, sources), (edge.target, targets)) if kept != pages[name]}
            pages[edge.source], pages[edge.target] = sources, targets
            pending += [c for c in self._edges if c != edge and c not in pending and {c.source, c.target} & narrowed]
        return None
