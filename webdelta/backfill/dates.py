"""Which of a source's dates become snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from cypher.schedule import Schedule, parse_schedule
from graphstore.records import Snapshot
from webdelta.snapshot.sources import Opener

MOST = 100  # dates from an archive or a repository, unless --every says otherwise
_PERIODS = ("1 day", "1 week", "1 month", "3 months", "1 year")


@dataclass(frozen=True)
class Moment:
    """One date that a source offers."""

    date: datetime
    open: Opener
    tags: Sequence[str] = ()
    commit: str | None = None


def spaced(moments: Sequence[Moment], schedule: Schedule) -> list[Moment]:
    """The first, then each that comes about a period after the one before, and the last."""
    chosen = list(moments[:1])
    slack = timedelta() if schedule.is_fixed else schedule.period / 10
    for moment in moments[1:]:
        if moment.date >= schedule.after(chosen[-1].date) - slack or moment is moments[-1]:
            chosen.append(moment)
    return chosen


def usual_period(moments: Sequence[Moment]) -> str:
    """The shortest that leaves few enough. Empty if they all are."""
    fitting = (period for period in _PERIODS if len(spaced(moments, parse_schedule(period))) <= MOST)
    return next(fitting, _PERIODS[-1]) if len(moments) > MOST else ""


def why_not(date: datetime, taken: Sequence[Snapshot]) -> str:
    """Empty if a snapshot of that date fits among those that were `taken`."""
    before = [snapshot for snapshot in taken if snapshot.taken_at <= date]
    around = taken[len(before) - 1 : len(before) + 1] if before else []
    if before and before[-1].taken_at == date:
        return "the watch has a snapshot of that time"
    if any(snapshot.pruned for snapshot in around):
        return "a snapshot beside it was pruned"
    # A change that came in this way would be told to nobody.
    return "it is later than the newest crawl" if len(around) == 1 and taken[-1].live else ""
