"""Visible text, as one string in which control characters mark the structure.

Python counts the marks as white space, so `words` needs no step to drop them.
"""

import unicodedata
from typing import NamedTuple

BREAK = "\x1e"  # between blocks
HEADING = "\x1f"  # at the start of a block, once for each level
PREFORMATTED = "\x1d"  # at the start of a block whose line breaks show
OPEN, CLOSE = "\x0b", "\x1c"  # around a block element, each just before a BREAK
EDGE = "\x01"  # on both sides of the number of the region that the text after it is in
CELL = "|"  # between the cells of a row in a document's table, as a word of its own

_INVISIBLE = "\x00\xad\u200b\u2060\ufeff"


class Line(NamedTuple):
    """The text of one block of a page."""

    text: str
    level: int = 0  # of a heading
    where: tuple[str, ...] = ()  # such as its path in JSON, or its row
    columns: tuple[str, ...] = ()  # the names of a row's cells


def words(text: str) -> str:
    return " ".join(_as_shown(text).split())


def squeezed(text: str) -> str:
    """Without any white space."""
    return "".join(text.split())


def lines(text: str) -> list[Line]:
    found = []
    for block in filter(str.strip, _as_shown(text).split(BREAK)):
        if block[0] == PREFORMATTED:
            found += [Line(" ".join(part.split())) for part in filter(str.strip, block.split("\n"))]
        else:
            found.append(Line(" ".join(block.split()), len(block) - len(block.lstrip(HEADING))))
    return found


def headings(text: str) -> list[Line]:
    return lines(BREAK.join(block for block in text.split(BREAK) if block.startswith(HEADING)))


def raw_lines(text: str) -> list[str]:
    """One for each of `lines`, with its marks and white space still in it. Several times quicker."""
    blocks = list(filter(str.strip, visible(text).split(BREAK)))
    if PREFORMATTED not in text:
        return blocks
    found: list[str] = []
    for block in blocks:
        found += filter(str.strip, block.split("\n")) if block[0] == PREFORMATTED else [block]
    return found


def encodable(text: str) -> str:
    """Some formats can spell half of a surrogate pair, which no store takes."""
    return text.encode(errors="replace").decode()


def _as_shown(text: str) -> str:
    if text.isascii() and "\x00" not in text:
        return text
    return unicodedata.normalize("NFC", visible(text))


def visible(text: str) -> str:
    for character in _INVISIBLE:
        if character in text:  # many times quicker than replacing nothing
            text = text.replace(character, "")
    return text
