"""Which links are worth following: a pure automaton over hops.

A state is a connectivity with a number of its hops used. A set of states is the bits of an integer,
so a crawler needs only `|` and `&` to tell whether a page was reached in a new way.
"""

from collections.abc import Collection

from cypher.model import Alternative, Query


class Automaton:
    """Tells a crawl, from how it reached a page, which of the page's links can still lead to a match."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._states = [
            (option, connectivity, hops)
            for option in query.alternatives
            for connectivity in option.edges
            for hops in range(connectivity.most + 1)
        ]
        self._bit = {state: 1 << index for index, state in enumerate(self._states)}
        self._start = {name: 1 << (len(self._states) + index) for index, name in enumerate(query.starts)}
        self._known: dict[tuple[int, frozenset[str]], list[tuple[str, int, bool]]] = {}

    def start(self, variable: str) -> int:
        return self._start[variable]

    def transitions(self, states: int, holds: Collection[str]) -> list[tuple[str, int, bool]]:
        """How to leave a page that was reached in `states` and satisfies the predicates `holds`.

        Each transition is a link variable (or ""), the states at the far end, and whether a link from the
        page to itself counts. It does only where it can make up a lower bound.
        """
        key = (states, frozenset(holds))
        if key not in self._known:
            self._known[key] = self._transitions(*key)
        return self._known[key]

    def _transitions(self, states: int, holds: frozenset[str]) -> list[tuple[str, int, bool]]:
        for option in self._query.alternatives:
            for name in option.starts:
                if states & self._start[name]:
                    states |= self._bind(option, name, holds)
        transitions: dict[tuple[str, bool], int] = {}
        # Connectivities are listed from the starts down, so one pass sees every state that it adds.
        for option, connectivity, hops in self._states:
            if not states & self._bit[option, connectivity, hops]:
                continue
            if hops >= connectivity.least:
                states |= self._bind(option, connectivity.target, holds)
            if hops < connectivity.most:
                # Once the lower bound is met, having used fewer hops implies the states with more.
                last = connectivity.most if hops + 1 >= connectivity.least else hops + 1
                link = connectivity.link if connectivity.link in self._query.links else ""
                transition = (link, connectivity.least > 1 and hops < connectivity.least)
                reached = sum(self._bit[option, connectivity, used] for used in range(hops + 1, last + 1))
                transitions[transition] = transitions.get(transition, 0) | reached
        return [(link, reached, loops) for (link, loops), reached in transitions.items()]

    def _bind(self, option: Alternative, variable: str, holds: frozenset[str]) -> int:
        if not all(predicate.label in holds for predicate in self._query.required(option, variable)):
            return 0
        return sum(
            self._bit[option, connectivity, 0] for connectivity in option.edges if connectivity.source == variable
        )
