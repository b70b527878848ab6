"""Where each line of an HTML page stands in its markup: the block elements around it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.content.text import BREAK, CLOSE, OPEN, PREFORMATTED, visible

MAX_NAME = 100  # characters

_PREFORMATTED_BLOCK = re.compile(rf"{PREFORMATTED}[^{BREAK}]*")
_LINE = re.compile(rf"\S[^{BREAK}{OPEN}{CLOSE}]*")
_AS_BRACKETS = str.maketrans(OPEN + CLOSE, "()")


class Layout(NamedTuple):
    """The nesting of a page's block elements. It is empty where that is not known."""

    names: tuple[str, ...] = ()  # of the elements in their order, such as `ul#jobs.plain`
    nesting: str = ""  # a pair of brackets for each element, and a dot for each line

    def places(self) -> list[tuple[str, ...]]:
        """For each line, the elements around it. One that follows siblings of its name is counted, as in `li[2]`."""
        names, path, siblings, found = iter(self.names), list[str](), [Counter[str]()], []
        for mark in self.nesting:
            if mark == "(":
                name = next(names)
                siblings[-1][name] += 1
                path.append(name if siblings[-1][name] == 1 else f"{name}[{siblings[-1][name]}]")
                siblings.append(Counter())
            elif mark == ")":
                path.pop()
                siblings.pop()
            else:
                found.append(tuple(path))
        return found

    def of_lines(self, kept: Iterable[bool]) -> "Layout":
        """With only those lines that are `kept`."""
        if not self.nesting:
            return self
        first, *rest = self.nesting.split(".")
        parts = (f".{part}" if is_kept else part for is_kept, part in zip(kept, rest, strict=True))
        return self._replace(nesting=first + "".join(parts))


def layout_of(text: str, elements: list[LexborNode], lines: int) -> Layout:
    """`text` has an OPEN and a CLOSE mark for each of the `elements`, unless the page has such characters itself."""
    text = visible(text)
    if PREFORMATTED in text:
        text = _PREFORMATTED_BLOCK.sub(lambda block: block[0].replace("\n", BREAK), text)
    nesting = "".join(_LINE.sub(".", text).translate(_AS_BRACKETS).split())
    if nesting.count(".") == lines and nesting.count("(") == nesting.count(")") == len(elements):
        return Layout(tuple(map(_name, elements)), nesting)
    return Layout()


def _name(node: LexborNode) -> str:
    name, attributes = node.tag or "", node.attributes
    if not attributes:
        return name
    if id := attributes.get("id"):
        name += f"#{id}"
    if classes := attributes.get("class"):
        name = ".".join([name, *classes.split()])
    return name[:MAX_NAME]
