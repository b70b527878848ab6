"""What one holder of a watch's lease does: take snapshots, record how that went, tell, and prune."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from crawler.errors import CrawlError
from cypher.model import Query
from cypher.parser import parse
from cypher.schedule import parse_schedule
from cypher.statements import statement
from graphstore import notices, scheduler, watches
from graphstore.database import Database, Run
from graphstore.errors import BusyError, DatabaseError, DatabaseUnreachableError
from graphstore.lease import Lease
from graphstore.records import Import, Notice, Snapshot
from graphstore.snapshots import PendingSnapshot
from webdelta.notices import content
from webdelta.progress import Progress
from webdelta.records import Imported
from webdelta.render.text.listings import snapshot_line
from webdelta.snapshot import hints, import_folder
from webdelta.snapshot.import_folder import Arrival
from webdelta.snapshot.misdated import corrected_dates
from webdelta.snapshot.request import SnapshotRequest
from webdelta.snapshot.run import take
from webdelta.snapshot.slots import Slots
from webdelta.storage import retention
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import Timetable, settings_of, utc_now, wrong_clock
from webdelta.watch.secrets import Secrets
from webdelta.worker import delivery, reviews, warnings
from webdelta.worker.change_notice import notice_of
from webdelta_errors import Diagnostic, WebdeltaError, diagnostic
from webdelta_errors.remedies import UseOption

TimedNotice = tuple[Notice, datetime]  # with the time from which it may be sent

_NOTHING_LACKING: dict[str, object] = {"lacking": None, "lacking_remedies": None, "lacking_since": None}

log = logging.getLogger("webdelta")


@contextmanager
def open_run(
    db: Database,
    name: str,
    home: Path,
    progress: Progress,
    clock: Callable[[], datetime] = utc_now,
    scheduled: bool = False,
) -> Iterator["WatchRun"]:
    with Lease(db, name, stoppable=scheduled).held() as lease:
        yield WatchRun(lease, Secrets(home), progress, clock)


class WatchRun:
    """One run of a watch, under its lease: by hand, from the app or on schedule."""

    def __init__(
        self,
        lease: Lease,
        secrets: Secrets,
        progress: Progress,
        clock: Callable[[], datetime],
        slots: Slots | None = None,
    ) -> None:
        """`slots` are shared with the other watches of this process."""
        self._lease = lease
        self._secrets = secrets
        self._progress = progress
        self._clock = clock
        self._slots = slots or Slots()
        self._is_scheduled = False
        self._unreviewed: list[Snapshot] = []
        self._state = scheduler.leased_state(lease)
        self._has_notices = self._state.notices > 0
        self._revision = self._state.revision
        self.settings = settings_of(self._state.query)

    @property
    def active_at(self) -> float:
        """When it last made progress, by `time.monotonic`."""
        return self._lease.active_at

    def by_hand(self, request: SnapshotRequest) -> Snapshot:
        arrival = Arrival(request.paths[0]) if len(request.paths) == 1 else None
        try:
            taken = self._take(request, None, arrival)
        except DatabaseUnreachableError:
            raise
        except (CrawlError, DatabaseError) as error:
            # A wrong path is no trouble of the watch's.
            if not request.paths or isinstance(error, DatabaseError):
                with suppress(DatabaseError):  # the first error says more
                    self.fail(diagnostic(error))
                    self.finish()
            raise
        self.finish()
        return taken

    def each(self, paths: Sequence[Path], base_url: str | None) -> list[Imported]:
        """Import these, or else what is in the watch's source. What was refused before is tried again."""
        if not paths and not self.settings.source:
            raise WebdeltaError(
                f"{self._lease.watch} has no source to import from.", UseOption("name what to import", "from")
            )
        if missing := [path for path in paths if not path.exists()]:
            raise CrawlError(f"There is no folder or archive {missing[0]}.")
        found = list(map(Arrival, dict.fromkeys(paths))) or import_folder.in_source(self.settings.source)
        done = self._import(found, base_url or self.settings.base_url, min(self.settings.settle, 1), retry=True)
        self.finish()
        return done

    def scheduled(self, once: bool, spread: bool = False) -> bool:
        """Do what is due, and say whether that went well."""
        timetable, now = Timetable(self._state), self._clock()
        failed, self._is_scheduled = False, True
        if timetable.due(now, once):
            try:
                self._run(timetable.slot(now, spread))
            except (BusyError, DatabaseUnreachableError):
                raise
            except (WebdeltaError, OSError) as error:
                log.warning("%s", error)
                self.fail(diagnostic(error))
                failed = True
        self.finish(patient=not once)
        return not failed

    def fail(self, message: str) -> None:
        state, now, trouble = self._state, self._clock(), diagnostic(message)
        broke = [] if state.trouble else [self._about("broke", trouble)]
        stored = scheduler.trouble_properties(Diagnostic(content.storable(trouble.cause[:1000]), *trouble.remedies))
        self._record({**stored, "failures": state.failures + 1, "failed_at": now, **_NOTHING_LACKING}, broke)

    def finish(self, patient: bool = False) -> None:
        self._follow_edits()
        if self._unreviewed:
            self._progress("Asking the model", 0, None)
            taken, self._unreviewed = self._unreviewed, []
            reviews.review_all(self._lease, taken, self.settings, self._secrets)
        if self._has_notices:
            with self._slots.after_crawl():
                self._lease.keep()  # a notice that is sent must also leave the queue
                delivery.deliver(self._lease, self.settings, self._secrets, self._clock(), patient)
        if self.settings.keep:
            with self._slots.after_crawl():
                retention.prune(self._lease, self.settings.keep, Timetable(self._state).trusted_time(self._clock()))

    def _follow_edits(self) -> None:
        """A crawl keeps to the query that it began with. Whom to tell and what to keep hold from the edit on."""
        if self._lease.revision != self._revision:
            watch = watches.find(self._lease.db, self._lease.watch)
            self.settings, self._revision = settings_of(watch.query), watch.revision

    def _run(self, slot: datetime) -> None:
        settings = self.settings
        if not settings.source:
            log.info("%s", snapshot_line(self._lease.watch, self._take(SnapshotRequest(), slot, None)))
            return
        done = self._import(import_folder.in_source(settings.source), settings.base_url, settings.settle, retry=False)
        for one in done:
            if one.snapshot:
                log.info("%s (%s)", snapshot_line(self._lease.watch, one.snapshot), one.path)
            elif one.error:
                log.warning("Refused %s. %s", one.path, one.error)
        # While a file grows, the watch stays due.
        self._record(*self._success(self._state.ran_at if any(one.outcome == "waiting" for one in done) else slot))

    def _take(self, request: SnapshotRequest, slot: datetime | None, arrival: Arrival | None) -> Snapshot:
        # Read before the import, so that a file that changes meanwhile is imported again.
        source = Import(arrival.name, arrival.stamp, arrival.digest) if arrival else None

        def before_publish(pending: PendingSnapshot, policy: QueryPolicy) -> None:
            self._follow_edits()
            told = self._note_health(pending, policy.query, slot) + self._change_notice(pending, policy)
            self._has_notices |= bool(told)
            pending.work.append(_queueing(told, source and replace(source, snapshot=pending.snapshot.number)))

        self._mend_dates()
        request = replace(request, now=self._clock(), scheduled=self._is_scheduled, slots=self._slots)
        taken = take(self._lease, request, self._secrets, self._progress, before_publish)
        self._state = replace(self._state, published=taken.number, trouble=None, failures=0, unsettled=True)
        if self.settings.uses_model and (taken.added or taken.removed or taken.modified):
            self._unreviewed.append(taken)
        return taken

    def _change_notice(self, pending: PendingSnapshot, policy: QueryPolicy) -> list[TimedNotice]:
        lease, new = self._lease, pending.snapshot
        if not (self.settings.notify and (new.added or new.removed or new.modified)):
            return []
        with self._slots.after_crawl():
            notice = notice_of(lease.db, lease.watch, new, pending.site_wide, policy)
        return [self._timed(notice)] if notice else []

    def _note_health(self, pending: PendingSnapshot, query: Query, slot: datetime | None) -> list[TimedNotice]:
        """Add the watch's trouble and warnings to the snapshot's `state`, and give the notices about them."""
        new, state = pending.snapshot, self._state
        properties, told = self._success(slot or min(new.taken_at, self._clock()))
        pending.state |= properties
        if new.signed_out:
            trouble = hints.sign_in_again(self._lease.watch)
            pending.state |= scheduler.trouble_properties(trouble)
            return [] if state.trouble else [self._about("broke", trouble)]
        if pending.unchanged and not (state.unsettled or state.trouble):
            return told
        found = warnings.review(self._lease, query, new, state.last_success, self._clock())
        pending.state |= found.properties
        for text in found.raised:
            log.warning("%s", text)
        news = {"cleared": found.cleared, "warning": found.raised}
        return told + [self._about(kind, "\n".join(texts)) for kind, texts in news.items() if texts]

    def _mend_dates(self) -> None:
        """After a run on a clock that was ahead."""
        lease, now = self._lease, self._clock()
        if ahead := Timetable(self._state).future_run(now):
            text = wrong_clock(ahead)
            if dates := corrected_dates(watches.snapshots(lease.db, lease.watch), now):
                scheduler.redate(lease, dates)
                text += f" The snapshots from number {min(dates)} on are now dated up to today."
            log.warning("%s", text)
            times = {name: now for name in ("ran_at", "last_success", "failed_at") if getattr(self._state, name)}
            self._record(dict(times), [self._about("warning", text)])
            self._state = scheduler.leased_state(lease)

    def _import(self, found: list[Arrival], base_url: str, settle: float, retry: bool) -> list[Imported]:
        lease, state = self._lease, self._state
        known = scheduler.imports(lease.db, lease.watch)
        new = import_folder.unseen(found, known, state.published, -1 if retry else state.revision)
        ready, _ = import_folder.settled(new, settle)
        done = [Imported(one.name, "skipped") for one in found if one not in new]
        done += [self._import_one(arrival, base_url, known) for arrival in ready]
        done += [Imported(one.name, "waiting") for one in new if one not in ready]
        refused = [path for path, one in known.items() if one.error]
        if gone := [path for path in refused if not Path(path).exists()]:
            scheduler.forget_imports(lease, gone)
        if (names := sorted(Path(path).name for path in refused if path not in gone)) != state.refused:
            lease.set(refused=names or None)
        return done

    def _import_one(self, arrival: Arrival, base_url: str, known: dict[str, Import]) -> Imported:
        path, last = arrival.name, known.get(arrival.name)
        found = Import(path, arrival.stamp, arrival.digest)
        if twin := next((one for one in known.values() if one.snapshot and one.digest == found.digest), None):
            known[path] = replace(found, snapshot=twin.snapshot)
            self._record({}, [], known[path])
            return Imported(path, "skipped")
        request = SnapshotRequest(arrival.parts)
        if arrival.parts[0].is_dir():
            request = SnapshotRequest(arrival.parts, base_url or None, arrival.captured_at)
        try:
            taken = self._take(request, None, arrival)
        except (BusyError, DatabaseError):
            raise
        except WebdeltaError as error:
            known[path] = replace(found, error=str(error), revision=self._state.revision)
            told_before = last and last.error and last.digest == found.digest
            self._record({}, [] if told_before else [self._about("refused", f"{path}: {error}")], known[path])
            return Imported(path, "refused", error=diagnostic(error))
        known[path] = replace(found, snapshot=taken.number)
        return Imported(path, "imported", taken)

    def _success(self, slot: datetime | None) -> tuple[dict[str, object], list[TimedNotice]]:
        healthy = {**scheduler.trouble_properties(None), "failures": None, "failed_at": None}
        trouble = self._state.trouble
        told = [self._about("recovered", f"It works again. The trouble was: {trouble.cause}")] if trouble else []
        return {**healthy, **_NOTHING_LACKING, **Timetable(self._state).after_success(self._clock(), slot)}, told

    def _about(self, kind: str, text: str) -> TimedNotice:
        now = self._clock()
        return content.about_state(self._lease.watch, kind, text, now), now

    def _timed(self, notice: Notice) -> TimedNotice:
        if not self.settings.digest:
            return notice, self._clock()
        due = parse_schedule(self.settings.digest).after(self._clock())
        return replace(notice, id=content.notice_id(self._lease.watch, "digest", due), digest=True), due

    def _record(self, properties: dict[str, object], told: list[TimedNotice], source: Import | None = None) -> None:
        def work(run: Run) -> None:
            run(statement("watches.set"), properties=properties)
            _queueing(told, source)(run)

        self._has_notices |= bool(told)
        self._lease.write(work)


def _queueing(told: list[TimedNotice], source: Import | None) -> Callable[[Run], None]:
    def work(run: Run) -> None:
        if told:
            # This transaction locks the watch, so no edit can come between.
            notices.queue(run, told, parse(run(statement("watches.one"))[0]["query"]).settings.notify)
        if source:
            scheduler.record_import(run, source)

    return work
