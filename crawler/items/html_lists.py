"""Find the lists of an HTML page: siblings of one kind that are no prose, menu or numbered steps."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from selectolax.lexbor import LexborNode

from crawler.content.announcements import has_stop
from crawler.content.extract import Shown
from crawler.content.selectors import ancestors
from crawler.content.text import BREAK, squeezed
from crawler.items.cards import Card, cards_of
from crawler.items.data import Resolver
from crawler.items.dates import date_in
from crawler.items.elements import HEADINGS, Run, children, classes, first_in, text_of, unmarked
from crawler.items.money import money_in
from crawler.items.signs import SECTION_NUMBER, SHORT, Signs

SAMPLE = 12  # records, by which a list is judged
MOST = 0.7  # of them
FEWEST = 3  # records, unless their markup leaves no doubt
PROSE = 250  # characters of a cell or a description that is prose
LONGEST = 3000  # characters of a record, on average
BULK = 0.3  # of a page's own text, which makes a list what the page is about

# The second child of whatever may hold a list. `:nth-child` would count the siblings again for each.
_SECOND = """
    :not(p, pre, code, a, tr, thead, tfoot, select, optgroup, svg, g, picture, button, label, head, dt, em, strong, b,
    h1, h2, h3, h4, h5, h6, html, colgroup) > :first-child + :not(code, br, em, strong, b, i, sup, img, input, tbody)
"""
_SECOND_ROW = "tbody > :first-child + tr"
_NO_RECORDS = ("br", "hr", "img", "input", "label", "button", "code", "pre", "svg", "table", "ul", "ol", "dl", "dd")

Kind = Literal["table", "terms", "cards"]


@dataclass
class Found:
    """One list."""

    kind: Kind
    runs: list[Run]
    is_bare: bool = False  # whether its records are only links or only words, as those of a menu are
    is_linked: bool = False
    titles_link: bool = False

    @cached_property
    def size(self) -> int:
        """About how much text it holds."""
        sample = self.runs[:SAMPLE]
        return sum(len(squeezed(node.text())) for run in sample for node in run) * len(self.runs) // len(sample)


def lists_of(shown: Shown, resolve: Resolver, signs: Signs, is_later_page: bool) -> list[Found]:
    """In the order of the page."""
    if shown.named is not None:
        return _named(shown.named)
    seconds = (node for top in shown.tops for node in top.css(_SECOND if signs.has_records else _SECOND_ROW))
    parents = {parent.mem_id: parent for node in seconds if (parent := node.parent)}.values()
    groups = [group for parent in parents if not shown.is_template(parent) for group in _alike(children(parent))]
    groups += _alike(shown.tops) if len(shown.tops) > 1 else []
    judged = (_judged(group, resolve) for group in groups if not shown.is_template(group[0]))
    found = _outermost([one for one in judged if one])
    tables = [one for one in found if one.kind != "cards"]
    if tables and sum(one.size for one in tables) < BULK * signs.length:
        # A small table in a long text is part of that text.
        found = [one for one in found if one.kind == "cards" or _has_offers(one)]
    bare = [one for one in found if one.is_bare]
    if bare and sum(one.size for one in bare) < BULK * signs.length:
        found = [one for one in found if not one.is_bare or _has_headlines(one)]
    if is_later_page and all(one.is_bare for one in found):
        return _lone(shown, resolve, bool(found)) or found
    return _with_cousins(found, shown)


def _named(nodes: list[LexborNode]) -> list[Found]:
    by_parent: dict[int, list[LexborNode]] = defaultdict(list)
    for node in nodes:
        by_parent[node.parent.mem_id if node.parent and node.tag == "tr" else 0].append(node)
    return [Found(_kind(group[0]), _runs(group)) for group in by_parent.values()]


def _alike(siblings: list[LexborNode]) -> Iterator[list[LexborNode]]:
    """Groups with one tag, and with a class in common or with none."""
    by_tag: dict[str, list[LexborNode]] = defaultdict(list)
    for node in siblings:
        by_tag[str(node.tag)].append(node)
    for tag, nodes in by_tag.items():
        if len(nodes) < 2 or tag in _NO_RECORDS:
            continue
        if tag in ("tr", "li", "dt", "article"):
            yield nodes
            continue
        named = [(node, classes(node)) for node in nodes]
        while len(named) > 1:
            ((commonest, count),) = Counter(name for _, names in named for name in names or [""]).most_common(1)
            if count < 2:
                break
            yield [node for node, names in named if commonest in (names or [""])]
            named = [(node, names) for node, names in named if commonest not in (names or [""])]


def _kind(node: LexborNode) -> Kind:
    if node.tag == "tr" and len(children(node)) > 1:
        return "table"
    is_term = node.tag == "dt" or (node.tag == "div" and node.parent is not None and node.parent.tag == "dl")
    return "terms" if is_term else "cards"


def _runs(group: Sequence[LexborNode], most: int | None = None) -> list[Run]:
    """A heading or a term takes what follows it along."""
    tag = group[0].tag
    if tag != "dt" and tag not in HEADINGS:
        return [children(node) or [node] if _kind(node) == "terms" else [node] for node in group[:most]]
    runs = []
    for node in group[:most]:
        runs.append([node])
        after = node.next
        while after is not None and after.tag != tag and not (after.tag in HEADINGS and str(after.tag) < str(tag)):
            runs[-1] += [after] if after.is_element_node else []
            after = after.next
    # What follows the last heading may be the rest of the page.
    runs[-1] = runs[-1][: max(map(len, runs[:-1]), default=len(runs[-1]))]
    return runs


def _judged(group: list[LexborNode], resolve: Resolver) -> Found | None:
    kind = _kind(group[len(group) // 2])
    if kind == "table":
        return Found(kind, [[row] for row in group]) if _is_data_table(group) else None
    if kind == "terms":
        return Found(kind, _runs(group)) if _are_terms(_runs(group, SAMPLE)) else None
    # Most siblings on most pages are paragraphs, so those are told first and cheaply.
    if group[0].tag in ("p", "span") and not all(first_in([node], "a[href]") or classes(node) for node in group[:3]):
        return None
    sample = _runs(group, SAMPLE)
    if _is_prose(sample[0]) and _is_prose(sample[len(sample) // 2]):
        return None
    if sum(len(squeezed(node.text())) for run in sample for node in run) > LONGEST * len(sample):
        return None
    cards = [card for card in cards_of(sample, resolve) if card.text or card.title]
    verdict = _verdict(cards) if len(cards) > 1 else None
    verdict = verdict if verdict and _have_one_shape(cards) else None
    return (
        Found("cards", _runs(group), verdict == "bare", _most(cards, "url"), _most(cards, "title_links"))
        if verdict
        else None
    )


def _is_prose(run: Run) -> bool:
    """A quick first look: a passage with no heading that links, no picture and no parts with names of their own."""
    if first_in(run, ":is(h2, h3, h4, h5, h6) a[href], a[href] :is(h2, h3, h4, h5, h6), img"):
        return False
    text = unmarked("".join(node.text() for node in run))
    if len(text) > 4 * PROSE or first_in(run, "pre"):
        return True
    link = first_in(run, "a[href]")
    leads = link is not None and (label := text_of(link)) in text[: len(label) + 30]
    return (
        has_stop(text)
        and not leads
        and not first_in(run, "h2, h3, h4, h5, h6, div *, span[class], time")
        and not money_in(text)
    )


def _has_offers(table: Found) -> bool:
    """Whether its rows have prices or dates, or links to files or pages of their own."""
    rows = table.runs[1:4]
    has_facts = (
        any(money_in(text) or date_in(text) for cell in children(run[0]) if (text := text_of(cell))) for run in rows
    )
    return all(has_facts) or all(first_in(run, 'a[href]:not([href*="#"])') for run in rows)


def _is_data_table(rows: list[LexborNode]) -> bool:
    """A table that lays a page out has tables or headings in it, or few and large cells."""
    sample = rows[:SAMPLE]
    table = rows[0].parent and rows[0].parent.parent
    has_header = bool(table and table.css_first("th"))
    if len(rows) < FEWEST - bool(table and table.css_first("thead")) or first_in(sample, "td table, h1"):
        return False
    texts = [[text for cell in children(row) if (text := text_of(cell))] for row in sample]
    full = [cells for cells in texts if len(cells) > 1]
    return 2 * len(full) >= len(sample) and (has_header or all(min(map(len, cells)) < SHORT for cells in full))


def _are_terms(runs: list[Run]) -> bool:
    """A list of contents has no descriptions, and a glossary or a list of questions has prose."""
    described = [run for run in runs if len(run) > 1 and not first_in(run[1:], "dl")]
    if len(runs) < FEWEST or len(described) < MOST * len(runs):
        return False
    texts = [" ".join(map(text_of, run[1:])) for run in described]
    linked = sum(bool(run[0].css_first('a[href]:not([href*="#"])')) for run in described)
    return max(linked, sum(len(text) < PROSE and not has_stop(text) for text in texts)) >= MOST * len(runs)


def _verdict(cards: list[Card]) -> Literal["rich", "bare"] | None:
    enough = MOST * len(cards)
    first, count = cards[0].run[0], len(cards)
    priced = sum(len(card.text) < 4 * PROSE and any(map(money_in, _facts_of(card))) for card in cards) >= enough
    if sum(bool(card.url) for card in cards) >= enough:
        if sum(
            bool(SECTION_NUMBER.match(card.title)) and card.text.startswith(card.title) for card in cards
        ) >= enough and not _most(cards, "heading"):
            return None
        pictured = sum(bool(first_in(card.run, "img")) for card in cards) >= enough
        says_more = sum(len(card.text) > len(card.title) + 2 for card in cards) >= enough
        if not (priced or pictured or sum(map(_leads_with_link, cards)) >= enough):
            return None
        if priced or (_most(cards, "is_titled") and (says_more or pictured)):
            return "rich" if count >= FEWEST or first.tag in ("li", "article") or classes(first) else None
        return None if count < FEWEST else "rich" if says_more or pictured else "bare"
    if count < FEWEST or (first.parent is not None and first.parent.tag == "ol" and not priced):
        return None
    facts = [_facts_of(card) for card in cards]
    if priced and sum(any(map(str.isalpha, card.text.replace(" ", "")[:40])) for card in cards) >= enough:
        return "rich"
    has_parts = sum(
        len(own) > 1 and (card.is_titled or bool(first_in(card.run, "* [class]")))
        for card, own in zip(cards, facts, strict=True)
    )
    dated = sum(any(map(date_in, own)) for own in facts) >= enough
    if (dated or has_parts >= enough) and sum(len(card.text) < 4 * PROSE for card in cards) >= enough:
        return "rich" if dated or first.tag in ("li", "article") or classes(first) else None
    is_plain = first.tag == "li" and sum(own == [card.text] for card, own in zip(cards, facts, strict=True)) >= enough
    return "bare" if is_plain and not any(first_in(card.run, "a[href]") for card in cards) else None


def _most(cards: list[Card], name: str) -> bool:
    return sum(bool(getattr(card, name)) for card in cards) >= MOST * len(cards)


def _facts_of(card: Card) -> list[str]:
    """Its short lines that are no sentences."""
    lines = (unmarked(block) for node in card.run for block in node.text().split(BREAK))
    return [line for line in lines if 0 < len(line) < SHORT and not (has_stop(line) and line.count(" ") > 3)]


def _leads_with_link(card: Card) -> bool:
    """A link in the middle of a sentence, or at the end of a passage, is only part of the prose."""
    if card.is_titled:
        # Its link may be a "Read more" on a line of its own.
        own_lines = _facts_of(card)
        return card.title_links or any(to == card.url and text_of(link) in ("", *own_lines) for to, link in card.links)
    lines = [line for node in card.run for block in node.text().split(BREAK) if (line := unmarked(block))]
    own = next((line for line in lines[:4] if card.title and card.title in line), "")
    before, _, after = own.partition(card.title) if own else ("", "", "")
    goes_on = bool(re.match(r" [a-zß-ÿа-я]\w* \w+ \w+", after)) and has_stop(after)
    return bool(own) and sum(map(str.isalpha, before)) < 20 and not goes_on and len(card.text) < 10 * PROSE


def _have_one_shape(cards: list[Card]) -> bool:
    """The parts of a page's layout are siblings too, but each is built in its own way."""
    if cards[0].run[0].tag in ("li", "article", "a", "p", *HEADINGS):
        return True
    shapes = [{(one.tag, *classes(one)[:1]) for one in card.run[0].css("* *")[:60]} for card in cards]
    usual = {
        part for part, count in Counter(part for shape in shapes for part in shape).items() if 2 * count > len(cards)
    }
    return sum(2 * len(shape & usual) >= max(len(usual), 1 if shape else 0) for shape in shapes) >= MOST * len(cards)


def _has_headlines(found: Found) -> bool:
    """A menu's entries are a word or two."""
    sample = found.runs[:SAMPLE]
    return found.is_linked and sum(text_of(run[0]).count(" ") >= 2 for run in sample) >= MOST * len(sample)


def _outermost(lists: list[Found]) -> list[Found]:
    """A list inside a record is part of it, unless the records are only rows or sections that hold such lists."""
    owners = {node.mem_id: number for number, one in enumerate(lists) for run in one.runs for node in run}
    above = [
        {owners[up.mem_id] for up in (one.runs[0][0], *ancestors(one.runs[0][0])) if up.mem_id in owners} - {number}
        for number, one in enumerate(lists)
    ]
    containers = {
        number
        for number in set[int]().union(*above)
        if _only_holds(lists[number], [one for one, outer in zip(lists, above, strict=True) if number in outer])
    }
    return [one for number, one in enumerate(lists) if number not in containers and above[number] <= containers]


def _only_holds(outer: Found, inner: list[Found]) -> bool:
    """A record whose title is a link may well have tags, variants or a table of its own."""
    rich = sum(one.size for one in inner if one.is_linked and not one.is_bare)
    if outer.titles_link:
        return rich >= MOST * outer.size
    return (
        rich >= BULK * outer.size
        or sum(one.size for one in inner if one.is_linked or not outer.is_linked) >= MOST * outer.size
    )


def _with_cousins(lists: list[Found], shown: Shown) -> list[Found]:
    """The cards of a grid stand in several rows, and its last row may have only one."""
    joined: dict[object, Found] = {}
    for one in lists:
        parent = one.runs[0][0].parent
        is_row = (
            one.kind == "cards" and parent is not None and parent.parent is not None and bool(classes(one.runs[0][0]))
        )
        kind = (
            (parent.parent.mem_id, _signature(parent), _signature(one.runs[0][0]))
            if is_row and parent and parent.parent
            else id(one)
        )
        if kind not in joined and is_row and parent and parent.parent and len(one.runs[0]) == 1:
            rows = (
                row
                for row in children(parent.parent)
                if _signature(row) == _signature(parent) and not shown.is_template(row)
            )
            own = {run[0].mem_id for run in one.runs}
            one.runs = [
                [node]
                for row in rows
                for node in children(row)
                if node.mem_id in own or _signature(node) == _signature(one.runs[0][0])
            ]
        joined.setdefault(kind, one)
    return list(joined.values())


def _signature(node: LexborNode) -> tuple[str | None, ...]:
    return node.tag, *classes(node)[:1]


def _lone(shown: Shown, resolve: Resolver, has_bare_list: bool) -> list[Found]:
    """The last page of a list may have one record or two."""
    for selector in ("tr:has(td + td)", "article, li", "div[class]"):
        nodes = [node for top in shown.tops for node in top.css(selector)[:200] if not shown.is_template(node)]
        cards = [cards_of([[node]], resolve)[0] for node in nodes if not node.css_first("h1")]
        if selector.startswith("tr"):
            cards = [card for card in cards if not first_in(card.run, "td table")]
        else:
            cards = [
                card
                for card in cards
                if card.url and _leads_with_link(card) and not (has_bare_list and card.title == card.text)
            ]
        if cards:
            first = cards[0].run[0]
            siblings = [
                card.run[0] for card in cards if card.run[0].parent == first.parent and card.run[0].tag == first.tag
            ]
            return [Found(_kind(first), _runs(siblings))]
    return []
