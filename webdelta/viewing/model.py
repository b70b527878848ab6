"""The one view of a delta that the report, the pictures and the web app all draw."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from graphstore.comparison import Comparison
from webdelta.comparing.delta import CHANGES, Delta
from webdelta.comparing.site_wide import SiteWideEdit
from webdelta.output.terminal import clipped, counted
from webdelta.taking.guide import QueryGuide
from webdelta.viewing.folding import Fold, Node, folded
from webdelta.viewing.graphs import PageGraph
from webdelta.viewing.picture import Box, Picture, page_box


class DeltaView:
    def __init__(self, delta: Delta, comparison: Comparison, guide: QueryGuide) -> None:
        self.comparison = comparison
        self.guide = guide
        counts = Counter(page.change for page in delta.pages)
        summary = ", ".join(f"{counts[change]:,} {change}" for change in CHANGES) if counts else "no changes"
        other = f"{delta.watch}, snapshot " * (delta.old_watch != delta.watch)
        self.title = f"{delta.old_watch}, snapshot {delta.old.number} to {other}{delta.new.number}: {summary}"
        self.nodes = {
            p.url: Node(
                p.url,
                p.title,
                "moved" if p.moved_from or p.moved_to else p.change,
                p.route,
                p.change,
                p.reason,
                p.variables,
            )
            for p in delta.pages
        }
        unknown = {page.url: page.reason for page in delta.unknown if page.url not in self.nodes}
        routes, titles = comparison.routes_to(unknown), comparison.new.titles(unknown)
        for url, reason in unknown.items():
            self.nodes[url] = Node(url, titles.get(url, ""), "unknown", routes.get(url, [url]), "unknown", reason)
        self.changed = list(self.nodes.values())
        self.top = self._folds(delta)
        self.include(url for page in self.changed for url in page.route)
        # By the two pages: the link's old label and its new one, None on a side that does not have it.
        pairs = list(dict.fromkeys(pair for page in self.changed for pair in pairwise(page.route)))
        old, new = comparison.old.labels(pairs), comparison.new.labels(pairs)
        self.links = {pair: (old.get(pair), new.get(pair)) for pair in pairs}

    def include(self, urls: Iterable[str]) -> None:
        """Add the unchanged pages among these."""
        missing = [url for url in dict.fromkeys(urls) if url not in self.nodes]
        titles = self.comparison.new.titles(missing)
        titles |= self.comparison.old.titles(url for url in missing if url not in titles)
        self.nodes |= {url: Node(url, titles.get(url, ""), "unchanged", [url]) for url in missing}

    def picture(self) -> Picture:
        picture = Picture(self.title)
        for number, item in enumerate(self.top):
            for url in item.route:
                picture.boxes[url] = page_box(self.nodes[url].title, url, self.nodes[url].kind)
            for pair in pairwise(item.route):
                old, new = self.links[pair]
                picture.arrows[pair] = clipped(new or old or "", 28)
            if isinstance(item, Fold):
                picture.boxes[str(number)] = Box(
                    [f"{counted(len(item.pages), 'page')}: {clipped(item.label, 40)}"], "fold"
                )
                picture.arrows |= {(item.route[-1], str(number)): ""} if item.route else {}
        return picture

    def graph(self) -> PageGraph:
        graph = PageGraph()
        for url, node in self.nodes.items():
            about = {"title": node.title, "change": node.change or node.kind, "reason": node.reason}
            graph.pages[url] = about | {"variables": " ".join(node.variables)}
        for pair, (old, new) in self.links.items():
            change = (
                "added" if old is None else "removed" if new is None else "unchanged" if old == new else "relabelled"
            )
            graph.links[pair] = {"label": new or old or "", "change": change}
        return graph

    def _folds(self, delta: Delta) -> list[Fold | Node]:
        """Pages that changed only in a site-wide edit fold under that edit."""
        left = {page.url: page for page in self.changed}
        folds = []
        for edit in delta.site_wide:
            if pages := [left.pop(url) for url in edit.pages if url in left and url not in delta.particular]:
                folds.append(Fold(f"only {site_wide_label(edit)}", pages, folded(pages)))
        return [*folded(list(left.values())), *folds]


def site_wide_label(edit: SiteWideEdit) -> str:
    change = " → ".join(clipped(text, 30) for text in (edit.old, edit.new) if text)
    if edit.kind != "text":
        return f"link {edit.kind}: {change or edit.target}"
    return change if edit.old and edit.new else f"{'deleted' if edit.old else 'inserted'}: {change}"
