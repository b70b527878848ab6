"""The elements of a page by number, and for each a selector that should outlast the page's next edit."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler.content.selectors import ancestors, found
from crawler.content.text import squeezed
from crawler.content.visibility import NEVER_SHOWN, hidden_in, parsed
from cypher.selectors import on_page

# A name with a run of digits in it was probably made up by a program, and will be another after the next build.
_LASTING = re.compile(r"(?!.*\d\d\d)[A-Za-z_][A-Za-z0-9_-]{0,60}")
_NAMED = re.compile(r"[#.\[]")
_LEAD = re.compile(r'([^\d"]{4,60}?) ?\d')
_DEEPEST = 12  # steps of a selector


class Parts:
    """The parser is the one that applies a watch's rules, so a selector from here finds the same there."""

    def __init__(self, markup: str) -> None:
        self._tree = parsed(markup)
        self.body = self._tree.body or self._tree.root
        self._hidden = {node.mem_id for node in hidden_in(self._tree)}
        self.nodes = [node for node in self.body.traverse() if node.is_element_node] if self.body else []
        self.numbers = {node.mem_id: number for number, node in enumerate(self.nodes)}

    def is_shown(self, node: LexborNode) -> bool:
        return node.tag not in NEVER_SHOWN and node.mem_id not in self._hidden

    def matching(self, selector: str) -> list[int]:
        nodes = found(self._tree.root, selector) if self._tree.root else []
        return [self.numbers[node.mem_id] for node in nodes if node.mem_id in self.numbers]

    def around(self, number: int) -> int | None:
        """The nearest part that holds more text than this one."""
        node, length = self.nodes[number], len(squeezed(self.nodes[number].text()))
        while node.parent and node.parent.mem_id in self.numbers:
            node = node.parent
            if len(squeezed(node.text())) > length:
                return self.numbers[node.mem_id]
        return None

    def holding(self, text: str) -> int | None:
        """The smallest part that has this text, unless that is the whole page."""
        wanted, node = squeezed(text), self.body
        while node and wanted:
            children = (child for child in node.iter() if child.is_element_node and self.is_shown(child))
            inner = next((child for child in children if wanted in squeezed(child.text())), None)
            if inner is None:
                return self.numbers[node.mem_id] or None
            node = inner
        return None

    def selector(self, number: int) -> str:
        node: LexborNode | None = self.nodes[number]
        path: list[str] = []
        while node and node.mem_id in self.numbers and len(path) < _DEEPEST:
            names = list(_names(node))
            # A path through descendants survives a new wrapper, which one through children does not.
            options = [" ".join([name, *path[-1:]]) for name in names] + [" > ".join([name, *path]) for name in names]
            for option in options:
                if self.matching(option) == [number]:
                    return option
            path.insert(0, _among_siblings(node, names))
            if self.matching(" > ".join(path)) == [number]:
                break
            node = node.parent
        return " > ".join(path)

    def alike(self, number: int) -> str:
        """For the record that a part belongs to: the part itself or one around it, whichever has the most like it."""
        lineage = [
            node for node in (self.nodes[number], *ancestors(self.nodes[number])) if self.numbers.get(node.mem_id)
        ]
        options = [(len(_like(node)), node) for node in lineage if node.tag not in ("td", "th", "dd", "span")]
        # Of several that repeat, the innermost that holds more than a line is the record.
        records = [
            node for count, node in options if count > 1 and (node.tag in ("tr", "li", "dt") or len([*node.iter()]) > 1)
        ]
        node = records[0] if records else max(options, key=lambda one: one[0], default=(0, self.nodes[number]))[1]
        own = _shared_name(node)
        if "." in own or node.parent is None or not self.numbers.get(node.parent.mem_id):
            return own
        return f"{self.selector(self.numbers[node.parent.mem_id])} > {own}"

    def ignore_rule(self, number: int, url: str) -> str:
        """A part with a name of its own is the same part on every page. Any other is ignored only on this one."""
        selector = self.selector(number)
        if ":nth-" not in selector and _NAMED.search(selector.split()[-1]):
            return selector
        # Unlike its position, the words before a number outlast a new paragraph above it.
        node = self.nodes[number]
        lead = _LEAD.match(" ".join(node.text().split()))
        by_words = lead and f'//{node.tag}[starts-with(normalize-space(), "{lead[1]}")]'
        is_sure = by_words and str(node.tag).isalnum() and self.matching(by_words) == [number]
        return on_page(url, by_words if by_words and is_sure else selector)


def _names(node: LexborNode) -> Iterator[str]:
    """The most telling first."""
    attributes = node.attributes
    if _LASTING.fullmatch(id := attributes.get("id") or ""):
        yield f"#{id}"
    if _LASTING.fullmatch(meaning := attributes.get("itemprop") or ""):
        yield f'[itemprop="{meaning}"]'
    tag = str(node.tag) if re.fullmatch(r"[a-z][a-z0-9-]*", str(node.tag)) else "*"
    yield from (f"{tag}.{name}" for name in (attributes.get("class") or "").split()[:4] if _LASTING.fullmatch(name))
    yield tag


def _shared_name(node: LexborNode) -> str:
    """Its tag, with the class that the most of its siblings have too."""
    siblings = [one for one in node.parent.iter() if one.tag == node.tag] if node.parent else [node]
    counts = Counter(name for one in siblings for name in _names(one) if "." in name)
    *names, tag = _names(node)
    classed = max((name for name in names if "." in name), key=counts.__getitem__, default=tag)
    return classed if 2 * counts[classed] > len(siblings) or counts[classed] > 1 else tag


def _like(node: LexborNode) -> list[LexborNode]:
    """The siblings that are built as it is, itself included."""
    name, inside = _shared_name(node), {child.tag for child in node.iter() if child.is_element_node}
    siblings = (one for one in node.parent.iter() if one.is_element_node) if node.parent else ()
    return [
        one for one in siblings if name in _names(one) and (not inside or inside & {child.tag for child in one.iter()})
    ]


def _among_siblings(node: LexborNode, names: list[str]) -> str:
    siblings = [one for one in node.parent.iter() if one.is_element_node] if node.parent else [node]
    taken = {name for one in siblings if one.mem_id != node.mem_id for name in _names(one)}
    if own := next((name for name in names if name not in taken and name != "*"), None):
        return own
    alike = [one.mem_id for one in siblings if names[-1] in (one.tag, "*")]
    return f"{names[-1]}:nth-{'child' if names[-1] == '*' else 'of-type'}({alike.index(node.mem_id) + 1})"
