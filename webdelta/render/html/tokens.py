"""A stored page as a flat list of tags and texts, with the place of each compared word in it.

The page is hostile. Only listed tags and attributes are written, so nothing of it runs or loads.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import Any

import html5lib

from crawler.content.html import MARKS
from crawler.content.page import Page
from crawler.content.text import words
from crawler.content.visibility import shown_markup
from crawler.urls import Urls, is_web
from crawler.words import GLUE, is_one_word, pieces_in
from webdelta.changes.word_diff import Words, differences

CELLS = ("td", "th")
ROW_GROUPS = ("tbody", "thead", "tfoot")
BLOCKS = {*MARKS, *ROW_GROUPS} - {"button", "select"}
_INLINE = "a abbr b cite code dfn em i kbd mark q s samp small span strong sub sup time tt u var"
_KEPT_TAGS = {*MARKS, *_INLINE.split(), *ROW_GROUPS} - {"body", "dialog", "xmp", "plaintext"}
_AS_PLAIN = {
    "form": "div",
    "details": "div",
    "textarea": "pre",
    "button": "span",
    "select": "span",
    "option": "div",
}
_KEPT_ATTRIBUTES = ("colspan", "rowspan", "start", "dir", "lang")
_PATH = 8  # blocks, which are enough to tell one place from its neighbours
_URLS = Urls()

Token = dict[str, Any]
TextSpan = tuple[int, int, int]  # a token, and a start and an end in its text
Cuts = dict[int, list[tuple[int, str]]]  # by token, markup to put in at offsets of its text, or before its tag


class Element:
    """An element of a shown page: its tokens, and the block, row and cell that it lies in."""

    def __init__(self, name: str, start: int, parent: "Element | None") -> None:
        self.name = name
        self.start = self.end = start  # the tokens of its tags
        self.parent = parent
        self.cells = 0  # of a row
        self.holds_table = False
        self.block: Element = parent.block if parent and name not in BLOCKS else self
        self.cell: Element | None = self if name in CELLS else parent and parent.cell
        self.column = parent.cells if parent and name in CELLS else 0
        self.depth: int = parent.depth + (name in BLOCKS) if parent else 0
        # The blocks around its content, innermost first.
        self.path: tuple[str, ...] = parent.path if parent else ()
        if name in BLOCKS:
            self.path = (f"cell {self.column}" if name in CELLS else name, *self.path[: _PATH - 1])


class ShownPage:
    """A page's tokens, and where each compared word stands among them."""

    def __init__(self, page: Page | None, compared: Words) -> None:
        """`compared` may have the page's lines in another order."""
        self.compared = compared
        self._base = page.base if page else ""
        walked = html5lib.getTreeWalker("etree")(html5lib.parse(_markup(page) if page else ""))
        self.tokens = [token for token in walked if token["type"] not in ("Comment", "Doctype")]
        self.tokens.append({"type": "Characters", "data": ""})
        self.around = _elements(self.tokens)
        shown, places = _words_in(self.tokens)
        # Rules can leave out words that the page shows, so find where each compared word stands.
        own = Words(page.compared_lines if page else [])
        where = _positions([word.lstrip(GLUE) for word in own.words], shown)
        places.append([(len(self.tokens) - 1, 0, 0)])
        self.places = [places[where[word]] for word in _order(compared, own)]
        self._compared_tokens = sorted(pieces[0][0] for pieces in self.places)
        self._shown_tokens = [pieces[0][0] for pieces in places]

    def token_of(self, word: int) -> int:
        return self.places[word][0][0]

    def element_of(self, word: int) -> Element:
        return self.around[self.token_of(word)]

    def row_of(self, word: int) -> Element | None:
        """The table row of a word. One that holds another table only lays the page out, and does not count."""
        cell = self.element_of(word).cell
        return cell.parent if cell and cell.parent and not cell.parent.holds_table else None

    def count(self, element: Element) -> tuple[int, int]:
        """How many of an element's words are compared, and how many it has."""
        return within(self._compared_tokens, element), within(self._shown_tokens, element)

    def has_words_before(self, token: int, element: Element) -> bool:
        return bisect_left(self._compared_tokens, element.start) < bisect_left(self._compared_tokens, token)

    def mark(self, cuts: Cuts, first: int, end: int, tag: str) -> None:
        """Put the compared words from `first` to `end` inside the tag."""
        stretches: dict[int, tuple[int, int]] = {}
        for token, start, stop in (place for word in self.places[first:end] for place in word):
            known = stretches.get(token, (start, stop))
            stretches[token] = (min(known[0], start), max(known[1], stop))
        for token, (start, stop) in stretches.items():
            cuts.setdefault(token, []).extend([(start, f"<{tag}>"), (stop, f"</{tag}>")])

    def written(self, cuts: Cuts, element: Element | None = None) -> str:
        """The markup of one element, or of the whole page, with `cuts` put in."""
        parts = []
        for index in range(element.start, element.end + 1) if element else range(len(self.tokens)):
            token, done = self.tokens[index], 0
            text = "" if "name" in token else token["data"]
            for offset, markup in sorted(cuts.get(index, []), key=lambda cut: cut[0]):
                parts += [escape(text[done:offset]), markup]
                done = offset
            parts.append(_tag(token, self._base) if "name" in token else escape(text[done:]))
        return "".join(parts)


def within(tokens: list[int], element: Element) -> int:
    return bisect_left(tokens, element.end) - bisect_left(tokens, element.start)


def _markup(page: Page) -> str:
    if page.is_html:
        return shown_markup(page.markup)
    return "".join(f"<div>{escape(line.text)}</div>" for line in page.compared_lines)


def _elements(tokens: list[Token]) -> list[Element]:
    """For each token, the element that is open just before it."""
    around, current = [], Element("", 0, None)
    current.end = len(tokens)
    for index, token in enumerate(tokens):
        around.append(current)
        if token["type"] == "StartTag":
            current.cells += token["name"] in CELLS
            if token["name"] == "table" and current.cell and current.cell.parent:
                current.cell.parent.holds_table = True
            current = Element(token["name"], index, current)
        elif token["type"] == "EndTag" and current.parent:
            current.end, current = index, current.parent
    return around


def _words_in(tokens: list[Token]) -> tuple[list[str], list[list[TextSpan]]]:
    """Each word, and its pieces: inline tags can stand inside a word."""
    found: list[str] = []
    places: list[list[TextSpan]] = []
    in_word = False
    for index, token in enumerate(tokens):
        if "name" in token:
            in_word &= token["name"] not in MARKS
            continue
        for piece in pieces_in(token["data"]):
            if not in_word or piece.start() or not is_one_word(found[-1] + piece[0]):
                found.append("")
                places.append([])
            found[-1] += piece[0]
            places[-1].append((index, *piece.span()))
        in_word = not token["data"][-1:].isspace()
    return list(map(words, found)), places


def _positions(compared: list[str], shown: list[str]) -> list[int]:
    """For each compared word, its place among the shown ones."""
    spans = differences(compared, shown)
    ends = [span[1] for span in spans]
    positions = []
    for index in range(len(compared)):
        passed = bisect_left(ends, index + 1)
        if passed < len(spans) and spans[passed][0] <= index:
            start, _, shown_start, shown_end = spans[passed]
            positions.append(min(shown_start + index - start, max(shown_end - 1, shown_start)))
        else:
            positions.append(index + (spans[passed - 1][3] - spans[passed - 1][1] if passed else 0))
    return positions


def _order(compared: Words, own: Words) -> Iterator[int]:
    """For each compared word, its place in the page's own order."""
    lines: dict[str, list[int]] = {}
    for line, text in enumerate(own.texts):
        lines.setdefault(text, []).append(line)
    met = Counter[str]()
    for text in compared.texts:
        line = lines[text][met[text]]
        met[text] += 1
        yield from range(own.starts[line], own.starts[line + 1])


def _tag(token: Token, base: str) -> str:
    name = _AS_PLAIN.get(token["name"], token["name"])
    if token["type"] == "EndTag":
        return f"</{name}>" if name in _KEPT_TAGS else ""
    given = {key[1]: value for key, value in token["data"].items()}
    if name == "img":
        return f"[{escape(given['alt'])}]" if given.get("alt") else ""
    attributes = {key: given[key] for key in _KEPT_ATTRIBUTES if key in given}
    if name == "a" and is_web(target := _URLS.resolve(base, given.get("href", "javascript:")) or ""):
        attributes |= {"href": target, "rel": "noreferrer"}
    written = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return f"<{name}{written}>" if name in _KEPT_TAGS else ""
