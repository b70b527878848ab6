"""Where each line and link of a page stands: in its main content, in its template, or neither for sure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from crawler.content import announcements
from crawler.content.boilerplate import Template
from crawler.content.extract import Region
from crawler.content.selectors import found
from crawler.content.text import BREAK, EDGE, HEADING, raw_lines, words
from crawler.content.visibility import UNSEEN_LINKS

PROSE = 120  # characters in a line that make it part of a document


_RULED = (Region.NEVER, Region.RULED)


@dataclass(frozen=True, slots=True)
class Regions:
    """The region of each compared line and link of a page."""

    texts: list[str]  # of the compared lines
    lines: bytes  # the `Region` of each
    links: dict[tuple[str, str], Region]  # for each compared (target, label)
    muted: frozenset[str] = frozenset()  # the texts of what never matters, which may be only part of a line
    unannouncing: frozenset[str] = frozenset()  # the texts of dialogs and controls, without white space


class Survey:
    """Divides one tree into numbered regions, each with a place. Make it before anything is taken out of the tree."""

    def __init__(self, root: LexborNode, hidden: list[LexborNode], always: Iterable[str], never: Iterable[str]) -> None:
        self._root = root
        # What is not shown leaves the tree, but its links still count, and stand where it stood.
        self._homes = {node.mem_id: node.parent for node in (*hidden, *root.css("iframe"))}
        self._unseen = {link.mem_id for node in hidden for link in node.css("a, iframe")}
        self._unseen.update(link.mem_id for link in root.css(UNSEEN_LINKS))
        self._ruled = [
            (node, place)
            for selectors, place in ((never, Region.NEVER), (always, Region.RULED))
            for selector in selectors
            for node in found(root, selector)
            if node.is_element_node
        ]
        self.muted = frozenset(words(node.text()) for node, place in self._ruled if place is Region.NEVER)
        self.unannouncing = frozenset[str]()
        self._kinds = [Region.UNSURE]  # by region; the first is the whole page
        self._only_at_edge: set[int] = set()
        self._regions: dict[int, int] = {}  # by element
        self._link_regions: dict[int, int] = {}

    def line_regions(self, shown: list[tuple[str, LexborNode]], selected: bool) -> bytes:
        """`shown` has the elements whose text is compared, each with the marks that go before it. Alters the tree."""
        self._divide(selected)
        text = BREAK.join(before + _mark(self._region(node)) + node.text() for before, node in shown)
        rows = _regions_by_line(text)
        if self._only_at_edge:
            prose = [n for n, (regions, row) in enumerate(rows) if 0 in regions and len(row.strip()) >= PROSE]
            for regions, _ in rows[prose[0] : prose[-1]] if prose else []:
                for region in self._only_at_edge.intersection(regions):
                    self._kinds[region] = Region.UNSURE
        if all(row[0] == HEADING or self._greatest(regions) is Region.TEMPLATE for regions, row in rows):
            # With nothing but headings beside it, the menu is what the page is about.
            self._kinds = [Region.UNSURE if place is Region.TEMPLATE else place for place in self._kinds]
        greatest = {regions: self._greatest(regions) for regions in {regions for regions, _ in rows}}
        return bytes([greatest[regions] for regions, _ in rows])

    def link_region(self, node: LexborNode, href: str) -> Region:
        """Only after `line_regions`."""
        place = self._kinds[self._link_regions.get(node.mem_id) or self._region(node)]
        if place in _RULED or place is Region.TEMPLATE:
            return place
        # A link within the page says nothing but its label, which is judged as text.
        return Region.TEMPLATE if href.startswith("#") or node.mem_id in self._unseen else place

    def is_template(self, node: LexborNode) -> bool:
        """Only after `line_regions`."""
        return self._kinds[self._region(node)] <= Region.TEMPLATE

    def _divide(self, selected: bool) -> None:
        opened: dict[int, tuple[LexborNode, Region]] = {}
        at_edge = set()
        if selected:
            self._kinds[0] = Region.RULED
        else:
            template = Template(self._root)
            opened |= {node.mem_id: (node, Region.CODE) for node in self._root.css("pre")}
            opened |= {node.mem_id: (node, Region.MAIN) for node in template.mains}
            parts = template.parts()
            for part in parts:
                opened[part.node.mem_id] = part.node, Region.TEMPLATE
                if part.only_at_edge:
                    at_edge.add(part.node.mem_id)
            self.unannouncing = announcements.unannouncing(self._root, [part.node for part in parts])
            for node in announcements.alerts(self._root):
                opened[node.mem_id] = node, Region.ALERT
        opened |= {node.mem_id: (node, place) for node, place in self._ruled}
        # From the outside in, since only a rule or an alert reaches into the template, and only a rule into a rule's.
        for node, place in sorted(opened.values(), key=lambda pair: sum(1 for _ in self._lineage(pair[0]))):
            outer = self._region(self._parent(node))
            is_alert = place is Region.ALERT and self._kinds[outer] is Region.TEMPLATE
            if place in _RULED or is_alert or self._kinds[outer] in (Region.UNSURE, Region.MAIN, Region.ALERT):
                region = self._regions[node.mem_id] = len(self._kinds)
                self._kinds.append(place)
                if node.mem_id in at_edge and place is Region.TEMPLATE:
                    self._only_at_edge.add(region)
                # Finding links from above is quicker than going up from each. Inner regions come later.
                self._link_regions |= dict.fromkeys([link.mem_id for link in node.css("a")], region)
                if node.first_child is not None:
                    node.first_child.insert_before(_mark(region))
                    node.insert_child(_mark(outer))

    def _greatest(self, regions: tuple[int, ...]) -> Region:
        return max(self._kinds[region] for region in regions)

    def _region(self, node: LexborNode | None) -> int:
        region, passed = 0, []
        while node is not None:
            if node.mem_id in self._regions:
                region = self._regions[node.mem_id]
                break
            passed.append(node.mem_id)
            node = self._parent(node)
        self._regions.update(dict.fromkeys(passed, region))
        return region

    def _lineage(self, node: LexborNode | None) -> Iterator[LexborNode]:
        while node is not None:
            yield node
            node = self._parent(node)

    def _parent(self, node: LexborNode) -> LexborNode | None:
        return node.parent or self._homes.get(node.mem_id)


def _regions_by_line(text: str) -> list[tuple[tuple[int, ...], str]]:
    """Each line, after the regions that have a word in it."""
    rows: list[tuple[tuple[int, ...], str]] = []
    current = (0,)
    for row in raw_lines(text):
        if EDGE not in row:
            rows.append((current, row))
            continue
        pieces = row.split(EDGE)
        regions = [*current, *map(int, pieces[1::2])]
        current = (regions[-1],)
        if worded := tuple(region for region, piece in zip(regions, pieces[::2], strict=True) if piece.strip()):
            rows.append((worded, row))
    return rows


def _mark(region: int) -> str:
    return f"{EDGE}{region}{EDGE}"
