"""What the app keeps between requests: a connection, its people, snapshots under way, and the last few deltas."""

import json
import threading
from functools import lru_cache
from pathlib import Path

from graphstore.errors import DatabaseUnreachableError
from graphstore.records import Snapshot
from webdelta.api.tracker import Tracker
from webdelta.web.accounts import Accounts
from webdelta.web.jobs import Jobs
from webdelta.web.rate_limit import Guesses


class Backend:
    def __init__(self, home: Path) -> None:
        self._tracker = Tracker(home)
        self._tracker.serve_strangers()
        self._views = lru_cache(8)(self._view)
        self.accounts = Accounts(home)
        self.guesses = Guesses()
        self.jobs = Jobs(self._tracker)
        self.scheduler: threading.Thread | None = None

    @property
    def tracker(self) -> Tracker:
        """A server that was stopped on purpose is not started again behind its owner's back."""
        server = self._tracker.server
        if server.is_local and not server.status().running:
            self._tracker.close()
            raise DatabaseUnreachableError(
                "Neo4j is not running. Start it with `webdelta db start`, then load this page again."
            )
        return self._tracker

    def view(self, name: str, old: str | None, new: str | None, tuples: int) -> str:
        """The viewer's data, as JSON."""
        return self._views(name, *self.tracker.pair(name, old, new), tuples)

    def _view(self, name: str, old: Snapshot, new: Snapshot, tuples: int) -> str:
        """Cached by the whole records: after --undo, a number can name another snapshot."""
        return json.dumps(self.tracker.diff(name, old.number, new.number).report_data(tuples))
