"""The records that a crawl takes and yields, and the protocols that it works through."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol
from zlib import crc32

from crawler.content.text import Line
from crawler.errors import FetchError
from crawler.linkfilter.unsafe_links import LinkRules
from crawler.status_kinds import StatusKind
from crawler.urls import Urls

# Raised when a release reads pages differently. A snapshot of another version is parsed again before it is compared.
PARSER_VERSION = 4
RESTRAINED = 2  # the first version that left out links that act, views and traps
SCROLLED = 3  # the first that scrolled a rendered page and kept its shadow roots
PRICED = 4  # the first that read the price which a page shows to anyone
ONE_PAGE_A_FILE = 4  # the first in which a folder's `a` and `a.html` were one page
SELF = "."
FRAME = "frame"  # the rel of a frame's link

# Its canonical target before any redirect, its label, and its rel. A site can have millions, and a
# plain tuple is several times quicker to make and to pickle than a named one.
Anchor = tuple[str, str, str]
Anchors = dict[Anchor, tuple[str, ...]]  # each with the link variables that it fails
# By target: whether an anchor to it stands in the main content, and the sections of it that are cited.
Placings = dict[str, tuple[bool, list[str]]]
# Of one page's anchors, given its URL. Each comes with whether it stands in the main content.
LinkTest = Callable[[str, Mapping[Anchor, bool]], Anchors]
ItemRow = dict[str, Any]  # the properties of an item's node
Wall = Literal["consent", "challenge", "unsure"]


def body_digest(body: bytes) -> str:
    """Half of its SHA-256, which is short enough for the store to keep inside a record."""
    return hashlib.sha256(body).hexdigest()[:32]


def link_key(target: str) -> int:
    return crc32(target.encode())


@dataclass(slots=True)
class Response:
    """One exchange. `location` is where it came from, which links are resolved against."""

    location: str
    code: int = 200
    body: bytes = b""
    content_type: str = ""
    last_modified: str = ""
    etag: str = ""
    redirect: str = ""
    payload: str = ""  # an archive's digest of the body, which revisit records refer to
    strong_date: bool = True  # False if the page could change again within its Last-Modified second
    rebase: tuple[str, str] | None = None  # links under the first URL are read as if under the second
    ends_session: bool = False  # whether it deletes a cookie that the watch signs in with
    robots: str = ""  # the X-Robots-Tag header
    screenshot: bytes = b""  # a PNG
    screenshot_hash: str = ""  # equal for screenshots that differ by less than the watch's threshold
    headers: str = ""  # as `crawler.headers` keeps them
    fetched_at: float = 0  # seconds since 1970, if that is known
    secondhand: bool = False  # whether a stranger's crawler caught it, which a site may have turned away


@dataclass(frozen=True, slots=True)
class Status:
    """Why a URL gave no page. Decisions rest on `kind`. The `reason` is only shown, and is no part of equality."""

    state: Literal["gone", "unknown", "redirected", "left_out"]
    kind: StatusKind
    code: int = 0
    reason: str = field(default="", compare=False)
    redirects_to: str = ""

    @classmethod
    def of_error(cls, error: FetchError) -> "Status":
        return cls("unknown", error.kind, reason=error.cause)

    @classmethod
    def of_redirect(cls, code: int, target: str) -> "Status":
        return cls("redirected", "moved", code, redirects_to=target)


@dataclass(slots=True)
class Summary:
    """What a crawl needs of a page to go on from it, and to judge its next version."""

    title: str
    holds: tuple[str, ...]  # the labels of the predicates that it satisfies
    outline: bytes  # the links worth following, packed by `crawler.outline`
    version: str  # differs exactly when a new Document is due
    short_page_hash: str  # of a short page: equal for copies that differ only in ids and times
    region: bool  # whether the select rules found anything
    is_blocked: bool  # whether it looks like a sign-in form or a challenge
    dateless_hash: str = ""  # of a page with a number or a query in its URL: equal for copies that differ only in dates
    canonical: str = ""  # the page that it says it is a copy of, or SELF
    noindex: bool = False
    session: str = ""  # for a watch that signs in: what the page shows of that, as `error_pages.session` tells it
    like_a_tool: bool = False  # whether it asks not to be indexed, and has little prose
    line_keys: bytes = b""  # of a page that has or offers parameters, as `content.line_keys` packs them
    blank: str = ""  # why nothing of it is compared: `rules`, `scripts`, `frames` or `wall`


@dataclass(slots=True)
class ParsedPage:
    """A body as read under one query and its rules."""

    summary: Summary
    format: str
    identity: str
    fingerprint: str  # of the title, text and links before any rule
    text_digest: str
    links_digest: str
    anchors: Anchors
    length: int  # of the visible text
    shell: bool  # whether it is empty until its scripts run
    missing: bool  # whether a heading says that there is no such page
    may_be_wall: bool  # whether it is short, and asks something of its visitor or of their browser
    matched: tuple[str, ...]  # the selectors of the rules that found something
    values: Mapping[str, Any]  # whatever the policy has read besides
    extras: Mapping[str, str]  # the digest of each part that the watch compares besides
    compared: list[int] | None  # the `link_key` of each target that counts, where rules leave some out
    placings: Placings = field(default_factory=dict)
    content: bytes = b""  # as `crawler.content.extracted` packs it. Empty for a very large page
    items: list[ItemRow] = field(default_factory=list)


@dataclass(slots=True)
class Visit:
    """What a crawl found at one URL. A page with nothing newly `parsed` keeps its last version if `kept`."""

    url: str
    status: Status | None = None
    response: Response | None = None
    parsed: ParsedPage | None = None
    kept: bool = False


class Source(Protocol):
    """Where pages come from."""

    workers: int

    def scheme(self, address: str) -> str:
        """`https` or `http`, for a start URL that was written without one."""

    def covers(self, url: str) -> bool: ...

    def get(self, url: str, validators: Response | None) -> Response:
        """One exchange, following no redirect. Raises FetchError."""


class CrawlPolicy(Protocol):
    """What to follow. States are bits that only the policy interprets."""

    urls: Urls
    link_rules: LinkRules
    max_pages: int
    detect_traps: bool  # whether to look out for traps, and for views that no word gives away
    dated: bool  # whether a parsed page depends on the Last-Modified date
    threshold: float | None  # the percentage of a screenshot that may differ, if screenshots are compared

    def starts(self) -> Iterable[tuple[str, str, int]]:
        """(variable, URL with or without a scheme, states)."""

    def wants(self, url: str, format: str) -> bool:
        """False for media that the query does not ask for."""

    def read(self, url: str, response: Response) -> ParsedPage: ...

    def text(self, url: str, response: Response) -> list[Line]:
        """All that a page says, before any rule."""

    def wall(self, url: str, before: Response, now: Response) -> Wall | None:
        """What has taken the place of a page's content, if anything has."""

    def transitions(self, states: int, holds: Collection[str]) -> list[tuple[str, int, bool]]:
        """(link variable, states at the far end, whether a link to the page itself counts)."""


class Known(Protocol):
    """A page of the last snapshot."""

    summary: Summary

    @property
    def response(self) -> Response:
        """With its validators, but no body."""

    @property
    def digest(self) -> str:
        """Of its body."""


class Previous(Protocol):
    """What the last snapshot held."""

    statuses: dict[str, Status]
    same_query: bool  # whether its summaries hold under the query as it is now
    conditional: bool  # whether to send its validators
    accept_all: bool  # whether to take every page as it comes, whatever it was before

    @property
    def pages(self) -> Mapping[str, Known]: ...

    @property
    def approved_urls(self) -> Collection[str]:
        """The pages that an earlier crawl, as careful as this one, found worth holding."""

    def lasted(self, url: str) -> int:
        """For how many snapshots the URL has had its status."""

    def stored(self, url: str) -> Response:
        """The last version of a page, with its body."""

    def content(self, url: str) -> bytes:
        """Of the last version of a page, packed. Empty if it has none."""

    def screenshot(self, url: str) -> bytes:
        """Of the last version of a page. Empty if it has none."""

    def original(self, url: str, payload: str) -> Response | None:
        """The stored version that an archive's revisit record refers to."""
