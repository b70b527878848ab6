"""A page's own markup with its insertions marked, and what was deleted put back as it was, where it was."""

import re
from collections.abc import Iterator
from html import escape
from itertools import takewhile
from typing import NamedTuple

from crawler.content.page import Page
from webdelta.changes.pair import Pair
from webdelta.changes.word_diff import Span
from webdelta.render.html.passages import framed
from webdelta.render.html.tokens import BLOCKS, CELLS, ROW_GROUPS, Cuts, Element, ShownPage, within
from webdelta.render.html.word_alignment import spans_of

# Browsers move anything else out of a table, and drop these tags anywhere else.
_HOLDERS = {"tr": ROW_GROUPS, **dict.fromkeys((*ROW_GROUPS, "caption"), ("table",)), **dict.fromkeys(CELLS, ("tr",))}
_TABLE_FRAME = ("table", "tr", *ROW_GROUPS)

Spot = tuple[int, int]  # a token, and an offset in its text


class Piece(NamedTuple):
    """Deleted words that make up a whole element, or else lie in one line of one block."""

    first: int
    end: int
    element: Element | None


def marked_page(old: Page | None, new: Page | None, pair: Pair) -> str:
    wording, cuts = pair.word_diff, Cuts()
    now = ShownPage(new if pair.new.lines else None, wording.new)
    if wording.spans:
        before = ShownPage(old, wording.old)
        floors: dict[int, int] = {}  # by new word: several spans can meet before one, and must keep their order
        for span in spans_of(before, now):
            floors[span[2]] = _put_back(before, now, span, cuts, floors.get(span[2], 0))
            now.mark(cuts, span[2], span[3], "ins")
    title = next(page.title for page in (new, old) if page)
    outer = pair.outer_edits() + ([] if wording.spans else pair.unwritten_edits())
    body = re.sub("<(ins|del)>", r'<span id="edit"></span>\g<0>', now.written(cuts), count=1)
    return framed(pair.url, title, outer, pair.link_changes(), body)


def _put_back(old: ShownPage, new: ShownPage, span: Span, cuts: Cuts, floor: int) -> int:
    """Use the spots of the gap from `floor` on, and give the last that was used."""
    i, i_end, j, j_end = span
    gap = _gap(new, j)
    cells = max((new.around[token].cells for token, _ in gap), default=0)
    for piece in _pieces(old, i, i_end, cells if j == j_end else 0):
        floor = _best(old, new, piece, gap, floor, replaced=j < j_end)
        token, offset = gap[floor]
        if piece.element:
            markup = _element(old, piece, piece.element, new.around[token])
        else:
            markup = f"<del>{escape(old.compared.text(piece.first, piece.end))}</del>"
            whole_line = old.compared.starts_line(piece.first) and old.compared.starts_line(piece.end)
            space = "<br>" if whole_line else " "
            markup = space + markup if floor == 0 < j and len(gap) > 1 else markup + space
        cuts.setdefault(token, []).append((offset, markup))
    return floor


def _gap(page: ShownPage, word: int) -> list[Spot]:
    """Every spot from the end of the word before to the start of this one."""
    token, _, end = page.places[word - 1][-1] if word else (0, 0, 0)
    last, start, _ = page.places[word][0] if word < len(page.places) else (len(page.tokens) - 1, 0, 0)
    return list(dict.fromkeys([(token, end), *((between, 0) for between in range(token + 1, last + 1)), (last, start)]))


def _pieces(old: ShownPage, first: int, end: int, cells: int) -> Iterator[Piece]:
    """A cell goes back as a cell only if its row had more than `cells`; otherwise it was emptied or refilled."""
    deleted = sorted(map(old.token_of, range(first, end)))
    while first < end:
        gone, element = None, old.element_of(first).block
        while element.parent and element.name != "body":
            compared, shown = old.count(element)
            # A block that is mostly outside the watched text is still on the page.
            if within(deleted, element) < compared or (shown > 2 * compared and element.name not in ("tr", *CELLS)):
                break
            if element.name in BLOCKS and (element.name not in CELLS or 0 < cells < element.parent.cells):
                gone = element
            element = element.parent.block
        stop = first + 1
        while stop < end and _goes_on(old, stop, gone):
            stop += 1
        yield Piece(first, stop, gone)
        first = stop


def _goes_on(old: ShownPage, word: int, gone: Element | None) -> bool:
    if gone:
        return gone.start < old.token_of(word) < gone.end
    return old.element_of(word).block is old.element_of(word - 1).block and not old.compared.starts_line(word)


def _best(old: ShownPage, new: ShownPage, piece: Piece, gap: list[Spot], floor: int, replaced: bool) -> int:
    """The spot, from `floor` on, whose surroundings are most like those that the piece had."""
    name, token = (piece.element.name, piece.element.start) if piece.element else ("", old.token_of(piece.first))
    home = old.around[token].block
    starts_line = old.compared.starts_line(piece.first)
    follows = old.has_words_before(token, home) or not (starts_line or home.name in CELLS)
    # Of two lists that meet, a last item belongs to the first. Replaced words stand by those that replace them.
    early = follows and (starts_line or not replaced)

    def fit(spot: int) -> tuple[bool, int, int, bool, int]:
        there = new.around[gap[spot][0]]
        allowed = there.name in _HOLDERS[name] if name in _HOLDERS else there.name not in _TABLE_FRAME
        same = takewhile(bool, (a == b for a, b in zip(home.path, there.path, strict=False)))
        inline = bool(name) and there is not there.block
        return allowed, sum(same), -abs(home.depth - there.depth), not inline, -spot if early else spot

    return max(range(floor, len(gap)), key=fit)


def _element(old: ShownPage, piece: Piece, element: Element, there: Element) -> str:
    marks = Cuts()
    old.mark(marks, piece.first, piece.end, "del")
    markup = old.written(marks, element)
    if element.name in ("li", "tr"):
        markup = markup.replace(">", ' class="deleted">', 1)
    return markup if there.name in _HOLDERS.get(element.name, [there.name]) else f"<table>{markup}</table>"
