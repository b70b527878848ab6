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
from graphstore.changes import History
from graphstore.database import Database, Run
from graphstore.errors import BusyError, DatabaseError, DatabaseUnreachableError
from graphstore.lease import Lease
from graphstore.notices import flapping
from graphstore.records import Import, Notice, SiteWideEdit, Snapshot
from webdelta.changes import filters
from webdelta.faults import log_and_continue
from webdelta.history.search import ChangeQuery
from webdelta.notices import content
from webdelta.progress import Progress
from webdelta.records import Imported
from webdelta.render.text.listings import snapshot_line
from webdelta.snapshot import hints, import_folder
from webdelta.snapshot.import_folder import Arrival
from webdelta.snapshot.misdated import corrected_dates
from webdelta.snapshot.run import SnapshotRequest, take
from webdelta.storage import retention
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import Timetable, utc_now, wrong_clock
from webdelta.watch.secrets import Secrets
from webdelta.worker import delivery, warnings
from webdelta_errors import Diagnostic, WebdeltaError, diagnostic
from webdelta_errors.remedies import UseOption


def notice_of(
    db: Database, watch: str, new: Snapshot, shared: Sequence[SiteWideEdit], policy: QueryPolicy
) -> Notice | None:
    """None if the watch's filters leave nothing to tell. If they fail, everything is told."""
    with log_and_continue("the notice in full, so a plain one goes out"):
        settings = policy.query.settings
        found = ChangeQuery(policy, where=settings.notify_where).run(History(db, watch, [new]))
        flaps = flapping(db, watch, new.number) if settings.quiet_flapping else {}
        changes = [change for change in filters.reported(found, settings) if not flaps.get(change.url)]
        only_major = settings.alert == "major"
        if not any(filters.matters(change, shared) or not only_major for change in changes):
            return None
        return content.about_changes(watch, new, changes, shared, flaps, only_major)
    return content.plainly(watch, new)


_SCHEDULED = SnapshotRequest(scheduled=True)
_NOTHING_LACKING: dict[str, object] = {"lacking": None, "lacking_remedies": None, "lacking_since": None}

log = logging.getLogger("webdelta")


@contextmanager
def turn(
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
    def __init__(self, lease: Lease, secrets: Secrets, progress: Progress, clock: Callable[[], datetime]) -> None:
        self._lease = lease
        self._secrets = secrets
        self._progress = progress
        self._clock = clock
        self._state = scheduler.state(lease.db, lease.watch)
        self.settings = parse(self._state.query).settings

    @property
    def active_at(self) -> float:
        """When it last made progress, by `time.monotonic`."""
        return self._lease.active_at

    def by_hand(self, order: SnapshotRequest) -> Snapshot:
        arrival = Arrival(order.paths[0]) if len(order.paths) == 1 else None
        try:
            taken = self._take(order, None, arrival)
        except DatabaseUnreachableError:
            raise
        except (CrawlError, DatabaseError) as error:
            # A wrong path is no trouble of the watch's.
            if not order.paths or isinstance(error, DatabaseError):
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

    def scheduled(self, once: bool, order: SnapshotRequest = _SCHEDULED, spread: bool = False) -> bool:
        """Do what is due, and say whether that went well."""
        timetable, now = Timetable(self._state), self._clock()
        failed = False
        if timetable.due(now, once):
            try:
                self._run(order, timetable.slot(now, spread))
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
        if self.settings.notify or self._state.notices:
            self._lease.keep()  # a notice that is sent must also leave the queue
            delivery.deliver(self._lease, self.settings, self._secrets, self._clock(), patient)
        if self.settings.keep:
            retention.prune(self._lease, self.settings.keep, Timetable(self._state).trusted_time(self._clock()))

    def _follow_edits(self) -> None:
        """A crawl keeps to the query that it began with. Whom to tell and what to keep hold from the edit on."""
        self.settings = parse(watches.find(self._lease.db, self._lease.watch).query).settings

    def _run(self, order: SnapshotRequest, slot: datetime) -> None:
        settings = self.settings
        if not settings.source:
            log.info("%s", snapshot_line(self._lease.watch, self._take(order, slot, None)))
            return
        done = self._import(import_folder.in_source(settings.source), settings.base_url, settings.settle, retry=False)
        for one in done:
            if one.snapshot:
                log.info("%s (%s)", snapshot_line(self._lease.watch, one.snapshot), one.path)
            elif one.error:
                log.warning("Refused %s. %s", one.path, one.error)
        # While a file grows, the watch stays due.
        self._record(*self._success(self._state.ran_at if any(one.outcome == "waiting" for one in done) else slot))

    def _take(self, order: SnapshotRequest, slot: datetime | None, arrival: Arrival | None) -> Snapshot:
        # Read before the import, so that a file that changes meanwhile is imported again.
        source = Import(arrival.name, arrival.stamp, arrival.digest) if arrival else None

        def alongside(new: Snapshot, shared: list[SiteWideEdit], policy: QueryPolicy) -> Callable[[Run], None]:
            self._follow_edits()
            properties, told = self._success(slot or min(new.taken_at, self._clock()))
            if new.signed_out:
                trouble = hints.sign_in_again(self._lease.watch)
                properties |= scheduler.trouble_properties(trouble)
                told = [] if self._state.trouble else [self._about("broke", trouble)]
            else:
                told += self._review(new, policy.query, properties)
            changed = self.settings.notify and (new.added or new.removed or new.modified)
            if changed and (notice := notice_of(self._lease.db, self._lease.watch, new, shared, policy)):
                told.append(self._timed(notice))
            return self._writing(properties, told, source and replace(source, snapshot=new.number))

        self._mend_dates()
        taken = take(self._lease, replace(order, now=self._clock()), self._secrets, self._progress, alongside)
        self._state = replace(self._state, published=taken.number, trouble=None, failures=0)
        return taken

    def _review(self, new: Snapshot, query: Query, properties: dict[str, object]) -> list[tuple[Notice, datetime]]:
        """Add the warnings after a new snapshot to `properties`, and give the notices about them."""
        lease = self._lease
        found = warnings.review(lease.db, lease.watch, query, new, self._state.last_success, self._clock())
        properties |= found.properties
        for text in found.raised:
            log.warning("%s", text)
        news = {"cleared": found.cleared, "warning": found.raised}
        return [self._about(kind, "\n".join(texts)) for kind, texts in news.items() if texts]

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
            self._state = scheduler.state(lease.db, lease.watch)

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
        order = SnapshotRequest(arrival.parts)
        if arrival.parts[0].is_dir():
            order = SnapshotRequest(arrival.parts, base_url or None, arrival.captured_at)
        try:
            taken = self._take(order, None, arrival)
        except (BusyError, DatabaseError):
            raise
        except WebdeltaError as error:
            known[path] = replace(found, error=str(error), revision=self._state.revision)
            told_before = last and last.error and last.digest == found.digest
            self._record({}, [] if told_before else [self._about("refused", f"{path}: {error}")], known[path])
            return Imported(path, "refused", error=diagnostic(error))
        known[path] = replace(found, snapshot=taken.number)
        return Imported(path, "imported", taken)

    def _success(self, slot: datetime | None) -> tuple[dict[str, object], list[tuple[Notice, datetime]]]:
        healthy = {**scheduler.trouble_properties(None), "failures": None, "failed_at": None}
        trouble = self._state.trouble
        told = [self._about("recovered", f"It works again. The trouble was: {trouble.cause}")] if trouble else []
        return {**healthy, **_NOTHING_LACKING, **Timetable(self._state).after_success(self._clock(), slot)}, told

    def _about(self, kind: str, text: str) -> tuple[Notice, datetime]:
        now = self._clock()
        return content.about_state(self._lease.watch, kind, text, now), now

    def _timed(self, notice: Notice) -> tuple[Notice, datetime]:
        if not self.settings.digest:
            return notice, self._clock()
        due = parse_schedule(self.settings.digest).after(self._clock())
        return replace(notice, id=content.notice_id(self._lease.watch, "digest", due), digest=True), due

    def _record(
        self, properties: dict[str, object], told: list[tuple[Notice, datetime]], source: Import | None = None
    ) -> None:
        self._lease.write(self._writing(properties, told, source))

    def _writing(
        self, properties: dict[str, object], told: list[tuple[Notice, datetime]], source: Import | None
    ) -> Callable[[Run], None]:
        def work(run: Run) -> None:
            run(statement("watches.set"), properties=properties)
            if told:
                # This transaction locks the watch, so no edit can come between.
                notices.queue(run, told, parse(run(statement("watches.one"))[0]["query"]).settings.notify)
            if source:
                scheduler.record_import(run, source)

        return work
