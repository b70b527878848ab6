"""Read a card: its title and link, its price, stock state and date, and what else it says."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.content.numerals import AGO
from crawler.content.text import BREAK
from crawler.items.data import Resolver
from crawler.items.dates import date_in
from crawler.items.elements import HEADINGS, Run, classes, first_in, links_in, text_of, unmarked
from crawler.items.money import money_in
from crawler.items.records import AVAILABILITY, BUTTON, CURRENCY, DATE, MAX_TITLE, PRICE, TEXT, Fields, Record, clipped
from crawler.items.stock import stock_by_class, stock_in

DEEPEST = 40  # elements within a card that are looked into
NUMBER = "number"  # the field with a number that a card starts with, such as its place in the list

_HEADING = ", ".join(HEADINGS)
_TITLED = '[class*="title" i], [class*="name" i], [class*="headline" i], [itemprop="name"]'
_STRUCK = ("del", "s", "strike")
_APART = ("a", "time", "button", "ins", "small", *_STRUCK)  # though they stand inside a line
# Which of a card's amounts is its price, by the names of the elements around each.
_FORMER = re.compile(r"(?i)old|was\b|compare|origin|strike|through|unit|sav(?:e|ing)|rrp|msrp|sr-only|reader|hidden")
_REDUCED = re.compile(r"(?i)(?:sale|special|current|final|now)\b|(?:sale|special|current|final).?price")
_FORMER_PRICE, _ANY_TEXT, _A_PRICE, _REDUCED_PRICE = range(4)
# The words in class names that make the name of a field. Markup is named in English, whatever a page's language.
_NAMES = """
    address area author badge brand category city color comments company country deadline department description
    duration employer excerpt location place publisher rating reference region reviews rooms salary score seller size
    sku state status subtitle summary tags teaser type venue vendor
"""
_FIELD_NAME = re.compile(rf"(?:^|[\s_-])({'|'.join(_NAMES.split())})s?(?:\s|--|$)", re.IGNORECASE)


class _Piece(NamedTuple):
    """A run of text in a card."""

    text: str
    name: str  # of the field that it belongs to
    rank: int  # as a price
    is_control: bool
    stamp: str = ""  # the date that its markup gives


@dataclass
class Card:
    """A candidate for an item, looked at only as far as it takes to tell."""

    run: Run
    text: str
    links: list[tuple[str, LexborNode]]
    heading: LexborNode | None
    url: str | None = None
    title: str = ""
    is_titled: bool = False  # whether its markup says what its title is
    title_links: bool = False  # whether its title is a link, or stands in one


def cards_of(runs: Sequence[Run], resolve: Resolver) -> list[Card]:
    """A card's link is the one that its title has, or else one that no other card has."""
    cards = [Card(run, " ".join(map(text_of, run)), links_in(run, resolve), _heading(run)) for run in runs]
    sharing = Counter(target for card in cards for target in {target for target, _ in card.links})
    for card in cards:
        _choose_link(card, sharing)
    return cards


def item_of(card: Card, host: str) -> Record | None:
    """None if it says nothing."""
    pieces = [piece for node in card.run for piece in _pieces(node, TEXT, _ANY_TEXT, False, 0)]
    title = card.title or next((piece.text for piece in pieces if any(map(str.isalpha, piece.text))), card.text)
    if not title:
        return None
    facts, named = _facts(pieces, title, host), dict[str, list[str]]()
    if stock := facts.get(AVAILABILITY) or stock_by_class(" ".join(classes(card.run[0]))):
        facts[AVAILABILITY] = stock
    if pieces and re.fullmatch(r"#?\d{1,4}[.)]?", pieces[0].text) and pieces[0].text != title:
        named[NUMBER] = [pieces.pop(0).text]
    for piece in pieces:
        if text := _said_besides(piece, title):
            named.setdefault(BUTTON if piece.is_control else piece.name, []).append(text)
    fields: Fields = {name: clipped(" ".join(dict.fromkeys(texts))) for name, texts in named.items()}
    title = clipped(title, MAX_TITLE)
    return Record(card.url or title, title, card.url, facts | fields)


def _heading(run: Run) -> LexborNode | None:
    found = (one for node in run for one in node.css(_HEADING))
    return next((one for one in found if (text := text_of(one)) and not _is_money(text)), None)


def _is_money(text: str) -> bool:
    return bool((money := money_in(text)) and money.is_all)


def _choose_link(card: Card, sharing: Counter[str]) -> None:
    """Of its links, that of its title is best, and then one that it alone has, and has twice."""
    heading = text_of(card.heading) if card.heading else ""
    named = next((text for node in card.run for one in node.css(_TITLED) if _is_name(text := text_of(one), card)), "")
    repeats = Counter(target for target, _ in card.links)

    def fit(one: tuple[str, LexborNode]) -> tuple[bool, bool, bool, int]:
        target, label, title = one[0], text_of(one[1]), heading or named
        has_title = bool(title and label) and (title in label or (label in title and 2 * len(label) > len(title)))
        return has_title and sharing[target] <= 2, sharing[target] == 1, repeats[target] > 1, min(len(label), 200)

    card.title, card.is_titled = heading or named, bool(heading or named)
    best = max(card.links, key=fit, default=None)
    if best and (any(fit(best)[:2]) or sharing[best[0]] == 2 < len(sharing)):
        card.url, card.title_links = best[0], fit(best)[0]
        blocks = [text for block in best[1].text().split(BREAK) if (text := unmarked(block))]
        own = max(blocks[:3], key=len, default="")
        # What is only named as a title may be that of an author or a badge, or may hold more than the title.
        if (
            own
            and not heading
            and (not named or own in named or (own.count(" ") > named.count(" ") + 1 and not card.title_links))
        ):
            card.title, card.title_links = own, True
    if not card.text and (picture := first_in(card.run, "img[alt]")):
        card.title = unmarked(picture.attributes["alt"] or "")


def _is_name(text: str, card: Card) -> bool:
    return 0 < len(text) < MAX_TITLE and (text != card.text or len(card.links) == 1) and not _is_money(text)


def _pieces(node: LexborNode, name: str, rank: int, is_control: bool, depth: int) -> Iterator[_Piece]:
    tag, attributes = node.tag, node.attributes
    names = f"{attributes.get('class') or ''} {attributes.get('itemprop') or ''}" if depth else ""
    name, rank = found[1].lower() if (found := _FIELD_NAME.search(names)) else name, _rank(str(tag), names, rank)
    is_control = is_control or tag in ("button", "select") or bool({"button", "btn"} & {*names.split()})
    whole = text_of(node)
    if not whole:
        return
    stamp, is_price = attributes.get("datetime"), len(whole) < 30 and _is_money(_with_cents(node, whole))
    if (stamp or is_price or depth > DEEPEST) and (tag in _STRUCK or not node.css_first("del, s, strike")):
        yield _Piece(_with_cents(node, whole), name, rank, is_control, date_in(stamp or ""))
        return
    text = ""
    for child in (*node.iter(include_text=True), None):
        if child is not None and not (child.is_element_node and _stands_apart(child)):
            text += child.text() if child.is_element_node or child.is_text_node else ""
            continue
        yield from (_Piece(part, name, rank, is_control) for block in text.split(BREAK) if (part := unmarked(block)))
        text = ""
        if child is not None:
            yield from _pieces(child, name, rank, is_control, depth + 1)


def _stands_apart(node: LexborNode) -> bool:
    return node.tag not in ("b", "i", "em", "strong", "mark", "sup", "sub", "code", "abbr") or bool(classes(node))


def _with_cents(node: LexborNode, text: str) -> str:
    """As in `$24<sup>99</sup>`."""
    raised = next((cents for one in node.css("sup") if re.fullmatch(r"\d\d", cents := text_of(one))), "")
    return (
        re.sub(rf"(?<=\d) ?{raised}(?!\d)", f".{raised}", text, count=1)
        if raised and f".{raised}" not in text
        else text
    )


def _rank(tag: str, names: str, outer: int) -> int:
    if outer == _FORMER_PRICE or tag in _STRUCK:
        return _FORMER_PRICE
    is_price = outer >= _A_PRICE or "price" in names.lower()
    if is_price and _FORMER.search(names) and len(names.split()) <= 3:
        return _FORMER_PRICE
    if is_price and (tag == "ins" or _REDUCED.search(names)):
        return _REDUCED_PRICE
    return max(outer, _A_PRICE) if is_price else outer


def _facts(pieces: list[_Piece], title: str, host: str) -> Fields:
    facts: Fields = {}
    others = [piece for piece in pieces if piece.text != title] or pieces
    priced = [(piece.rank, money) for piece in others if len(piece.text) < 80 and (money := money_in(piece.text, host))]
    if priced := [(rank, money) for rank, money in priced if rank > _FORMER_PRICE]:
        _, money = max(priced, key=lambda one: (one[0], one[1].is_all))
        facts |= {PRICE: money.amount, CURRENCY: money.currency}
    for name, found in (
        (AVAILABILITY, (stock_in(piece.text) for piece in others)),
        (DATE, (piece.stamp or date_in(piece.text) for piece in others)),
    ):
        if value := next(filter(None, found), ""):
            facts[name] = value
    return facts


def _said_besides(piece: _Piece, title: str) -> str:
    """What a piece adds to the title and the facts."""
    text = piece.text
    is_price = _is_money(text) or (piece.rank == _FORMER_PRICE and len(text) < 80 and money_in(text))
    is_stock = text.count(" ") < 3 and not any(map(str.isdigit, text)) and stock_in(text)
    if piece.stamp or is_stock or is_price or (text in title and len(text) > 2):
        return ""
    text = " ".join(AGO.sub("", text.replace(title, "", 1) if text.startswith(title) else text).split())
    return text.strip(" ,;:|·•–—-") if any(map(str.isalnum, text)) else ""
