"""What the app keeps between requests: a connection, snapshots under way, and the last few deltas."""

import json
import logging
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from cypher.model import Query
from cypher.parser import parse
from cypher.setting_values import SECRET
from graphstore.errors import BusyError, UnreachableError
from graphstore.records import Snapshot
from webdelta.api.tracker import Tracker
from webdelta_errors import WebdeltaError

log = logging.getLogger("webdelta")


@dataclass
class Job:
    running: bool = True
    task: str = "Starting"
    done: int = 0
    total: int | None = None
    error: str | None = None
    snapshot: Snapshot | None = None


class Backend:
    def __init__(self, home: Path) -> None:
        self._tracker = Tracker(home)
        self._lock = threading.Lock()
        self._views = lru_cache(8)(self._view)
        self.jobs: dict[str, Job] = {}
        self.scheduler: threading.Thread | None = None

    @property
    def tracker(self) -> Tracker:
        """A server that was stopped on purpose is not started again behind its owner's back."""
        if not self._tracker.server.status().running:
            self._tracker.close()
            raise UnreachableError(
                "Neo4j is not running. Start it with `webdelta db start`, then load this page again."
            )
        return self._tracker

    def view(self, name: str, old: str | None, new: str | None, tuples: int) -> str:
        """The viewer's data, as JSON."""
        delta = self.tracker.diff(name, old, new)
        return self._views(name, delta.old, delta.new, tuples)

    def save(self, name: str, query: Query, replace: bool) -> None:
        """Files and secrets are for the command line to name, and to say where they are sent."""
        if _private(query):
            stored = {watch.name: watch.query for watch in self.tracker.watches()}.get(name)
            if stored is None or _exposure(parse(stored)) != _exposure(query):
                raise WebdeltaError(
                    "This query names a file, a secret or a destination. Those settings, and the starts, hosts and "
                    "proxy of such a watch, can only be set with `webdelta add` or `webdelta edit`."
                )
        self.tracker.add(name, query, replace)

    def start_snapshot(self, name: str) -> Job:
        self.tracker.watch(name)
        with self._lock:
            if name in self.jobs and self.jobs[name].running:
                raise BusyError(f"A snapshot of {name} is already being taken.")
            job = self.jobs[name] = Job()
        threading.Thread(target=self._take, args=[name, job], daemon=True).start()
        return job

    def _take(self, name: str, job: Job) -> None:
        def progress(task: str, done: int, total: int | None) -> None:
            job.task, job.done, job.total = task, done, total

        try:
            with Tracker(self._tracker.server.home, progress) as tracker:
                if not parse(tracker.watch(name).query).settings.source:
                    job.snapshot = tracker.snapshot(name)
                    return
                for one in tracker.each(name):
                    job.snapshot, job.error = one.snapshot or job.snapshot, one.error or job.error
        except WebdeltaError as error:
            job.error = str(error)
        except Exception:
            log.exception("This is a bug in webdelta.")
            job.error = "The snapshot failed; the terminal that runs the app says why."
        finally:
            job.running = False

    def _view(self, name: str, old: Snapshot, new: Snapshot, tuples: int) -> str:
        """Cached by the whole records: after --undo, a number can name another snapshot."""
        return json.dumps(self.tracker.diff(name, old.number, new.number).report_data(tuples))


def _private(query: Query) -> bool:
    settings = query.settings
    named = (*settings.header, settings.basic_auth, settings.proxy)
    return bool(
        settings.cookies or settings.ca_file or settings.source or settings.notify or any(map(SECRET.search, named))
    )


def _exposure(query: Query) -> tuple[object, ...]:
    s = query.settings
    starts = {url for start in query.starts.values() for url in start.values}
    return (
        starts,
        s.host,
        s.proxy,
        s.insecure,
        s.header,
        s.basic_auth,
        s.cookies,
        s.ca_file,
        s.source,
        s.base_url,
        s.notify,
    )


def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


App = Annotated[Backend, Depends(_backend)]
