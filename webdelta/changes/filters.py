"""Which changes pass a filter, and which set off a notice or an exit status."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from cypher.predicates import Predicate
from cypher.settings import Settings
from graphstore.inbox_fields import passages
from graphstore.records import Change, Edit, SiteWideEdit
from webdelta.records import DeltaRecord


def edits_hold(change: Change, predicates: Sequence[Predicate]) -> bool:
    amounts = {
        "changed.words": change.changed_words,
        "changed.percent": 100 * change.changed_words / max(change.all_words, 1),
    }
    return all(
        p.holds(spelled(amounts[p.attribute])) if p.attribute in amounts else _text_holds(change.edits, p)
        for p in predicates
    )


def weights_hold(change: Change, predicates: Sequence[Predicate]) -> bool:
    weights = {"significance": [change.significance], "importance": spelled(change.importance)}
    return all(p.holds((weights | {"why": change.why, "signals": change.signals})[p.attribute]) for p in predicates)


def spelled(value: float | str | None) -> list[str]:
    """With eight decimals, no number can be taken for thousands."""
    return [] if value is None else [value if isinstance(value, str) else f"{value:.8f}"]


def _text_holds(edits: Sequence[Edit], predicate: Predicate) -> bool:
    """A phrase was inserted if a passage has it now and did not before, however few of its words are new."""
    ours, theirs = ("inserted", "deleted") if predicate.attribute == "inserted" else ("deleted", "inserted")
    positive = replace(predicate, negated=False)
    found = False
    if predicate.operator != "CONTAINS":
        sides = ((getattr(edit, ours), getattr(edit, theirs)) for edit in edits)
        matching = predicate.operator == "MATCHES"
        found = any(
            text and positive.holds([text]) and not (matching and positive.holds([other])) for text, other in sides
        )
    if predicate.operator in ("CONTAINS", "MATCHES"):
        pairs = zip(passages(edits, ours), passages(edits, theirs), strict=True)
        found |= any(Counter(positive.occurrences(a)) - Counter(positive.occurrences(b)) for a, b in pairs)
    return found != predicate.negated


def reported(changes: Iterable[Change], settings: Settings) -> list[Change]:
    """A rerouted page never is."""
    report = set(settings.report)
    return [c for c in changes if c.reason != "rerouted" and (not report or report.intersection(c.variables))]


def matters(change: Change, shared: Sequence[SiteWideEdit]) -> bool:
    """By itself, or through a site-wide edit."""
    return change.significance == "major" or any(shared[place].significance == "major" for place in change.site_wide)


def has(delta: DeltaRecord, kinds: Collection[str], settings: Settings, alert: bool) -> bool:
    changes = reported(delta.pages, settings)
    major = [change for change in changes if matters(change, delta.site_wide)]
    if alert and settings.alert == "major":
        changes = major
    found = {kind for change in changes for kind in (change.change, change.reason)}
    others = {"major": major, "broken": delta.broken_links, "unknown": delta.unknown}
    return any(kind in found or others.get(kind) for kind in kinds)
