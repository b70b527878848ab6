"""What the app keeps between requests: a connection, its people, snapshots under way, and the last few deltas."""

import json
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from graphstore.errors import DatabaseUnreachableError
from graphstore.records import Snapshot
from webdelta.api.tracker import Tracker
from webdelta.web.accounts import Accounts
from webdelta.web.jobs import Jobs
from webdelta.web.once import Once
from webdelta.web.rate_limit import Guesses
from webdelta_errors.remedies import RunCommand


class Backend:
    """The state that all requests share."""

    def __init__(self, home: Path, scheduler: Callable[[Tracker], None] | None = None) -> None:
        """`scheduler` runs the schedules, on a thread that whoever serves the app starts."""
        self._tracker = Tracker(home, trusted=False)
        self._views = lru_cache(8)(self._view)
        self.accounts = Accounts(home)
        self.guesses = Guesses()
        self.once = Once()
        self.unshown: dict[str, str] = {}  # by its id, the secret of a key that was just made
        self.jobs = Jobs(self._tracker)
        self.scheduler = threading.Thread(target=scheduler, args=[self._tracker]) if scheduler else None

    @property
    def tracker(self) -> Tracker:
        """The app's tracker. It fails if the local server was stopped, and does not start that again."""
        server = self._tracker.server
        if server.is_local and not server.status().running:
            self._tracker.close()
            raise DatabaseUnreachableError(
                "Neo4j is not running. Load this page again once it does.",
                RunCommand("start it", ("db", "start")),
            )
        return self._tracker

    def view(self, name: str, old: str | None, new: str | None, tuples: int) -> str:
        """The viewer's data, as JSON."""
        return self._views(name, *self.tracker.pair(name, old, new), tuples)

    def _view(self, name: str, old: Snapshot, new: Snapshot, tuples: int) -> str:
        """It is cached by whole snapshot records, because after an undo a number can name another snapshot."""
        return json.dumps(self.tracker.diff(name, old.number, new.number).report_data(tuples))
