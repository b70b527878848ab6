"""Why a page is in a delta, why it is minor, or why something is missing, in words that every form shares."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import groupby

from graphstore.records import Change
from webdelta.text import counted, figure

_REASONS = {
    "template": "in the template",
    "site-wide": "site-wide",
    "echo": "an echo",
    "volatile": "changing by itself",
    "taught": "marked as not mattering",
    "cosmetic": "cosmetic",
    "rerouted": "rerouted",
}


def because(whys: Iterable[str]) -> str:
    return ", ".join(_REASONS.get(why, why) for why in whys)


def folded_minor(changes: Iterable[Change]) -> str:
    """As in `36 minor: 20 echoes, 16 in the template`. Each counts once, under its main reason."""
    whys = Counter(change.why[0] for change in changes if change.significance == "minor")
    parts = [
        f"{n:,} {'echoes' if n > 1 else 'echo'}" if why == "echo" else f"{n:,} {because([why])}"
        for why, n in whys.most_common()
    ]
    return f"{whys.total():,} minor: {', '.join(parts)}" if whys else ""


def echoed(change: Change) -> str:
    """On how many pages a change is echoed. Empty if that is only the page before it on its route."""
    worth_saying = change.echoed_in and change.echoed_in != change.route[-2:-1]
    return f"echoed on {counted(len(change.echoed_in), 'page')}" if worth_saying else ""


def was_pruned(numbers: Collection[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])]
    listed = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
    return f"Snapshot {listed} was pruned" if len(numbers) == 1 else f"Snapshots {listed} were pruned"


def why(change: Change) -> str:
    moved = (
        f"moved from {change.moved_from}" if change.moved_from else change.moved_to and f"moved to {change.moved_to}"
    )
    return "; ".join([moved or change.reason, *moved_values(change)])


def moved_values(change: Change) -> list[str]:
    moving = [(v["name"], v.get("last", v["old"]), v["new"]) for v in change.values if v["old"] != v["new"]]
    return [f"{name} {figure(old)} → {figure(new)}" for name, old, new in moving]


def by_model(change: Change) -> str:
    """Always marked as a model's."""
    if not (review := change.review):
        return ""
    if review.wanted is False:
        return f"Turned down by a language model: {review.reason}"
    if review.summary:
        return f"Summary by a language model: {review.summary}"
    if review.wanted is None:
        return f"Not judged by the language model. {review.reason}"
    return f"Wanted, says a language model: {review.reason}"
