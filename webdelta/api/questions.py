"""The part of the API that reads: tables, deltas and history."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cypher.errors import suggestion
from cypher.model import Query
from cypher.parser import parse
from graphstore import watches
from graphstore.errors import DatabaseError, NotFoundError
from graphstore.matching.table import every_match
from graphstore.records import Answer, Change, Snapshot, TuplePair, WatchInfo
from graphstore.tables import StoredTable
from graphstore.user_queries import ask
from webdelta.api.connection import Connection
from webdelta.api.delta import Delta
from webdelta.diff import compare, references
from webdelta.diff.algebra import WebTable, base_url, table_of
from webdelta.diff.conditions import Texts
from webdelta.diff.references import Reference
from webdelta.diff.replay import Sides, ignoring, query_of
from webdelta.history.pages import page_history, page_text
from webdelta.history.search import ChangeQuery, Changes, period
from webdelta.history.trends import Trends
from webdelta.records import PageDiff, PageHistory, PageText
from webdelta.watch import definition
from webdelta.watch.dates import When, span
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import settings_of
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError


@dataclass(frozen=True)
class Preview:
    pages: dict[str, int]  # by variable
    unseen: int  # pages that the query would ask for, but that the snapshot does not have


class Questions(Connection):
    def table(
        self, name: str, snapshot: Reference = None, all: bool = False, *, query: str | Path | Query | None = None
    ) -> WebTable:
        """The nearest tuples, or with `all` every match. Another `query` is answered from the stored pages."""
        taken, other = self._snapshot(name, snapshot), self._query(query)
        policy, title = QueryPolicy(other or query_of(self._db, name, taken)), f"{name}@{taken.number}"
        side = Sides(self._db, name, policy, taken.live, taken.reading, anew=bool(other)).of(taken)
        if not all:
            return table_of(title, side, policy, side.tuples, compare.unseen(side) if other else 0)
        if other:
            raise WebdeltaError("Another query gives the nearest tuples, so it does not go with --all.")
        matches = partial(every_match, self._db, name, taken.number, policy.query)
        return table_of(title, side, policy, lambda: side.shown(match.row() for match in matches()))

    def diff(
        self,
        name: str,
        old: Reference = None,
        new: Reference = None,
        *,
        select: Texts = None,
        ignore: Texts = None,
        ignore_text: Texts = None,
        query: str | Path | Query | None = None,
    ) -> Delta:
        """Compare two snapshots under the newer one's query. Rules or a query given here are tried, not saved."""
        earlier, later = self.pair(name, old, new)
        rules = {"select": select, "ignore": ignore, "ignore_text": ignore_text}
        return Delta(compare.between(self._db, name, earlier, later, self._query(query), rules))

    def pair(self, name: str, old: Reference = None, new: Reference = None) -> tuple[Snapshot, Snapshot]:
        """The snapshots that `diff` would compare."""
        return references.two(self._db, self.watch(name), old, new)

    def pages(self, name: str, snapshot: Reference = None) -> dict[str, str]:
        """The title of each relevant page, in the order of their URLs."""
        side = StoredTable(self._db, name, self._snapshot(name, snapshot).number)
        return dict(sorted(side.titles(side.relevant()).items()))

    def compare(
        self,
        old: str,
        new: str,
        bases: Sequence[str] | None = None,
        *,
        select: Texts = None,
        ignore: Texts = None,
        ignore_text: Texts = None,
    ) -> Delta:
        """The delta from one watch to another, each as `name` or `name@snapshot`. `bases` are their base URLs."""
        ends = [(name, self._snapshot(name, at or None)) for name, _, at in (old.partition("@"), new.partition("@"))]
        rules = {"select": select, "ignore": ignore, "ignore_text": ignore_text}
        mapped = (base_url(bases[0]), base_url(bases[1])) if bases else None
        return Delta(compare.across(self._db, ends[0], ends[1], mapped, rules))

    def join(self, name: str, old: Reference = None, new: Reference = None, kind: str = "inner") -> Iterator[TuplePair]:
        return self.diff(name, old, new).join(kind)

    def show(self, name: str, url: str, old: Reference = None, new: Reference = None) -> PageDiff:
        return self.diff(name, old, new).page(url)

    def changes(
        self,
        name: Texts = None,
        *,
        group: str | None = None,
        since: When | None = None,
        until: When | None = None,
        change: Texts = None,
        reason: Texts = None,
        variable: Texts = None,
        where: str | None = None,
        significance: Texts = None,
    ) -> Changes:
        """Of one watch, of several, of a group, or of all. A filter passes over those that lack what it names."""

        def asked(policy: QueryPolicy) -> ChangeQuery:
            return ChangeQuery(policy, change, reason, variable, where or "", significance)

        if isinstance(name, str) and not group:
            return asked(self._policy(name)).run(period(self._db, name, since, until))
        named = self._named([name] if isinstance(name, str) else name or (), group)
        changed = watches.changed(self._db, *span(since, until))
        found: list[tuple[list[Change], set[int]]] = []
        refusals: list[WebdeltaError] = []
        for watch in sorted(named, key=lambda one: one.name not in changed):
            if watch.name not in changed and (found or len(refusals) > 100):
                break
            try:
                query = asked(self._policy(watch.name))
            except DatabaseError:
                raise
            except WebdeltaError as refusal:
                refusals.append(refusal)
            else:
                one = query.run(period(self._db, watch.name, since, until))
                found.append((list(one), one.pruned))
        if refusals and not found:
            raise refusals[0]
        in_order = heapq.merge(*(changes for changes, _ in found), key=lambda one: (one.taken_at, one.watch))
        return Changes(in_order, set[int]().union(*(pruned for _, pruned in found)))

    def history(self, name: str, url: str) -> PageHistory:
        policy = self._policy(name)
        return page_history(period(self._db, name, None, None), policy, url)

    def page(self, name: str, url: str, at: Reference = None) -> PageText:
        """A page as it was in one snapshot, under whichever URL it had then."""
        taken = self._snapshot(name, at)
        return page_text(period(self._db, name, None, None), self._policy(name), url, taken)

    def trends(
        self, *names: str, value: Texts = None, page: Texts = None, since: When | None = None, until: When | None = None
    ) -> Trends:
        queries = {name: parse(self.watch(name).query) for name in names}
        return Trends([(period(self._db, name, since, until), query) for name, query in queries.items()], value, page)

    def busiest(self, most: int, value: str = "") -> list[str]:
        """The watches with the most major changes, of those that keep `value` if that is given."""
        return watches.busiest(self._db, most, value)

    def cypher(self, statement: str, timeout: float = 30) -> Answer:
        """Run a statement that only reads."""
        return ask(self._db, statement, timeout)

    def preview(self, name: str, query: str) -> Preview:
        """Try a query's text on a watch's newest snapshot, without crawling or saving."""
        newest, policy = references.one(self._db, watches.find(self._db, name), None), QueryPolicy(parse(query))
        side = Sides(self._db, name, policy, newest.live, newest.reading, anew=True).of(newest)
        return Preview(dict.fromkeys(policy.query.variables, 0) | side.bound(), len(side.blind()))

    def _named(self, names: Sequence[str], group: str | None) -> list[WatchInfo]:
        found = [self.watch(name) for name in dict.fromkeys(names)] or watches.all_watches(self._db)
        if not group:
            return found
        groups = {one.name: settings_of(one.query).group for one in found}
        if not (within := [one for one in found if groups[one.name].casefold() == group.strip().casefold()]):
            raise NotFoundError(f"No such watch is in the group {group[:80]}.{suggestion(group, set(groups.values()))}")
        return within

    def _policy(self, name: str) -> QueryPolicy:
        watch = self.watch(name)
        learnt = references.one(self._db, watch, None).fresh_params if watch.published else ()
        return QueryPolicy(ignoring(parse(watch.query), learnt))

    def _query(self, query: str | Path | Query | None) -> Query | None:
        if query is None or isinstance(query, Query):
            return query
        return definition.definition(query, {}, Secrets(self.server.home))
