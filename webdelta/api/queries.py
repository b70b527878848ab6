"""Ask for tables, deltas and history."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cypher.errors import suggestion
from cypher.filters import parse_item_where
from cypher.model import Query
from cypher.parser import parse
from graphstore import watches
from graphstore.database import Database
from graphstore.errors import DatabaseError, NotFoundError
from graphstore.matching.table import every_match
from graphstore.records import Change, Item, WatchInfo
from graphstore.tables import StoredTable
from webdelta.api import snapshots
from webdelta.api.connection import Connection
from webdelta.api.delta import Delta
from webdelta.diff import compare, references
from webdelta.diff.algebra import WebTable, base_url, table_of
from webdelta.diff.conditions import Texts
from webdelta.diff.references import Reference
from webdelta.diff.replay import TableLoader, ignoring, query_of
from webdelta.history.item_filter import passing_items
from webdelta.history.items import items_at
from webdelta.history.pages import page_history, page_text, page_version
from webdelta.history.search import ChangeQuery, Changes, period
from webdelta.history.trends import Trends
from webdelta.records import CHANGES, PageHistory, PageText
from webdelta.watch import definition
from webdelta.watch.dates import When, span
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import settings_of
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError


@dataclass(frozen=True)
class Preview:
    """What an unsaved query matches in a stored snapshot."""

    pages: dict[str, int]  # by variable
    unseen: int  # pages that the query would ask for, but that the snapshot does not have


@dataclass(frozen=True)
class ChangeFilter:
    """Which changes are wanted, as it was typed. It is checked against each watch's query in turn."""

    change: Texts
    reason: Texts
    variable: Texts
    where: str
    significance: Texts

    def under(self, policy: QueryPolicy) -> ChangeQuery:
        return ChangeQuery(policy, self.change, self.reason, self.variable, self.where, self.significance)


def table(
    db: Database, name: str, snapshot: Reference = None, all: bool = False, other: Query | None = None
) -> WebTable:
    taken = snapshots.find(db, name, snapshot)
    policy, title = QueryPolicy(other or query_of(db, name, taken)), f"{name}@{taken.number}"
    side = TableLoader(db, name, policy, taken.live, taken.reading, reparse=bool(other)).of(taken)
    if not all:
        return table_of(title, side, policy, side.tuples, compare.unseen(side) if other else 0)
    if other:
        raise WebdeltaError("Another query gives the nearest tuples, and not every match.")
    matches = partial(every_match, db, name, taken.number, policy.query)
    return table_of(title, side, policy, lambda: side.shown(match.row() for match in matches()))


def diff(
    db: Database, name: str, old: Reference, new: Reference, other: Query | None, rules: Mapping[str, Texts]
) -> Delta:
    earlier, later = references.two(db, watches.find(db, name), old, new)
    return Delta(compare.between(db, name, earlier, later, other, rules))


def compare_watches(db: Database, old: str, new: str, bases: Sequence[str] | None, rules: Mapping[str, Texts]) -> Delta:
    ends = [(name, snapshots.find(db, name, at or None)) for name, _, at in (old.partition("@"), new.partition("@"))]
    mapped = (base_url(bases[0]), base_url(bases[1])) if bases else None
    return Delta(compare.across(db, ends[0], ends[1], mapped, rules))


def titles(db: Database, name: str, snapshot: Reference) -> dict[str, str]:
    side = StoredTable(db, name, snapshots.find(db, name, snapshot).number)
    return dict(sorted(side.titles(side.relevant()).items()))


def changes(
    db: Database, name: Texts, group: str | None, since: When | None, until: When | None, wanted: ChangeFilter
) -> Changes:

    if isinstance(name, str) and not group:
        return wanted.under(policy_of(db, name)).run(period(db, name, since, until))
    asked = named(db, [name] if isinstance(name, str) else name or (), group)
    changed = watches.changed(db, *span(since, until))
    found: list[tuple[list[Change], set[int]]] = []
    refusals: list[WebdeltaError] = []
    for watch in sorted(asked, key=lambda one: one.name not in changed):
        if watch.name not in changed and (found or len(refusals) > 100):
            break
        try:
            query = wanted.under(policy_of(db, watch.name))
        except DatabaseError:
            raise
        except WebdeltaError as refusal:
            refusals.append(refusal)
        else:
            one = query.run(period(db, watch.name, since, until))
            found.append((list(one), one.pruned))
    if refusals and not found:
        raise refusals[0]
    in_order = heapq.merge(*(changes for changes, _ in found), key=lambda one: (one.taken_at, one.watch))
    return Changes(in_order, set[int]().union(*(pruned for _, pruned in found)))


def items(db: Database, name: str, at: Reference, since: Reference, where: str) -> list[Item]:
    wanted, policy, taken = parse_item_where(where), policy_of(db, name), snapshots.find(db, name, at)
    if since is None:
        found = list(items_at(db, name, policy, taken))
    else:
        earlier = references.at_or_first(db, watches.find(db, name), since, taken)
        changes = compare.between(db, name, earlier, taken).pages
        found = sorted(
            (item for change in changes for item in change.items), key=lambda item: CHANGES.index(str(item.change))
        )
    return passing_items(db, found, wanted.items, wanted.item_movements)


def history(db: Database, name: str, url: str) -> PageHistory:
    policy = policy_of(db, name)
    return page_history(period(db, name, None, None), policy, url)


def page(db: Database, name: str, url: str, at: Reference) -> PageText:
    taken = snapshots.find(db, name, at)
    return page_text(period(db, name, None, None), policy_of(db, name), url, taken)


def body(db: Database, name: str, url: str, at: Reference) -> bytes:
    taken = snapshots.find(db, name, at)
    return page_version(period(db, name, None, None), policy_of(db, name), url, taken)[1].body


def trends(
    db: Database, names: Sequence[str], value: Texts, page: Texts, since: When | None, until: When | None
) -> Trends:
    queries = {name: parse(watches.find(db, name).query) for name in names}
    return Trends([(period(db, name, since, until), query) for name, query in queries.items()], value, page)


def preview(db: Database, name: str, query: str) -> Preview:
    newest, policy = references.one(db, watches.find(db, name), None), QueryPolicy(parse(query))
    side = TableLoader(db, name, policy, newest.live, newest.reading, reparse=True).of(newest)
    bound = side.bindings()
    return Preview({name: len(bound.get(name, ())) for name in policy.query.variables}, len(side.unreadable()))


def policy_of(db: Database, name: str) -> QueryPolicy:
    """The policy of a watch's query, with the URL parameters that it has learnt to ignore."""
    watch = watches.find(db, name)
    learnt = references.one(db, watch, None).fresh_params if watch.published else ()
    return QueryPolicy(ignoring(parse(watch.query), learnt))


def other_query(connection: Connection, query: str | Path | Query | None) -> Query | None:
    """A query that is to be answered in place of the watch's own."""
    if query is None or isinstance(query, Query):
        return query
    return definition.definition(query, {}, Secrets(connection.home))


def named(db: Database, names: Sequence[str], group: str | None) -> list[WatchInfo]:
    found = [watches.find(db, name) for name in dict.fromkeys(names)] or watches.all_watches(db)
    if not group:
        return found
    groups = {one.name: settings_of(one.query).group for one in found}
    if not (within := [one for one in found if groups[one.name].casefold() == group.strip().casefold()]):
        raise NotFoundError(f"No such watch is in the group {group[:80]}.{suggestion(group, set(groups.values()))}")
    return within
