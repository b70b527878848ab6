"""Items in words that every form shares."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from crawler.content.text import Line
from crawler.items.dates import date_in
from crawler.items.money import amount_of
from crawler.items.records import AVAILABILITY, BUTTON, CURRENCY, DATE, PRICE, TEXT
from crawler.items.stock import stock_in
from graphstore.records import Change, Item
from webdelta.changes.excerpts import excerpt
from webdelta.changes.word_diff import WordDiff
from webdelta.text import clipped, figure, safe

WORDS = {"added": "new", "removed": "gone", "modified": "changed"}
SHORT = 60  # characters of a value that is shown whole
MOST_FIELDS = 4  # that are shown of one item

_STOCK = {"InStock": "in stock", "OutOfStock": "out of stock", "SoldOut": "sold out", "PreOrder": "on pre-order"}
_READERS = {PRICE: amount_of, AVAILABILITY: stock_in, DATE: date_in}


def told_items(change: Change) -> list[Item]:
    """A bare link to a page that came or went says nothing that the page's own change does not."""
    if is_own_page(change) and not any(item.fields or item.last_state or item.old_title for item in change.items):
        return change.items if change.reason == "unmatched" or change.items[0].change != change.change else []
    return change.items


def is_own_page(change: Change) -> bool:
    """Whether it is the change of the page that its item links to, and not of a page that lists it."""
    return bool(change.items) and all(item.listed_on != change.url for item in change.items) and len(change.items) == 1


def other_words(change: Change) -> str:
    """The excerpt that goes with a change's items."""
    if not told_items(change):
        return change.excerpt
    if is_own_page(change):
        return "" if change.items[0].last_state else change.excerpt
    return change.besides


def item_counts(changes: Iterable[Change]) -> Counter[str]:
    return sum((Counter(change.item_counts) for change in changes if told_items(change)), Counter[str]())


def item_tally(counts: Mapping[str, int]) -> str:
    """As in `2 new, 1 gone, 1 changed`."""
    return ", ".join(f"{counts[change]:,} {word}" for change, word in WORDS.items() if counts.get(change))


def item_line(item: Item) -> str:
    details = item_details(item)
    return safe(f"{WORDS[str(item.change)]}: {clipped(item.title, 120)}" + (f" ({details})" if details else ""))


def items_gist(change: Change) -> str:
    """A change in one line, by its items if it has any."""
    if not (items := told_items(change)):
        return change.excerpt
    if len(items) == 1:
        return item_line(items[0])
    return safe(f"{item_tally(change.item_counts)}: {clipped('; '.join(item.title for item in items[:10]), 160)}")


def item_details(item: Item) -> str:
    """The fields that changed; or what a new item shows; or what became of one that is gone."""
    if item.change == "removed":
        return "; ".join(filter(None, ["no longer listed", item.last_state]))
    if item.change == "modified":
        found = list(_differences(item))
        return "; ".join(found[:MOST_FIELDS]) + ("; …" if found[MOST_FIELDS:] else "")
    shown = (_with_name(item, name) for name, value in item.fields.items() if _is_worth_showing(item, name, value))
    return "; ".join(list(shown)[:MOST_FIELDS])


def field_text(fields: Mapping[str, object], name: str) -> str:
    value = fields.get(name)
    if name == PRICE and isinstance(value, float):
        amount = (
            f"{value:,.0f}" if value.is_integer() else f"{value:,.2f}" if value == round(value, 2) else figure(value)
        )
        return f"{amount} {fields.get(CURRENCY, '')}".strip()
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else _STOCK.get(str(value), str(value)) if name == AVAILABILITY else str(value)


def _is_worth_showing(item: Item, name: str, value: object) -> bool:
    is_known = (
        name == BUTTON or value in (item.title, item.url, item.key) or (name == CURRENCY and PRICE in item.fields)
    )
    return not is_known and not _is_said_elsewhere(item.fields, name)


def _with_name(item: Item, name: str) -> str:
    text = clipped(field_text(item.fields, name), SHORT)
    return text if name in (TEXT, PRICE, AVAILABILITY) else f"{name} {text}"


def _is_said_elsewhere(fields: Mapping[str, object], name: str) -> bool:
    """Whether it is a fact that was read from another of these fields."""
    read = _READERS.get(name)
    others = (
        value for other, value in fields.items() if other != name and isinstance(value, str) and len(value) < SHORT
    )
    return read is not None and name in fields and any(read(value) == fields[name] for value in others)


def _differences(item: Item) -> Iterator[str]:
    old, new = item.old_fields or {}, item.fields
    names = [name for name in {**new, **old} if old.get(name) != new.get(name)]
    changed = {name: new[name] for name in names if name in new}
    if item.old_title and item.old_title not in old.values():
        yield _difference("title", item.old_title, item.title)
    if len(names) > 1 and BUTTON in names:
        names.remove(BUTTON)
    for name in sorted(names, key=lambda name: name not in (PRICE, AVAILABILITY)):
        is_repeat = _is_said_elsewhere(changed, name) if name != AVAILABILITY else False
        if not (is_repeat or (name == CURRENCY and PRICE in names) or _only_tells_stock(item, name, names)):
            yield _difference(name, field_text(old, name), field_text(new, name))
    if item.old_url:
        yield f"was at {item.old_url}"


def _only_tells_stock(item: Item, name: str, changed: list[str]) -> bool:
    texts = [str(fields.get(name, "")) for fields in (item.old_fields or {}, item.fields)]
    return (
        name != AVAILABILITY
        and AVAILABILITY in changed
        and all(not text or (len(text) < 20 and stock_in(text)) for text in texts)
    )


def _difference(name: str, old: str, new: str) -> str:
    lead = "" if name in (TEXT, AVAILABILITY) else f"{name} "
    if name == AVAILABILITY and not old:
        return f"now {new}"
    if max(len(old), len(new)) <= SHORT and (name != TEXT or {*old.split()}.isdisjoint(new.split())):
        return f"{lead}{old or 'none'} → {new or 'none'}"
    edits = WordDiff([Line(old)] if old else [], [Line(new)] if new else []).edits()
    return lead + excerpt([replace(edit, headings=()) for edit in edits])
