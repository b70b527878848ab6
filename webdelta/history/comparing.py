"""Set two snapshots side by side: of one watch, or of two whose sites stand under different URLs."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from crawler.records import READING
from cypher.model import Query
from graphstore.comparison import Comparison
from graphstore.database import Database
from graphstore.matching.graph import StoredGraph
from graphstore.records import Snapshot
from graphstore.tables import RereadSide, StoredSide
from webdelta.history.compared import Compared
from webdelta.history.sides import Sides, query_of
from webdelta.watch import definitions
from webdelta.watch.guide import QueryGuide

log = logging.getLogger("webdelta")

Rules = Mapping[str, object]


def between(
    db: Database,
    watch: str,
    earlier: Snapshot,
    later: Snapshot,
    other: Query | None = None,
    rules: Rules | None = None,
    afresh: bool = False,
) -> Compared:
    """Under the later snapshot's query, unless `other` is given. With `afresh`, its stored changes are not used."""
    query = other or query_of(db, watch, later)
    edited = not other and earlier.revision != later.revision and query.meaning != query_of(db, watch, earlier).meaning
    guide = _guide(query, rules or {})
    sides = Sides(db, watch, guide, later.live, later.reading)
    new = sides.of(later)
    old = sides.of(earlier, new)
    if isinstance(new, RereadSide) != isinstance(old, RereadSide) and later.reading != READING:
        # One side has been read the way of this release, so the other must be too.
        sides = Sides(db, watch, guide, later.live, later.reading, anew=True)
        new = sides.of(later)
        old = sides.of(earlier, new)
    if other:
        unseen(old, new)
    as_stored = not isinstance(old, RereadSide) and not isinstance(new, RereadSide)
    recorded = as_stored and later.number == earlier.number + 1 and not (later.baseline or afresh)
    comparison = Comparison(old, new, query.settings.identity, sides.edited(earlier), recorded)
    as_taken = later.number == earlier.number + 1 and not other and guide.query.settings == query.settings
    return Compared(earlier, later, comparison, guide, edited, as_taken)


def across(
    db: Database, old: tuple[str, Snapshot], new: tuple[str, Snapshot], bases: tuple[str, str] | None, rules: Rules
) -> Compared:
    """The old watch's pages are read under the new one's query, as if they stood at its base URL."""
    guide = _guide(query_of(db, *new), rules)
    bases = bases or (_base(db, *old), _base(db, *new))
    before = Sides(db, old[0], guide, new[1].live, new[1].reading, bases, anew=True).of(old[1])
    after = Sides(db, new[0], guide, new[1].live, new[1].reading, anew=True).of(new[1])
    unseen(before)
    comparison = Comparison(before, after, guide.query.settings.identity, True)
    return Compared(old[1], new[1], comparison, guide, edited=False, recorded=False)


def unseen(*sides: StoredSide) -> int:
    """Say when a stored crawl is too narrow for the query that it was read under."""
    missing = sorted({url for side in sides for url in side.blind()})
    if missing:
        log.warning(
            "The stored crawl is too narrow to answer fully: it lacks %d page(s) that the query would ask for, "
            "such as %s, and whatever lies behind them.",
            len(missing),
            missing[0],
        )
    return len(missing)


def _guide(query: Query, rules: Rules) -> QueryGuide:
    return QueryGuide(replace(query, settings=definitions.with_rules(query.settings, rules)))


def _base(db: Database, watch: str, snapshot: Snapshot) -> str:
    start: str = min(url for _, url in StoredGraph(db, watch, snapshot.number).starts).partition("?")[0]
    return start[: start.rindex("/") + 1]
