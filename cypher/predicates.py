"""What a predicate says, and whether it holds of the values read from a page or an anchor."""

import operator
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from cypher.regex import regex
from cypher.tokens import quote
from cypher.values import exact_number

METADATA = (
    *("url", "url.protocol", "url.host", "url.port", "url.path", "url.filename"),
    *("format", "size", "date"),
)
LINK_ATTRIBUTES = ("label", "url", "rel", "type", "region")
LINK_TYPES = ("interior", "local", "global")
LINK_REGIONS = ("main", "template")
KEEP_CASE = ("url", "url.path", "url.filename")

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **ORDERINGS,
    "EQUALS": operator.eq,
    "IN": operator.eq,
    "CONTAINS": operator.contains,
    "ATTRCONT": operator.contains,
    "STARTS WITH": str.startswith,
    "ENDS WITH": str.endswith,
}


@dataclass(frozen=True)
class Predicate:
    """One test of an attribute of a page or a link."""

    label: str
    variable: str
    attribute: str  # one of METADATA or LINK_ATTRIBUTES, `title`, `text`, or `elements` of `selector`
    selector: str
    operator: str
    values: tuple[str, ...]
    negated: bool = False
    numeric: bool = False  # the values are numbers, and are compared as such

    @property
    def names_start(self) -> bool:
        return self.attribute == "url" and self.operator in ("EQUALS", "IN") and not self.negated

    def holds(self, found: Iterable[str]) -> bool:
        """`found` has one string for each element, or each spelling of the attribute; one is enough."""
        return any(map(self._test, found)) != self.negated

    def occurrences(self, text: str) -> list[str]:
        """What CONTAINS or MATCHES finds in a text, as often as it does."""
        if self.operator == "MATCHES":
            return [found[0].casefold() for found in regex(self.values[0], False).finditer(" ".join(text.split()))]
        folded = _fold(text)
        return [value for value in _folded(self.values) for _ in range(folded.count(value))]

    def _test(self, found: str) -> bool:
        if self.operator == "EXISTS":
            return True
        if self.operator == "MATCHES":
            # RE2 searches bytes, and is several times slower if it must tell where in a text it has found them.
            return bool(regex(self.values[0], self.attribute in KEEP_CASE).search(" ".join(found.split()).encode()))
        compare = _COMPARISONS[self.operator]
        if self.numeric:
            number = exact_number(found)
            return isinstance(number, Decimal) and any(compare(number, Decimal(value)) for value in self.values)
        if self.attribute == "date":
            return any(compare(*_instants(found, value)) for value in self.values)
        if self.attribute not in KEEP_CASE:
            found = _fold(found)
            return any(compare(found, value) for value in _folded(self.values))
        return any(compare(found, value) for value in self.values)

    def __str__(self) -> str:
        values = ", ".join(self.values if self.numeric else map(quote, self.values))
        attribute = quote(self.selector) if self.selector else self.attribute
        operand = f"({values})" if self.operator == "IN" else values
        test = f"NOT {self.operator}" if self.negated else self.operator
        return f"{self.variable}[{attribute}] {test} {operand}".rstrip()


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


@lru_cache(1000)
def _folded(values: tuple[str, ...]) -> list[str]:
    return list(map(_fold, values))


def _instants(found: str, value: str) -> tuple[datetime, datetime]:
    """A value with no time of day stands for the whole day, in UTC."""
    moment, asked = datetime.fromisoformat(found), datetime.fromisoformat(value)
    if len(value) <= len("2000-01-15"):
        moment = moment.replace(hour=0, minute=0, second=0)
    return moment, asked.replace(tzinfo=asked.tzinfo or UTC)
