"""Take one snapshot: crawl, store, match, compare, publish."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from crawler.errors import CrawlError
from crawler.linkfilter.traps import FreshParameterError
from crawler.live.downloader import SharedHostState
from crawler.records import PARSER_VERSION, RESTRAINED, Response, Source
from crawler.soft_errors import LAPSED
from crawler.urls import host_of
from crawler.walk import Crawl, crawl
from cypher.parser import parse
from cypher.values import Value, ValueResult
from graphstore import cleanup, snapshots, values, watches
from graphstore.comparison import Comparison
from graphstore.database import Run
from graphstore.lease import Lease
from graphstore.matching.graph import StoredGraph
from graphstore.matching.table import web_table
from graphstore.records import SiteWideEdit, Snapshot
from graphstore.tables import StoredTable
from graphstore.versions import SnapshotIndex
from graphstore.writer import PageWriter
from webdelta.changes.second_requests import spots_as_json
from webdelta.diff import references
from webdelta.diff.replay import Sides, ignoring
from webdelta.faults import log_and_continue
from webdelta.progress import Progress
from webdelta.snapshot import changes, hints, sources
from webdelta.snapshot.changes import fill_values
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets
from webdelta_errors import Diagnostic, WebdeltaError, combine
from webdelta_errors.remedies import RunCommand, SetSetting, UseOption

log = logging.getLogger("webdelta")


@dataclass(frozen=True)
class SnapshotRequest:
    """With no `paths` and no `past`, the live web is crawled."""

    paths: Sequence[Path] = ()
    base_url: str | None = None
    at: datetime | None = None
    tag: str | None = None
    refetch: bool = False
    now: datetime | None = None
    accept: bool = False
    scheduled: bool = False
    past: sources.Opener | None = None
    source: Source | None = None  # the live web, already open
    numbered: bool = True  # whether the snapshot gets a label with its number

    @property
    def live(self) -> bool:
        return not self.paths and not self.past


BeforePublish = Callable[[Snapshot, list[SiteWideEdit], QueryPolicy], Callable[[Run], None]]
"""Is shown a snapshot that is about to be published, and gives more work for that transaction."""


def take(
    lease: Lease, order: SnapshotRequest, secrets: Secrets, reporting: Progress, alongside: BeforePublish
) -> Snapshot:
    fresh: list[str] = []
    progress = _LeasedProgress(lease, reporting)
    while True:
        cleanup.recover(lease, progress)
        try:
            return SnapshotRun(lease, order, progress, fresh).run(secrets, alongside)
        except FreshParameterError as found:
            hints.fresh_parameter(lease.shown, found.name)
            fresh.append(found.name)
            order = replace(order, source=None)
        except Exception:
            # After Ctrl-C, or if the database is what failed, the next writer does this.
            with suppress(WebdeltaError):
                cleanup.recover(lease, progress)
            raise


class _LeasedProgress:
    """Tells the lease that work goes on, and ends the work once the lease has been taken away."""

    def __init__(self, lease: Lease, progress: Progress) -> None:
        self._lease = lease
        self._progress = progress
        self._last: tuple[str, int, int | None] = ("Starting", 0, None)

    def __call__(self, task: str, done: int, total: int | None) -> None:
        self._last = task, done, total
        self._lease.note_progress()
        self.waiting()

    def waiting(self) -> None:
        self._lease.check()
        self._progress(*self._last)


class _Crawled(NamedTuple):
    starts: list[tuple[str, str]]
    signed_out: bool
    same_graph: bool  # these two are the writer's
    untouched: bool


class SnapshotRun:
    def __init__(self, lease: Lease, order: SnapshotRequest, progress: _LeasedProgress, fresh: list[str]) -> None:
        self._lease = lease
        self._order = order
        self._progress = progress
        self._watch = watch = watches.find(lease.db, lease.watch)
        self._number = watch.published + 1
        self._last = last = references.one(lease.db, watch, None) if watch.published else None
        query = parse(watch.query)
        # Including a parameter by name is how a user overrules what was learnt.
        included = " ".join(query.settings.include)
        learnt = [name for name in last.fresh_params if f"{name}=" not in included] if last else []
        self._fresh = (*learnt, *fresh)
        self._policy = QueryPolicy(ignoring(query, self._fresh))
        self._files: set[str] = set()
        self._titles: dict[str, str] = {}  # of the pages that were read
        self._values: dict[str, Mapping[str, ValueResult]] = {}
        self._sells = bool(last and last.sells)
        self._sides = Sides(lease.db, watch.name, self._policy, live=order.live)

    def run(self, secrets: Secrets, alongside: BeforePublish) -> Snapshot:
        lease, order, policy, last = self._lease, self._order, self._policy, self._last
        if order.tag is not None:
            references.check_tag(order.tag, watches.snapshots(lease.db, lease.watch))
        if order.base_url and not order.paths:
            raise WebdeltaError(
                "A base URL says where a folder stands on the web, and no folder was given.",
                UseOption("name one", "from"),
            )
        fill_values(lease, policy, last)
        with ExitStack() as stack:
            source, taken_at, crawled = self._open_and_crawl(secrets, stack)
            snapshots.create_snapshot(lease, self._number, self._watch.revision, crawled.starts)
            same_starts = set(StoredGraph(lease.db, lease.watch, self._watch.published).starts) == set(crawled.starts)
            tuples = last.tuples if last and last.tuples and crawled.same_graph and same_starts else self._match()
            for value in self._stored_values:
                values.store(lease, value, self._watch.published, self._number, self._value)
            as_before = last is not None and crawled.untouched and same_starts and last.live == order.live
            snapshot = Snapshot(self._number, taken_at, self._watch.revision, order.live, tuples=tuples)
            snapshot = replace(
                snapshot,
                tag=order.tag,
                signed_out=crawled.signed_out,
                fresh_params=self._fresh,
                reading=PARSER_VERSION,
                sells=self._sells,
            )
            return self._publish(
                snapshot, as_before, changes.Live(source, self._files) if order.live else None, alongside
            )

    def _open_and_crawl(self, secrets: Secrets, stack: ExitStack) -> tuple[Source, datetime, _Crawled]:
        """The source stays open on the `stack`. What the crawl held of each page is let go before matching begins."""
        order, policy, previous = self._order, self._policy, self._previous()
        commons = SharedHostState(secrets.home / "hosts", self._lease.watch if order.scheduled else "")
        opened = sources.live(policy, secrets, commons, afresh=order.refetch)
        if order.paths:
            opened = sources.imported(order.paths, order.base_url, policy, previous, self._progress)
            opened = sources.with_keys(opened, policy, secrets)
        elif order.source:
            opened = sources.undated(nullcontext(order.source))
        elif order.past:
            opened = sources.undated(order.past(policy, previous, self._last.taken_at if self._last else None))
        source, captured_at = stack.enter_context(opened)
        taken_at = self._date(captured_at)
        with closing(PageWriter(self._lease, self._number, previous)) as writer:
            walk = self._crawl(source, previous, writer)
        signed_out = LAPSED in walk.statuses.values()
        return source, taken_at, _Crawled(walk.starts, signed_out, writer.same_graph, writer.untouched)

    def _crawl(self, source: Source, previous: SnapshotIndex, writer: PageWriter) -> Crawl:
        with crawl(source, self._policy, previous, self._progress.waiting) as walk:
            self._follow(walk, writer, all_read=not previous.same_query)
            dropped = sorted(url for url in previous.pages if not walk.has(url))
            if self._last and dropped:
                relevant = set(self._sides.of(self._last, left_out=walk.link_filter.left_out).relevant())
                for visit in walk.ask_again(url for url in dropped if url in relevant):
                    self._lease.note_progress()
                    writer.add(visit)
        self._progress("Storing", 0, None)
        writer.finish(lambda url, anchors: self._policy.fails(url, walk.in_page_order(url, anchors)))
        return walk

    @property
    def _stored_values(self) -> tuple[Value, ...]:
        query = self._policy.query
        return (*query.values, *(query.offered if self._sells else ()))

    def _value(self, value: Value, url: str, response: Response) -> tuple[str, ValueResult]:
        """What the crawl has read is not parsed again."""
        if url not in self._titles:
            return self._policy.value(value, url, response)
        return self._titles[url], self._values.get(url, {}).get(value.name, ValueResult(None))

    def _previous(self) -> SnapshotIndex:
        last, refetch_every = self._last, self._policy.query.settings.refetch_every
        # Stored markup can be older than the page, so the first crawl after an edit asks for everything.
        current = last is not None and last.revision == self._watch.revision and not self._sides.edited(last)
        conditional = current and not self._order.refetch and self._number % refetch_every != 0
        previous = SnapshotIndex(self._lease.db, self._lease.watch, self._watch.published, current, conditional)
        previous.accept_all = self._order.accept
        previous.approved_urls = previous.pages if last and last.reading >= RESTRAINED else ()
        return previous

    def _date(self, captured_at: datetime | None) -> datetime:
        now, last = (self._order.now or datetime.now(UTC)).replace(microsecond=0), self._last
        given = self._order.at or captured_at
        if given and (given - now).days >= 1:
            raise WebdeltaError(
                f"{given:%Y-%m-%d} is in the future, and later snapshots could not follow it.",
                UseOption("give another date", "at"),
            )
        if given and last and given < last.taken_at:
            raise WebdeltaError(
                f"This snapshot is dated {given:%Y-%m-%d %H:%M:%S}, before snapshot {last.number} "
                f"({last.taken_at:%Y-%m-%d %H:%M:%S}), and dates only go forward.",
                UseOption("give a later date", "at"),
                RunCommand("take the newer one back", ("snapshot", self._lease.watch, "--undo")),
                RunCommand("fill this one in", ("backfill", self._lease.watch, "--from", "SOURCE")),
            )
        return given or max(now, last.taken_at if last else now)

    def _follow(self, walk: Crawl, writer: PageWriter, all_read: bool) -> None:
        noticed = hints.Hints(self._lease.shown, self._policy, self._order.live, all_read)
        seen = False
        for done, visit in enumerate(walk.visits(), 1):
            if visit.status and walk.starts_failed and not self._order.past:
                break
            seen |= not visit.status or visit.status.state == "gone"
            writer.add(visit)
            noticed.saw(visit)
            if visit.parsed and visit.response and not all_read and changes.is_file(visit.response):
                self._files.add(visit.url)
            if visit.parsed:
                self._titles[visit.url] = visit.parsed.summary.title
            if visit.parsed and visit.parsed.values:
                self._values[visit.url] = visit.parsed.values
                self._sells |= len(visit.parsed.values) > len(self._policy.query.values)
            self._progress("Crawling" if self._order.live else "Importing", done, done + walk.waiting)
        # An archive need not have caught the start again, for a change behind it to count.
        if not (self._order.past and seen and any(walk.has(url) for _, url in walk.starts)):
            self._check_starts(walk)
        with log_and_continue("the hints about this crawl"):
            noticed.tell(walk)

    def _check_starts(self, walk: Crawl) -> None:
        problems: list[str] = []
        base_url = UseOption("read a site's own root folder", "base_url")
        for _, url in walk.starts:
            status = walk.statuses.get(url)
            # A live page that has gone is news. In a first snapshot or an import, it is a mistake.
            is_news = status and status.state == "gone" and self._last and self._order.live
            if is_news or (walk.has(url) and not status):
                return
            if status and status.state == "gone" and self._order.paths:
                paths = ", ".join(map(str, self._order.paths))
                problems.append(
                    Diagnostic(f"{url} is not in {paths}. A mirror has one subfolder for each host.", base_url)
                )
            elif status and status.state == "gone" and self._order.past:
                problems.append(Diagnostic(f"{url} is not there.", base_url))
            elif status == LAPSED:
                problems.append(hints.sign_in_again(self._lease.watch))
            elif status:
                problems.append(f"{url}: {status.reason or f'HTTP {status.code}'}.")
            else:
                host = SetSetting("take its host in", "host", host_of(url), self._lease.watch)
                problems.append(
                    Diagnostic(f"It leads to {url}, which is out of scope. You could watch that URL.", host)
                )
        first = list(dict.fromkeys(problems))[:3]
        raise CrawlError(combine("No snapshot was made, because the start page could not be checked.", *first))

    def _match(self) -> int:
        self._progress("Matching", 0, None)
        table = web_table(StoredGraph(self._lease.db, self._lease.watch, self._number), self._policy.query)
        if not table.matches:
            reasons = "; ".join(dict.fromkeys(table.dead_ends))
            replace_query = RunCommand("change the query", ("add", self._lease.watch, "FILE", "--replace"))
            log.warning(
                Diagnostic(
                    f"The query matches nothing: {reasons}. Loosen that part, or wait for such a page.", replace_query
                )
            )
        snapshots.store_table(self._lease, self._number, table.matches)
        return len(table.matches)

    def _publish(
        self, snapshot: Snapshot, as_before: bool, live: changes.Live | None, alongside: BeforePublish
    ) -> Snapshot:
        self._progress("Comparing", 0, None)
        lease, last, policy = self._lease, self._last, self._policy
        new = StoredTable(lease.db, lease.watch, self._number)
        old, edited = (self._sides.of(last, new), self._sides.edited(last)) if last else (new, False)
        numbered = self._order.numbered or lease.always_numbered
        if last and numbered and lease.found_unnumbered:
            cleanup.mark_newest(lease, last.number)
        pages = (
            last.pages if last and as_before else snapshots.mark_table(lease, new) if numbered else len(new.relevant())
        )
        comparison = Comparison(old, new, policy.query.settings.identity, edited, marked=numbered and not as_before)
        snapshot = replace(snapshot, pages=pages, unknown=len(comparison.unknown))
        shared: list[SiteWideEdit] = []
        state: dict[str, object] = {"values": [*map(str, self._stored_values)]}
        if last and not as_before:
            shared, spots = changes.record(lease, last, snapshot, comparison, policy, live, self._progress)
            if spots is not None:
                state["volatile"] = spots_as_json(spots)
            snapshot = changes.counted(snapshot, comparison, shared)
            if snapshot.unknown:
                snapshots.mark_awaited(lease, comparison)
        snapshots.publish(lease, snapshot, as_before, shared, state, alongside(snapshot, shared, policy), numbered)
        return snapshot
