"""What one body says, whatever its format."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.content.layout import Layout
from crawler.content.text import BREAK, Line

RawLink = tuple[str, str, str]  # href as written, label, rel


class Region(IntEnum):
    """What stands in two places takes the greater."""

    NEVER = 0  # a rule says that it never matters
    TEMPLATE = 1
    UNSURE = 2
    MAIN = 3
    ALERT = 4  # it says that it announces something
    CODE = 5  # preformatted, so that its typography has meaning
    ALWAYS = 6  # not HTML, so that nothing says otherwise
    RULED = 7  # selected, or a rule says that it always matters


@dataclass(frozen=True)
class Shown:
    """What is compared of an HTML page, as elements."""

    tops: list[LexborNode]
    is_template: Callable[[LexborNode], bool]
    named: list[LexborNode] | None  # the items, where the watch names them


@dataclass
class Extract:
    """Select and ignore rules narrow it to `region`, if there are any."""

    title: str = ""
    text: str = ""
    links: Iterable[RawLink] = ()
    base: str = ""
    region: "Extract | None" = None
    closed: int = 0  # of the compared panels, those that a reader has to open first
    has_password: bool = False
    has_scripts: bool = False
    has_controls: bool = False  # such as a button
    canonical: str = ""  # as written
    noindex: bool = False
    sections: Sequence[str] = ()  # the ids of its headings and the like
    matched: tuple[str, ...] = ()  # the selectors that found something
    forwards: bool = False  # whether a meta refresh leads on to another address
    cut_off: bool = False  # whether the document ends before its own end
    line_regions: bytes | None = None  # of the compared lines, if asked for
    layout: Layout = field(default_factory=Layout)
    muted: frozenset[str] = frozenset()
    unannouncing: frozenset[str] = frozenset()
    link_regions: Iterable[Region] = ()  # of the compared links, in their order
    lines: Iterable[Line] | None = None  # where they know more than the marks in the text do; may be read only once
    ordered: bool = False  # whether its items already stand in an order of their own, for a watch that ignores order
    # What its lists are found in, by format.
    shown: Shown | None = None
    parts: Sequence[tuple[tuple[str | int, ...], Any]] = ()  # of JSON: values with their paths
    entries: Sequence[tuple[str, str, int]] = ()  # of a feed: the link, the id and the first line of each


def of_lines(lines: list[Line], ordered: bool = False) -> Extract:
    return Extract(text=BREAK.join(line.text for line in lines), lines=lines, ordered=ordered)
