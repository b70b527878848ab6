"""Find the pages that a site's software generates as tools, such as "What links here" and "Recent changes".

`noindex` alone says little, since an imprint or a second page of results has it too. A page with little prose that has
it is a suspect, on a site whose start page has not. It is a tool page if many pages each have one of its kind, or if
it leads only to more suspects, and those lead further still. So are the other suspects whose addresses
start as only those of tool pages do.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import unquote_plus

from crawler import outline
from crawler.linkfilter.unsafe_links import is_paging
from crawler.records import Summary
from crawler.urls import origin_of, pairs_of, path_of

PROBES = 3
MIN_KIND = 3  # pages that each link to one of a kind
BRANCHES = 2  # links of a suspect that no other page has
MAX_SUSPECTS = 200  # whose bodies wait for their verdict at one time

_SEPARATOR = re.compile("[/:=]")


@dataclass
class _Links:
    """Those of one kind, or those that only one suspect has."""

    waiting: dict[str, None] = field(default_factory=dict)
    asked: list[str] = field(default_factory=list)


class ToolPages:
    """Delays the links that may lead to tool pages, and gives a verdict on each suspect."""

    def __init__(self, is_site_known: bool) -> None:
        """Wikis keep new articles out of the index for a while. So on a known site, leading on says nothing."""
        self._is_site_known = is_site_known
        self._site_is_indexed: bool | None = None
        self._kinds: dict[str, _Links] = defaultdict(_Links)
        self._suspects: dict[str, _Links] = {}  # that have no verdict yet
        self._only_on: dict[str, _Links] = {}  # by waiting URL, the suspect's links that it is among
        self._asked_for: dict[str, _Links] = {}  # by URL that has waited
        self._is_tool: dict[str, bool] = {}  # by page, what it looks like
        self._free: list[str] = []
        self._dropped: list[str] = []
        self.verdicts: dict[str, bool] = {}  # for the suspects: whether each is a tool page

    def looks_like_one(self, summary: Summary) -> bool:
        return bool(self._site_is_indexed) and summary.like_a_tool

    def holds(self, url: str, source: str) -> bool:
        if not self._site_is_indexed:
            return False
        if self.verdicts.get(source):
            self._dropped.append(url)
            return True
        kind = _kind_of(url, source)
        if kind and (kind in self._kinds or source not in self._suspects):
            links = self._kinds[kind]
            # Nearly every page of a site has its parent's name in its path, and most are alone in their kind.
            if not links.asked or self._has_real_page(links):
                links.asked.append(url)
                return False
        elif source in self._suspects and not _is_next_page(url, source):
            links = self._only_on[url] = self._suspects[source]
        else:
            return False
        links.waiting[url] = None
        return True

    def remember(self, url: str, source: str) -> None:
        """The last crawl found this to be a tool page."""
        self._is_tool[url] = self.verdicts[url] = True
        if kind := _kind_of(url, source):
            self._kinds[kind].asked.append(url)

    def suspects(self, url: str, summary: Summary, is_settled: bool, is_telling: bool) -> bool:
        """Give it every page. If it is a suspect, its verdict comes later. One that `is_settled` is none.

        Only a page that `is_telling` speaks for or against others.
        """
        if self._site_is_indexed is None:
            self._site_is_indexed, is_settled = not summary.noindex, True
        if is_telling:
            self._is_tool[url] = (summary.like_a_tool or summary.is_blocked) and not is_settled
        if self.looks_like_one(summary) and not is_settled and len(self._suspects) < MAX_SUSPECTS:
            self._suspects[url] = _Links()
            return True
        for target, _ in outline.unpack(summary.outline) if self._only_on else ():
            if links := self._only_on.pop(target, None):
                del links.waiting[target]
                self._free += [] if self.holds(target, url) else [target]
        return False

    def follow(self, url: str, target: str) -> None:
        """A probe that redirects is judged by where it leads."""
        if links := self._asked_for.pop(url, None):
            links.asked[links.asked.index(url)] = target

    def saw_wall(self, url: str) -> None:
        self._is_tool[url] = True

    def release(self) -> list[str]:
        """The probes, and the links that have turned out to be ordinary."""
        probes = [url for links in self._kinds.values() if links.waiting or links.asked for url in self._try(links)]
        if not (probes or self._free):
            probes = self._try_suspects()
        free, self._free = self._free, []
        return probes + free

    def remaining(self) -> Iterator[str]:
        dropped, self._dropped = self._dropped, []
        yield from dropped

    def _try(self, kind: _Links) -> list[str]:
        tools = [url for url in kind.asked if self._is_tool.get(url)]
        is_many = len(kind.asked) + len(kind.waiting) >= MIN_KIND
        if self._has_real_page(kind) or not is_many or (len(kind.asked) >= PROBES and not tools):
            self._free += self._take(kind, list(kind.waiting))
        elif len(tools) > 1 or len(kind.asked) >= PROBES:
            self._drop(kind)
        else:
            return self._take(kind, list(kind.waiting)[:1])
        return []

    def _try_suspects(self) -> list[str]:
        probes: list[str] = []
        has_only_tools = cache(self._has_only_tools)
        for url, links in list(self._suspects.items()):
            if url not in self._suspects:
                continue
            if any(has_only_tools(url[: end.end()]) for end in _SEPARATOR.finditer(url, len(origin_of(url)) + 1)):
                self._condemn(url)
            elif links.waiting and not links.asked and not self._is_site_known:
                probes += self._take(links, _unlike_each_other(list(links.waiting))[:PROBES])
            elif not self._has_real_page(links) and any(map(self._leads_further, links.asked)):
                self._condemn(url)
            else:
                self.verdicts[url] = False
                self._free += self._take(self._suspects.pop(url), list(links.waiting))
        return probes

    def _has_only_tools(self, prefix: str) -> bool:
        """Whether the addresses that start so, such as a wiki's `/Special:`, have tool pages and no others."""
        if not any(url.startswith(prefix) for url, is_tool in self.verdicts.items() if is_tool):
            return False
        return all(is_tool for url, is_tool in self._is_tool.items() if url.startswith(prefix))

    def _has_real_page(self, links: _Links) -> bool:
        return any(self._is_tool.get(url) is False for url in links.asked[:PROBES])

    def _leads_further(self, url: str) -> bool:
        return len(self._suspects[url].waiting) >= BRANCHES if url in self._suspects else self.verdicts.get(url, False)

    def _condemn(self, url: str) -> None:
        if links := self._suspects.pop(url, None):
            self.verdicts[url] = True
            self._drop(links)

    def _drop(self, links: _Links) -> None:
        for url in links.asked:
            self._condemn(url)
        self._dropped += links.waiting
        links.waiting.clear()

    def _take(self, links: _Links, urls: list[str]) -> list[str]:
        for url in urls:
            del links.waiting[url]
            self._only_on.pop(url, None)
        links.asked += urls
        self._asked_for |= dict.fromkeys(urls, links)
        return urls


def _kind_of(url: str, source: str) -> str:
    """The URL with a star for the name of the page that links to it, if it has that name."""
    if url.endswith(".html") and "?" not in url:
        return ""
    values = [pair.partition("=")[2] for pair in pairs_of(source)]
    name = _spelt(values[0] if values else path_of(source).rstrip("/").rpartition("/")[2])
    if not name or name.isdigit() or name not in (address := _spelt(url)):
        return ""
    kind, count = re.subn(rf"(?<=[/=:]){re.escape(name)}(?=$|[/&])", "*", address)
    return kind if count and not kind.startswith(_spelt(source).replace(name, "*", 1) + "?") else ""


def _spelt(text: str) -> str:
    return unquote_plus(text).replace("_", " ")


def _is_next_page(url: str, source: str) -> bool:
    added = set(pairs_of(url)).difference(pairs_of(source))
    return path_of(url) == path_of(source) and bool(added) and all(map(is_paging, added))


def _unlike_each_other(urls: list[str]) -> list[str]:
    """One of each folder first, so that a few probes meet every kind of link that a page has."""
    firsts = {url.partition("?")[0].rstrip("/").rpartition("/")[0]: url for url in reversed(urls)}
    return list(dict.fromkeys([*reversed(firsts.values()), *urls]))
