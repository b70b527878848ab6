"""XML as lines of text, each of which knows its path. Attributes and empty elements are text too."""

import re
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import chain
from xml.etree.ElementTree import Element, tostring

from defusedxml.ElementTree import iterparse

from crawler.content import selectors
from crawler.content.text import Line, words

_DECLARATION = re.compile(r"\A\s*(?:<\?xml\s[^>]*>)?")
_OF_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}"


def undeclared(markup: str) -> str:
    """The text is decoded already, so the encoding that it declares no longer holds."""
    return _DECLARATION.sub("", markup)


class Xml:
    """Elements of a default namespace go by their bare names, as they are written."""

    def __init__(self, markup: str) -> None:
        events = iterparse(StringIO(undeclared(markup)), ("start-ns",))
        declared: list[tuple[str, str]] = [pair for _, pair in events]
        self.root: Element = events.root  # type: ignore[attr-defined]
        defaults = {uri for prefix, uri in declared if not prefix}
        self._prefixes = {prefix: uri for prefix, uri in declared if uri not in defaults}
        for element in self.root.iter() if defaults else ():
            if element.tag[1:].rpartition("}")[0] in defaults:
                element.tag = _bare(element.tag)

    def find(self, path: str) -> list[selectors.Match]:
        return list(selectors.find(self.root, path, self._prefixes))

    def markup(self) -> str:
        return tostring(self.root, "unicode")

    def remove(self, matches: Sequence[selectors.Match]) -> None:
        parents = self._parents()
        for element, text, attribute in matches:
            if element is None:
                continue
            if attribute:
                element.attrib.pop(attribute, None)
            elif text is not None:
                element.text = "" if element.text == text else element.text
                for child in element:
                    child.tail = "" if child.tail == text else child.tail
            elif parent := parents.pop(element, None):
                _take_out(parent, element)

    def lines(self, matches: Sequence[selectors.Match] | None = None, any_order: bool = False) -> list[Line]:
        if matches is None:
            return _lines(self.root, "", any_order)
        parents, groups = self._parents(), []
        chosen = {element for element, text, _ in matches if text is None}
        for element, text, attribute in dict.fromkeys(matches):
            lineage = list(_lineage(element, parents))
            if lineage and lineage[-1] is not self.root:
                continue  # it is ignored
            if not chosen.isdisjoint(lineage[text is None :]):
                continue
            path = "".join(f"/{_bare(one.tag)}" for one in reversed(lineage))
            if element is not None and text is None:
                groups.append(_lines(element, path.rpartition("/")[0], any_order))
            elif said := words(str(text)):
                groups.append([Line(said, where=(f"{path}/@{_bare(attribute)}" if attribute else path or "/",))])
        return _joined(groups, any_order)

    def _parents(self) -> dict[Element, Element]:
        return {child: parent for parent in self.root.iter() for child in parent}


def _lines(element: Element, above: str, any_order: bool) -> list[Line]:
    name = _bare(element.tag)
    where = (f"{above}/{name}",)
    named = [f"{_bare(key)}: {value}" for key, value in sorted(element.items()) if not key.startswith(_OF_SCHEMA)]
    is_empty = not len(element) and not (element.text or "").strip()
    own = [" ".join([name, *named]) if named or is_empty else "", element.text or ""]
    groups = [
        [*_lines(child, where[0], any_order), *([Line(tail, where=where)] if (tail := words(child.tail or "")) else [])]
        for child in element
    ]
    return [Line(text, where=where) for text in map(words, own) if text] + _joined(groups, any_order)


def _joined(groups: list[list[Line]], any_order: bool) -> list[Line]:
    return list(chain.from_iterable(sorted(groups) if any_order else groups))


def _lineage(element: Element | None, parents: dict[Element, Element]) -> Iterator[Element]:
    while element is not None:
        yield element
        element = parents.get(element)


def _take_out(parent: Element, element: Element) -> None:
    """The text after it stays."""
    if (element.tail or "").strip():
        place = list(parent).index(element)
        if place:
            parent[place - 1].tail = f"{parent[place - 1].tail or ''} {element.tail}"
        else:
            parent.text = f"{parent.text or ''} {element.tail}"
    parent.remove(element)


def _bare(name: str) -> str:
    return name.rpartition("}")[2]
