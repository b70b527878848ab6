"""An item of a list, and all that one page lists."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from itertools import pairwise

from crawler.items.money import without_money
from crawler.records import ItemRow

MAX_ITEMS = 100_000  # of one page. A page with more has none
MAX_FIELD = 2000  # characters
MAX_TITLE = 300
# The fields that are read from what an item shows, whatever it calls them.
PRICE, CURRENCY, AVAILABILITY, DATE = FACTS = ("price", "currency", "availability", "date")
TEXT = "text"  # the field with whatever a card says under no name
BUTTON = "button"  # and the one with the captions of its buttons
_TYPES = {PRICE: float}

Field = str | float | bool
Fields = dict[str, Field]


@dataclass(slots=True)
class Record:
    """An item as one page lists it."""

    key: str  # its link, or else what tells it from the others
    title: str
    url: str | None
    fields: Fields
    lines: tuple[int, int] = (0, 0)  # the start and the end of its lines in the page's text
    counter: str = ""  # the field that only numbers it

    @property
    def digest(self) -> str:
        return _digest(repr((self.title, self.url, sorted(self.fields.items()))))

    @property
    def likeness(self) -> str:
        """Equal for an item that has another key, markup, price or stock state, and otherwise the same words."""
        said = (str(value) for name, value in self.fields.items() if name not in (*FACTS, BUTTON, self.counter))
        return _digest(" ".join(sorted(set(re.findall(r"\w+", without_money(" ".join([self.title, *said])))))))


@dataclass(frozen=True)
class Listing:
    """The items of one page."""

    items: list[Record] = field(default_factory=list)
    name: str = ""  # of the list that they belong to, which its other pages share
    next: str = ""  # the list's next page
    is_later: bool = False  # than its first page
    is_window: bool = False  # whether it shows only the latest few, as a feed does
    is_numbered: bool = False
    ends: tuple[int, ...] = ()  # where each of the page's lists ends among the items

    def rows(self) -> list[ItemRow]:
        """As they are stored. An item that the page repeats has one, from its longest list."""
        lists = sorted((self.items[start:end] for start, end in pairwise((0, *self.ends))), key=len)
        return [
            {"key": item.key, "title": item.title, "url": item.url, "list": self.name}
            | {"digest": item.digest, "likeness": item.likeness, "fields": json.dumps(item.fields, ensure_ascii=False)}
            | {name: item.fields[name] for name in FACTS if isinstance(item.fields.get(name), _TYPES.get(name, str))}
            for item in {item.key: item for items in lists for item in reversed(items)}.values()
        ]


def clipped(text: str, most: int = MAX_FIELD) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
