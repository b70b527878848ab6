"""URLs without end: filters that combine freely, calendars, and parameters with a fresh value on every link.

URLs that may be filters or a calendar wait until the rest of the site is crawled. Then as many are
requested as the site has given reason to.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from crawler import outline
from crawler.errors import CrawlError
from crawler.linkfilter.unsafe_links import is_paging
from crawler.records import Known, Summary
from crawler.urls import origin_of, pairs_of, with_pairs

MIN_FILTERS = 4  # that one page must offer
MAX_COMBINATIONS = 100
# The pages of a series that are requested whatever they say. Each that says something new earns one and a half more.
FREE_PAGES = 64
FREE_PAGES_IF_DATED = 24

_NUMBER = re.compile(r"(?:(?<![^\W_])-)?(?<!%)(?<!%[\dA-F])\d+")
_DATED = re.compile(r"(?<!\d)(?:(?:19|2[01])\d\d(?:[01]\d(?:[0-3]\d)?)?|1\d{9})(?!\d)")
_LIST = re.compile(r"(?i),|%2C|%7C|\|")

MIN_TWINS = 3  # pairs of pages that must differ in nothing else

_TOKEN = re.compile(r"(?![\d-]{6,10}\Z(?<=-\d\d))(?!(?:19|2[01])\d\d[01]\d(?:[0-3]\d)?\Z)[\w%.~+/=-]{5,}")


class FreshParameterError(CrawlError):
    """A parameter has a fresh value on every link. The crawl should start again, and ignore it."""

    def __init__(self, name: str) -> None:
        super().__init__(f"Every link has a fresh value for {name}.")
        self.name = name


@dataclass(frozen=True)
class Trap:
    """A family of URLs at which a crawl stopped."""

    what: str
    pattern: str  # for `exclude`
    urls: list[str]


class FilterCombinations:
    """Limits the URLs that combine the filters of one listing."""

    def __init__(self) -> None:
        self._offered: dict[str, set[str]] = defaultdict(set)  # by page, the keys that its links set
        self._keys: dict[str, set[str]] = defaultdict(set)  # by path
        self._waiting: dict[str, list[str]] = defaultdict(list)
        self._asked = Counter[str]()

    def holds(self, url: str, source: str) -> bool:
        path, mark, _ = url.partition("?")
        if not mark:
            return False
        choices = _choices(url)
        if source.partition("?")[0] == path:
            self._learn(path, source, choices)
        if sum(key in self._keys[path] for key, _ in choices) < 2:
            return False
        self._waiting[path].append(url)
        return True

    def release(self) -> Iterator[str]:
        for path, urls in list(self._waiting.items()):
            if self._asked[path] + len(urls) <= MAX_COMBINATIONS:
                self._asked[path] += len(urls)
                yield from self._waiting.pop(path)

    def remaining(self) -> Iterator[Trap]:
        for path in list(self._waiting):
            urls = self._waiting.pop(path)
            self._asked[path] = MAX_COMBINATIONS
            between = "&" if "&" in urls[0] else ","
            yield Trap("filters that combine freely", f"{path}?*{between}*", urls)

    def _learn(self, path: str, source: str, choices: set[tuple[str, str]]) -> None:
        before = _choices(source)
        if len(added := choices - before) != 1:
            return
        ((key, _),) = added
        self._offered[source].add(key)
        if len(self._offered[source]) >= MIN_FILTERS:
            self._keys[path] |= self._offered[source]
        elif before < choices and any(key == other for other, _ in before):  # as in `tag=a&tag=b`
            self._keys[path].add(key)


@dataclass
class _Run:
    free_pages: int
    asked: int = 0
    dateless_hashes: set[str] = field(default_factory=set)
    waiting: list[str] = field(default_factory=list)

    @property
    def room(self) -> int:
        return max(self.free_pages + len(self.dateless_hashes) * 3 // 2 - self.asked, 0)


class NumberedSeries:
    """Limits the URLs that differ only in numbers and link to each other, unless their pages say new things."""

    def __init__(self) -> None:
        self._runs: dict[str, _Run] = {}
        self._members: dict[str, _Run] = {}

    def holds(self, url: str, source: str) -> bool:
        if pattern_of(source) == source or (pattern := pattern_of(url)) == url:
            return False
        dated = _DATED.search(url, len(origin_of(url)))
        run = self._members[url] = self._runs.setdefault(pattern, _Run(FREE_PAGES_IF_DATED if dated else FREE_PAGES))
        if run.waiting or not run.room:
            run.waiting.append(url)
            return True
        run.asked += 1
        return False

    def saw(self, url: str, summary: Summary | None) -> None:
        if run := self._members.pop(url, None):
            # What is no page leads no further, so it costs nothing.
            run.dateless_hashes.add(summary.dateless_hash or summary.version if summary else url)

    def release(self) -> Iterator[str]:
        for run in self._runs.values():
            released, run.waiting = run.waiting[: run.room], run.waiting[run.room :]
            run.asked += len(released)
            yield from released

    def remaining(self) -> Iterator[Trap]:
        for pattern, run in self._runs.items():
            if urls := run.waiting:
                run.waiting = []
                root = origin_of(pattern) + "/"
                if pattern.startswith(root + "*"):  # alone, that would match most of the site
                    pattern = urls[0][: len(root) + 2] + pattern.removeprefix(root)
                yield Trap("a calendar or counter whose pages say nothing new", pattern, urls)


class FreshParameters:
    """Finds a parameter, such as a session id, whose value differs between copies of the same page."""

    def __init__(self, known: Mapping[str, Known]) -> None:
        # A value that lasts for one visit shows only against the last snapshot.
        self._first = {key: (url, page.summary) for url, page in known.items() for key in _keys(url)}
        self._twins = Counter[str]()

    def saw(self, url: str, summary: Summary) -> str | None:
        """Learn from a page. Give the name of a fresh parameter once there is no doubt."""
        for name, rest in _keys(url):
            first, other = self._first.setdefault((name, rest), (url, summary))
            if first != url and _are_twins(name, summary, other):
                self._twins[name] += 1
                if self._twins[name] >= MIN_TWINS:
                    return name
        return None


@lru_cache(1000)
def pattern_of(url: str) -> str:
    """The URL with a star for each number."""
    origin = origin_of(url)
    return origin + _NUMBER.sub("*", url[len(origin) :])


def commonest_pattern(urls: list[str]) -> str:
    """A pattern for `exclude` that covers most of these URLs, if there is one."""
    patterns = Counter(f"{url.partition('?')[0]}?*" if "?" in url else pattern_of(url) for url in urls)
    ((best, count),) = patterns.most_common(1)
    return best if count > max(len(urls) / 2, 1) and not best.startswith(f"{origin_of(best)}/*") else ""


def _choices(url: str) -> set[tuple[str, str]]:
    split = (pair.partition("=") for pair in pairs_of(url) if not is_paging(pair))
    return {(key, value) for key, _, values in split for value in _LIST.split(values)}


def _keys(url: str) -> Iterator[tuple[str, str]]:
    """Each parameter that could hold a token, with the URL less it."""
    for pair in pairs_of(url):
        name, _, value = pair.partition("=")
        if _TOKEN.fullmatch(value):
            yield name, _split(url, name)[0]


def _are_twins(name: str, one: Summary, other: Summary) -> bool:
    if not one.dateless_hash or (one.dateless_hash, one.title) != (other.dateless_hash, other.title):
        return False
    ours, theirs = ([_split(url, name) for url, _ in outline.unpack(page.outline)] for page in (one, other))
    values = [{value for _, value in links if value} for links in (ours, theirs)]
    same_links = {rest for rest, _ in ours} == {rest for rest, _ in theirs}
    return same_links and bool(values[0]) and values[0].isdisjoint(values[1])


def _split(url: str, name: str) -> tuple[str, str]:
    pairs = pairs_of(url)
    named = [pair for pair in pairs if pair.startswith(f"{name}=")]
    return with_pairs(url, [pair for pair in pairs if pair not in named]), "&".join(named)
