"""Set two snapshots side by side: of one watch, or of two whose sites stand under different URLs."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from crawler.records import PARSER_VERSION
from cypher.model import Query
from graphstore.comparison import Comparison
from graphstore.database import Database
from graphstore.matching.graph import StoredGraph
from graphstore.records import Snapshot
from graphstore.tables import ReplayedTable, StoredTable
from webdelta.diff.diff import Diff
from webdelta.diff.replay import TableLoader, query_of
from webdelta.watch import definition
from webdelta.watch.policy import QueryPolicy

log = logging.getLogger("webdelta")

Rules = Mapping[str, object]


def between(
    db: Database,
    watch: str,
    earlier: Snapshot,
    later: Snapshot,
    other: Query | None = None,
    rules: Rules | None = None,
    recompute: bool = False,
) -> Diff:
    """Under the later snapshot's query, unless `other` is given. With `recompute`, its stored changes are not used."""
    query = other or query_of(db, watch, later)
    edited = not other and earlier.revision != later.revision and query.meaning != query_of(db, watch, earlier).meaning
    policy = _policy(query, rules or {})
    sides = TableLoader(db, watch, policy, later.live, later.reading)
    new = sides.of(later)
    old = sides.of(earlier, new)
    if isinstance(new, ReplayedTable) != isinstance(old, ReplayedTable) and later.reading != PARSER_VERSION:
        # One side has been read the way of this release, so the other must be too.
        sides = TableLoader(db, watch, policy, later.live, later.reading, reparse=True)
        new = sides.of(later)
        old = sides.of(earlier, new)
    if other:
        unseen(old, new)
    as_stored = not isinstance(old, ReplayedTable) and not isinstance(new, ReplayedTable)
    recorded = as_stored and later.number == earlier.number + 1 and not (later.baseline or recompute)
    comparison = Comparison(old, new, query.settings.identity, sides.edited(earlier), recorded)
    as_taken = later.number == earlier.number + 1 and not other and policy.query.settings == query.settings
    return Diff(earlier, later, comparison, policy, edited, as_taken)


def across(
    db: Database, old: tuple[str, Snapshot], new: tuple[str, Snapshot], bases: tuple[str, str] | None, rules: Rules
) -> Diff:
    """The old watch's pages are read under the new one's query, as if they stood at its base URL."""
    policy = _policy(query_of(db, *new), rules)
    bases = bases or (_base(db, *old), _base(db, *new))
    before = TableLoader(db, old[0], policy, new[1].live, new[1].reading, bases, reparse=True).of(old[1])
    after = TableLoader(db, new[0], policy, new[1].live, new[1].reading, reparse=True).of(new[1])
    unseen(before)
    comparison = Comparison(before, after, policy.query.settings.identity, True)
    return Diff(old[1], new[1], comparison, policy, edited=False, recorded=False)


def unseen(*sides: StoredTable) -> int:
    """Say when a stored crawl is too narrow for the query that it was read under."""
    missing = sorted({url for side in sides for url in side.unreadable()})
    if missing:
        log.warning(
            "The stored crawl is too narrow to answer fully: it lacks %d page(s) that the query would ask for, "
            "such as %s, and whatever lies behind them.",
            len(missing),
            missing[0],
        )
    return len(missing)


def _policy(query: Query, rules: Rules) -> QueryPolicy:
    return QueryPolicy(replace(query, settings=definition.with_rules(query.settings, rules)))


def _base(db: Database, watch: str, snapshot: Snapshot) -> str:
    start: str = min(url for _, url in StoredGraph(db, watch, snapshot.number).starts).partition("?")[0]
    return start[: start.rindex("/") + 1]
