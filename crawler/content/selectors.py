"""What a selector finds in an HTML page. One that starts with `$` is a JSONPath, and with `/` or `(` an XPath."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement

from selectolax.lexbor import LexborNode

from crawler.content import json_text
from crawler.content.json_text import is_json_path
from crawler.content.text import BREAK, PREFORMATTED

_PREFIX = re.compile(r""""[^"]*"|'[^']*'|(?<![\w.-])([^\W\d][\w.-]*):(?!:)""")
_STEP_AFTER_BRACKET = re.compile(r"""("[^"]*"|'[^']*')|\)(?=\s*/)""")


class Match(NamedTuple):
    """An element, one of its texts or attributes, or with no element a computed value."""

    element: Element | None
    text: str | float | bool | None = None
    attribute: str = ""


def is_xpath(selector: str) -> bool:
    return selector.startswith(("/", "("))


def find(root: Element, path: str, prefixes: Mapping[str, str]) -> Iterator[Match]:
    """A prefix that the document does not declare is taken for its default namespace, which `root` is without."""
    import elementpath as library  # slow to import

    path = _PREFIX.sub(lambda found: found[0] if found[1] in (None, "xml", *prefixes) else "", path)
    # The library takes no step after a bracket, though it does after a predicate.
    path = _STEP_AFTER_BRACKET.sub(lambda found: found[1] or ")[true()]", path)
    for one in library.XPath1Parser(dict(prefixes)).parse(path).select(library.XPathContext(ElementTree(root))):
        if isinstance(one, library.DocumentNode):
            yield Match(root)
        elif isinstance(one, library.ElementNode) and isinstance(one.value, Element):
            yield Match(one.value)
        elif isinstance(one, library.TextNode | library.AttributeNode) and one.parent:
            assert isinstance(one.parent.value, Element)
            yield Match(one.parent.value, one.string_value, one.name or "")
        elif not isinstance(one, library.XPathNode):
            yield Match(None, one if isinstance(one, float | int) else str(one))


EMBEDDED_JSON = 'script[type="application/ld+json" i], script[type="application/json" i]'


def applying(root: LexborNode, selectors: Iterable[str]) -> list[str]:
    """A JSONPath says nothing about a page that holds no JSON."""
    return [one for one in selectors if not is_json_path(one) or root.css_first(EMBEDDED_JSON)]


def found(root: LexborNode, selector: str, numeric: bool = False) -> list[LexborNode]:
    """A result that is no part of the text, such as an attribute, comes as a new element outside the tree."""
    if is_json_path(selector):
        matches = (one for value in embedded_json(root, EMBEDDED_JSON) for one in json_text.find(value, selector))
        return [_holding(root, json_text.spelt(value, numeric)) for _, value in matches]
    if not is_xpath(selector):
        return root.css(selector)
    top, nodes = _as_elements(root)
    results: list[LexborNode] = []
    for element, text, attribute in find(top, selector, {}):
        if element is None or attribute:
            results.append(_holding(root, json_text.spelt(text, numeric)))
        elif text is None:
            results.append(nodes[element])
        else:
            texts = (node for node in nodes[element].iter(include_text=True) if node.is_text_node)
            results += [node for node in texts if node.text() == text][:1] or [_holding(root, str(text))]
    return results


def outermost(root: LexborNode, selectors: Iterable[str]) -> list[LexborNode]:
    """Each once. Those of all the CSS selectors come first, in the order of the page."""
    others = [one for one in selectors if is_json_path(one) or is_xpath(one)]
    css = ", ".join(one for one in selectors if one not in others)
    nodes = {node.mem_id: node for one in filter(None, (css, *others)) for node in found(root, one)}
    return [node for node in nodes.values() if not any(above.mem_id in nodes for above in ancestors(node))]


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while node.parent is not None:
        node = node.parent
        yield node


def embedded_json(root: LexborNode, scripts: str) -> Iterator[object]:
    for script in root.css(scripts):
        if (value := json_text.leniently(script.text())) is not None:
            yield value


def _holding(root: LexborNode, text: str) -> LexborNode:
    node = root.parser.create_node("span")
    node.insert_child(f"{BREAK}{PREFORMATTED}{text}{BREAK}")
    return node


def _as_elements(root: LexborNode) -> tuple[Element, dict[Element, LexborNode]]:
    """The tree in the form that XPath libraries take, and the way back."""
    top = Element(str(root.tag))
    nodes, pending = {top: root}, [top]
    while pending:
        element = pending.pop()
        element.attrib.update((name, value or "") for name, value in nodes[element].attributes.items())
        for node in nodes[element].iter(include_text=True):
            if node.is_element_node:
                pending.append(SubElement(element, str(node.tag)))
                nodes[pending[-1]] = node
            elif node.is_text_node and len(element):
                element[-1].tail = (element[-1].tail or "") + node.text()
            elif node.is_text_node:
                element.text = (element.text or "") + node.text()
    return top, nodes
