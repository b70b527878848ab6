"""Shorten labels so that they still differ."""

import re
from collections import Counter

from webdelta.text import clipped

# A word and what follows it. Scripts without spaces go by the character.
_WORD = re.compile(r"(?s)(?:[^\W\u0e00-\u0eff\u2e80-\ud7ff]+|.)\W*")


def told_apart(labels: list[str], width: int) -> list[str]:
    """Labels that would be cut alike lose the words that they share instead. Any that are still alike get numbers."""
    short = []
    for label in labels:
        alike = [other for other in labels if clipped(other, width) == clipped(label, width)]
        short.append(_own_words(label, alike, width) if len(set(alike)) > 1 else clipped(label, width))
    met = Counter[str]()
    numbered = []
    for text in short:
        met[text] += 1
        numbered.append(f"{clipped(text, width - 5)} ({met[text]})" if short.count(text) > 1 else text)
    return numbered


def _own_words(label: str, alike: list[str], width: int) -> str:
    """The words that the others lack, then the first words, then those around its own, while there is room."""
    words = _WORD.findall(label[:1000])
    shared = set.intersection(*(set(map(str.strip, _WORD.findall(other))) for other in alike))
    own = [index for index, word in enumerate(words) if word.strip() not in shared] or [len(words) - 1]

    def written(kept: set[int]) -> str:
        parts = []
        for index, word in enumerate(words):
            if index in kept:
                parts.append(word)
            elif index == 0 or index - 1 in kept:
                parts.append("… ")
        return "".join(parts).strip()

    kept = set(own)
    for index in sorted(range(len(words)), key=lambda n: (n > 1, min(abs(n - other) for other in own))):
        if len(written(kept | {index})) > width:
            break
        kept.add(index)
    return clipped(written(kept), width)
