"""What a selector in a predicate or a value finds in a page of any format."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler.content import json_text
from crawler.content.html import mark_structure
from crawler.content.page import Page
from crawler.content.selectors import ancestors, found, is_xpath, outermost
from crawler.content.text import words
from crawler.content.visibility import parsed
from crawler.content.xml_text import Xml

_STRUCK = 'del, s, strike, [style*="line-through" i], .line-through, .text-decoration-line-through'
_SPOKEN = ".screen-reader-text, .sr-only, .visually-hidden"


def texts(page: Page, selector: str, numeric: bool) -> list[str]:
    if not page.is_html:
        return _in_data(page, selector, numeric)
    root = _root(page)
    nodes = found(root, selector, numeric)
    mark_structure(root)
    return [words(node.text()) for node in nodes]


def values(page: Page, selector: str, numeric: bool) -> list[str]:
    """Their texts; for an element with none, such as `meta`, the attribute that holds its value."""
    if not page.is_html:
        return _in_data(page, selector, numeric)
    root = _root(page)
    nodes = found(root, selector, numeric)
    if numeric:
        nodes = _without_former_prices(root, nodes)
    for raised in root.css("sup"):
        # Raised cents must not run into the figure before them.
        if raised.text().strip().isdigit():
            raised.insert_before(" ")
    mark_structure(root)
    return [words(n.text()) or words(n.attributes.get("content") or n.attributes.get("value") or "") for n in nodes]


def attribute_values(page: Page, selector: str) -> Iterator[str]:
    """Of the selected elements and of those inside them."""
    if page.is_html:
        for node in outermost(_root(page), [selector]):
            yield from (value for element in node.traverse() for value in element.attributes.values() if value)
    elif page.is_xml and is_xpath(selector) and page.is_whole:
        for element, text, attribute in Xml(page.markup).find(selector):
            if attribute:
                yield str(text)
            elif element is not None:
                yield from (value for inner in element.iter() for value in inner.attrib.values())


def _root(page: Page) -> LexborNode:
    root = parsed(page.markup).root
    assert root is not None
    return root


def _in_data(page: Page, selector: str, numeric: bool) -> list[str]:
    results: list[object] = []
    if page.format.endswith("json") and json_text.is_json_path(selector):
        results += [value for _, value in json_text.find(json_text.leniently(page.markup), selector)]
    elif page.is_xml and is_xpath(selector) and page.is_whole:
        for element, text, _ in Xml(page.markup).find(selector):
            results.append(" ".join(element.itertext()) if element is not None and text is None else text)
    return [words(json_text.spelt(result, numeric)) for result in results]


def _without_former_prices(root: LexborNode, nodes: list[LexborNode]) -> list[LexborNode]:
    """What is struck out does not count, unless it is all that the selector names."""
    struck = {node.mem_id for node in root.css(_STRUCK)}
    standing = [node for node in nodes if not any(one.mem_id in struck for one in (node, *ancestors(node)))]
    for node in standing if struck else ():
        if node.css_first(_STRUCK):
            for part in node.css(f"{_STRUCK}, {_SPOKEN}"):
                part.decompose(recursive=False)
    return standing or nodes
