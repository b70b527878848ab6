"""Where in a change a search has found its words."""

from collections.abc import Sequence
from itertools import accumulate

from graphstore.inbox_fields import folded, searched_parts
from graphstore.records import Change

AROUND = 60  # characters


def hit_of(change: Change, terms: Sequence[str], near: str) -> tuple[str, str, str] | None:
    """None if they are only in its title or address. `near` is the searched text around the first term.

    That has lost its capitals and accents, so it is used only where the change keeps just the start of its text.
    """
    *parts, title, url = searched_parts(change)
    for term in terms:
        for text in parts:
            if term in folded(text):
                return _around(text, term)
        if term == terms[0] and term not in folded(f"{title} {url}") and term in near:
            return _around(next(line for line in near.split("\n") if term in line), term)
    return None


def _around(text: str, term: str) -> tuple[str, str, str]:
    # Folding may make a character longer or shorter.
    ends = list(accumulate(len(folded(character)) for character in text))
    found = folded(text).index(term)
    start = next((n for n, end in enumerate(ends) if end > found), 0)
    end = next((n + 1 for n, end in enumerate(ends) if end >= found + len(term)), len(text))
    before = text[:start] if start <= AROUND else "…" + text[start - AROUND : start].split(" ", 1)[-1]
    after = text[end:] if len(text) - end <= AROUND else text[end : end + AROUND].rsplit(" ", 1)[0] + "…"
    return before, text[start:end], after
