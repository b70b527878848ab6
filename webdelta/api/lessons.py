"""Teach a watch which of its places matter, and take that back."""

import hashlib

from graphstore import learnt, watches
from graphstore.database import Database
from graphstore.errors import NotFoundError
from graphstore.records import Change, Edit, Lesson
from webdelta.changes.excerpts import excerpt, links_excerpt
from webdelta.changes.lessons import Places
from webdelta.changes.signals import signals_of
from webdelta.diff import compare
from webdelta.records import parts_of
from webdelta_errors import WebdeltaError

MAX_LESSONS = 500


def teach(db: Database, change: Change, number: int, matters: bool) -> Lesson:
    old, new = watches.snapshots(db, change.watch, change.snapshot - 1, change.snapshot)
    if old.pruned or new.pruned:
        raise NotFoundError("The pages of this change were pruned, so the place of its edit is no longer known.")
    diff = compare.between(db, change.watch, old, new)
    parts = parts_of(diff.whole([change])[0] if change.cut else change)
    if change.change != "modified" or not 0 <= number < len(parts):
        raise NotFoundError("This change has no such edit.")
    part, pair = parts[number], diff.pair(change.url)
    if not isinstance(part, Edit):
        keys, signals, shown = Places(pair).of_link(part), ["link"], links_excerpt([part])
    elif part in pair.text_edits:
        # A page can have the same edit twice.
        spans = [span for edit, span in zip(pair.text_edits, pair.word_diff.spans, strict=True) if edit == part]
        keys = Places(pair).of_edit(part, spans[min(parts[:number].count(part), len(spans) - 1)])
        signals, shown = signals_of(part), excerpt([part], change.title)
    else:
        raise WebdeltaError("A change of a title, a value or another compared part always matters.")
    id = hashlib.sha256(f"{change.id} {number}".encode()).hexdigest()[:12]
    if sum(lesson.id != id for lesson in of_watch(db, change.watch)) >= MAX_LESSONS:
        raise WebdeltaError(f"A watch keeps {MAX_LESSONS} lessons. Undo some that it no longer needs.")
    lesson = Lesson(id, matters, change.url, shown, change.id, number, signals, keys)
    learnt.set_lesson(db, change.watch, id, lesson)
    return lesson


def of_watch(db: Database, name: str) -> list[Lesson]:
    return learnt.of_watch(db, watches.find(db, name).name)[1]


def forget(db: Database, name: str, id: str) -> None:
    if not any(lesson.id == id for lesson in of_watch(db, name)):
        raise NotFoundError(f"{name} has no lesson {id[:40]}. It may have been undone already.")
    learnt.set_lesson(db, name, id, None)
