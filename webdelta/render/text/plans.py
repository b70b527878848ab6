"""What `import`, `apply` and `backfill` would do, or did."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from webdelta.records import Backfill, PlanStep
from webdelta.render.text.listings import snapshot_line
from webdelta.text import clipped, counted, safe, when

_DONE = {"add": "added", "edit": "edited", "remove": "removed", "same": "already there", "refused": "left out"}
_DONE["unlisted"] = "not in the file, and kept (--prune removes them)"
_PLANNED = _DONE | {"add": "to be added", "edit": "to be edited", "remove": "to be removed"}


def step_lines(steps: Sequence[PlanStep], dry_run: bool, lead: str = "") -> Iterator[str]:
    for step in steps:
        if step.action not in ("same", "unlisted"):
            yield safe(f"{step.action:<8}{step.name}  {clipped(step.url, 100)}".rstrip())
            prefix = lead if step.action == "add" else ""
            yield from (safe(f"        {prefix}{note}") for note in step.notes)
    yield summary(steps, dry_run) + (" This was a dry run." if dry_run else "")


def summary(steps: Sequence[PlanStep], dry_run: bool) -> str:
    counts = Counter(step.action for step in steps)
    wording = _PLANNED if dry_run else _DONE
    told = (f"{counts[action]:,} {words}" for action, words in wording.items() if counts[action])
    return f"{', '.join(told) or 'No watches'}."


def backfill_lines(watch: str, done: Backfill, dry_run: bool) -> Iterator[str]:
    yield from map(when, done.dates) if dry_run else ()
    yield from (f"{when(one.taken_at)}  {snapshot_line(watch, one)}" for one in done.snapshots)
    reasons: dict[str, list[datetime]] = defaultdict(list)
    for one in done.skipped:
        reasons[one.reason].append(one.date)
    for reason, dates in reasons.items():
        others = f" and {len(dates) - 1:,} more" if len(dates) > 1 else ""
        yield safe(f"Skipped {when(dates[0])}{others}: {reason}")
    if dry_run:
        yield f"{counted(len(done.dates), 'snapshot')} would be filled in. This was a dry run."
        return
    yield f"Filled in {counted(len(done.snapshots), 'snapshot')}."
    if done.renumbered:
        (first, now), *more = done.renumbered.items()
        later = ", and the later ones follow" if more else ""
        yield f"Numbers have shifted: snapshot {first} is now {now}{later}."
