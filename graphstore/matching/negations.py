"""The pages that `NOT p<->s` rules out."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace

from cypher.model import Connectivity
from graphstore.matching.patterns import Patterns
from graphstore.matching.search import Search


@dataclass(frozen=True)
class Doubt:
    """While a page that could decide a negation cannot be read, the answer stays as it was."""

    unread: Set[str] = frozenset()  # the pages that could not be checked, and have no version
    matched: Mapping[str, Set[str]] = field(default_factory=dict)  # in the snapshot before, by variable


def ruled_out(
    patterns: Patterns, search: Search, edge: Connectivity, sources: Set[str], targets: Set[str], doubt: Doubt
) -> set[str]:
    def reaching(chain: Connectivity, starts: Set[str], ends: Set[str]) -> set[str]:
        if not (starts and ends):
            return set()
        found = patterns.sources_joined(chain, starts, ends)
        return set(search.to_nearest(chain, starts, ends)) if found is None else found

    found = reaching(edge, sources, targets)
    # An unread page may be the one that is looked for, or may lead to it.
    unproven = sources - found - doubt.matched.get(edge.source, set())
    return found | reaching(replace(edge, least=min(edge.least, 1)), unproven, doubt.unread)
