"""Take one snapshot: crawl, store, match, compare, publish."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crawler.errors import CrawlError
from crawler.walk import OVER_BUDGET, Walk, crawl
from cypher.parser import parse
from graphstore import cleanup, publishing, values, watches
from graphstore.comparison import Comparison
from graphstore.database import Run
from graphstore.lease import Lease
from graphstore.matching.graph import StoredGraph
from graphstore.matching.table import web_table
from graphstore.records import Snapshot
from graphstore.tables import StoredSide
from graphstore.versions import Versions
from graphstore.writer import PageWriter
from webdelta import references
from webdelta.comparing.delta import Delta
from webdelta.comparing.moves import mark_moves
from webdelta.comparing.sides import Sides
from webdelta.harmless import harmless
from webdelta.secrets import Secrets
from webdelta.server import Progress
from webdelta.taking import sources
from webdelta.taking.guide import QueryGuide
from webdelta.taking.values import fill_values
from webdelta_errors import WebdeltaError

log = logging.getLogger("webdelta")


@dataclass(frozen=True)
class Order:
    """With no `paths`, the live web is crawled."""

    paths: Sequence[Path] = ()
    base_url: str | None = None
    at: datetime | None = None
    tag: str | None = None
    refetch: bool = False
    now: datetime | None = None


Alongside = Callable[[Delta, QueryGuide], Callable[[Run], None]]
"""Is shown the delta of a snapshot that is about to be published, and gives more work for that transaction."""


def take(lease: Lease, order: Order, secrets: Secrets, progress: Progress, alongside: Alongside) -> Snapshot:
    cleanup.recover(lease, progress)
    try:
        return _Taking(lease, order, progress).run(secrets, alongside)
    except Exception:
        # After Ctrl-C, or if the database is what failed, the next writer does this.
        with suppress(WebdeltaError):
            cleanup.recover(lease, progress)
        raise


class _Taking:
    def __init__(self, lease: Lease, order: Order, progress: Progress) -> None:
        self._lease = lease
        self._order = order
        self._progress = progress
        self._watch = watch = watches.find(lease.db, lease.watch)
        self._number = watch.published + 1
        self._last = references.one(lease.db, watch, None) if watch.published else None
        self._guide = QueryGuide(parse(watch.query))
        self._sides = Sides(lease.db, watch.name, self._guide, live=not order.paths)

    def run(self, secrets: Secrets, alongside: Alongside) -> Snapshot:
        lease, order, guide, last = self._lease, self._order, self._guide, self._last
        if order.tag is not None:
            references.check_tag(order.tag, watches.snapshots(lease.db, lease.watch))
        if order.base_url and not order.paths:
            raise WebdeltaError("--base-url says where a folder stands on the web, so it needs --from.")
        fill_values(lease, guide)
        # Stored markup can be older than the page, so the first crawl after an edit asks for everything.
        current = last is not None and last.revision == self._watch.revision
        conditional = current and not order.refetch and self._number % guide.query.settings.refetch_every != 0
        previous = Versions(lease.db, lease.watch, self._watch.published, current, conditional)
        opened = sources.live(guide, secrets)
        if order.paths:
            opened = sources.imported(order.paths, order.base_url, guide, previous, self._progress)
        with opened as (source, captured_at), closing(PageWriter(lease, self._number, previous)) as writer:
            taken_at = self._date(captured_at)
            with crawl(source, guide, previous) as walk:
                self._follow(walk, writer)
                dropped = sorted(url for url in previous.pages if not walk.has(url))
                if last and dropped:
                    relevant = set(self._sides.of(last).relevant())
                    for visit in walk.ask_again(url for url in dropped if url in relevant):
                        writer.add(visit)
            self._progress("Storing", 0, None)
            writer.finish(lambda url, anchors: guide.fails(url, walk.in_page_order(url, anchors)))
        publishing.create_snapshot(lease, self._number, self._watch.revision, walk.starts)
        same_starts = set(StoredGraph(lease.db, lease.watch, self._watch.published).starts) == set(walk.starts)
        tuples = last.tuples if last and last.tuples and writer.same_graph and same_starts else self._match()
        for value in guide.query.values:
            values.store(lease, value, self._watch.published, self._number, guide.value)
        as_before = last is not None and writer.untouched and same_starts and last.live == (not order.paths)
        return self._publish(taken_at, tuples, as_before, alongside)

    def _date(self, captured_at: datetime | None) -> datetime:
        now, last = (self._order.now or datetime.now(UTC)).replace(microsecond=0), self._last
        given = self._order.at or captured_at
        if given and (given - now).days >= 1:
            raise WebdeltaError(
                f"{given:%Y-%m-%d} is in the future, and later snapshots could not follow it. Check --at."
            )
        if given and last and given < last.taken_at:
            raise WebdeltaError(
                f"This snapshot is dated {given:%Y-%m-%d %H:%M:%S}, before snapshot {last.number} "
                f"({last.taken_at:%Y-%m-%d %H:%M:%S}), and dates only go forward. Give a later --at, take the newer "
                "one back with --undo, or import into a new watch, oldest first."
            )
        return given or max(now, last.taken_at if last else now)

    def _follow(self, walk: Walk, writer: PageWriter) -> None:
        shells = []
        for done, visit in enumerate(walk.visits(), 1):
            if visit.status and walk.starts_failed:
                break
            writer.add(visit)
            shells += [visit.url] if visit.reading and visit.reading.shell else []
            self._progress("Importing" if self._order.paths else "Crawling", done, done + walk.waiting)
        self._check_starts(walk)
        with harmless("the hints about this crawl"):
            self._hint(walk, shells)

    def _hint(self, walk: Walk, shells: list[str]) -> None:
        if walk.left_out:
            hosts = ", ".join(host for host, _ in walk.left_out.most_common(3))
            remedy = "" if self._order.paths else " `add --host HOST --replace` takes one in."
            log.info("Left out %d link(s) to other hosts, such as %s.%s", walk.left_out.total(), hosts, remedy)
        if unreached := sum(status == OVER_BUDGET for status in walk.statuses.values()):
            budget = self._guide.max_pages
            log.warning(
                "Stopped at the page budget of %d, with %d page(s) not reached. Raise --max-pages.",
                budget,
                unreached,
            )
        if (
            walk.requested == 1
            and self._guide.query.links
            and (start := walk.starts[0][1]) not in self._guide.start_urls
        ):
            log.warning(
                "The start URL leads to %s, and none of its links was followed. Watch that URL, or use --whole-site.",
                start,
            )
        if shells and not self._guide.query.settings.javascript:
            log.warning(
                "%s is empty until its JavaScript runs. Add the watch with --javascript to render it.",
                shells[0],
            )

    def _check_starts(self, walk: Walk) -> None:
        problems = []
        for _, url in walk.starts:
            status = walk.statuses.get(url)
            # A live page that has gone is news. In a first snapshot or an import, it is a mistake.
            is_news = status and status.state == "gone" and self._last and not self._order.paths
            if is_news or (walk.has(url) and not status):
                return
            if status and status.state == "gone" and self._order.paths:
                problems.append(
                    f"{url} is not in {', '.join(map(str, self._order.paths))}. A mirror has one subfolder for "
                    "each host; for a site's own root folder, give --base-url."
                )
            elif status:
                problems.append(f"{url}: {status.reason or f'HTTP {status.code}'}.")
            else:
                problems.append(
                    f"It leads to {url}, which is out of scope. Watch that URL, or name its host in --host."
                )
        raise CrawlError(f"No snapshot was made, because the start page could not be checked. {' '.join(problems[:3])}")

    def _match(self) -> int:
        self._progress("Matching", 0, None)
        table = web_table(StoredGraph(self._lease.db, self._lease.watch, self._number), self._guide.query)
        if not table.matches:
            reasons = "; ".join(dict.fromkeys(table.dead_ends))
            log.warning(
                "The query matches nothing: %s. Loosen that part and use `add --replace`, or wait for such a page.",
                reasons,
            )
        publishing.store_table(self._lease, self._number, table.matches)
        return len(table.matches)

    def _publish(self, taken_at: datetime, tuples: int, as_before: bool, alongside: Alongside) -> Snapshot:
        self._progress("Comparing", 0, None)
        new = StoredSide(self._lease.db, self._lease.watch, self._number)
        identity = self._guide.query.settings.identity
        old, edited = (self._sides.of(self._last, new), self._sides.edited(self._last)) if self._last else (new, False)
        pages = self._last.pages if self._last and as_before else publishing.mark_table(self._lease, new)
        comparison = Comparison(old, new, identity, edited, marked=not as_before)
        counts: dict[str, Any] = {"unknown": len(comparison.unknown)}
        if self._last and not as_before:
            mark_moves(comparison, self._guide)
            publishing.store_changes(self._lease, comparison)
            counts |= Counter(page.change for page in comparison.pages)
            counts.update(baseline=len(comparison.baseline), broken=len(comparison.broken_links()))
        facts = (self._number, taken_at, self._watch.revision, not self._order.paths, pages, tuples)
        snapshot = Snapshot(*facts, **counts, tag=self._order.tag)
        also = alongside(Delta(self._last or snapshot, snapshot, comparison, self._guide, edited), self._guide)
        publishing.publish(self._lease, snapshot, as_before, {"values": [*map(str, self._guide.query.values)]}, also)
        return snapshot
