"""Take earlier snapshots into a draft, in turn with copies of the watch's own, and put that in their place."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime

from crawler.errors import CrawlError
from cypher.parser import parse
from cypher.schedule import parse_schedule
from graphstore import backfill as stored
from graphstore import cleanup, watches
from graphstore.backfill import SnapshotCopier
from graphstore.changes import History
from graphstore.database import Database
from graphstore.errors import BusyError
from graphstore.lease import Lease
from graphstore.matching.graph import StoredGraph
from graphstore.records import Snapshot
from graphstore.snapshots import PendingSnapshot
from graphstore.versions import load_index
from webdelta.backfill import dates
from webdelta.backfill.dates import Moment
from webdelta.backfill.sources import BackfillRequest, Origin, origin
from webdelta.diff import references
from webdelta.diff.replay import ignoring
from webdelta.progress import Progress
from webdelta.records import Backfill, Skipped
from webdelta.snapshot import changes
from webdelta.snapshot.request import SnapshotRequest
from webdelta.snapshot.run import take
from webdelta.snapshot.values import fill_values
from webdelta.text import counted, safe
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets
from webdelta_errors import Diagnostic, WebdeltaError, diagnostic
from webdelta_errors.remedies import UseOption

log = logging.getLogger("webdelta")


def backfill(
    db: Database, name: str, request: BackfillRequest, dry_run: bool, secrets: Secrets, progress: Progress
) -> Backfill:
    watch, taken = watches.find(db, name), watches.snapshots(db, name)
    policy = QueryPolicy(ignoring(parse(watch.query), taken[-1].fresh_params if taken else ()))
    if request.every:
        parse_schedule(request.every)
    known = [url for _, url in StoredGraph(db, name, watch.published).starts]
    progress("Looking for dates", 0, None)
    with origin(request, name, policy, secrets, known, list(load_index(db, name, watch.published).pages)) as found:
        moments, done = _plan(found, request, taken)
        if moments and not dry_run:
            with stored.drafted(db, name) as draft, ExitStack() as leases:
                BackfillRun(draft, name, done, leases, secrets, progress).fill(moments, found.finish)
    if found.kept and not dry_run:
        found.kept.unlink(missing_ok=True)
    return done


def _plan(found: Origin, request: BackfillRequest, taken: Sequence[Snapshot]) -> tuple[list[Moment], Backfill]:
    moments = [one for one in found.moments if (request.since or one.date) <= one.date <= (request.until or one.date)]
    if not moments:
        period = " in that period" if request.since or request.until else ""
        raise CrawlError(f"{request.sources[0]} has no version of this watch's pages{period}.")
    if every := request.every or ("" if found.chosen else dates.usual_period(moments)):
        spacing = f"Of {counted(len(moments), 'date')}, one every {every} is taken."
        log.info(Diagnostic(spacing, UseOption("take more or fewer", "every")))
        moments = dates.spaced(moments, parse_schedule(every))
    skipped = [Skipped(one.date, why) for one in moments if (why := dates.why_not(one.date, taken))]
    moments = [one for one in moments if not dates.why_not(one.date, taken)]
    chosen = [one.date for one in moments]
    requests = found.requests(chosen)
    if moments:
        duration = counted(round(requests * found.delay / 60) or 1, "minute")
        minutes = f", which take about {duration}" if requests else ""
        span = f"{counted(len(chosen), 'date')}, from {chosen[0]:%Y-%m-%d} to {chosen[-1]:%Y-%m-%d}"
        log.info("%s. It expects %s%s.", span, counted(requests, "request"), minutes)
    if moments and taken and chosen[0] < taken[-1].taken_at:
        log.info("Snapshot numbers will shift. Tags, dates, change ids, marks and notes stay.")
    return moments, Backfill(chosen, requests, skipped)


class BackfillRun:
    """The watch's own lease is taken only when its first snapshot is copied, so until then it goes on running."""

    def __init__(
        self, draft: Lease, watch: str, done: Backfill, leases: ExitStack, secrets: Secrets, progress: Progress
    ) -> None:
        self._draft = draft
        self._db = draft.db
        self._watch = watch
        self._done = done
        self._leases = leases
        self._secrets = secrets
        self._progress = progress
        self._lease: Lease | None = None
        self._numbers: list[int] = []  # in the draft, of the watch's snapshots that are copied
        self._newest: Snapshot | None = None  # of the draft

    def fill(self, moments: Sequence[Moment], finish: Callable[[], None]) -> None:
        for count, moment in enumerate(moments):
            taken = watches.snapshots(self._db, self._watch)
            if why := dates.why_not(moment.date, taken):
                self._done.skipped.append(Skipped(moment.date, why))
                continue
            if any(snapshot.taken_at < moment.date for snapshot in taken[len(self._numbers) :]):
                self._copy(moment.date)
            self._take(moment, taken, f"{moment.date:%Y-%m-%d} ({count + 1} of {len(moments)})")
        finish()
        if not self._done.snapshots:
            raise CrawlError(f"Nothing was filled in. For the last date: {self._done.skipped[-1].reason}")
        self._copy(None)
        self._progress("Putting the new history in place", 0, None)
        stored.put_in_place(self._draft, self._held(), self._numbers)
        self._done.renumbered = {old: new for old, new in enumerate(self._numbers, 1) if old != new}

    def _take(self, moment: Moment, taken: list[Snapshot], title: str) -> None:
        def progress(task: str, done: int, total: int | None) -> None:
            self._progress(title, done, total)

        def note_commit(pending: PendingSnapshot, _: QueryPolicy) -> None:
            pending.snapshot = replace(pending.snapshot, commit=moment.commit)

        request = SnapshotRequest(
            past=moment.open, at=moment.date, tag=_free(moment.tags, [*taken, *self._done.snapshots])
        )
        try:
            snapshot = take(self._draft, request, self._secrets, progress, note_commit)
        except CrawlError as error:
            self._done.skipped.append(Skipped(moment.date, diagnostic(error)))
        else:
            self._newest = snapshot
            self._done.snapshots.append(self._newest)

    def _copy(self, until: datetime | None) -> None:
        self._held()
        left = watches.snapshots(self._db, self._watch, len(self._numbers) + 1)
        if not (run := [snapshot for snapshot in left if until is None or snapshot.taken_at < until]):
            return
        self._progress("Copying the history", 0, None)
        first, before, joined = run[0], self._newest, self._numbers[-1] if self._numbers else 0
        shift = (before.number if before else 0) + 1 - first.number
        follows_new = before is not None and before.number > joined and not first.pruned
        copier = SnapshotCopier(self._draft, self._watch, first.number, run[-1].number, shift)
        copier.copy(with_first_delta=not follows_new)
        if before and follows_new:
            own = list(History(self._db, self._watch, [first]).changes())
            renumbered = replace(first, number=first.number + shift)
            changes.record_between(self._draft, before, renumbered, lambda: copier.hand_on(own, joined + 1))
        copier.publish()
        self._numbers += (snapshot.number + shift for snapshot in run)
        self._newest = replace(run[-1], number=self._numbers[-1])

    def _held(self) -> Lease:
        while self._lease is None:
            try:
                lease = self._leases.enter_context(Lease(self._db, self._watch).held())
            except BusyError:
                self._progress("Waiting for a snapshot to end", 0, None)
                time.sleep(1)
                continue
            cleanup.recover(lease, self._progress)
            fill_values(lease, QueryPolicy(parse(watches.find(self._db, self._watch).query)))
            stored.follow_edits(self._draft, self._watch)
            self._lease = lease
        return self._lease


def _free(tags: Sequence[str], taken: list[Snapshot]) -> str | None:
    for tag in tags:
        try:
            references.check_tag(tag, taken)
        except WebdeltaError as error:
            log.warning("The tag %s names no snapshot. %s", safe(tag), safe(error.cause))
        else:
            return tag
    return None
