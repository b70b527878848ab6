"""What the store answers with. The field names are those of the JSON output."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class WatchInfo:
    name: str
    query: str
    revision: int
    published: int


@dataclass(frozen=True)
class Snapshot:
    number: int
    taken_at: datetime
    revision: int
    live: bool  # crawled, not imported
    pages: int = 0  # that are relevant
    tuples: int = 0
    added: int = 0
    removed: int = 0
    modified: int = 0
    unknown: int = 0
    baseline: int = 0
    broken: int = 0
    tag: str | None = None
    pruned: bool = False  # only its counts, changes and values are left
    signed_out: bool = False  # whether pages are unknown because the watch's session had lapsed
    fresh_params: tuple[str, ...] = ()  # that the watch has learnt to ignore
    reading: int = 1  # how the release that took it read pages


@dataclass(frozen=True, slots=True)
class Link:
    source: str
    target: str
    label: str


@dataclass(frozen=True, slots=True)
class WebTuple:
    bindings: dict[str, str]
    pages: list[str]
    links: list[Link]


@dataclass(frozen=True, slots=True)
class TuplePair:
    old: WebTuple | None
    new: WebTuple | None


@dataclass(slots=True)
class PageChange:
    url: str
    title: str
    change: str
    reason: str
    variables: list[str]
    route: list[str]  # from a start page to this one
    moved_from: str | None = None
    moved_to: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """A page in the delta that led up to one snapshot."""

    url: str
    title: str
    change: str
    reason: str
    variables: list[str]
    snapshot: int
    moved_from: str | None
    moved_to: str | None
    values: list[dict[str, Any]]  # each with `name`, `old` and `new`
    taken_at: datetime


@dataclass(frozen=True, slots=True)
class Series:
    """One value of one page."""

    watch: str
    name: str
    url: str
    title: str
    spans: list[tuple[int, int, float | str | None, str | None]]  # since, until, the value, and why there is none


@dataclass(frozen=True, slots=True)
class LinkChange:
    source: str
    target: str
    change: str
    old_label: str | None
    new_label: str | None


@dataclass(frozen=True, slots=True)
class Version:
    """What a page was from snapshot `since` to just before `until`."""

    since: int
    until: int | None
    state: str  # version, gone, unknown or redirected
    detail: str  # its title, the reason, or where it leads


@dataclass(frozen=True, slots=True)
class UnknownPage:
    url: str
    reason: str


@dataclass(frozen=True, slots=True)
class BrokenLink:
    source: str
    target: str
    status: int
