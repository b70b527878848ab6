"""Take one snapshot: crawl, match, compare, publish. Every snapshot goes this way, whoever asks for it."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from crawler.linkfilter.traps import FreshParameterError
from crawler.records import PARSER_VERSION, Response
from crawler.urls import host_of
from cypher.parser import parse
from cypher.values import Value, ValueResult
from graphstore import cleanup, snapshots, values, watches
from graphstore.comparison import Comparison
from graphstore.gatherer import ALONE
from graphstore.lease import Lease
from graphstore.matching.graph import StoredGraph
from graphstore.matching.negations import Doubt
from graphstore.matching.table import Match, web_table
from graphstore.records import Snapshot
from graphstore.snapshots import PendingSnapshot
from graphstore.tables import StoredTable
from webdelta.changes.second_requests import spots_as_json
from webdelta.diff import references
from webdelta.diff.replay import TableLoader, ignoring
from webdelta.progress import Progress
from webdelta.snapshot import changes, hints
from webdelta.snapshot.crawl import Crawled, LeasedProgress, SnapshotCrawl
from webdelta.snapshot.request import SnapshotRequest
from webdelta.snapshot.values import fill_values
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets
from webdelta_errors import Diagnostic, WebdeltaError
from webdelta_errors.remedies import RunCommand, UseOption

NEVER_READ = ("disallowed", "out_of_scope", "private_address")  # such a page decides nothing

log = logging.getLogger("webdelta")

BeforePublish = Callable[[PendingSnapshot, QueryPolicy], None]
"""Is shown a snapshot that is about to be published, and may add to its `state` and its `work`."""


def take(
    lease: Lease, request: SnapshotRequest, secrets: Secrets, reporting: Progress, before_publish: BeforePublish
) -> Snapshot:
    fresh: list[str] = []
    progress = LeasedProgress(lease, reporting)
    while True:
        cleanup.recover(lease, progress)
        try:
            run = SnapshotRun(lease, request, progress, fresh)
            pending = run.prepare(secrets)
            before_publish(pending, run.policy)
            snapshots.publish(pending)
            return pending.snapshot
        except FreshParameterError as found:
            hints.fresh_parameter(lease.display_name, found.name)
            fresh.append(found.name)
        except Exception:
            # After Ctrl-C, or if the database is what failed, the next writer does this.
            with suppress(WebdeltaError):
                cleanup.recover(lease, progress)
            raise


class SnapshotRun:
    """One attempt at a snapshot, up to the moment before it is published."""

    def __init__(self, lease: Lease, request: SnapshotRequest, progress: LeasedProgress, fresh: list[str]) -> None:
        """`fresh` are the parameters that earlier attempts have learnt to ignore."""
        heads = lease.gatherer.run(partial(watches.heads, lease.db), lease.watch, key=watches.heads)
        if lease.watch not in heads:
            raise watches.missing(lease.db, lease.watch)
        self._lease = lease
        self._request = request
        self._progress = progress
        self._head = watch, last, _ = heads[lease.watch]
        self._last = last
        self._number = watch.published + 1
        query = parse(watch.query)
        # Including a parameter by name is how a user overrules what was learnt.
        included = " ".join(query.settings.include)
        learnt = [name for name in last.fresh_params if f"{name}=" not in included] if last else []
        self._fresh = (*learnt, *fresh)
        self.policy = QueryPolicy(ignoring(query, self._fresh))
        self._tables = TableLoader(lease.db, watch.name, self.policy, live=request.live)

    def prepare(self, secrets: Secrets) -> PendingSnapshot:
        lease, request, last = self._lease, self._request, self._last
        self._check_request()
        fill_values(lease, self.policy, last)
        with ExitStack() as stack:
            crawl = SnapshotCrawl(lease, self._head, request, self.policy, self._progress)
            crawled = crawl.run(secrets, self._tables, last is not None and last.fresh_params == self._fresh, stack)
            unchanged = bool(last and last.tuples and crawled.untouched and last.live == request.live)
            # A negation also depends on which pages could not be read.
            same_table = crawled.untouched if self.policy.query.absent else crawled.same_graph
            matches = None if last and last.tuples and same_table else self._match(crawled)
            pending = PendingSnapshot(lease, self._record(crawled, matches), unchanged)
            if not (unchanged or lease.is_draft):
                pending.state["host"] = host_of(crawled.starts[0][1])
            if not unchanged:
                snapshots.store_table(lease, self._number, matches)
            self._store_values(pending, crawled)
            if last and not unchanged:
                with request.slots.after_crawl():
                    self._compare(pending, last, crawled)
        return pending

    def _check_request(self) -> None:
        lease, request = self._lease, self._request
        if request.tag is not None:
            references.check_tag(request.tag, watches.snapshots(lease.db, lease.watch))
        if request.base_url and not request.paths:
            raise WebdeltaError(
                "A base URL says where a folder stands on the web, and no folder was given.",
                UseOption("name one", "from"),
            )

    def _match(self, crawled: Crawled) -> list[Match]:
        self._progress("Matching", 0, None)
        lease = self._lease
        graph = StoredGraph(lease.db, lease.watch, self._number, crawled.starts, lease.gatherer)
        table = web_table(graph, self.policy.query, self._doubt())
        if not table.matches:
            reasons = "; ".join(dict.fromkeys(table.dead_ends))
            cause = f"The query matches nothing: {reasons}. Loosen that part, or wait for such a page."
            log.warning(Diagnostic(cause, RunCommand("change the query", ("add", lease.watch, "FILE", "--replace"))))
        return table.matches

    def _doubt(self) -> Doubt | None:
        """A first snapshot has no earlier answer to keep, and nor has one after an edit."""
        lease, last = self._lease, self._last
        if not (self.policy.query.absent and last) or self._tables.edited(last):
            return None
        unread = StoredTable(lease.db, lease.watch, self._number).unreadable(but=NEVER_READ)
        return Doubt(unread, StoredTable(lease.db, lease.watch, last.number).bindings())

    def _record(self, crawled: Crawled, matches: list[Match] | None) -> Snapshot:
        """As yet without its changes. With no `matches`, it has the web table of the last one."""
        request, last = self._request, self._last
        pages, tuples = (last.pages, last.tuples) if last else (0, 0)
        if matches is not None:
            pages, tuples = len({url for match in matches for route in match.routes for url in route}), len(matches)
        has_offers = any(len(found) > len(self.policy.query.values) for found in crawled.values.values())
        return Snapshot(
            self._number,
            crawled.taken_at,
            self._head.watch.revision,
            request.live,
            pages=pages,
            tuples=tuples,
            unknown=crawled.unknown,
            tag=request.tag,
            signed_out=crawled.signed_out,
            fresh_params=self._fresh,
            reading=PARSER_VERSION,
            sells=has_offers or bool(last and last.sells),
            scheduled=request.scheduled,
        )

    def _store_values(self, pending: PendingSnapshot, crawled: Crawled) -> None:
        def read(value: Value, url: str, response: Response) -> tuple[str, ValueResult]:
            """What the crawl has parsed is not parsed again."""
            if url not in crawled.titles:
                return self.policy.value(value, url, response)
            return crawled.titles[url], crawled.values.get(url, {}).get(value.name, ValueResult(None))

        query = self.policy.query
        stored = (*query.values, *(query.offered if pending.snapshot.sells else ()))
        for value in () if pending.unchanged else stored:
            values.store(self._lease, value, self._number - 1, self._number, read)
        pending.state["values"] = [*map(str, stored)]

    def _compare(self, pending: PendingSnapshot, last: Snapshot, crawled: Crawled) -> None:
        self._progress("Comparing", 0, None)
        lease, policy = self._lease, self.policy
        new = StoredTable(lease.db, lease.watch, self._number)
        old, edited = self._tables.of(last, new), self._tables.edited(last)
        identity, is_batched = policy.query.settings.identity, lease.gatherer is not ALONE
        comparison = Comparison(old, new, identity, edited, unpublished=True, one_of_many=is_batched)
        live = changes.Live(crawled.source, crawled.files) if self._request.live else None
        pending.site_wide, spots = changes.record(
            lease, last, pending.snapshot, comparison, policy, live, self._progress, crawled.dropped
        )
        if spots is not None:
            pending.state["volatile"] = spots_as_json(spots)
        pending.snapshot = changes.counted(pending.snapshot, comparison, pending.site_wide)
        if pending.snapshot.unknown:
            snapshots.mark_awaited(lease, comparison)
