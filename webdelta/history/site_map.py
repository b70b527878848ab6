"""A site as a map: its pages in one snapshot, the links in their main content, and what a delta has changed."""

from collections import Counter
from functools import cached_property
from typing import Any

from graphstore import texts
from graphstore.records import Change
from webdelta.diff.diff import Diff
from webdelta.records import kind_of, tally, told_once
from webdelta.render.data.graphs import PageGraph
from webdelta.render.pictures.sections import Section, folded, shared_start
from webdelta_errors import WebdeltaError


class SiteMap:
    """The pages of a delta's newer snapshot, and those that it has removed."""

    def __init__(self, compared: Diff) -> None:
        self._compared = compared
        self.watch, self.old, self.new = compared.watch, compared.old, compared.new

    @cached_property
    def changes(self) -> dict[str, Change]:
        """By URL."""
        return {change.url: change for change in told_once(self._compared.pages)}

    @cached_property
    def pages(self) -> list[str]:
        return sorted({*self._compared.comparison.new.relevant(), *self.changes})

    def graph(self) -> PageGraph:
        """With nothing folded."""
        pages, titles = self.pages, self._titles(self.pages)
        graph = PageGraph({url: {"title": titles.get(url, ""), "section": url[: url.rfind("/") + 1]} for url in pages})
        for url, change in self.changes.items():
            weight = {"significance": change.significance, "importance": str(change.importance)}
            graph.pages[url] |= {"change": kind_of(change), **weight}
        for source, target in sorted(self._links({url: place for place, url in enumerate(pages)})):
            graph.links[pages[source], pages[target]] = {}
        return graph

    def folded(self, section: str = "") -> dict[str, Any]:
        """What the app draws of the pages whose URLs start with `section`."""
        if not (pages := [url for url in self.pages if url.startswith(section)]):
            raise WebdeltaError(f"Snapshot {self.new.number} has no page under {section[:200]}.")
        sections = folded(pages)
        titles = self._titles([one.pages[0] for one in sections if len(one.pages) == 1])
        links = self._links({url: place for place, one in enumerate(sections) for url in one.pages})
        root = shared_start(pages).rpartition("/")[0]
        return {
            "nodes": [self._node(one, titles, root) for one in sections],
            "links": [[source, target, count] for (source, target), count in links.items() if source != target],
        }

    def _node(self, section: Section, titles: dict[str, str], root: str) -> dict[str, Any]:
        changes = [self.changes[url] for url in section.pages if url in self.changes]
        chief = max(changes, key=lambda change: change.importance, default=None)
        is_page, short = len(section.pages) == 1, section.prefix.removeprefix(root).lstrip("/")
        return {
            "id": section.pages[0] if is_page else section.prefix,
            "title": titles.get(section.pages[0], "") if is_page else "",
            "path": (short or "/") + "…" * (not is_page and short[-1:] != "/"),
            "pages": len(section.pages),
            "changes": tally(changes),
            "kind": chief and kind_of(chief),
            "is_minor": bool(chief and chief.why),
            "importance": chief.importance if chief else 0,
        }

    def _titles(self, urls: list[str]) -> dict[str, str]:
        own = {url: self.changes[url].title for url in urls if url in self.changes}
        return self._compared.comparison.new.titles(urls) | own

    def _links(self, places: dict[str, int]) -> Counter[tuple[int, int]]:
        """A removed page has the links that it had, so that it stands where it stood."""
        db = self._compared.comparison.new.db
        links = texts.main_links(db, self.watch, self.new.number, places)
        staying = {place for url, place in places.items() if not self._is_removed(url)}
        if len(staying) < len(set(places.values())):
            moved = {
                one.moved_from: places[url] for url, one in self.changes.items() if one.moved_from and url in places
            }
            former = texts.main_links(db, self.watch, self.old.number, moved | places)
            links |= Counter({pair: count for pair, count in former.items() if not staying.issuperset(pair)})
        return links

    def _is_removed(self, url: str) -> bool:
        return url in self.changes and self.changes[url].change == "removed"
