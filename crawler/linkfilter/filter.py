"""Decide, for each URL that a walk meets, whether it is asked for now, later or never."""

from collections.abc import Collection, Iterator, Mapping

from crawler.linkfilter.duplicates import DuplicateViews
from crawler.linkfilter.traps import FilterCombinations, FreshParameterError, FreshParameters, NumberedSeries, Trap
from crawler.linkfilter.unsafe_links import ASKED, Kind, unsorted
from crawler.records import CrawlPolicy, Previous, Status, Summary

A_VIEW = Status("left_out", "view", reason="another view of a page")
IN_A_TRAP = Status("left_out", "trap", reason="one of URLs without end")
ENDS_SESSION = Status("left_out", "ends_session", reason="it ends the session")


class LinkFilter:
    """Keeps a crawl away from links that act, other views of its pages, and URLs without end."""

    def __init__(self, policy: CrawlPolicy, previous: Previous, summaries: Mapping[str, Summary]) -> None:
        self._link_rules = policy.link_rules
        self._detect_traps = policy.detect_traps
        self._previous = previous
        self._summaries = summaries
        self._views = DuplicateViews(summaries, policy.link_rules.signed_in)
        self._filters = FilterCombinations()
        self._series = NumberedSeries()
        self._fresh = FreshParameters(previous.pages if policy.detect_traps else {})
        self._sources: dict[str, str] = {}  # of the delayed URLs
        self.left_out: dict[str, Kind] = {}
        self.traps: list[Trap] = []

    def refuses(self, url: str, linked: str, marks: Collection[str], source: str) -> bool:
        """Whether the link itself shows that it must be left out.

        Only `nofollow` can be outweighed: by another link to the page, or by the page having been watched.
        """
        if self.left_out.get(url, "nofollow") != "nofollow":
            return True
        found = self._link_rules.objection(linked, marks, source)
        kind = found.kind if found else "view" if self._sorts_known_page(url, marks) else None
        if kind is None or (kind == "nofollow" and url in self._previous.approved_urls):
            self.left_out.pop(url, None)
            return False
        self.left_out[url] = kind
        return True

    def remembered(self, url: str, marks: Collection[str]) -> Status | None:
        """The status of a URL that the last crawl requested and then left out, so that it is not requested again."""
        last = self._previous.statuses.get(url)
        if last != ENDS_SESSION and (last != A_VIEW or not self._previous.same_query):
            return None
        return None if self._link_rules.wanted(url, url.partition("?")[0], marks) else last

    def delays(self, url: str, marks: Collection[str], source: str) -> bool:
        """Whether the URL must wait until the rest of the site is crawled."""
        if not self._detect_traps or self._link_rules.includes(url):
            return False
        if ASKED in marks:
            return self._series.holds(url, source)
        held = self._filters.holds(url, source) or self._delays_after_filters(url, source)
        if held:
            self._sources[url] = source
        return held

    def judge(self, url: str, summary: Summary | None) -> Status | None:
        """Learn from what was found at a URL. Raises FreshParameterError."""
        self._series.saw(url, summary)
        if summary is None or not self._detect_traps:
            return None
        name = self._fresh.saw(url, summary) if "?" in url else None
        if name and not self._link_rules.includes(url):
            raise FreshParameterError(name)
        return A_VIEW if self._views.is_view(url, summary) else None

    def release(self) -> list[str]:
        """The delayed URLs that are now worth requesting. Call it once nothing else is left to do."""
        released = [url for url in self._filters.release() if not self._delays_after_filters(url, self._sources[url])]
        released += [url for url in self._views.release() if not self._series.holds(url, self._sources[url])]
        return [*released, *self._series.release()]

    def remaining(self) -> Iterator[tuple[str, Status]]:
        """The delayed URLs that are never requested, each with its status."""
        yield from ((url, A_VIEW) for url in self._views.remaining())
        for trap in (*self._filters.remaining(), *self._series.remaining()):
            self.traps.append(trap)
            yield from ((url, IN_A_TRAP) for url in trap.urls)

    def note(self, url: str, status: Status) -> None:
        self.left_out[url] = "trap" if status == IN_A_TRAP else "view" if status == A_VIEW else "acts"

    def _delays_after_filters(self, url: str, source: str) -> bool:
        approved = url in self._previous.approved_urls
        if not approved and self._views.holds(url, source, lambda base: self._link_rules.wanted(url, base)):
            return True
        return self._series.holds(url, source)

    def _sorts_known_page(self, url: str, marks: Collection[str]) -> bool:
        listing = unsorted(url) if "?" in url else url
        return listing != url and listing in self._summaries and not self._link_rules.wanted(url, listing, marks)
