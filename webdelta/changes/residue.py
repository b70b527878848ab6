"""What still differs in a page once the lines that something else accounts for are taken out of both versions."""

from collections.abc import Callable, Collection, Iterator

from graphstore.records import Change
from webdelta.changes.cosmetics import recased
from webdelta.changes.pair import Pair
from webdelta.changes.word_diff import differences

Lines = tuple[set[int], set[int]]  # by number, of the old version and of the new


def residue(pair: Pair, accounted: tuple[Collection[int], Collection[int]], plain: Callable[[str], str] = str) -> Lines:
    """Outside the template. Lines are compared in their `plain` form."""
    sides = zip((pair.old, pair.new), accounted, strict=True)
    old, new = ([line for line in side.main_lines if line not in gone] for side, gone in sides)
    labels, texts = recased(pair.old.links, pair.new.links), (pair.old.lines[line].text for line in old)
    spans = differences([plain(labels.get(text, text)) for text in texts], [plain(pair.new.lines[n].text) for n in new])
    return {line for a, b, _, _ in spans for line in old[a:b]}, {line for _, _, c, d in spans for line in new[c:d]}


def touched_lines(change: Change, pair: Pair) -> Iterator[tuple[int, Lines]]:
    """For each edit of the text, after its number among the change's edits."""
    for number, span in pair.spans_among(change.edits):
        yield number, (pair.word_diff.old.lines_of(*span[:2]), pair.word_diff.new.lines_of(*span[2:]))


def meet(one: Lines, other: Lines) -> bool:
    return not (one[0].isdisjoint(other[0]) and one[1].isdisjoint(other[1]))
