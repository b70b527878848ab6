"""What readers have taught a watch: that edits at one place do not matter, or that they do.

A place is known by several keys, and an edit that has one of them is at that place.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from crawler.content.extracted import Content
from crawler.content.numerals import shape
from graphstore.records import Change, Edit, Lesson, LinkChange
from webdelta.changes import importance
from webdelta.changes.addresses import destination
from webdelta.changes.edits import mark_links
from webdelta.changes.pair import Pair
from webdelta.changes.signals import DECISIVE
from webdelta.changes.word_diff import Span

TAUGHT = "taught"
AROUND = 3  # words on each side that mark a place within a line
SHORT_LINE = 14  # words. In a longer line, one side is not enough
SMALL_ELEMENT = 80  # words
LEVELS = 3  # of the markup around a line

Path = tuple[str, ...]


def apply(change: Change, pair: Pair, lessons: Sequence[Lesson]) -> set[Edit | LinkChange]:
    """Mark the edits and link changes that a lesson is about, the newest lesson first. Give those that matter."""
    places, found = Places(pair), set[Edit | LinkChange]()
    for number, span in pair.spans_among(change.edits):
        edit = change.edits[number]
        lesson = _lesson_at(places.of_edit(edit, span), lessons)
        if lesson and lesson.matters:
            change.edits[number] = importance.as_taught(edit)
            found.add(edit)
        elif lesson and not edit.why and _is_of_its_kind(edit, change.url, lesson, places.is_whole(span)):
            change.edits[number] = replace(edit, why=TAUGHT)
    for number, link in enumerate(change.links):
        if lesson := _lesson_at(places.of_link(link), lessons):
            change.links[number] = (
                importance.as_taught(link) if lesson.matters else replace(link, why=link.why or TAUGHT)
            )
            found.update([link] * lesson.matters)
    mark_links(change, pair, TAUGHT)
    return found


def _lesson_at(keys: list[str], lessons: Sequence[Lesson]) -> Lesson | None:
    return next((lesson for lesson in reversed(lessons) if not set(lesson.keys).isdisjoint(keys)), None)


def _is_of_its_kind(edit: Edit, url: str, lesson: Lesson, is_whole: bool) -> bool:
    """A typo that did not matter says nothing of a "not" at its place, nor one page's price of another's."""
    if "price" in edit.signals:
        return "price" in lesson.signals and url == lesson.url
    return is_whole or DECISIVE.intersection(edit.signals) <= set(lesson.signals)


class Places:
    """The keys of the places in one page."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._old, self._new = _Markup(pair.old), _Markup(pair.new)

    def of_edit(self, edit: Edit, span: Span) -> list[str]:
        is_gone = not self._pair.texts_of(span)[1]
        words, markup = (self._pair.word_diff.old, self._old) if is_gone else (self._pair.word_diff.new, self._new)
        lines = sorted(words.lines_of(*(span[:2] if is_gone else span[2:])))
        path = markup.path(lines[0])
        keys: list[object] = list(markup.small_elements(lines[0], lines[-1]))
        before, after = shape(edit.before).split()[-AROUND:], shape(edit.after).split()[:AROUND]
        if self.is_whole(span):
            around = words.texts[max(lines[0] - 1, 0) : lines[0]], words.texts[lines[-1] + 1 : lines[-1] + 2]
            keys.append((self._pair.url, path, [list(map(shape, texts)) for texts in around]))
        if before or after:
            is_short = words.texts[lines[0]].count(" ") < SHORT_LINE
            keys.append((path, before, [] if is_short and len(before) > 1 else after))
        return list(map(_digest, keys))

    def of_link(self, link: LinkChange) -> list[str]:
        labels = [(self._pair.url, label) for label in (link.old_label, link.new_label) if label]
        return list(map(_digest, [destination(link.target), *labels]))

    def is_whole(self, span: Span) -> bool:
        """Whether most of the words of its lines are new, or gone."""
        edited = span[1] - span[0] + span[3] - span[2]
        return 2 * edited > sum(text.count(" ") + 1 for texts in self._pair.texts_of(span) for text in texts)


class _Markup:
    """The elements around the lines of one version."""

    def __init__(self, content: Content) -> None:
        self._content = content

    def path(self, line: int) -> Path:
        """The same for its siblings, and on the site's other pages."""
        return tuple(_general(name) for name in self._places[line][-LEVELS:] if not name.startswith(("html", "body")))

    def small_elements(self, first: int, last: int) -> Iterator[str]:
        """The innermost element around these lines that has a name of its own, if it holds little of the page."""
        shared = [a for a, b in zip(self._places[first], self._places[last], strict=False) if a == b]
        for depth in range(len(shared), max(len(shared) - LEVELS, 0), -1):
            if re.search("[#.]", name := _general(shared[depth - 1])):
                is_small = self._words[tuple(shared[:depth])] <= min(SMALL_ELEMENT, self._words[()] // 2)
                if is_small and self._names[name] == 1:
                    yield name
                return

    @cached_property
    def _places(self) -> list[Path]:
        return [block.place for block in self._content.blocks()]

    @cached_property
    def _names(self) -> Counter[str]:
        return Counter(map(_general, self._content.layout.names))

    @cached_property
    def _words(self) -> Counter[Path]:
        """By element."""
        found = Counter[Path]()
        for place, text in zip(self._places, self._content.regions.texts, strict=True):
            found.update(dict.fromkeys((place[:depth] for depth in range(len(place) + 1)), text.count(" ") + 1))
        return found


def _general(name: str) -> str:
    return shape(re.sub(r"\[\d+\]$", "", name))


def _digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode(errors="replace")).hexdigest()[:16]
