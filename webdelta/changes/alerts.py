"""Which changes set off a notice or an exit status."""

from collections.abc import Collection, Iterable, Sequence

from cypher.settings import Settings
from graphstore.records import Change, SiteWideEdit
from webdelta.changes.records import DeltaRecord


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
