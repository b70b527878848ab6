"""What a page's earlier changes say of the place of an edit: it ticks along, mirrors the date, flips, or stood still.

The past is read from the stored changes, so it needs no request, holds for archives too, and is undone with them.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from rapidfuzz.fuzz import ratio

from crawler.content.announcements import has_stop, is_sentence
from crawler.content.boilerplate import PRICE
from crawler.content.numerals import CLOCK, WrittenDate, dates_in, numbers_in, shape
from graphstore.inbox_fields import passages
from graphstore.records import Change, Edit, Snapshot
from webdelta.changes import importance, vocabulary
from webdelta.changes.announcements import REWORDED
from webdelta.changes.pair import Pair
from webdelta.changes.signals import DECISIVE
from webdelta.changes.template import Evidence
from webdelta.changes.volatile import VOLATILE
from webdelta.changes.word_diff import Span

RECALLED = 8  # changes of a page
SHORT_LINE = 14  # words, in which a date or a count is a stamp and no part of a story
TICKS = 2  # earlier rises that make a number a counter
RECENT = 10  # snapshots
RECENT_TIME = timedelta(days=14)  # which counts instead under a frequent schedule
OFTEN = 3  # earlier edits at one place
MAX_EXAMINED = 50  # edits of a page. With more, it is major whatever they are
DAY = timedelta(days=1)
CLOCK_ERROR = timedelta(minutes=2)

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass(frozen=True)
class Past:
    """What a watch has seen up to the old side of a delta."""

    old: Snapshot
    new: Snapshot
    began: Callable[[], datetime]  # the time of its first snapshot
    changes_of: Callable[[str], Sequence[Change]]  # a page's latest changes, the newest first


class PagePast:
    """Judges the edits of one modified page."""

    def __init__(self, change: Change, pair: Pair, past: Past) -> None:
        self._change = change
        self._pair = pair
        self._past = past
        self._earlier = past.changes_of(change.url)
        self._evidence = Evidence(pair.new, frozenset)

    def mark(self, is_live: bool) -> None:
        """A live page that flips can be asked for again, which is better evidence than its past."""
        for number, span in self._major_spans():
            edit = self._change.edits[number]
            if self._goes_by_itself(edit, span) or (not is_live and self._alternates(edit, span)):
                self._change.edits[number] = replace(edit, why=VOLATILE)
            elif self._is_frequent(edit, span):
                self._change.edits[number] = importance.as_frequent(edit)
            elif self._has_stood_still():
                self._change.edits[number] = importance.as_rare(edit)

    def returns(self) -> bool:
        """Whether an edit brings back words that the page has had at that place."""
        edits = (self._change.edits[number] for number, _ in self._major_spans())
        wordy = (edit for edit in edits if edit.deleted and edit.inserted and "price" not in edit.signals)
        return any(map(self._returns, wordy))

    def _major_spans(self) -> list[tuple[int, Span]]:
        found = [one for one in self._pair.spans_among(self._change.edits) if not self._change.edits[one[0]].why]
        return found if len(found) <= MAX_EXAMINED else []

    def _goes_by_itself(self, edit: Edit, span: Span) -> bool:
        before, after = self._pair.texts_of(span)
        if not len(before) == len(after) == 1 or after[0].count(" ") >= SHORT_LINE or PRICE.search(after[0]):
            return False
        return self._mirrors_date(before[0], after[0]) or self._ticks(edit, self._line_of(span), after[0])

    def _mirrors_date(self, before: str, after: str) -> bool:
        """It showed the day on which it was read, ever since it first said so, and does again. It may end a period."""
        old, new = list(dates_in(before)), list(dates_in(after))
        if not old or len(old) != len(new) or _around(before, old) != _around(after, new):
            return False
        was, now = _day_of(old[-1], self._past.old.taken_at), _day_of(new[-1], self._past.new.taken_at)
        if not (was and now) or was > now:
            return False
        if not old[-1].month.isdigit() and (old[-1].month == new[-1].month) != (was.month == now.month):
            return False
        if was == now:  # a clock beside it, which must have moved on as the snapshots did
            return self._keeps_time(before, after)
        return _day_of(old[-1], self._said_since(before)) is not None

    def _keeps_time(self, before: str, after: str) -> bool:
        clocks = [numbers_in(clock) for text in (before, after) for clock in CLOCK.findall(text)]
        if len(clocks) != 2 or clocks[0] == clocks[1]:
            return False
        shown = timedelta(hours=(clocks[1][0] - clocks[0][0]) % 12, minutes=clocks[1][1] - clocks[0][1])
        return abs(shown - (self._past.new.taken_at - self._past.old.taken_at) % (DAY / 2)) <= CLOCK_ERROR

    def _said_since(self, line: str) -> datetime:
        for change in self._earlier:
            if change.change != "modified" or any(one.inserted and _stands_in(one, line) for one in change.edits):
                return change.taken_at
        return self._earlier[-1].taken_at if len(self._earlier) == RECALLED else self._past.began()

    def _ticks(self, edit: Edit, line: int, text: str) -> bool:
        """A count of views, or a number aside from the text that has kept rising. Another may be the page's point."""
        if (
            _NUMBER.sub("0", edit.deleted) != _NUMBER.sub("0", edit.inserted)
            or self._pair.new.lines[line].level
            or "%" in text
        ):
            return False
        if _rises(edit) and vocabulary.VIEWS.search(f"{edit.before[-15:]} {edit.after[:20]}"):
            return True
        is_aside = self._evidence.is_below_text(line) or self._evidence.chance(line) < importance.DOUBTFUL
        if not is_aside or (has_stop(text) and max(numbers_in(edit.inserted), default=0) < 100):
            return False
        earlier = [one for change, one in self._at_place_of(edit) if self._is_recent(change)][:TICKS]
        if earlier and earlier[0].why == VOLATILE:
            return True
        return len(earlier) == TICKS and all(map(_rises, (edit, *earlier)))

    def _alternates(self, edit: Edit, span: Span) -> bool:
        """Between unlike sentences. A state, a headline, and a clause that is put back, are news each time."""
        before, after = (" ".join(texts) for texts in self._pair.texts_of(span))
        if not (is_sentence(before) and is_sentence(after)) or self._pair.new.lines[self._line_of(span)].level:
            return False
        is_unlike = ratio(before[:1000], after[:1000]) < REWORDED and not PRICE.search(before + after)
        return is_unlike and not {"number", "date"} & set(edit.signals) and self._returns(edit)

    def _returns(self, edit: Edit) -> bool:
        edits = [one for change in self._earlier if self._is_recent(change) for one in change.edits]
        alike = [one for one in edits if one.headings == edit.headings]
        said = "\n".join([*passages(alike, "deleted"), *passages(alike, "inserted")])
        return all(_with_context(edit, text) in said for text in (edit.deleted, edit.inserted)) and bool(alike)

    def _is_frequent(self, edit: Edit, span: Span) -> bool:
        if "price" in edit.signals or not edit.inserted or self._pair.new.lines[self._line_of(span)].level:
            return False
        is_often = sum(self._is_recent(change) for change, _ in self._at_place_of(edit)) >= OFTEN
        return is_often and not DECISIVE.difference(["number", "date"]).intersection(edit.signals)

    def _has_stood_still(self) -> bool:
        last = next((change.snapshot for change in self._earlier if change.significance == "major"), 1)
        return self._past.old.number - last >= RECENT and len(self._earlier) < RECALLED

    def _at_place_of(self, edit: Edit) -> Iterator[tuple[Change, Edit]]:
        """The earlier edits that led up to this one, the latest first."""
        for change in self._earlier:
            found = (one for one in change.edits if one.inserted == edit.deleted and _frame(one) == _frame(edit))
            if earlier := next(found, None):
                yield change, (edit := earlier)

    def _is_recent(self, change: Change) -> bool:
        old = self._past.old
        return old.number - change.snapshot < RECENT or old.taken_at - change.taken_at < RECENT_TIME

    def _line_of(self, span: Span) -> int:
        return min(self._pair.word_diff.new.lines_of(*span[2:]))


def _day_of(written: WrittenDate, moment: datetime) -> date | None:
    """The day that it names, if that is the day of this moment somewhere on earth."""
    return next((day for day in ((moment + n * DAY).date() for n in (0, -1, 1)) if written.may_be(day)), None)


def _around(line: str, dates: list[WrittenDate]) -> tuple[list[str], list[str]]:
    """The other words, less a clock and a word without digits on each side, which may name the day of the week."""
    before, after = (CLOCK.sub("", text) for text in (line[: dates[0].start], line[dates[-1].end :]))
    return re.sub(r"[^\s\d]+\s*$", "", before).split(), re.sub(r"^\s*[^\s\d]+", "", after).split()


def _stands_in(edit: Edit, line: str) -> bool:
    return _with_context(edit, edit.inserted) in line or line in edit.inserted


def _with_context(edit: Edit, text: str) -> str:
    return " ".join([*edit.before.split()[-1:], *text.split(), *edit.after.split()[:1]])


def _frame(edit: Edit) -> tuple[object, ...]:
    return edit.headings, shape(edit.before).split()[-2:], shape(edit.after).split()[:2]


def _rises(edit: Edit) -> bool:
    """Also from 999 to 1,002, and from 1.9.30 to 1.10.0."""
    old, new = ([int(digits) for digits in re.findall(r"\d{1,30}", text)] for text in (edit.deleted, edit.inserted))
    return (len(old), old) < (len(new), new)
