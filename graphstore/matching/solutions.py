"""The pages that take part in a match and the routes between them, found without listing matches.

Each connectivity narrows the pages at both of its ends until every page has support on all sides. Where the
variables form a tree, that is exact. A diamond is first cut open by fixing one of its variables to each of its
pages in turn. The path patterns do the narrowing. The search then finds routes for the pages that they leave,
and drops a page only under a connectivity whose pattern did not run.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cypher.model import Alternative, Connectivity
from graphstore.matching.patterns import Patterns
from graphstore.matching.search import Route, Search


@dataclass
class Solution:
    """The pages that each variable can take, and the routes between them."""

    pages: dict[str, set[str]]  # by variable
    # By target, the route from its nearest parent: the page that it stands under.
    standing: dict[Connectivity, dict[str, Route]] = field(default_factory=dict)
    # By source, for those that no page stands under: the route to the nearest target.
    borrowed: dict[Connectivity, dict[str, Route]] = field(default_factory=dict)


class Solver:
    """Finds the solutions of one alternative."""

    def __init__(self, patterns: Patterns, search: Search, option: Alternative) -> None:
        self._patterns = patterns
        self._search = search
        self._option = option
        self.dead_end: Connectivity | None = None  # the first that left a variable with no page

    def solutions(self, solution: Solution, fixed: str | None = None, cuts: int = 1) -> Iterator[Solution]:
        if dead_end := self._patterns.narrow(solution.pages, fixed, cuts):
            self.dead_end = self.dead_end or dead_end
            return
        if not self._route(solution):
            return
        variable = self._on_a_cycle(solution)
        if variable is None:
            yield solution
            return
        for url in sorted(solution.pages[variable]):
            pages = solution.pages | {variable: {url}}
            cut = Solution(pages, dict(solution.standing), dict(solution.borrowed))
            yield from self.solutions(cut, variable, cuts * len(solution.pages[variable]))

    def _route(self, solution: Solution) -> bool:
        edges = self._option.connectivities
        passes = [(self._down, edge) for edge in edges] + [(self._up, edge) for edge in reversed(edges)]
        before = None
        while before != (before := [len(pages) for pages in solution.pages.values()]):
            for narrow, edge in passes:
                narrow(solution, edge)
                if not (solution.pages[edge.source] and solution.pages[edge.target]):
                    self.dead_end = self.dead_end or edge
                    return False
        return True

    def _down(self, solution: Solution, edge: Connectivity) -> None:
        sources, targets = solution.pages[edge.source], solution.pages[edge.target]
        # The best route among more pages is still the best, as long as both of its ends remain.
        routes = {url: r for url, r in solution.standing.get(edge, {}).items() if url in targets and r[0] in sources}
        if open_targets := targets - routes.keys():
            routes |= self._search.from_nearest(edge, sources, open_targets)
        solution.standing[edge], solution.pages[edge.target] = routes, set(routes)

    def _up(self, solution: Solution, edge: Connectivity) -> None:
        sources, targets = solution.pages[edge.source], solution.pages[edge.target]
        parents = {route[0] for url, route in solution.standing[edge].items() if url in targets} & sources
        childless = sources - parents
        routes = {url: r for url, r in solution.borrowed.get(edge, {}).items() if url in childless and r[-1] in targets}
        if open_sources := childless - routes.keys():
            routes |= self._search.to_nearest(edge, open_sources, targets)
        solution.borrowed[edge], solution.pages[edge.source] = routes, parents | routes.keys()

    def _on_a_cycle(self, solution: Solution) -> str | None:
        """Ignoring direction. A variable with one page is already fixed, and so is on no cycle."""
        free = [name for name in self._option.variables if len(solution.pages[name]) > 1]
        while True:
            edges = [c for c in self._option.connectivities if c.source in free and c.target in free]
            inner = [name for name in free if sum(name in (c.source, c.target) for c in edges) > 1]
            if inner == free:
                return min(free, key=lambda name: len(solution.pages[name]), default=None)
            free = inner
