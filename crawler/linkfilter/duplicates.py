"""Other views of a page that no word gives away, told by what a few of them say of themselves.

A variation is a known page's URL with one more parameter, or one more step. Those that add the same
thing wait until the rest of the site is crawled; then a few are asked for, and speak for all.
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
MANY = 3  # pages that offer the same variation


@dataclass
class _Kind:
    waiting: list[str] = field(default_factory=list)
    bases: set[str] = field(default_factory=set)
    asked: int = 0
    views: int = 0


class Views:
    def __init__(self, summaries: Mapping[str, Summary], signed_in: bool) -> None:
        self._summaries = summaries
        self._signed_in = signed_in
        self._kinds: dict[str, _Kind] = defaultdict(_Kind)
        self._varies: dict[str, tuple[str, str]] = {}  # each URL's base, and what it adds

    def holds(self, url: str, source: str, wanted: Callable[[str], bool]) -> bool:
        """`wanted` is given the base."""
        found = self._variation(url, source)
        if not found or wanted(found[0]):
            return False
        base, extra = self._varies[url] = found
        kind = self._kinds[extra]
        kind.bases.add(base)
        if extra.startswith("/") and len(kind.bases) == 1:
            # Nearly every page of a site adds a step to another's path, and most are alone in it.
            kind.asked += 1
            return False
        kind.waiting.append(url)
        return True

    def release(self) -> Iterator[str]:
        for extra, kind in self._kinds.items():
            if not kind.waiting or self._too_risky(extra, kind):
                continue
            count = len(kind.waiting) if kind.views < kind.asked else max(PROBES - kind.asked, 0)
            released, kind.waiting = kind.waiting[:count], kind.waiting[count:]
            kind.asked += len(released)
            yield from released

    def remaining(self) -> Iterator[str]:
        for kind in self._kinds.values():
            waiting, kind.waiting = kind.waiting, []
            yield from waiting

    def is_view(self, url: str, summary: Summary) -> bool:
        base, extra = self._varies.get(url, ("", ""))
        if (original := self._summaries.get(base)) is None:
            return False
        kind = self._kinds[extra]
        declared = summary.canonical not in ("", SELF) and summary.canonical in (base, original.canonical)
        if extra.startswith("/"):
            # Many a site gives its home page as the canonical one of all.
            found = declared and path_of(base) != "/" and original.title in summary.title and len(kind.bases) > 1
        elif len(kind.bases) > 1:
            hidden = summary.noindex and summary.canonical != SELF and (original.canonical or not original.noindex)
            found = declared or bool(hidden) or summary.version == original.version
        else:
            found = (declared and summary.title == original.title) or summary.version == original.version
        kind.views += found
        return found

    def _too_risky(self, extra: str, kind: _Kind) -> bool:
        """Signed in, asking is no way to learn what a parameter does."""
        key = plain(extra.partition("=")[0])
        return self._signed_in and len(kind.bases) >= MANY and extra[0] != "/" and key not in words.NAMING_KEYS

    def _variation(self, url: str, source: str) -> tuple[str, str] | None:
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
