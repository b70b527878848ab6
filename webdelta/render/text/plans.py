"""What `import`, `apply` and `backfill` would do, or did."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from webdelta.records import Backfill, Step
from webdelta.render.text.listings import snapshot_line
from webdelta.text import clipped, counted, safe, when

_DONE = {"add": "added", "edit": "edited", "remove": "removed", "same": "already there", "refused": "left out"}
_DONE["unlisted"] = "not in the file, and kept (--prune removes them)"


def step_lines(steps: Sequence[Step], dry_run: bool, lead: str = "") -> Iterator[str]:
    for step in steps:
        if step.action not in ("same", "unlisted"):
            yield safe(f"{step.action:<8}{step.name}  {clipped(step.url, 100)}".rstrip())
            yield from (safe(f"        {lead * (step.action == 'add')}{note}") for note in step.notes)
    yield f"{summary(steps, dry_run)}{' This was a dry run.' * dry_run}"


def summary(steps: Sequence[Step], dry_run: bool) -> str:
    counts = Counter(step.action for step in steps)
    told = (
        f"{counts[action]:,} {'to be ' * (dry_run and done.endswith('ed'))}{done}"
        for action, done in _DONE.items()
        if counts[action]
    )
    return f"{', '.join(told) or 'No watches'}."


def backfill_lines(watch: str, done: Backfill, dry_run: bool) -> Iterator[str]:
    yield from map(when, done.dates) if dry_run else ()
    yield from (f"{when(one.taken_at)}  {snapshot_line(watch, one)}" for one in done.snapshots)
    reasons: dict[str, list[datetime]] = defaultdict(list)
    for one in done.skipped:
        reasons[one.reason].append(one.date)
    for reason, dates in reasons.items():
        yield safe(f"Skipped {when(dates[0])}{f' and {len(dates) - 1:,} more' * (len(dates) > 1)}: {reason}")
    if dry_run:
        yield f"{counted(len(done.dates), 'snapshot')} would be filled in. This was a dry run."
        return
    yield f"Filled in {counted(len(done.snapshots), 'snapshot')}."
    if done.renumbered:
        (first, now), *more = done.renumbered.items()
        yield f"Numbers have shifted: snapshot {first} is now {now}{', and the later ones follow' * bool(more)}."
