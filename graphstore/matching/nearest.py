"""Build, for each (variable, page) of a solution, the nearest tuple that holds it."""

from collections.abc import Iterator

from cypher.model import Alternative, Connectivity
from cypher.statements import statement
from graphstore.batches import batches
from graphstore.database import Database
from graphstore.matching.search import Route, Search
from graphstore.matching.solutions import Solution

# Pairing under a page that no page stands under takes a search from each such page. Past this
# many (such pages times pages in the snapshot) each takes its nearest target instead.
PAIRING_BUDGET = 50_000
ASKERS = 50_000  # routes that are paired in one statement, unless as many are offered


class Nearest:
    """Builds the nearest tuples of one solution."""

    def __init__(self, db: Database, search: Search, option: Alternative, solution: Solution, size: int) -> None:
        self._db = db
        self._search = search
        self._option = option
        self._solution = solution
        self._size = size
        self._offers: dict[Connectivity, list[Route]] = {}

    def around(self, variable: str, urls: list[str]) -> list[tuple[Route, ...]]:
        """One tuple for each URL, as its routes in the order of the alternative's connectivities."""
        bound = {variable: urls}
        routes: dict[Connectivity, list[Route]] = {}
        for edge, upward in self._outward(variable):
            if upward:
                routes[edge] = [self._solution.standing[edge][url] for url in bound[edge.target]]
                bound[edge.source] = [route[0] for route in routes[edge]]
            else:
                sibling = next((routes[other] for other in routes if other.source == edge.source), None)
                routes[edge] = self._paired(edge, sibling or [(url,) for url in bound[edge.source]])
                bound[edge.target] = [route[-1] for route in routes[edge]]
        columns = [routes[edge] for edge in self._option.connectivities]
        return list(zip(*columns, strict=True)) if columns else [((url,),) for url in urls]

    def _outward(self, variable: str) -> Iterator[tuple[Connectivity, bool]]:
        """The connectivities from `variable` outwards, each with whether it is taken against its direction.

        Those at a variable with several pages go first. Going on through a fixed variable sooner
        could bind the far side of a diamond without regard to the near side.
        """
        several = {name for name, pages in self._solution.pages.items() if len(pages) > 1}
        touched, left = {variable}, list(self._option.connectivities)
        while left:
            near = [c for c in left if {c.source, c.target} & touched]
            edge = next((c for c in near if {c.source, c.target} & touched & several), near[0])
            yield edge, edge.target in touched and not (edge.source in touched and edge.source in several)
            touched |= {edge.source, edge.target}
            left.remove(edge)

    def _paired(self, edge: Connectivity, askers: list[Route]) -> list[Route]:
        distinct = list(dict.fromkeys(askers))
        parents = {route[0] for route in distinct}
        offers = [route for route in self._offered(edge) if route[0] in parents]
        if len(offers) == len(parents):
            only = {route[0]: route for route in offers}
            return [only[route[0]] for route in askers]
        partners: dict[Route, Route] = {}
        for some in batches(distinct, max(ASKERS, len(offers))):
            rows = self._db.rows(statement("matching.pair"), askers=some, offers=offers)
            partners |= {some[asker]: offers[offer] for asker, offer in rows}
        return [partners[route] for route in askers]

    def _offered(self, edge: Connectivity) -> list[Route]:
        if edge not in self._offers:
            borrowed, targets = self._solution.borrowed[edge], self._solution.pages[edge.target]
            others = list(borrowed.values())
            has_choice = len(self._option.leaving(edge.source)) > 1 and len(targets) > 1
            if has_choice and 0 < len(borrowed) * self._size <= PAIRING_BUDGET:
                others = self._search.every_pair(edge, borrowed.keys(), targets)
            self._offers[edge] = [*self._solution.standing[edge].values(), *others]
        return self._offers[edge]
