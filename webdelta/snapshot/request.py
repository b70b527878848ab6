"""What a snapshot is asked to be: where its pages come from, and its date."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from graphstore.records import Snapshot
from webdelta.snapshot.slots import Slots
from webdelta.snapshot.sources import Opener
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand, UseOption


@dataclass(frozen=True)
class SnapshotRequest:
    """The options of one snapshot. With no `paths` and no `past`, the live web is crawled."""

    paths: Sequence[Path] = ()
    base_url: str | None = None
    at: datetime | None = None
    tag: str | None = None
    refetch: bool = False
    now: datetime | None = None
    accept: bool = False
    scheduled: bool = False
    past: Opener | None = None
    slots: Slots = field(default_factory=Slots)

    @property
    def live(self) -> bool:
        return not self.paths and not self.past

    def date(self, watch: str, last: Snapshot | None, captured_at: datetime | None) -> datetime:
        """`captured_at` is what its files say. Dates only go forward."""
        now, given = (self.now or datetime.now(UTC)).replace(microsecond=0), self.at or captured_at
        if given and (given - now).days >= 1:
            raise WebdeltaError(
                f"{given:%Y-%m-%d} is in the future, and later snapshots could not follow it.",
                UseOption("give another date", "at"),
            )
        if given and last and given < last.taken_at:
            raise WebdeltaError(
                f"This snapshot is dated {given:%Y-%m-%d %H:%M:%S}, before snapshot {last.number} "
                f"({last.taken_at:%Y-%m-%d %H:%M:%S}), and dates only go forward.",
                UseOption("give a later date", "at"),
                RunCommand("take the newer one back", ("snapshot", watch, "--undo")),
                RunCommand("fill this one in", ("backfill", watch, "--from", "SOURCE")),
            )
        return given or max(now, last.taken_at if last else now)
