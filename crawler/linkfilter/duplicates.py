"""Find links to other views of a page, such as a print view, that no word in the URL gives away.

A variation is a known page's URL with one more parameter, or one more step. URLs that add the same thing
wait until the rest of the site is crawled. Then a few are requested, and decide for all.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from crawler.linkfilter import vocabulary as words
from crawler.linkfilter.unsafe_links import is_paging
from crawler.linkfilter.vocabulary import plain
from crawler.records import SELF, Summary
from crawler.urls import pairs_of, path_of, with_pairs

PROBES = 2
MIN_RISKY_PAGES = 3  # pages that offer the same variation


@dataclass
class _Variation:
    waiting: list[str] = field(default_factory=list)
    bases: set[str] = field(default_factory=set)
    asked: int = 0
    views: int = 0


class DuplicateViews:
    """Delays the variations of known pages, and learns from a sample which are only other views."""

    def __init__(self, summaries: Mapping[str, Summary], signed_in: bool) -> None:
        self._summaries = summaries
        self._signed_in = signed_in
        self._variations: dict[str, _Variation] = defaultdict(_Variation)
        self._varies: dict[str, tuple[str, str]] = {}  # each URL's base, and what it adds

    def holds(self, url: str, source: str, wanted: Callable[[str], bool]) -> bool:
        """Whether to delay the URL. `wanted` is given the URL of the page that it varies."""
        found = self._base_and_extra(url, source)
        if not found or wanted(found[0]):
            return False
        base, extra = self._varies[url] = found
        variation = self._variations[extra]
        variation.bases.add(base)
        if extra.startswith("/") and len(variation.bases) == 1:
            # Nearly every page of a site adds a step to another's path, and most are alone in it.
            variation.asked += 1
            return False
        variation.waiting.append(url)
        return True

    def release(self) -> Iterator[str]:
        for extra, variation in self._variations.items():
            if not variation.waiting or self._too_risky(extra, variation):
                continue
            count = len(variation.waiting) if variation.views < variation.asked else max(PROBES - variation.asked, 0)
            released, variation.waiting = variation.waiting[:count], variation.waiting[count:]
            variation.asked += len(released)
            yield from released

    def remaining(self) -> Iterator[str]:
        for variation in self._variations.values():
            waiting, variation.waiting = variation.waiting, []
            yield from waiting

    def is_view(self, url: str, summary: Summary) -> bool:
        base, extra = self._varies.get(url, ("", ""))
        if (original := self._summaries.get(base)) is None:
            return False
        variation = self._variations[extra]
        declared = summary.canonical not in ("", SELF) and summary.canonical in (base, original.canonical)
        if extra.startswith("/"):
            # Many a site gives its home page as the canonical one of all.
            found = declared and path_of(base) != "/" and original.title in summary.title and len(variation.bases) > 1
        elif len(variation.bases) > 1:
            hidden = summary.noindex and summary.canonical != SELF and (original.canonical or not original.noindex)
            found = declared or bool(hidden) or summary.version == original.version
        else:
            found = (declared and summary.title == original.title) or summary.version == original.version
        variation.views += found
        return found

    def _too_risky(self, extra: str, variation: _Variation) -> bool:
        """A watch that is signed in must not request a parameter just to learn what it does."""
        key = plain(extra.partition("=")[0])
        return (
            self._signed_in
            and len(variation.bases) >= MIN_RISKY_PAGES
            and extra[0] != "/"
            and key not in words.NAMING_KEYS
        )

    def _base_and_extra(self, url: str, source: str) -> tuple[str, str] | None:
        pairs = pairs_of(url)
        if not pairs:
            base, _, step = url.rstrip("/").rpartition("/")
            return (source, f"/{step}") if base == source.rstrip("/") and step.isalpha() else None
        for pair in pairs:
            value = pair.partition("=")[2]
            numbers = is_paging(pair) or (value.isdigit() and value not in ("0", "1"))
            if not numbers and (base := with_pairs(url, [p for p in pairs if p != pair])) in self._summaries:
                return base, pair
        return None
