"""The shown elements of a parsed page, whose text has marks in it."""

import re
from collections.abc import Callable, Iterable, Sequence

from selectolax.lexbor import LexborNode

from crawler.content.text import EDGE, words

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

Run = list[LexborNode]  # the siblings that make one record: most often a single element

_REGION_MARK = re.compile(rf"{EDGE}\d+{EDGE}")


def unmarked(text: str) -> str:
    return words(_REGION_MARK.sub("", text) if EDGE in text else text)


def text_of(node: LexborNode) -> str:
    return unmarked(node.text())


def children(node: LexborNode) -> list[LexborNode]:
    return [child for child in node.iter() if child.is_element_node]


def classes(node: LexborNode) -> list[str]:
    return (node.attributes.get("class") or "").split()


def first_in(run: Iterable[LexborNode], selector: str) -> LexborNode | None:
    return next(filter(None, (node.css_first(selector) for node in run)), None)


def links_in(run: Sequence[LexborNode], resolve: Callable[[str], str | None]) -> list[tuple[str, LexborNode]]:
    """Each with the page that it leads to."""
    links = (link for node in run for link in node.css("a[href]"))
    return [(target, link) for link in links if (target := resolve(link.attributes["href"] or ""))]
