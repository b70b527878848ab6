"""A page's own markup with its insertions and deletions marked.

The page is hostile. Only listed tags and attributes pass, so nothing of it runs or loads.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from html import escape
from typing import Any

import html5lib

from crawler.content.html import MARKS, NEVER_SHOWN
from crawler.content.page import Page
from crawler.content.text import words
from crawler.urls import Urls, is_web
from webdelta.changes.alignment import differences
from webdelta.changes.content import Pair
from webdelta.changes.wording import Wording
from webdelta.render.html.passages import framed

_INLINE = "a abbr b cite code dfn em i kbd mark q s samp small span strong sub sup time tt u var"
_KEPT_TAGS = {*MARKS, *_INLINE.split(), "tbody", "thead", "tfoot"} - {"body", "dialog", "xmp", "plaintext"}
_AS_PLAIN = {
    "form": "div",
    "details": "div",
    "textarea": "pre",
    "button": "span",
    "select": "span",
    "option": "div",
}
_KEPT_ATTRIBUTES = ("colspan", "rowspan", "start", "dir", "lang")

Token = dict[str, Any]
Place = tuple[int, int, int]  # a token, and a start and an end in its text


def marked_page(page: Page, pair: Pair) -> str:
    """`page` is the new version, or the old one if there is no other."""
    body = _body(page if pair.new.lines else None, pair.wording)
    return framed(pair.url, page.title, pair.title_edits(), pair.link_changes(), body)


def _body(page: Page | None, wording: Wording) -> str:
    markup = ""
    if page:
        markup = (
            page.markup if page.is_html else "".join(f"<div>{escape(line.text)}</div>" for line in page.compared_lines)
        )
    tokens = list(_visible(html5lib.getTreeWalker("etree")(html5lib.parse(markup))))
    shown, places = _words_in(tokens)
    # Rules can leave out words that the page shows, so find where each compared word stands.
    where = _positions(wording.new.words, shown)
    cuts: dict[int, list[tuple[int, str]]] = {}
    ending = ""
    for i, i_end, j, j_end in wording.spans:
        deleted = f"<del>{escape(wording.old.text(i, i_end))}</del>" if i < i_end else ""
        # Words cut from the end of a line belong to that line, not to the next.
        if deleted and j == j_end and j and not wording.old.starts_line(i) and where[j - 1] < len(places):
            token, _, end = places[where[j - 1]][-1]
            cuts.setdefault(token, []).append((end, f" {deleted}"))
        elif deleted and where[j] < len(places):
            token, start, _ = places[where[j]][0]
            cuts.setdefault(token, []).append(
                (start, deleted + ("<br>" if j == j_end and wording.old.starts_line(i_end) else " "))
            )
        elif deleted:
            ending += f"<p>{deleted}</p>"
        stretches: dict[int, tuple[int, int]] = {}
        for token, start, end in (place for k in where[j:j_end] if k < len(places) for place in places[k]):
            stretches[token] = (stretches.get(token, (start, end))[0], end)
        for token, (start, end) in stretches.items():
            cuts.setdefault(token, []).extend([(start, "<ins>"), (end, "</ins>")])
    base = page.base if page else ""
    return "".join(_written(token, cuts.get(index, []), base) for index, token in enumerate(tokens)) + ending


def _visible(tokens: Iterator[Token]) -> Iterator[Token]:
    hidden = 0  # how deep inside an element that is not shown
    for token in tokens:
        kind = token["type"]
        if kind == "StartTag" and (hidden or token["name"] in NEVER_SHOWN or _is_hidden(token["data"])):
            hidden += 1
        elif hidden:
            hidden -= kind == "EndTag"
        elif kind not in ("Comment", "Doctype"):
            yield token


def _is_hidden(attributes: dict[tuple[str | None, str], str]) -> bool:
    def get(name: str) -> str:
        return attributes.get((None, name), "")

    hidden = ((None, "hidden") in attributes and get("hidden") != "until-found") or re.search(
        "(?i)display: ?none", get("style")
    )
    return bool(hidden) and get("role") != "tabpanel" and not get("id").startswith("S:")


def _words_in(tokens: list[Token]) -> tuple[list[str], list[list[Place]]]:
    """Each word, and its pieces: inline tags can stand inside a word."""
    found: list[str] = []
    places: list[list[Place]] = []
    in_word = False
    for index, token in enumerate(tokens):
        if "name" in token:
            in_word &= token["name"] not in MARKS
            continue
        for piece in re.finditer(r"\S+", token["data"]):
            if not in_word or piece.start():
                found.append("")
                places.append([])
            found[-1] += piece[0]
            places[-1].append((index, *piece.span()))
        in_word = not token["data"][-1:].isspace()
    return list(map(words, found)), places


def _positions(compared: list[str], shown: list[str]) -> list[int]:
    """For each compared word, and for the end, its place among the shown ones."""
    spans = differences(compared, shown)
    ends = [span[1] for span in spans]
    positions = []
    for index in range(len(compared) + 1):
        passed = bisect_left(ends, index + 1)
        if passed < len(spans) and spans[passed][0] <= index:
            start, _, shown_start, shown_end = spans[passed]
            positions.append(min(shown_start + index - start, max(shown_end - 1, shown_start)))
        else:
            positions.append(index + (spans[passed - 1][3] - spans[passed - 1][1] if passed else 0))
    return positions


_URLS = Urls()


def _written(token: Token, cuts: list[tuple[int, str]], base: str) -> str:
    if "name" not in token:
        text, done, parts = token["data"], 0, []
        for offset, markup in sorted(cuts, key=lambda cut: cut[0]):
            parts += [escape(text[done:offset]), markup]
            done = offset
        return "".join(parts) + escape(text[done:])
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
