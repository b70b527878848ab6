"""The differing stretches of two sequences, in bounded time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Indel

# The largest product of lengths that is aligned exactly. The cost is about a 64th of it.
EXACT = 50_000_000

Span = tuple[int, int, int, int]  # start and end in the old sequence, start and end in the new


def differences(old: Sequence[str], new: Sequence[str]) -> list[Span]:
    numbers: dict[str, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    spans: list[Span] = []
    for span in _between(a, b, 0, 0, anchor=True):
        if spans and (spans[-1][1], spans[-1][3]) == (span[0], span[2]):
            last = spans.pop()
            span = (last[0], span[1], last[2], span[3])
        spans.append(span)
    return spans


def _between(a: list[int], b: list[int], i: int, j: int, anchor: bool) -> Iterator[Span]:
    if a == b:
        return
    if len(a) * len(b) <= EXACT:
        for op in Indel.opcodes(a, b):
            if op.tag != "equal":
                yield i + op.src_start, i + op.src_end, j + op.dest_start, j + op.dest_end
        return
    anchors = _unique_in_order(a, b) if anchor else []
    if anchors:
        x = y = 0
        for next_x, next_y in (*anchors, (len(a), len(b))):
            yield from _between(a[x:next_x], b[y:next_y], i + x, j + y, anchor=False)
            x, y = next_x + 1, next_y + 1
    else:
        # With nothing to hold on to, compare half with half. That may miss the shortest edit, never an edit.
        x, y = len(a) // 2, len(b) // 2
        yield from _between(a[:x], b[:y], i, j, anchor=False)
        yield from _between(a[x:], b[y:], i + x, j + y, anchor=False)


def _unique_in_order(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """The longest run, in the same order, of items that occur once on each side."""
    in_a, in_b = Counter(a), Counter(b)
    place = {item: y for y, item in enumerate(b) if in_b[item] == 1 == in_a[item]}
    pairs = [(x, place[item]) for x, item in enumerate(a) if item in place]
    tails: list[int] = []
    lengths = []
    for _, y in pairs:
        lengths.append(length := bisect_left(tails, y))
        tails[length : length + 1] = [y]
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - 1 - len(run):
            run.append(pair)
    return run[::-1]
