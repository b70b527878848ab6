"""The snapshots that the app is asked to take: a few at a time, with progress, until they are cancelled."""

import logging
import queue
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel

from crawler.urls import is_web
from cypher.addresses import check_url
from cypher.parser import parse
from graphstore.errors import BusyError, DatabaseError
from graphstore.records import Snapshot
from webdelta.api.tracker import Tracker
from webdelta.progress import CancelledError
from webdelta.text import counted
from webdelta.watch.dates import moment
from webdelta.watch.schedule import utc_now
from webdelta.web import messages
from webdelta_errors import WebdeltaError, combine, diagnostic

AT_A_TIME = 4
MOST_HINTS = 20

log = logging.getLogger("webdelta")


@dataclass
class Job:
    """A snapshot or backfill that the app was asked for: its progress, and how it ended."""

    running: bool = True
    task: str = "Waiting"
    done: int = 0
    total: int | None = None
    error: str | None = None
    snapshot: Snapshot | None = None
    cancelled: bool = False
    overtaken: bool = False  # by another process, such as the scheduler's, which had the watch
    hints: list[str] = field(default_factory=list)
    after: int = 0  # the watch's newest snapshot when the job ended
    revision: int = 0  # of the watch, when the job began
    past: str = ""  # how filling in the past went, if that was asked for


class Past(BaseModel):
    """Where to fill in earlier snapshots from. The app names no file of the server's."""

    archive: str = "wayback"  # or the address of a collection
    since: str = "1 year"

    @classmethod
    def of_form(cls, form: Mapping[str, str]) -> "Past":
        return cls(**{name: form[name].strip() for name in ("archive", "since") if form.get(name, "").strip()})

    def checked(self) -> "Past":
        moment(self.since)
        if self.archive.lower() != "wayback" and not is_web(check_url(self.archive).lower()):
            raise WebdeltaError("Write the archive's address with http:// or https://.")
        return self


class _Hints(logging.Handler):
    """Keeps what is logged on the thread that made it."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and not record.exc_info and len(self._job.hints) < MOST_HINTS:
            self._job.hints.append(messages.of_record(record))


class Jobs:
    """The queue of the app's jobs, and the threads that work through it."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._jobs: dict[str, Job] = {}
        self._waiting: queue.SimpleQueue[tuple[str, Job, Past | None, bool]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0

    def of(self, name: str) -> Job | None:
        return self._jobs.get(name)

    def forget(self, name: str) -> None:
        self._jobs.pop(name, None)

    def start(self, name: str, past: Past | None = None, snapshot: bool = True) -> Job:
        watch = self._tracker.watch(name)
        with self._lock:
            if name in self._jobs and self._jobs[name].running:
                raise BusyError(f"A snapshot of {name} is already being taken.")
            job = self._jobs[name] = Job(after=watch.published, revision=watch.revision)
            if self._threads < AT_A_TIME:
                self._threads += 1
                threading.Thread(target=self._work, daemon=True, name="webdelta-snapshots").start()
        self._waiting.put((name, job, past, snapshot))
        return job

    def cancel(self, name: str) -> None:
        """End this app's snapshot, or a worker's. The run that is due counts as made, or it would start again."""
        job = self._jobs.get(name)
        (watch,) = self._tracker.status(name)
        is_due = bool(watch.next_run and watch.next_run <= utc_now())
        if job and job.running:
            if is_due:
                self._tracker.cancel(name)
            job.cancelled = True
        elif watch.busy:
            if not self._tracker.cancel(name):
                raise BusyError(f"{name} is being written to by a command, which can only be stopped where it runs.")
            self._jobs[name] = Job(running=False, cancelled=True, after=watch.published)

    def _work(self) -> None:
        while True:
            name, job, past, snapshot = self._waiting.get()
            log.addHandler(hints := _Hints(job))
            try:
                self._take(name, job, past, snapshot)
            except CancelledError:
                pass
            except BusyError as error:
                job.error, job.overtaken = diagnostic(error), True
            except WebdeltaError as error:
                job.error = diagnostic(error)
            except Exception:
                log.exception("This is a bug in webdelta.")
                job.error = "The snapshot failed, through a fault of webdelta's. The app's log has the details."
            finally:
                log.removeHandler(hints)
                job.cancelled &= job.snapshot is None
                job.after = max(job.snapshot.number if job.snapshot else 0, job.after)
                job.running = False

    def _take(self, name: str, job: Job, past: Past | None, snapshot: bool) -> None:
        stopped = False

        def progress(task: str, done: int, total: int | None) -> None:
            nonlocal stopped
            job.task, job.done, job.total = task, done, total
            if job.cancelled and not stopped:
                stopped = True  # clearing up tells of its progress too
                raise CancelledError

        progress("Starting", 0, None)
        with self._tracker.reporting_to(progress) as tracker:
            try:
                if snapshot:
                    _take_now(tracker, name, job)
            except BusyError:
                # The scheduler may be quicker to take the first snapshot, and the past is still wanted then.
                if not past:
                    raise
            if past:
                _fill_in(tracker, name, job, past)


def _take_now(tracker: Tracker, name: str, job: Job) -> None:
    if not parse(tracker.watch(name).query).settings.source:
        job.snapshot = tracker.snapshot(name)
        return
    for one in tracker.each(name):
        job.snapshot, job.error = one.snapshot or job.snapshot, one.error or job.error


def _fill_in(tracker: Tracker, name: str, job: Job, past: Past) -> None:
    """Fill in the past. An archive that has nothing or is down is reported, but does not count as a failed check."""
    try:
        done = tracker.backfill(name, past.archive, since=past.since)
        job.past = f"{counted(len(done.snapshots), 'earlier snapshot')} filled in."
    except DatabaseError:
        raise
    except WebdeltaError as error:
        job.past = combine("The past was not filled in.", error)
    job.after = tracker.watch(name).published
