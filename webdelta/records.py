"""What the API answers with besides the store's own records, in the form that renderers take."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from crawler.content.extracted import Block
from graphstore.records import (
    BrokenCitation,
    BrokenLink,
    Change,
    Edit,
    LinkChange,
    Series,
    SiteWideEdit,
    Snapshot,
    UnknownPage,
    Version,
)

CHANGES = ("added", "removed", "modified")
SITE_WIDE = "site-wide"
TITLE = ("(title)",)  # the headings of an edit of the title
VALUES = ("(values)",)  # and of a value
PROBLEMS = {
    "gone": "page gone",
    "broken": "broken link",
    "anchor": "broken anchor",
    "asset": "missing file",
    "redirect": "redirect to nowhere",
    "noindex": "new noindex",
    "canonical": "changed canonical",
    "title": "lost title",
    "description": "lost description",
    "h1": "lost h1",
}


@dataclass(frozen=True)
class DeltaRecord:
    """A delta as plain data."""

    watch: str
    old_watch: str
    old: Snapshot
    new: Snapshot
    edited: bool
    baseline: int
    pages: list[Change]
    site_wide: list[SiteWideEdit]  # the major ones first
    unknown: list[UnknownPage]
    broken_links: list[BrokenLink]
    broken_citations: list[BrokenCitation] = field(default_factory=list)


@dataclass(frozen=True)
class Surroundings:
    """What a drawing of a delta needs besides."""

    titles: dict[str, str]  # of the pages that have not changed
    routes: dict[str, list[str]]  # to the unknown pages
    labels: dict[tuple[str, str], tuple[str | None, str | None]]  # old and new; None on a side without the link


@dataclass(frozen=True)
class PageDiff:
    """The edits of one page between two snapshots."""

    url: str
    title: str
    edits: list[Edit]
    links: list[LinkChange]
    significance: str = "major"
    why: Sequence[str] = ()
    echoed_in: Sequence[str] = ()
    cut: bool = False  # whether `edits` and `links` hold less than all
    failure: str = ""  # why there are none


@dataclass(frozen=True)
class PageHistory:
    """One page's changes and versions."""

    url: str
    changes: list[Change]  # oldest first, under every URL that it has had
    versions: list[Version]  # under this URL, newest first
    pruned: Sequence[int] = ()  # the snapshots whose versions are no longer kept


@dataclass(frozen=True)
class PageText:
    """One version of a page, as text."""

    url: str
    title: str
    snapshot: int
    taken_at: datetime
    text: str  # a line for each block; a heading starts with a # for each level
    fetched_at: datetime | None = None  # when this version was first caught, if that is known
    status: int | None = None
    headers: list[tuple[str, str]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class DatedBlock:
    """A paragraph, and the snapshot since which it has read so."""

    block: Block
    since: int
    since_at: datetime
    change: str | None  # the id of the change that made it
    maybe_earlier: bool  # whether it was there when the stored history begins


@dataclass(frozen=True)
class DatedPage:
    """One version of a page, with the age of each paragraph."""

    url: str
    title: str
    snapshot: int
    taken_at: datetime
    blocks: list[DatedBlock]


@dataclass(frozen=True)
class Span:
    """The snapshots in which a page held a phrase. `until` is the first without it, and None while it stands."""

    watch: str
    url: str
    title: str
    since: int
    until: int | None
    since_at: datetime
    until_at: datetime | None
    sentence: str  # as it first read
    moved_from: str | None = None
    maybe_earlier: bool = False  # whether pruning hides what the page said before
    maybe_later: bool = False  # or afterwards


@dataclass(frozen=True)
class Term:
    """A word or a phrase, and how many pages hold it in two snapshots."""

    term: str
    old: int
    new: int


@dataclass(frozen=True)
class Terms:
    """What a site has gained and lost in words, the most telling first."""

    watch: str
    old: Snapshot
    new: Snapshot
    terms: list[Term]


@dataclass(frozen=True)
class Imported:
    """What became of one archive or mirror that was to be imported."""

    path: str
    outcome: str  # imported, skipped, waiting or refused
    snapshot: Snapshot | None = None
    error: str | None = None


@dataclass(frozen=True, order=True)
class Regression:
    """Something that is wrong in a gate's new build, and was right in the old one."""

    url: str
    kind: str  # of PROBLEMS
    detail: str


@dataclass(frozen=True)
class Verdict:
    """Of a gate."""

    problems: list[Regression]
    accepted: list[Regression]
    unknown: list[UnknownPage]
    pages: int  # of the new build


class Figures(Protocol):
    """Trends, as far as they are drawn."""

    asked: list[str]
    snapshots: dict[str, Sequence[Snapshot]]

    @property
    def rates(self) -> list[dict[str, Any]]: ...

    @property
    def pages(self) -> list[dict[str, Any]]: ...

    @property
    def folders(self) -> list[dict[str, Any]]: ...

    def series(self) -> Iterator[Series]: ...

    def values(self) -> Iterator[dict[str, Any]]: ...

    def log(self) -> Iterator[dict[str, Any]]: ...


def kind_of(change: Change) -> str:
    return "moved" if change.moved_from or change.moved_to else change.change


def told_once(changes: Iterable[Change]) -> list[Change]:
    """A move is told where the page is now, unless only its old place is among these."""
    changes = list(changes)
    urls = {change.url for change in changes}
    return [change for change in changes if change.moved_to not in urls]


def by_importance(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: -change.importance)


def tally(changes: Iterable[Change]) -> Counter[str]:
    return Counter(map(kind_of, told_once(changes)))


def parts_of(change: Change) -> list[Edit | LinkChange]:
    return [*change.edits, *change.links]


@dataclass(frozen=True)
class PlanStep:
    """What `import` or `apply` does about one watch."""

    action: str  # add, edit or remove; or why nothing is done: same, refused, unlisted
    name: str
    url: str = ""
    notes: list[str] = field(default_factory=list)  # what was not carried over, or the lines that an edit changes


@dataclass(frozen=True)
class Skipped:
    """A date that a backfill left out."""

    date: datetime
    reason: str


@dataclass
class Backfill:
    """What a backfill planned and did."""

    dates: list[datetime]  # that were planned
    requests: int  # that were expected
    skipped: list[Skipped]
    snapshots: list[Snapshot] = field(default_factory=list)  # that were filled in
    renumbered: dict[int, int] = field(default_factory=dict)  # the new number of each that has shifted
