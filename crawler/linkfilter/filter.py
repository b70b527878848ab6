"""Decide, for each URL that a walk meets, whether it is asked for now, later or never."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from crawler.fetch import FetchResult
from crawler.linkfilter.duplicates import DuplicateViews
from crawler.linkfilter.listings import ListingViews
from crawler.linkfilter.random_links import RandomLinks
from crawler.linkfilter.tool_pages import ToolPages
from crawler.linkfilter.traps import FilterCombinations, FreshParameterError, FreshParameters, NumberedSeries, Trap
from crawler.linkfilter.unsafe_links import ASKED, Kind, unsorted
from crawler.records import CrawlPolicy, Previous, Status, Summary

A_VIEW = Status("left_out", "view", reason="another view of a page")
GENERATED = Status("left_out", "generated", reason="a tool page that the site generates")
RANDOM = Status("left_out", "random", reason="it leads to another page each time")
IN_A_TRAP = Status("left_out", "trap", reason="one of URLs without end")
ENDS_SESSION = Status("left_out", "ends_session", reason="it ends the session")
_KINDS: dict[Status, Kind] = {
    A_VIEW: "view",
    GENERATED: "generated",
    RANDOM: "generated",
    IN_A_TRAP: "trap",
    ENDS_SESSION: "acts",
}


class _Stage(NamedTuple):
    """One reason for which a link may have to wait."""

    holds: Callable[[str, str], bool]  # is given the URL and the page that links to it
    release: Callable[[], Iterable[str]]


class LinkFilter:
    """Keeps a crawl away from links that act, other views of its pages, generated pages, and URLs without end."""

    def __init__(self, policy: CrawlPolicy, previous: Previous, summaries: Mapping[str, Summary]) -> None:
        self._link_rules = policy.link_rules
        self._detect_traps = policy.detect_traps
        self._previous = previous
        self._summaries = summaries
        self._sources: dict[str, str] = {}  # by URL, the page that first linked to it
        self._asked: set[str] = set()  # the links that a predicate picks
        self._views = DuplicateViews(summaries, policy.link_rules.signed_in)
        self._listings = ListingViews(summaries, self._sources)
        self._tools = ToolPages(previous.same_query)
        self._random = RandomLinks(previous.pages if policy.detect_traps and previous.same_query else {})
        self._filters = FilterCombinations()
        self._series = NumberedSeries()
        self._fresh = FreshParameters(previous.pages if policy.detect_traps else {})
        # A link that one of these lets go passes on to the next.
        self._stages = [
            _Stage(self._filters.holds, self._filters.release),
            _Stage(self._may_be_filter, self._listings.release),
            _Stage(self._may_be_view, self._views.release),
            _Stage(self._series.holds, self._series.release),
            _Stage(self._may_be_tool, self._tools.release),
        ]
        self.left_out: dict[str, Kind] = {}
        self.traps: list[Trap] = []

    def refuses(self, url: str, linked: str, marks: Collection[str], source: str) -> bool:
        """Whether the link itself shows that it must be left out.

        Only `nofollow` can be outweighed: by another link to the page, or by the page having been watched.
        """
        if self.left_out.get(url, "nofollow") != "nofollow":
            return True
        found = self._link_rules.objection(linked, marks, source)
        kind = found.kind if found else "view" if self._is_sort_order(url, marks, source) else None
        if kind is None or (kind == "nofollow" and url in self._previous.approved_urls):
            self.left_out.pop(url, None)
            return False
        self.left_out[url] = kind
        return True

    def remembered(self, url: str, marks: Collection[str], source: str) -> Status | None:
        """The status of a URL that the last crawl left out, so that it is not requested again.

        A view may come to show something of its own, so a crawl that asks for everything looks again.
        """
        last = self._previous.statuses.get(url)
        # Only a request shows whether a page is still `noindex`. Where a link leads at random, it goes on doing so.
        is_kept = self._previous.conditional or (last == RANDOM and self._previous.same_query)
        if last != ENDS_SESSION and not (last in (A_VIEW, GENERATED, RANDOM) and is_kept):
            return None
        if self._link_rules.wanted(url, url.partition("?")[0], marks):
            return None
        listing = url.partition("?")[0]
        if last == A_VIEW and listing != url and not self._listings.has_page_at(listing):
            return None  # what it was a view of is no longer there
        if last == GENERATED:
            self._tools.remember(url, source)
        return last

    def delays(self, url: str, marks: Collection[str], source: str) -> bool:
        """Whether the URL must wait until the rest of the site is crawled."""
        if not self._detect_traps or self._link_rules.includes(url):
            return False
        self._sources[url] = source
        if ASKED in marks:
            self._asked.add(url)
            return self._series.holds(url, source)
        return self._is_held(url, self._stages)

    def asks_again(self, result: FetchResult) -> bool:
        """Whether one answer is not enough to tell what is at a URL."""
        if not (result.destination and result.response and result.parsed and result.page == result.asked):
            return False
        url = result.asked
        return not self._is_wanted(url) and self._random.doubts(url, result.response.location, result.parsed.summary)

    def judge(self, url: str, summary: Summary | None, status: Status | None) -> Status | None:
        """Learn from what was found at a URL. Raises FreshParameterError."""
        self._series.saw(url, summary)
        if status and status.kind in ("blocked", "sent_away"):
            self._tools.saw_wall(url)
        if summary is None or not self._detect_traps:
            return None
        name = self._fresh.saw(url, summary) if "?" in url and not self._tools.looks_like_one(summary) else None
        if name and not self._link_rules.includes(url):
            raise FreshParameterError(name)
        was_generated = self._previous.same_query and self._previous.statuses.get(url) == GENERATED
        if self._random.is_random(url):
            return RANDOM
        if was_generated and self._tools.looks_like_one(summary):
            self._tools.remember(url, self._sources.get(url, url))
            return GENERATED
        return A_VIEW if self._views.is_view(url, summary) or self._listings.is_view(url, summary) else None

    def follow(self, url: str, target: str) -> None:
        """The target of a redirect takes the place of the link."""
        if url in self._sources:
            self._sources.setdefault(target, self._sources[url])
            self._tools.follow(url, target)

    def suspects(self, url: str, summary: Summary, result: FetchResult) -> bool:
        """Whether it shows only later if this page belongs to the site. It will then be among the `verdicts`."""
        # A feed cannot ask not to be indexed, and after a temporary redirect the address is not the page's own.
        is_html = not result.parsed or "html" in result.parsed.format
        is_telling = is_html and result.destination in ("", url)
        return self._detect_traps and self._tools.suspects(url, summary, not self._is_open(url), is_telling)

    def verdicts(self, urls: Collection[str]) -> dict[str, Status | None]:
        """For those of the suspects that have one: why each is left out, or None if it is not."""
        return {url: GENERATED if self._tools.verdicts[url] else None for url in urls if url in self._tools.verdicts}

    def release(self) -> list[str]:
        """The delayed URLs that are now worth requesting. Call it once nothing else is left to do."""
        released: list[str] = []
        for done, stage in enumerate(self._stages, 1):
            released += [url for url in stage.release() if not self._is_held(url, self._stages[done:])]
        return released

    def remaining(self) -> Iterator[tuple[str, Status]]:
        """The delayed URLs that are never requested, each with its status."""
        yield from ((url, GENERATED) for url in self._tools.remaining())
        yield from ((url, A_VIEW) for url in (*self._listings.remaining(), *self._views.remaining()))
        for trap in (*self._filters.remaining(), *self._series.remaining()):
            self.traps.append(trap)
            yield from ((url, IN_A_TRAP) for url in trap.urls)

    def note(self, url: str, status: Status) -> None:
        self.left_out[url] = _KINDS[status]

    def _is_open(self, url: str) -> bool:
        """Whether evidence may still leave it out. Of equal addresses, the one that is already watched stays."""
        is_watched = self._previous.same_query and url in self._previous.pages
        return not is_watched and not self._is_wanted(url)

    def _is_wanted(self, url: str) -> bool:
        """A start page is, and so is one that the query picks."""
        return url not in self._sources or url in self._asked or self._link_rules.wanted(url, self._sources[url])

    def _is_held(self, url: str, stages: list[_Stage]) -> bool:
        return any(stage.holds(url, self._sources[url]) for stage in stages)

    def _may_be_filter(self, url: str, source: str) -> bool:
        return "?" in url and self._is_open(url) and self._listings.holds(url, source)

    def _may_be_view(self, url: str, source: str) -> bool:
        is_approved = url in self._previous.approved_urls
        return not is_approved and self._views.holds(url, source, lambda base: self._link_rules.wanted(url, base))

    def _may_be_tool(self, url: str, source: str) -> bool:
        return self._is_open(url) and self._tools.holds(url, source)

    def _is_sort_order(self, url: str, marks: Collection[str], source: str) -> bool:
        listing = unsorted(url) if "?" in url else url
        is_known = listing != url and (listing in self._summaries or self._listings.is_sort_order(url, source))
        return is_known and not self._link_rules.wanted(url, listing, marks)
