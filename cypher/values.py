"""`VALUE price = NUMBER p[".price"]`: what it names, and the number or text that it reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from cypher.tokens import quote

MAX_TEXT = 1000

_NUMBER = re.compile(r"(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)|\d+|(?<![\w.,])(?=\.\d))(?:[.,]\d+)*")
_GROUPED = re.compile(r"\d+(?:[.,]\d+)?|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?|\.\d+")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Where the currency is written like this, the mark separates thousands.
_CUSTOMARY = re.compile(r"[$£¥₹] ?\d+,\d{3}|\d\.\d{3}(?:,-+)? ?(?:€|EUR)")
_SCALED = re.compile(r"\d(?:[kKM]|bn)\b|\d (?i:thousand|million|billion|mio)\b")
_MINUS = re.compile(r"(?:^|[\s(:$£€¥₹])[-−][$£€¥₹]?$")


class ValueResult(NamedTuple):
    """What a VALUE read on one page, or why it read nothing."""

    value: float | str | None
    reason: str | None = None  # why there is no value


@dataclass(frozen=True)
class Value:
    """The definition of a named number or text that is read from pages."""

    name: str
    kind: str  # NUMBER or TEXT
    variable: str
    attribute: str  # as in a predicate
    selector: str
    decimal: str = ""  # the decimal mark, if the query gives it

    def read(self, texts: Iterable[str]) -> ValueResult:
        """`texts` has one string for each element found."""
        distinct = list(dict.fromkeys(filter(None, texts)))
        if self.kind == "TEXT":
            found = [ValueResult(text[:MAX_TEXT]) for text in distinct]
        else:
            found = list(dict.fromkeys(read_number(text, self.decimal) for text in distinct))
        if len(found) > 1:
            return ValueResult(None, f"ambiguous: {len(distinct)} elements differ, such as {_shown(distinct[:2])}")
        return found[0] if found else ValueResult(None, "missing: no such element, or it is empty")

    def __str__(self) -> str:
        attribute = quote(self.selector) if self.selector else self.attribute
        decimal = f" DECIMAL {quote(self.decimal)}" if self.decimal else ""
        return f"VALUE {self.name} = {self.kind} {self.variable}[{attribute}]{decimal}"


# What a shop's structured data says, on any relevant page.
OFFERED = tuple(
    Value(name, kind, "", "offer", "")
    for name, kind in (("price", "NUMBER"), ("currency", "TEXT"), ("availability", "TEXT"))
)


def read_number(text: str, decimal: str = "") -> ValueResult:
    number = exact_number(text, decimal)
    return ValueResult(float(number)) if isinstance(number, Decimal) else ValueResult(None, number)


def exact_number(text: str, decimal: str = "") -> Decimal | str:
    """The number in a text, for values and predicates alike, or why there is none.

    price-parser reads the digits. It would guess where a text allows two readings, so those stop here.
    """
    if text.isdecimal() and len(text) <= 30:
        return Decimal(text)
    from price_parser.parser import parse_number  # slow to import

    text = " ".join(text.split())
    written = {found[0]: found for found in _NUMBER.finditer(text[:MAX_TEXT]) if found[0]}
    if not written:
        return f"missing: no number in {_shown([text])}"
    (digits, where), *others = written.items()
    bare = re.sub("[ '’]", "", digits)
    if others or _SCALED.search(text) or not _GROUPED.fullmatch(bare) or len(bare) > 30:
        return f"ambiguous: {_shown([text])} is not one plain number"
    marks = re.sub(r"\d", "", bare)
    if not decimal and _EITHER_WAY.fullmatch(digits):
        if not _CUSTOMARY.search(text):
            return f'ambiguous: {digits} has two readings; add DECIMAL "." or DECIMAL "," to the VALUE'
    elif not decimal and marks and marks.count(marks[-1]) == 1:
        decimal = marks[-1]
    elif decimal and not re.fullmatch(
        rf"(\d+|\d+([^\d{decimal}]\d{{2,3}})*[^\d{decimal}]\d{{3}})?([{decimal}]\d+)?", bare
    ):
        return f'ambiguous: {digits} does not fit DECIMAL "{decimal}"'
    number = parse_number(bare, decimal or None) or Decimal(0)
    return -number if _MINUS.search(text[: where.start()]) else number


def _shown(texts: list[str]) -> str:
    return " and ".join(f'"{text[:40]}"' for text in texts)
