"""What kind of edit it is, by its words alone: a price, a number, a negation, a mended typo."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable

from rapidfuzz.distance import OSA

from crawler.content.boilerplate import PRICE
from crawler.content.numerals import dates_in, numbers_in
from crawler.words import run_on, spaced
from graphstore.records import Edit
from webdelta.changes import vocabulary

FEW_WORDS = 12  # that came or went. In more, a number or a "not" is there by the way
MANY_WORDS = 30
NEAR = 30  # characters of context
LONGEST = 5000  # characters of a side that are looked at

# Each of these can turn a sentence's meaning round.
DECISIVE = frozenset(["price", "negation", "number", "obligation", "date"])
ANNOUNCEMENT = "announcement"  # outside the main content

_WORD = re.compile(r"\w+")


def changed_words(edit: Edit) -> int:
    deleted, inserted = (Counter(_words(text)) for text in (edit.deleted, edit.inserted))
    return (deleted - inserted).total() + (inserted - deleted).total()


def signals_of(edit: Edit, is_used: Callable[[str], bool] = lambda word: False) -> list[str]:
    """`is_used` says whether the new page has a word, which is then no typo. An ordinary rewording is `wording`."""
    count = changed_words(edit)
    if count >= MANY_WORDS:
        return ["rewrite" if edit.deleted and edit.inserted else "addition" if edit.inserted else "removal"]
    old, new = (
        run_on([edit.before[-NEAR:], text[:LONGEST], edit.after[:NEAR]]) for text in (edit.deleted, edit.inserted)
    )
    found = _of_numbers(edit, old, new, count)
    if not found and _is_typo(edit, is_used):
        return ["typo"]
    if count <= FEW_WORDS and found not in (["stamp"], ["date"]):  # "May" is a month too
        found += ["negation"] * (len(vocabulary.NEGATION.findall(old)) != len(vocabulary.NEGATION.findall(new)))
        found += ["obligation"] * (_obligations(old) != _obligations(new))
    return found or ["wording"]


def _of_numbers(edit: Edit, old: str, new: str, count: int) -> list[str]:
    before, after = numbers_in(edit.deleted[:LONGEST]), numbers_in(edit.inserted[:LONGEST])
    if [one[2:] for one in dates_in(old)] != [one[2:] for one in dates_in(new)] and count <= FEW_WORDS:
        return ["stamp" if vocabulary.REVISED.search(edit.before[-2 * NEAR :] + " " + edit.after) else "date"]
    if sorted(before) == sorted(after):
        return []
    close = (run_on([edit.before[-4:], text, edit.after[:4]]) for text in (edit.deleted, edit.inserted))
    if any(map(PRICE.search, close)):
        return ["price"]
    return ["number"] if (before and after) or count <= FEW_WORDS // 3 else []


def _obligations(text: str) -> list[str]:
    """ "Cannot" is a "can" with a negation."""
    return vocabulary.OBLIGATION.findall(text.casefold().replace("cannot", "can"))


def _is_typo(edit: Edit, is_used: Callable[[str], bool]) -> bool:
    deleted, inserted = _words(edit.deleted), _words(edit.inserted)
    if "".join(deleted) == "".join(inserted):
        return not any(map(str.isdigit, edit.deleted))  # as in "1.5" and "15"
    if not inserted:  # a doubled word
        return deleted in (_words(edit.before)[-1:], _words(edit.after)[:1])
    pairs = [(old, new) for old, new in zip(deleted, inserted, strict=False) if old != new]
    return len(deleted) == len(inserted) and all(_is_misspelt(old, new) and not is_used(old) for old, new in pairs)


def _is_misspelt(old: str, new: str) -> bool:
    if not (old + new).isalpha() or min(len(old), len(new)) < 2:
        return False
    is_swap = sorted(old) == sorted(new)
    for kind in (vocabulary.NEGATION, vocabulary.OBLIGATION):
        # "Now" and "not" are both words, and so are "eine" and "keine".
        if kind.fullmatch(old) or (kind.fullmatch(new) and not is_swap and (len(new) < 5 or old[0] != new[0])):
            return False
    most = 2 if len(new) >= 8 and old[:2] == new[:2] else 1
    return _bare(old) == _bare(new) or OSA.distance(old, new) <= most


def _bare(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))


def _words(text: str) -> list[str]:
    return _WORD.findall(spaced(text[:LONGEST].casefold()))
