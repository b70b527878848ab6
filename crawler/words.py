"""Words in the scripts that put no spaces between them. Each character counts as one, and so does a run of katakana."""

import re
from collections.abc import Iterable, Iterator

GLUE = "\u2060"  # starts a word that had no space before it. No text that was read holds one.

# Thai, Lao, Myanmar, Khmer; CJK punctuation, kana, ideographs, full-width punctuation.
_LETTERS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01\uff08\uff09\uff0c\uff1a\uff1f"
)
_LETTERS += "\U00020000-\U0003ffff"
_MARKS = "\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb3-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b4-\u17d3\u3099\u309a"
_ANY = re.compile(f"[{_LETTERS}]")
_WORD = re.compile(rf"[\u30a1-\u30fa\u30fc]+|[{_LETTERS}][{_MARKS}]*|[^\s{_LETTERS}]+")


def pieces_in(text: str) -> Iterator[re.Match[str]]:
    return _WORD.finditer(text)


def is_one_word(text: str) -> bool:
    return bool(_WORD.fullmatch(text))


def spaced(text: str) -> str:
    if text.isascii() or not _ANY.search(text):
        return text
    return " ".join(f" {GLUE}".join(_WORD.findall(run)) for run in text.split(" "))


def unspaced(text: str) -> str:
    return text.replace(f" {GLUE}", "").lstrip(GLUE) if GLUE in text else text


def run_on(parts: Iterable[str]) -> str:
    """Join runs of words as they stood."""
    text = ""
    for part in filter(None, parts):
        text += part if not text or _ANY.search(text[-1] + part[0]) else f" {part}"
    return text
