"""Visible text, as one string in which control characters mark the structure.

Python counts the marks as white space, so `words` needs no step to drop them.
"""

import unicodedata
from typing import NamedTuple

BREAK = "\x1e"  # between blocks
HEADING = "\x1f"  # at the start of a block, once for each level
PREFORMATTED = "\x1d"  # at the start of a block whose line breaks show

_INVISIBLE = "\x00\xad\u200b\u2060\ufeff"


class Line(NamedTuple):
    text: str
    level: int = 0  # of a heading


def words(text: str) -> str:
    if not text.isascii() or "\x00" in text:
        for character in _INVISIBLE:
            text = text.replace(character, "")
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def lines(text: str) -> list[Line]:
    found = []
    for block in text.split(BREAK):
        level = len(block) - len(block.lstrip(HEADING))
        for part in block.split("\n") if block.startswith(PREFORMATTED) else [block]:
            if line := words(part):
                found.append(Line(line, level))
    return found
