"""Items from rows with named values: those of a table, a spreadsheet or JSON."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler.content.numerals import AGO
from crawler.items.dates import date_in
from crawler.items.money import amount_of, money_in
from crawler.items.records import AVAILABILITY, CURRENCY, DATE, MAX_TITLE, PRICE, Field, Fields, Record, clipped
from crawler.items.stock import stock_in

DISTINCT = 0.8  # of a column's values, for it to tell the rows apart
SAMPLE = 200  # rows that say what kind of values a column has

_ID = re.compile(r"(?i:(?:^|[\W_])(?:id|uu?id|guid|sku|key|code|ref|reference|isbn|ean|doi|slug)$)|[a-z]I[dD]$")
_NAME = re.compile(
    r"(?i)title|name|headline|subject|label|titel|bezeichnung|titre|nom|nombre|t[ií]tulo|titolo|nome|naam"
)
_PRICE = re.compile(
    r"(?i)(?:^|[\W_])(?:price|preis|prix|precio|prezzo|preço|prijs|pris|cena|цена|価格|价格)(?:$|[\W_])"
)
_IN_STOCK = re.compile(r"(?i)(?:is_?)?(?:in_?stock|available)")


@dataclass(slots=True)
class Row:
    """One record, before it is known what tells it from the others."""

    values: Fields
    links: dict[str, str] = field(default_factory=dict)  # by column
    labels: dict[str, str] = field(default_factory=dict)  # of those links, where they have one
    lines: tuple[int, int] = (0, 0)


def items_of(rows: Sequence[Row], host: str) -> list[Record]:
    """One for each row."""
    columns = list(dict.fromkeys(name for row in rows for name in row.values))
    counter = next(
        (
            name
            for name in columns[:1]
            if counts_up([row.values.get(name, "") for row in rows]) and not _ID.search(name)
        ),
        "",
    )
    columns = [name for name in columns if name != counter] or columns
    kinds = {name: _kind(name, [row.values[name] for row in rows[:SAMPLE] if name in row.values]) for name in columns}
    plain = [name for name in columns if not kinds[name]] or columns
    linking = _linking(rows)
    key = _telling(rows, [*filter(_ID.search, plain), *plain[:4], *columns[:2]]) or plain[0]
    names = sorted(filter(_NAME.fullmatch, plain), key=len) + [name for name in plain if _NAME.search(name)]
    title = next(iter(names), "") or _wordiest(rows[:SAMPLE], [key, *plain[:3]])
    facts = {kind: name for name, kind in reversed(kinds.items()) if kind}
    items = []
    for row in rows:
        own = str(row.values.get(key) or next((row.values[name] for name in columns if name in row.values), ""))
        url = row.links.get(linking)
        label = row.labels.get(linking, "")
        name = label if any(map(str.isalpha, label)) and not _is_repeated(rows, linking) else ""
        fields = {name: _steady(value) for name, value in row.values.items()} | _facts(row.values, facts, host)
        shown = clipped(name or str(row.values.get(title, own)), MAX_TITLE)
        items.append(Record(url or clipped(own, MAX_TITLE), shown, url, fields, row.lines, counter))
    return items


def with_distinct_keys(items: list[Record]) -> list[Record]:
    """Items that share a key get what tells them apart added to it. One that the page only repeats keeps its key."""
    sharing: dict[str, list[Record]] = defaultdict(list)
    for item in items:
        sharing[item.key].append(item)
    for key, alike in sharing.items():
        if len(alike) == 1 or (alike[0].url and len({item.title for item in alike}) == 1):
            continue
        names = [name for name in alike[0].fields if name != alike[0].counter][:20]
        choices = [
            [item.title for item in alike],
            *([str(item.fields.get(name, "")) for item in alike] for name in names),
        ]
        seen = Counter[str]()
        for item, more in zip(alike, max(choices, key=lambda values: len(set(values))), strict=True):
            seen[more] += 1
            item.key = f"{key} / {clipped(more, MAX_TITLE)}" + (f" ({seen[more]})" if seen[more] > 1 else "")
    return items


def counts_up(values: Sequence[Field]) -> bool:
    """Whether they only number their items."""
    numbers = [str(value).strip("#.)") for value in values]
    if len(numbers) < 2 or not all(number.isdecimal() and len(number) < 7 for number in numbers):
        return False
    first = int(numbers[0])
    # On a later page they go on from a round number.
    return (first <= 1 or first % 5 == 1) and all(int(number) == n for n, number in enumerate(numbers, first))


def _kind(name: str, values: list[Field]) -> str:
    """Which of the facts a column holds, if any."""
    texts = [value for value in values if isinstance(value, str)]
    if name.casefold() == CURRENCY:
        return CURRENCY
    if _PRICE.search(name) or 2 * sum(bool(len(text) < 40 and money_in(text)) for text in texts) > len(values):
        return PRICE
    if _IN_STOCK.fullmatch(name) or any(len(text) < 30 and stock_in(text) for text in texts):
        return AVAILABILITY
    return DATE if 2 * sum(bool(len(text) < 36 and date_in(text)) for text in texts) > len(values) else ""


def _facts(values: Fields, columns: dict[str, str], host: str) -> Fields:
    said = {kind: values[name] for kind, name in columns.items() if name in values}
    facts: dict[str, Field | None] = {CURRENCY: said.get(CURRENCY)}
    if isinstance(price := said.get(PRICE), str):
        money = money_in(price, host)
        facts |= {PRICE: amount_of(price), CURRENCY: facts[CURRENCY] or (money and money.currency)}
    elif not isinstance(price, bool):
        facts[PRICE] = None if price is None else float(price)
    stock = said.get(AVAILABILITY, "")
    facts[AVAILABILITY] = ("OutOfStock", "InStock")[stock] if isinstance(stock, bool) else stock_in(str(stock))
    facts[DATE] = date_in(str(said.get(DATE, "")))
    return {name: value for name, value in facts.items() if value is not None and value != ""}


def _steady(value: Field) -> Field:
    """A cell that tells an age stays as it is, since it may be all that the column says."""
    return clipped(AGO.sub("", value).strip() or value) if isinstance(value, str) and " " in value else value


def _linking(rows: Sequence[Row]) -> str:
    """The first column whose links tell the rows apart."""
    for name in dict.fromkeys(name for row in rows[:SAMPLE] for name in row.links):
        if len({row.links[name] for row in rows if name in row.links}) >= DISTINCT * len(rows):
            return name
    return ""


def _is_repeated(rows: Sequence[Row], column: str) -> bool:
    """Whether its links all say the same, such as "Details"."""
    return len(rows) > 1 and rows[0].labels.get(column) == rows[1].labels.get(column) == rows[-1].labels.get(column)


def _telling(rows: Sequence[Row], columns: list[str]) -> str:
    distinct = (name for name in columns if len({row.values.get(name) for row in rows}) >= DISTINCT * len(rows))
    return next(distinct, "")


def _wordiest(rows: Sequence[Row], columns: list[str]) -> str:
    """The first whose values are mostly words, and not codes or numbers."""

    def has_words(name: str) -> bool:
        text = "".join(str(row.values.get(name, "")) for row in rows)
        return sum(map(str.isalpha, text)) > 2 * sum(map(str.isdigit, text)) and "://" not in text

    return next(filter(has_words, columns), columns[0])
