"""What the store answers with. The field names are those of the JSON output."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from webdelta_errors import Diagnostic

LEAST_MAJOR = 20  # the importance of a major change. That of a minor one is less


Span = tuple[int, int, float | str | None, str | None]  # since, until, a value, and why there is none


def label_stem(watch: str) -> str:
    """What a watch's labels in Neo4j start with. No two watches may have the same."""
    return watch.replace("-", "_")


@dataclass(frozen=True)
class WatchInfo:
    """A watch with its current query, and the number of its newest snapshot."""

    name: str
    query: str
    revision: int
    published: int
    default_alert: str  # where its query names none: `all` if it is older than the default of `major`


@dataclass(frozen=True)
class Snapshot:
    """What a watch saw at one time, in counts."""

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
    major: int = 0  # of the changed pages
    minor: int = 0
    major_site_wide: int = 0
    signed_out: bool = False  # whether pages are unknown because the watch's session had lapsed
    fresh_params: tuple[str, ...] = ()  # that the watch has learnt to ignore
    reading: int = 1  # how the release that took it read pages
    sells: bool = False  # whether a page up to now has had a price or stock in its structured data
    commit: str | None = None  # of git, that it was filled in from
    scheduled: bool = False  # whether a worker took it
    summary: str | None = None  # a language model's, of its changes


@dataclass(frozen=True, slots=True)
class Latest:
    """A watch's newest snapshot, in brief."""

    taken_at: datetime
    pages: int
    added: int
    removed: int
    modified: int
    unknown: int


@dataclass(frozen=True, slots=True)
class Link:
    """A link between two pages of a web tuple."""

    source: str
    target: str
    label: str


@dataclass(frozen=True, slots=True)
class WebTuple:
    """A match with its routes."""

    bindings: dict[str, str]
    pages: list[str]
    links: list[Link]


@dataclass(frozen=True, slots=True)
class TuplePair:
    """An old and a new tuple. In an outer join, one of them is missing."""

    old: WebTuple | None
    new: WebTuple | None


@dataclass(frozen=True, slots=True)
class Edit:
    """Words that were deleted, inserted or replaced at one place in a page."""

    headings: tuple[str, ...]
    before: str  # the unchanged words that lead up to it
    deleted: str
    inserted: str
    after: str
    why: str = field(default="", compare=False)  # it is minor
    weight: int = field(default=0, compare=False, repr=False)  # up to 100: what it is worth if it is not
    signals: tuple[str, ...] = field(default=(), compare=False, repr=False)  # the reasons for that; not stored


@dataclass(frozen=True, slots=True)
class LinkChange:
    """A link that was added, removed or relabelled."""

    source: str
    target: str
    change: str
    old_label: str | None
    new_label: str | None
    why: str = field(default="", compare=False)
    weight: int = field(default=0, compare=False, repr=False)  # as for an edit; neither is stored
    signals: tuple[str, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Item:
    """One record of a list: a job, a product, a row. In a change it also says what became of it."""

    key: str  # its link, or else what tells it from the others
    title: str
    url: str | None
    fields: dict[str, Any]
    listed_on: str  # a page
    change: str | None = None
    old_fields: dict[str, Any] | None = None  # if it is modified
    old_title: str | None = None  # if that differs
    old_url: str | None = None
    last_state: str | None = None  # of its own page, if it is removed and that page has changed
    list: str = field(default="", compare=False, repr=False)  # the name that the pages of its list share
    likeness: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class ItemDifference:
    """An item whose versions differ between two snapshots, with one version for each page that lists it."""

    change: str  # added, removed, modified, or moved if only the pages that list it differ
    was: list[Item]
    now: list[Item]

    @property
    def item(self) -> Item:
        return self.was[0] if self.change == "removed" else self.now[0]


@dataclass(frozen=True)
class ListDifferences:
    """The lists of two snapshots, compared."""

    items: list[ItemDifference]
    sizes: dict[str, tuple[int, int]]  # by list: how many items it had and has
    read: set[str]  # the pages that are known to list items now
    resumed: set[str]  # the lists that were empty, and are compared with their last items


@dataclass(frozen=True)
class Review:
    """What a language model has said of a change."""

    model: str
    wanted: bool | None = None  # None if it was not asked, or gave no verdict
    reason: str = ""
    summary: str = ""
    items: dict[str, str] = field(default_factory=dict)  # by key, why each of those that it turned down


@dataclass(slots=True)
class Change:
    """One page's part in a delta. It is worked out once, and every output renders it."""

    url: str
    title: str
    change: str
    reason: str
    variables: list[str]
    route: list[str] = field(default_factory=list)  # from a start page to this one
    moved_from: str | None = None
    moved_to: str | None = None
    # The same change between other snapshots is equal.
    id: str = field(default="", compare=False)
    watch: str = field(default="", compare=False)
    snapshot: int = field(default=0, compare=False)
    taken_at: datetime = field(default=datetime.min, compare=False)
    values: list[dict[str, Any]] = field(default_factory=list)  # each with `name`, `old` and `new`
    significance: str = "major"
    why: list[str] = field(default_factory=list)  # it is minor; the commonest reason first
    importance: int = LEAST_MAJOR
    signals: list[str] = field(default_factory=list)  # the reasons for its importance, the weightiest first
    excerpt: str = ""
    echoed_in: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    links: list[LinkChange] = field(default_factory=list)
    cut: bool = True  # whether those two hold less than all
    edit_count: int = 0
    link_count: int = 0
    changed_words: int = 0
    all_words: int = 0  # of both versions
    site_wide: list[int] = field(default_factory=list)  # places among the delta's site-wide edits
    site_wide_only: bool = False
    fetched_at: datetime | None = field(default=None, compare=False)  # of the new version, if that is known
    failure: str = ""  # why its edits could not be worked out
    items: list[Item] = field(default_factory=list)  # that it tells of
    item_counts: dict[str, int] = field(default_factory=dict)  # by change. The inbox reads only the first items
    besides: str = ""  # an excerpt of the edits that those do not account for
    review: Review | None = field(default=None, compare=False)
    # What search looks in, from when the edits are cut until the change is stored.
    search_text: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class Lesson:
    """What a reader has said of one edit or link change. It holds for that place in the watch."""

    id: str
    matters: bool
    url: str
    excerpt: str
    change: str  # its id
    part: int  # counting the edits from 0, and then the link changes
    signals: list[str]  # of the edit
    keys: list[str]  # by which its place is known


@dataclass(frozen=True)
class Note:
    """A reader's note on a change."""

    reader: str
    text: str


@dataclass(frozen=True)
class Entry:
    """A change in the inbox, as one reader sees it."""

    change: Change
    place: str  # in the order of time
    also_on: int  # other pages, if it stands for a site-wide edit
    unread: bool
    starred: bool
    notes: list[Note]  # of all readers
    hit: tuple[str, str, str] | None = None  # in a search: the words before what was found, those, and the words after


@dataclass(frozen=True)
class SiteWideEdit:
    """An edit that many pages share, told once."""

    kind: str  # `text`, or for a link `added`, `removed` or `relabelled`
    old: str
    new: str
    target: str | None  # of a link
    pages: list[str]
    rule: str = ""  # a flag that would safely silence it, quoted for a shell
    command: str = ""  # the whole command that adds that rule to the watch
    significance: str = "major"
    why: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Series:
    """One value of one page or item."""

    watch: str
    name: str
    url: str
    title: str
    spans: list[Span]


@dataclass(frozen=True, slots=True)
class Version:
    """What a page was from snapshot `since` to just before `until`."""

    since: int
    until: int | None
    state: str  # version, gone, unknown or redirected
    detail: str  # its title, the reason, or where it leads
    url: str = ""  # that it had then
    readable: int | None = None  # a snapshot that is kept and holds its text
    fetched_at: datetime | None = None  # when it was first caught, if that is known


@dataclass(frozen=True, slots=True)
class UnknownPage:
    """A page that could not be checked."""

    url: str
    reason: str


@dataclass(frozen=True, slots=True)
class BrokenLink:
    """A link from a relevant page to one that is gone."""

    source: str
    target: str
    status: int


@dataclass(frozen=True)
class BrokenCitation:
    """A link from a relevant page to a section that its target had, and has no more."""

    source: str
    target: str
    fragment: str


@dataclass(frozen=True)
class Notice:
    """A message for a watch's destinations."""

    id: str  # those that share one are sent as one message
    kind: str  # changes, broke, recovered, warning, cleared, refused or test
    title: str
    blocks: list[str]  # paragraphs, the most telling first
    more: int = 0  # paragraphs that were left out
    snapshot: int | None = None
    attempts: int = 0
    data: str = ""  # JSON: the changes, for the forms that are more than text
    digest: bool = False  # whether it waits for a time, and then goes with those of other watches
    watch: str = ""  # once it is read from a queue
    name: str = ""  # what to call that watch, once the notice is about to be sent


@dataclass(frozen=True)
class CypherResult:
    """The rows that a user's own statement gives."""

    columns: list[str]
    rows: Iterator[dict[str, Any]]


@dataclass(frozen=True)
class State(WatchInfo):
    """What the scheduler knows of a watch."""

    paused: bool
    trouble: Diagnostic | None
    failures: int  # in a row
    refused: list[str]  # files in its source
    notices: int  # that wait
    delivery_error: Diagnostic | None
    busy: bool  # whether a live process has its lease
    lacking: Diagnostic | None  # why a worker left it to the others
    ran_at: datetime | None  # the place in its schedule of the last run that went well
    last_success: datetime | None
    failed_at: datetime | None
    notices_ready_at: datetime | None
    notices_due_at: datetime | None  # later than that after a failure
    lacking_since: datetime | None
    leapt_from: datetime | None = None  # the clock's last leap between two runs
    leapt_to: datetime | None = None
    pages: int | None = None  # of its newest snapshot
    warnings: Sequence[str] = ()  # what that could not check, read or compare
    unsettled: bool = False  # whether the next snapshot may alter the warnings, even if no page changes


@dataclass(frozen=True)
class Import:
    """The last thing that stood at one path. It made a snapshot, or was refused under a revision."""

    path: str
    stamp: str  # of names, sizes and times
    digest: str
    snapshot: int | None = None
    error: str | None = None
    revision: int | None = None
