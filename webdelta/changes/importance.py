"""How much a change matters, from 0 to 100, and the signals that say why.

Each edit and link change has a weight. The heaviest of those that matter gives a change its importance.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from graphstore.records import LEAST_MAJOR, Change, Edit, LinkChange
from webdelta.changes.signals import DECISIVE, changed_words, signals_of
from webdelta.records import TITLE, VALUES, parts_of

WEIGHTS = {
    "taught": 95,
    "value": 90,
    "price": 88,
    "negation": 82,
    "number": 80,
    "obligation": 78,
    "date": 70,
    "added": 66,
    "removed": 62,
    "moved": 25,
    "link": 12,
    "stamp": 8,
    "typo": 4,
}
ONE_WORD = 40  # the weight of other edits, which grows with their words
PER_DOUBLING = 5
MOST_TEXT = 72
IN_TITLE = 12
AFTER_REST = 5
FREQUENT = 0.75  # of its weight is left to an edit at a place that often changes
DOUBTFUL = 0.5  # chance of being main content, below which the signal `template` says so
MAX_SIGNALS = 5

Part = TypeVar("Part", Edit, LinkChange)


def weighed(edit: Edit, chance: float = 1, is_used: Callable[[str], bool] = lambda word: False) -> Edit:
    """`chance` is that of its being in the main content."""
    signals = signals_of(edit, is_used)
    if edit.headings == VALUES:
        signals = ["price" if "price" in edit.before else "value"]
    text = min(ONE_WORD + PER_DOUBLING * math.log2(max(changed_words(edit) / 2, 1)), MOST_TEXT)
    weight = max(WEIGHTS.get(signal, text) for signal in signals)
    if edit.headings == TITLE:
        signals, weight = [*signals, "title"], weight + IN_TITLE * (weight < MOST_TEXT)
    if not DECISIVE.isdisjoint(signals):
        chance = min(chance / DOUBTFUL, 1)
    return _with_doubt(edit, weight, signals, chance)


def weighed_link(link: LinkChange, chance: float = 1) -> LinkChange:
    return _with_doubt(link, WEIGHTS["link"], ["link"], chance)


def as_frequent(edit: Edit) -> Edit:
    return replace(edit, weight=round(edit.weight * FREQUENT), signals=(*edit.signals, "frequent"))


def as_rare(edit: Edit) -> Edit:
    return replace(edit, weight=min(edit.weight + AFTER_REST, 100), signals=(*edit.signals, "rare"))


def as_taught(part: Part) -> Part:
    return replace(part, why="", weight=WEIGHTS["taught"], signals=("taught", *part.signals))


def rank(change: Change) -> None:
    """Once its significance is settled."""
    is_major = change.significance == "major"
    found: list[tuple[int, Sequence[str]]] = []
    if change.change != "modified":
        kind = "moved" if change.moved_from or change.moved_to else change.change
        found.append((WEIGHTS[kind], [kind]))
    if change.change == "modified" or change.moved_from or change.moved_to:
        found += [(part.weight, part.signals) for part in parts_of(change) if not (part.why and is_major)]
    found.sort(key=lambda one: -one[0])
    # With no edit to go by, nothing says that it is slight.
    top, _ = found[0] if found else (ONE_WORD, ())
    peers = [signals for weight, signals in found if 2 * weight >= top]
    weight = min(top + min(math.log2(len(peers) or 1), AFTER_REST), 100)
    lowest, highest = (LEAST_MAJOR, 100) if is_major else (0, LEAST_MAJOR - 1)
    change.importance = lowest + round((highest - lowest) * weight / 100)
    signals = [signal for signals in peers for signal in signals] or [change.reason or change.change]
    change.signals = list(dict.fromkeys(signals))[:MAX_SIGNALS]


def _with_doubt(part: Part, weight: float, signals: list[str], chance: float) -> Part:
    doubt: list[str] = ["template"] * (chance < DOUBTFUL)
    return replace(part, weight=round(weight * chance), signals=(*signals, *doubt))
