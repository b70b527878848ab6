"""XPath 1.0, which has no function that reads a file."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree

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
