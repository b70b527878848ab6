"""The Python API. Each command is a thin layer over one of these methods."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.records import READING
from cypher.model import Query
from cypher.parser import parse
from cypher.patterns import pattern_warnings
from cypher.site_editing import edited
from graphstore import cleanup, editing, watches
from graphstore.asking import Answer, ask
from graphstore.errors import BusyError, NotFoundError
from graphstore.lease import Lease
from graphstore.matching.table import every_match
from graphstore.records import Change, Snapshot, TuplePair, WatchInfo
from webdelta import definitions, references
from webdelta.asking.algebra import WebTable, base_url, table_of
from webdelta.asking.changes import ChangeQuery, Texts, period
from webdelta.asking.expressions import evaluate
from webdelta.asking.pages import PageHistory, PageText, page_history, page_text
from webdelta.asking.trends import Trends
from webdelta.comparing import making
from webdelta.comparing.delta import Delta
from webdelta.comparing.pages import PageDiff
from webdelta.comparing.sides import Sides, query_of
from webdelta.dates import When, moment
from webdelta.demo import load_demo
from webdelta.explanation import Explanation, explain
from webdelta.operations import Operations, check_running
from webdelta.references import Reference
from webdelta.secrets import Secrets
from webdelta.taking.guide import QueryGuide
from webdelta.taking.values import fill_values
from webdelta_errors import WebdeltaError

if TYPE_CHECKING:
    from webdelta.running.turn import Imported

log = logging.getLogger("webdelta")

Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Preview:
    pages: dict[str, int]  # by variable
    unseen: int  # pages that the query would ask for, but that the snapshot does not have


class Tracker(Operations):
    """The watches of one database. It connects, and starts the local server, when first needed."""

    def add(self, name: str, target: str | Path | Query, replace: bool = False, **settings: object) -> WatchInfo:
        """Watch a URL, or a query given as text or as a file. `settings` are the flags of `webdelta add`."""
        watches.check_name(name)
        secrets = Secrets(self.server.home)
        query = target if isinstance(target, Query) else definitions.definition(target, settings, secrets)
        check_running(query, secrets)
        lost = []
        if replace:
            with suppress(NotFoundError):
                lost = definitions.dropped(parse(self.watch(name).query), query)
        with secrets.saving():
            watches.save(self._db, name, query, replace)
        _warn_of_patterns(query)
        if lost:
            log.warning(
                "Replacing the query dropped these settings: %s. `webdelta edit %s` changes some and keeps the rest.",
                ", ".join(lost),
                name,
            )
        if replace:
            self._fill_values(name, query)
        return watches.find(self._db, name)

    def edit(self, name: str, unset: str | Sequence[str] = (), **settings: object) -> WatchInfo:
        """Change only these settings. One that repeats is added to, unless it is in `unset` too."""
        secrets = Secrets(self.server.home)
        given = definitions.written_settings(settings, secrets)
        cleared = [definitions.known_setting(one) for one in ([unset] if isinstance(unset, str) else unset or ())]
        if not given and not cleared:
            raise WebdeltaError(f"Name a setting to change, as in `webdelta edit {name} --every daily`.")

        def change(text: str) -> Query:
            query = edited(parse(text), given, cleared)
            check_running(query, secrets)
            return query

        with secrets.saving():
            query = editing.revise(self._db, name, change)
        _warn_of_patterns(query)
        self._fill_values(name, query)
        return watches.find(self._db, name)

    def snapshot(
        self,
        name: str,
        source: Paths = (),
        *,
        base_url: str | None = None,
        at: str | date | None = None,
        tag: str | None = None,
        refetch: bool = False,
        accept: bool = False,
    ) -> Snapshot:
        """Crawl the live web, or import the mirror folders or archives in `source`. Notices are sent after it."""
        from webdelta.running.turn import turn  # reading needs no HTTP client
        from webdelta.taking.snapshot import Order

        order = Order(_paths(source), base_url, None if at is None else moment(at), tag, refetch, accept=accept)
        with turn(self._db, name, self.server.home, self._progress) as mine:
            if mine.settings.source and not order.paths:
                raise WebdeltaError(f"{name} has a source, so it is not crawled. --each imports what is there.")
            return mine.by_hand(order)

    def each(self, name: str, source: Paths = (), *, base_url: str | None = None) -> list["Imported"]:
        """Import each path, or else each one in the watch's source, as a snapshot of its own, once."""
        from webdelta.running.turn import turn

        with turn(self._db, name, self.server.home, self._progress) as mine:
            return mine.each(_paths(source), base_url)

    def undo(self, name: str, snapshot: int | str | None = None) -> Snapshot:
        """Take back the newest snapshot, and return it. With `snapshot`, only if it has that number or tag."""
        with Lease(self._db, name).held() as lease:
            newest = references.newest(self._db, watches.find(self._db, name), snapshot)
            cleanup.recover(lease)
            cleanup.undo(lease, newest.number)
        return newest

    def table(
        self, name: str, snapshot: Reference = None, all: bool = False, *, query: str | Path | Query | None = None
    ) -> WebTable:
        """The nearest tuples, or with `all` every match. Another `query` is answered from the stored pages."""
        taken, other = self._snapshot(name, snapshot), self._query(query)
        guide, title = QueryGuide(other or query_of(self._db, name, taken)), f"{name}@{taken.number}"
        side = Sides(self._db, name, guide, taken.live, READING if other else taken.reading).of(taken)
        if not all:
            return table_of(title, side, guide, side.tuples, making.unseen(side) if other else 0)
        if other:
            raise WebdeltaError("Another query gives the nearest tuples, so it does not go with --all.")
        matches = partial(every_match, self._db, name, taken.number, guide.query)
        return table_of(title, side, guide, lambda: side.shown(match.row() for match in matches()))

    def algebra(self, expression: str) -> WebTable:
        return evaluate(self, expression)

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
        earlier, later = references.two(self._db, self.watch(name), old, new)
        rules = {"select": select, "ignore": ignore, "ignore_text": ignore_text}
        return making.delta_of(self._db, name, earlier, later, self._query(query), rules)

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
        return making.across(self._db, ends[0], ends[1], mapped, rules)

    def join(self, name: str, old: Reference = None, new: Reference = None, kind: str = "inner") -> Iterator[TuplePair]:
        return self.diff(name, old, new).join(kind)

    def show(self, name: str, url: str, old: Reference = None, new: Reference = None) -> PageDiff:
        return self.diff(name, old, new).page(url)

    def changes(
        self,
        name: str,
        *,
        since: When | None = None,
        until: When | None = None,
        change: Texts = None,
        reason: Texts = None,
        variable: Texts = None,
        where: str | None = None,
    ) -> Iterator[Change]:
        query = ChangeQuery(self._guide(name), change, reason, variable, where or "")
        return query.run(period(self._db, name, since, until))

    def history(self, name: str, url: str) -> PageHistory:
        guide = self._guide(name)
        return page_history(period(self._db, name, None, None), guide, url)

    def page(self, name: str, url: str, at: Reference = None) -> PageText:
        """A page as it was in one snapshot, under whichever URL it had then."""
        taken = self._snapshot(name, at)
        return page_text(period(self._db, name, None, None), self._guide(name), url, taken)

    def trends(
        self, *names: str, value: Texts = None, page: Texts = None, since: When | None = None, until: When | None = None
    ) -> Trends:
        queries = {name: parse(self.watch(name).query) for name in names}
        return Trends([(period(self._db, name, since, until), query) for name, query in queries.items()], value, page)

    def cypher(self, statement: str, timeout: float = 30) -> Answer:
        """Run a statement that only reads."""
        return ask(self._db, statement, timeout)

    def export(self, name: str, path: str | Path, snapshot: Reference = None) -> Snapshot:
        """Write a snapshot as a WARC file, gzipped if its name ends in .gz."""
        from webdelta.output.archive import export  # warcio is slow to import

        taken = self._snapshot(name, snapshot)
        export(self._db, name, taken, Path(path), QueryGuide(query_of(self._db, name, taken)).urls)
        return taken

    def preview(self, name: str, query: str) -> Preview:
        """Try a query's text on a watch's newest snapshot, without crawling or saving."""
        newest, guide = references.one(self._db, watches.find(self._db, name), None), QueryGuide(parse(query))
        side = Sides(self._db, name, guide, newest.live).of(newest)
        return Preview(dict.fromkeys(guide.query.variables, 0) | side.bound(), len(side.blind()))

    def watch(self, name: str) -> WatchInfo:
        return watches.find(self._db, name)

    def explain(self, target: str | Path) -> Explanation:
        """Explain a watch, or a query as `add` takes it. A query needs no database."""
        if isinstance(target, str) and watches.is_name(target) and not Path(target).is_file():
            return explain(parse(watches.find(self._db, target).query), target)
        return explain(definitions.definition(target, {}, Secrets(self.server.home)), None)

    def watches(self) -> list[WatchInfo]:
        return watches.all_watches(self._db)

    def log(self, name: str, pruned: bool = False) -> list[Snapshot]:
        """The snapshots that are kept, or with `pruned` all."""
        return [s for s in watches.snapshots(self._db, self.watch(name).name) if pruned or not s.pruned]

    def remove(self, name: str) -> None:
        """Delete a watch and its history."""
        with Lease(self._db, name).held() as lease:
            texts = watches.revision_texts(self._db, name)
            cleanup.remove(lease)
        Secrets(self.server.home).forget(texts, "\n".join(watch.query for watch in self.watches()))

    def demo(self) -> Delta:
        """Load the published drug-site example as the watch `drugs`, unless it is there, and give its delta."""
        return self.diff(load_demo(self), 1, 2)

    def _fill_values(self, name: str, query: Query) -> None:
        if query.values:
            # While a snapshot is being taken, this is left to the next one.
            with suppress(BusyError), Lease(self._db, name).held() as lease:
                cleanup.recover(lease)
                fill_values(lease, QueryGuide(query))

    def _snapshot(self, name: str, reference: Reference) -> Snapshot:
        return references.one(self._db, self.watch(name), reference)

    def _guide(self, name: str) -> QueryGuide:
        return QueryGuide(parse(self.watch(name).query))

    def _query(self, query: str | Path | Query | None) -> Query | None:
        if query is None or isinstance(query, Query):
            return query
        return definitions.definition(query, {}, Secrets(self.server.home))


def _paths(source: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([source] if isinstance(source, str | Path) else source)]


def _warn_of_patterns(query: Query) -> None:
    matched = [predicate.values[0] for predicate in query.predicates if predicate.operator == "MATCHES"]
    for warning in pattern_warnings([*matched, *query.settings.ignore_text]):
        log.warning("%s", warning)
