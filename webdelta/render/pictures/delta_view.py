"""The one view of a delta that the report, the pictures and the web app all draw."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from graphstore.records import SiteWideEdit
from webdelta.records import CHANGES, DeltaRecord, Surroundings, kind_of
from webdelta.render.data.graphs import PageGraph
from webdelta.render.pictures.boxes import Box
from webdelta.render.pictures.folds import Fold, Node, folded
from webdelta.render.pictures.picture import Picture, page_box
from webdelta.render.reasons import because
from webdelta.text import clipped, counted

FOLDED_MINOR = 8  # fewer minor changes of one kind are drawn one by one


class DeltaView:
    """A delta's changed pages, the routes to them, and the folds that they are drawn in."""

    def __init__(self, delta: DeltaRecord, around: Surroundings, also: Iterable[str] = ()) -> None:
        """`also` are further pages to have nodes for."""
        counts = Counter(page.change for page in delta.pages)
        summary = ", ".join(f"{counts[change]:,} {change}" for change in CHANGES) if counts else "no changes"
        other = f"{delta.watch}, snapshot " if delta.old_watch != delta.watch else ""
        self.title = f"{delta.old_watch}, snapshot {delta.old.number} to {other}{delta.new.number}: {summary}"
        self.nodes = {
            p.url: Node(p.url, p.title, kind_of(p), p.route, p.change, p.reason, p.variables) for p in delta.pages
        }
        for page in delta.unknown:
            title, route = around.titles.get(page.url, ""), around.routes.get(page.url, [page.url])
            self.nodes.setdefault(page.url, Node(page.url, title, "unknown", route, "unknown", page.reason))
        self.changed = list(self.nodes.values())
        self.top = self._folds(delta)
        for url in (*(url for page in self.changed for url in page.route), *also):
            self.nodes.setdefault(url, Node(url, around.titles.get(url, ""), "unchanged", [url]))
        self.links = {pair: around.labels[pair] for page in self.changed for pair in pairwise(page.route)}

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

    def _folds(self, delta: DeltaRecord) -> list[Fold | Node]:
        """Pages that changed only in a site-wide edit fold under that edit, and other minor ones under their reason."""
        groups: dict[str, list[Node]] = defaultdict(list)
        site_wide = set()  # the labels of those groups, which fold however small they are
        for page in delta.pages:
            if page.site_wide_only:
                label = f"only {site_wide_label(delta.site_wide[page.site_wide[0]])}"
                site_wide.add(label)
                groups[label].append(self.nodes[page.url])
            elif page.why:
                groups[f"minor: {because(page.why[:1])}"].append(self.nodes[page.url])
        kept = {name: pages for name, pages in groups.items() if name in site_wide or len(pages) >= FOLDED_MINOR}
        inside = {page.url for pages in kept.values() for page in pages}
        rest = [page for page in self.changed if page.url not in inside]
        return [*folded(rest), *(Fold(name, pages, folded(pages)) for name, pages in kept.items())]


def site_wide_label(edit: SiteWideEdit) -> str:
    change = " → ".join(clipped(text, 30) for text in (edit.old, edit.new) if text)
    if edit.kind != "text":
        return f"link {edit.kind}: {change or edit.target}"
    return change if edit.old and edit.new else f"{'deleted' if edit.old else 'inserted'}: {change}"
