"""Find the sort orders and filters of a listing, which show nothing that its own pages do not.

Links that set a parameter of a known page wait until the rest of the site is crawled, and with it all of the
listing. Then a few of each kind are requested and compared with it.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from crawler import outline
from crawler.content import line_keys
from crawler.linkfilter import vocabulary as words
from crawler.linkfilter.unsafe_links import is_paging, unsorted
from crawler.linkfilter.vocabulary import plain
from crawler.records import Summary
from crawler.urls import pairs_of, path_of, with_pairs

PROBES = 4  # values of one filter that decide for the others
FILTER_BAR = 3  # parameters that one page offers. With fewer, they may be tabs or a product's variants
CAPTION = 25  # words in which a view says what it shows, or that it has found nothing
ITEMS = 5  # links that a filter takes away

Choice = frozenset[str]  # the parameters of a URL, without its page number


@dataclass
class _Filter:
    """The links of one listing that set the same parameters."""

    waiting: dict[Choice, list[str]] = field(default_factory=lambda: defaultdict(list))
    asked: set[Choice] = field(default_factory=set)
    views: set[Choice] = field(default_factory=set)
    has_pages: bool = False  # of its own


@dataclass
class _Shown:
    """All that the pages with one path and title show."""

    unread: list[str] = field(default_factory=list)
    lines: set[int] = field(default_factory=set)
    links: set[str] = field(default_factory=set)


class ListingViews:
    """Delays the filters of known pages, and learns which of them are only other views."""

    def __init__(self, summaries: Mapping[str, Summary], met: Container[str]) -> None:
        """`met` are the URLs that the crawl has requested, or may yet."""
        self._summaries = summaries
        self._met = met
        self._filters: dict[tuple[str, frozenset[str]], _Filter] = defaultdict(_Filter)  # by path and parameters
        self._members: dict[str, _Filter] = {}
        self._offered: dict[str, set[str]] = defaultdict(set)  # by path, the parameters that its pages offer
        self._shown: dict[tuple[str, str], _Shown] = defaultdict(_Shown)
        self._paths: set[str] = set()  # of those
        self._sort_menus: tuple[str, set[str]] = "", set()  # of the page whose links are being followed

    def is_sort_order(self, url: str, source: str) -> bool:
        """Whether its page offers the same listing in several orders."""
        if _path(url) != _path(source) or unsorted(url) == url:
            return False
        if self._sort_menus[0] != source:
            orders = defaultdict(list)
            for target, _ in outline.unpack(self._summaries[source].outline):
                if _path(target) == _path(source) and (listing := unsorted(target)) != target:
                    orders[listing].append(target)
            self._sort_menus = source, {listing for listing, targets in orders.items() if len(targets) > 1}
        return unsorted(url) in self._sort_menus[1]

    def has_page_at(self, path: str) -> bool:
        """Whether the crawl has met one so far, with any parameters."""
        return path in self._summaries or path in self._paths

    def holds(self, url: str, source: str) -> bool:
        listing = source if _path(url) == _path(source) else _path(url)
        if not (self._summaries[listing].line_keys if listing in self._summaries else listing in self._met):
            return False
        keys = frozenset(pair.partition("=")[0] for pair in _choice(url) - _choice(listing))
        if not (keys or self._is_first_page(url)) or not words.NAMING_KEYS.isdisjoint(map(plain, keys)):
            return False
        self._offered[_path(url)] |= keys
        found = self._members[url] = self._filters[_path(url), keys]
        if not found.has_pages:
            found.waiting[_choice(url)].append(url)
        return not found.has_pages

    def release(self) -> Iterator[str]:
        for (path, keys), found in self._filters.items():
            # Of each choice one page is asked for, and its other pages follow unless that was a view.
            for choice in [one for one in found.waiting if one in found.asked - found.views]:
                yield from found.waiting.pop(choice)
            untried = [choice for choice in found.waiting if choice not in found.asked]
            if keys and self._has_filter_bar(path) and found.asked == found.views:
                untried = untried[: max(PROBES - len(found.asked), 0)]
            for choice in untried:
                found.asked.add(choice)
                yield found.waiting[choice].pop(0)

    def remaining(self) -> Iterator[str]:
        for found in self._filters.values():
            while found.waiting:
                yield from found.waiting.popitem()[1]

    def is_view(self, url: str, summary: Summary) -> bool:
        """Give it every page."""
        if not summary.line_keys:
            return False
        shown, found = self._shown[_path(url), summary.title], self._members.get(url)
        if found and self._adds_nothing(url, summary, shown):
            found.views.add(_choice(url))
            return True
        if found:
            found.has_pages = True
        shown.unread.append(url)
        self._paths.add(_path(url))
        return False

    def _adds_nothing(self, url: str, summary: Summary, shown: _Shown) -> bool:
        while shown.unread:
            if known := self._summaries.get(page := shown.unread.pop()):
                shown.lines |= line_keys.unpack(known.line_keys)
                shown.links |= _links_elsewhere(page, known)
        links = _links_elsewhere(url, summary)
        if not shown.lines or not links <= shown.links:
            return False
        lines, offered = line_keys.unpack(summary.line_keys), len(self._offered[_path(url)])
        new_words = line_keys.words_in(lines - shown.lines)
        is_mostly_known = 3 * new_words <= line_keys.words_in(lines)
        has_fewer = offered >= FILTER_BAR and len(shown.links - links) >= ITEMS
        is_marked = is_mostly_known and (summary.noindex or offered >= 2 * FILTER_BAR)
        return new_words <= (CAPTION if has_fewer or is_marked else 0)

    def _has_filter_bar(self, path: str) -> bool:
        return len(self._offered[path]) >= FILTER_BAR

    def _is_first_page(self, url: str) -> bool:
        pairs = pairs_of(url)
        rest = [pair for pair in pairs if not (is_paging(pair) and pair.endswith(("=0", "=1")))]
        return rest != pairs and with_pairs(url, rest) in self._summaries


def _path(url: str) -> str:
    return url.partition("?")[0]


def _choice(url: str) -> Choice:
    return frozenset(pair for pair in pairs_of(url) if not is_paging(pair))


def _links_elsewhere(url: str, summary: Summary) -> set[str]:
    """Without those that only carry the page's own address along, as a link to sign in does."""
    targets = (target for target, _ in outline.unpack(summary.outline))
    return {one for one in targets if _path(one) != _path(url) and path_of(url) not in unquote(one.partition("?")[2])}
