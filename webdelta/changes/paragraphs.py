"""A page's edits in the paragraphs that they stand in. Those that share one are read together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from graphstore.records import Edit
from webdelta.changes.pair import Pair
from webdelta.changes.word_diff import Span, Words

AROUND = 40  # words on each side of an edit


class Run(NamedTuple):
    """Words of one paragraph that have stayed, gone or come."""

    kind: Literal["same", "deleted", "inserted"]
    text: str


@dataclass
class Passage:
    """Edits that touch the same paragraphs."""

    numbers: list[int]  # among the edits of their change
    paragraphs: list[list[Run]]


def passages_of(edits: Sequence[Edit], pair: Pair) -> list[Passage]:
    """Empty if these are not the pair's edits, as after a change of rules. A minor edit is not put with a major one."""
    numbered = list(pair.spans_among(edits))
    if list(edits[len(edits) - len(numbered) :]) != pair.text_edits:
        return []
    new, groups = pair.word_diff.new, list[list[tuple[int, Span]]]()
    for number, span in numbered:
        last = groups[-1][-1] if groups else None
        is_near = last and span[2] - last[1][3] <= 2 * AROUND and new.line_start(span[2]) < last[1][3]
        if last and is_near and bool(edits[number].why) == bool(edits[last[0]].why):
            groups[-1].append((number, span))
        else:
            groups.append([(number, span)])
    return [
        Passage([number for number, _ in group], _paragraphs(pair, [span for _, span in group])) for group in groups
    ]


def _paragraphs(pair: Pair, spans: list[Span]) -> list[list[Run]]:
    old, new = pair.word_diff.old, pair.word_diff.new
    first, last = spans[0], spans[-1]
    is_whole = all(side.starts_line(word) for side, word in zip((old, old, new, new), first, strict=True))
    start = (
        first[2]
        if is_whole
        else max(new.line_start(first[2] - (first[2] == first[3] and not old.starts_line(first[0]))), first[2] - AROUND)
    )
    ends_line = old.starts_line(last[1]) and new.starts_line(last[3])
    end = (
        last[3]
        if ends_line
        else min(new.line_end(min(last[3] + new.starts_line(last[3]), len(new.words))), last[3] + AROUND)
    )
    parts: list[tuple[Run, bool]] = []  # each with whether it starts a line
    done = start
    for i, i_end, j, j_end in spans:
        parts += [*_runs("same", new, done, j), *_runs("deleted", old, i, i_end)]
        inserted = list(_runs("inserted", new, j, j_end))
        # What replaces the start of a line follows it.
        parts += [
            (run, starts and (n > 0 or i == i_end or old.line_end(i + 1) < i_end))
            for n, (run, starts) in enumerate(inserted)
        ]
        done = j_end
    after = list(_runs("same", new, done, end))
    parts += [(run, starts and (n > 0 or old.starts_line(last[1]))) for n, (run, starts) in enumerate(after)]
    paragraphs: list[list[Run]] = [[] if new.starts_line(start) or start == first[2] else [Run("same", "…")]]
    for run, starts in parts:
        paragraphs += [[]] if starts and paragraphs[-1] else []
        paragraphs[-1].append(run)
    paragraphs[-1] += [] if end <= done or new.starts_line(end) else [Run("same", "…")]
    return paragraphs


def _runs(
    kind: Literal["same", "deleted", "inserted"], words: Words, start: int, end: int
) -> Iterator[tuple[Run, bool]]:
    while start < end:
        stop = min(words.line_end(start + 1), end)
        yield Run(kind, words.text(start, stop)), words.starts_line(start)
        start = stop
