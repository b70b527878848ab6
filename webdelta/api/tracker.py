"""The Python API. Each command is a thin layer over one of its methods."""

from pathlib import Path

from webdelta.api.delta import Delta
from webdelta.api.demo import load_demo
from webdelta.api.expressions import evaluate
from webdelta.api.inbox import Inbox
from webdelta.api.moving import Moving
from webdelta.api.operations import Operations
from webdelta.api.rules import Rules
from webdelta.api.snapshots import Snapshots
from webdelta.diff.algebra import WebTable
from webdelta.records import Verdict


class Tracker(Moving, Snapshots, Rules, Inbox, Operations):
    """The watches of one database. It connects, and starts the local server, when first needed."""

    def algebra(self, expression: str) -> WebTable:
        return evaluate(self, expression)

    def gate(
        self,
        old: str | Path,
        new: str | Path,
        base_url: str | None = None,
        accept: str | Path | None = None,
        **settings: object,
    ) -> Verdict:
        """The regressions from one folder, archive or live address to another. It needs no database.

        `settings` are those of `add`, and hold for live addresses.
        """
        from webdelta.gate.run import judge

        accepted = None if accept is None else Path(accept).expanduser()
        return judge((old, new), base_url, accepted, settings, self.server.home, self._progress)

    def demo(self) -> Delta:
        """Load the published drug-site example as the watch `drugs`, unless it is there, and give its delta."""
        return self.diff(load_demo(self, self, self.pause), 1, 2)
