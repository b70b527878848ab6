"""A new sentence in the template matters, unless it is a link, a control, a question, or an old one in other words."""

import re
from functools import cached_property

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from crawler.content.announcements import has_stop, is_sentence
from crawler.content.extract import Region
from crawler.content.text import squeezed
from webdelta.changes.pair import Pair
from webdelta.changes.word_diff import Span

REWORDED = 70  # percent of their characters that two lines share, if one is the other in new words
_QUESTION = re.compile(r"[^.!?。！？]{1,200}[?？]")


class Announcements:
    """Finds them among the edits of one page."""

    def __init__(self, pair: Pair) -> None:
        self._words = pair.word_diff.new
        self._old, self._new = pair.old.regions, pair.new.regions

    def are_in(self, span: Span) -> bool:
        old_start, old_end, start, end = span
        words = self._words
        lines = [n for n in sorted(words.lines_of(start, end)) if start < end and self._new.lines[n] != Region.NEVER]
        if len(lines) == 1 and old_start == old_end:
            if self._is_banner_link(lines[0]):
                return True
            if not (words.starts_line(start) and words.starts_line(end)):
                added = words.text(start, end)  # to a line that was there
                return has_stop(added) and self._is_new_sentence(added)
        texts = (self._new.texts[n] for n in lines)
        return any(self._is_new_sentence(text) and not self._is_reworded(text) for text in texts)

    def _is_new_sentence(self, text: str) -> bool:
        letters = squeezed(text)
        if not is_sentence(text) or letters in self._before or any(letters in part for part in self._silent):
            return False
        return is_sentence(_QUESTION.sub("", _without(text, self._silent)))

    def _is_reworded(self, text: str) -> bool:
        return bool(extractOne(text, self._lost, scorer=ratio, score_cutoff=REWORDED))

    def _is_banner_link(self, number: int) -> bool:
        """A sentence that is a link, above the content, and not one of a list of headlines."""
        texts = self._new.texts
        letters = squeezed(texts[number])
        first_own = next((n for n, region in enumerate(self._new.lines) if region > Region.TEMPLATE), 0)
        if number >= first_own or letters in self._before or any(letters in t for t in self._new.unannouncing):
            return False
        near = texts[max(number - 1, 0) : number + 2]
        return [text for text in near if squeezed(text) in self._labels and is_sentence(text)] == [texts[number]]

    @cached_property
    def _lost(self) -> list[str]:
        return list(set(self._old.texts) - set(self._new.texts))

    @cached_property
    def _before(self) -> str:
        return squeezed("".join(self._old.texts))

    @cached_property
    def _labels(self) -> set[str]:
        return {squeezed(label) for _, label in self._new.links if label}

    @cached_property
    def _silent(self) -> list[str]:
        return sorted(self._labels | self._new.unannouncing, key=len, reverse=True)


def _without(text: str, parts: list[str]) -> str:
    """The `parts` have no white space, and are found whatever white space the text has in them."""
    places = [place for place, character in enumerate(text) if not character.isspace()]
    letters, characters = squeezed(text), list(text)
    for part in parts:
        if (start := letters.find(part)) >= 0:
            for place in places[start : start + len(part)]:
                characters[place] = " "
    return "".join(characters)
