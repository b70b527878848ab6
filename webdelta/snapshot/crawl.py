"""The first half of a snapshot: crawl the pages, and store those that differ."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from datetime import datetime

from crawler.cores import on_one_core
from crawler.errors import CrawlError
from crawler.live.downloader import SharedHostState
from crawler.records import PARSER_VERSION, RESTRAINED, Source, Visit
from crawler.soft_errors import LAPSED
from crawler.urls import host_of
from crawler.walk import Crawl, crawl
from cypher.values import ValueResult
from graphstore.dates import day_of
from graphstore.lease import Lease
from graphstore.versions import SnapshotIndex, load_indexes
from graphstore.watches import Head
from graphstore.writer import PageWriter
from webdelta.diff.load import LAST_STATES
from webdelta.diff.replay import TableLoader
from webdelta.faults import log_and_continue
from webdelta.progress import Progress
from webdelta.snapshot import changes, hints, sources
from webdelta.snapshot.request import SnapshotRequest
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import hosts_of
from webdelta.watch.secrets import Secrets
from webdelta_errors import Diagnostic, combine
from webdelta_errors.remedies import SetSetting, UseOption


class LeasedProgress:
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


@dataclass
class Crawled:
    """What the rest of a snapshot needs to know of its crawl."""

    source: Source
    taken_at: datetime
    starts: list[tuple[str, str]] = field(default_factory=list)
    unknown: int = 0
    signed_out: bool = False
    same_graph: bool = False  # whether the last web table still holds
    untouched: bool = False  # whether pages, links and statuses are all as they were
    files: set[str] = field(default_factory=set)  # see `changes.Live`
    titles: dict[str, str] = field(default_factory=dict)  # of the pages that were parsed
    values: dict[str, Mapping[str, ValueResult]] = field(default_factory=dict)
    dropped: dict[str, bytes] = field(default_factory=dict)  # the packed content of pages that are no longer reached


class SnapshotCrawl:
    """One crawl of a watch, written under the number of its next snapshot."""

    def __init__(
        self, lease: Lease, head: Head, request: SnapshotRequest, policy: QueryPolicy, progress: LeasedProgress
    ) -> None:
        self._lease = lease
        self._watch, self._last, self._last_starts = head
        self._request = request
        self._policy = policy
        self._progress = progress

    def run(self, secrets: Secrets, tables: TableLoader, same_params: bool, stack: ExitStack) -> Crawled:
        """The source stays open on the `stack`. With `same_params`, it ignores the parameters that the last did."""
        lease, watch, previous = self._lease, self._watch, self._previous(same_params)
        with closing(PageWriter(lease, watch.published + 1, watch.revision, previous)) as writer:
            with self._request.slots.crawl(hosts_of(watch.query)[0]):
                lease.note_start()
                source, captured_at = stack.enter_context(self._opened(secrets, previous))
                crawled = Crawled(source, self._request.date(lease.watch, self._last, captured_at))
                writer.date = day_of(crawled.taken_at)
                with self._cores(), crawl(source, self._policy, previous, self._progress.waiting) as walk:
                    self._follow(walk, writer, crawled, all_parsed=not previous.same_query)
                    crawled.dropped = self._ask_for_dropped(walk, writer, previous, tables)
            self._progress("Storing", 0, None)
            fails = self._policy.fails
            writer.finish(walk.starts, lambda url, placed: fails(url, walk.in_page_order(url, placed), placed.items()))
        same_starts = set(walk.starts) == self._last_starts
        crawled.starts, crawled.signed_out = walk.starts, LAPSED in walk.statuses.values()
        crawled.same_graph, crawled.untouched = writer.same_graph and same_starts, writer.untouched and same_starts
        crawled.unknown = sum(status.state == "unknown" for status in writer.statuses.values())
        return crawled

    def _cores(self) -> AbstractContextManager[None]:
        """Other sources start programs, which would be kept to that core too."""
        return on_one_core() if self._request.live and not self._policy.query.settings.rendered else nullcontext()

    def _previous(self, same_params: bool) -> SnapshotIndex:
        lease, watch, last = self._lease, self._watch, self._last

        def load(numbers: list[tuple[str, int]]) -> dict[str, SnapshotIndex]:
            return load_indexes(lease.db, dict(numbers))

        previous = lease.gatherer.run(load, (watch.name, watch.published), key=load_indexes)[watch.name]
        # Stored markup can be older than the page, so the first crawl after an edit asks for everything.
        if last and same_params and (last.revision, last.reading) == (watch.revision, PARSER_VERSION):
            is_due_whole = (last.number + 1) % self._policy.query.settings.refetch_every == 0
            previous.same_query, previous.conditional = True, not (self._request.refetch or is_due_whole)
        previous.accept_all = self._request.accept
        previous.approved_urls = previous.pages if last and last.reading >= RESTRAINED else ()
        return previous

    def _opened(
        self, secrets: Secrets, previous: SnapshotIndex
    ) -> AbstractContextManager[tuple[Source, datetime | None]]:
        request, policy = self._request, self._policy
        if request.paths:
            imported = sources.imported(request.paths, request.base_url, policy, previous, self._progress)
            return sources.with_keys(imported, policy, secrets)
        if request.past:
            return sources.undated(request.past(policy, previous, self._last.taken_at if self._last else None))
        hosts = SharedHostState(secrets.home / "hosts", self._lease.watch if request.scheduled else "")
        return sources.live(policy, secrets, hosts, retry_login=request.refetch)

    def _follow(self, walk: Crawl, writer: PageWriter, crawled: Crawled, all_parsed: bool) -> None:
        request, seen = self._request, False
        noticed = hints.Hints(self._lease.display_name, self._policy, request.live, all_parsed)
        for done, visit in enumerate(walk.visits(), 1):
            if visit.status and walk.starts_failed and not request.past:
                break
            seen |= not visit.status or visit.status.state == "gone"
            writer.add(visit)
            noticed.saw(visit)
            _note(crawled, visit, all_parsed)
            self._progress("Crawling" if request.live else "Importing", done, done + walk.waiting)
        # An archive need not have caught the start again, for a change behind it to count.
        if not (request.past and seen and any(walk.has(url) for _, url in walk.starts)):
            self._check_starts(walk)
        with log_and_continue("the hints about this crawl"):
            noticed.tell(walk)

    def _ask_for_dropped(
        self, walk: Crawl, writer: PageWriter, previous: SnapshotIndex, tables: TableLoader
    ) -> dict[str, bytes]:
        dropped, changed = sorted(url for url in previous.pages if not walk.has(url)), dict[str, bytes]()
        if self._last and dropped:
            relevant = set(tables.of(self._last, left_out=walk.link_filter.left_out).relevant())
            for visit in walk.ask_again(url for url in dropped if url in relevant):
                self._lease.note_progress()
                if not visit.parsed:
                    writer.add(visit)
                elif len(changed) < LAST_STATES:
                    changed[visit.url] = visit.parsed.content
        return changed

    def _check_starts(self, walk: Crawl) -> None:
        problems: list[str] = []
        base_url = UseOption("read a site's own root folder", "base_url")
        for _, url in walk.starts:
            status = walk.statuses.get(url)
            # A live page that has gone is news. In a first snapshot or an import, it is a mistake.
            is_news = status and status.state == "gone" and self._last and self._request.live
            if is_news or (walk.has(url) and not status):
                return
            if status and status.state == "gone" and self._request.paths:
                paths = ", ".join(map(str, self._request.paths))
                problems.append(
                    Diagnostic(f"{url} is not in {paths}. A mirror has one subfolder for each host.", base_url)
                )
            elif status and status.state == "gone" and self._request.past:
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


def _note(crawled: Crawled, visit: Visit, all_parsed: bool) -> None:
    if not visit.parsed:
        return
    crawled.titles[visit.url] = visit.parsed.summary.title
    if visit.parsed.values:
        crawled.values[visit.url] = visit.parsed.values
    if visit.response and not all_parsed and changes.is_file(visit.response):
        crawled.files.add(visit.url)
