"""What `import`, `apply` and `backfill` answer with."""

from dataclasses import dataclass, field
from datetime import datetime

from graphstore.records import Snapshot


@dataclass(frozen=True)
class Step:
    action: str  # add, edit or remove; or why nothing is done: same, refused, unlisted
    name: str
    url: str = ""
    notes: list[str] = field(default_factory=list)  # what was not carried over, or the lines that an edit changes


@dataclass(frozen=True)
class Skipped:
    date: datetime
    reason: str


@dataclass
class Backfill:
    dates: list[datetime]  # that were planned
    requests: int  # that were expected
    skipped: list[Skipped]
    snapshots: list[Snapshot] = field(default_factory=list)  # that were filled in
    renumbered: dict[int, int] = field(default_factory=dict)  # the new number of each that has shifted
