"""The price and stock of the product that a page is about, from its JSON-LD, microdata, RDFa or Open Graph."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.content.selectors import ancestors, embedded_json
from crawler.content.text import encodable, words

JSON_LD = 'script[type="application/ld+json" i]'
SOLD_OUT = ("OutOfStock", "SoldOut", "Discontinued")

_PRICE_SIGNS = ('rice"', "rice'", "=price", ":price")
_NOT_THE_PRICE = re.compile("Strikethrough|ListPrice|MSRP|SRP|RegularPrice")
_STATES = (
    "InStock LimitedAvailability OnlineOnly InStoreOnly PreSale PreOrder BackOrder MadeToOrder Reserved OutOfStock"
)
_STATES += " SoldOut Discontinued"
_AVAILABILITY = {state.lower(): state for state in _STATES.split()} | {"oos": "OutOfStock"}

Item = dict[str, Any]


class Offer(NamedTuple):
    price: str | float = ""  # as the page gives it
    currency: str = ""
    availability: str = ""


def offers_of(markup: str) -> list[Offer]:
    """One for each variant or seller. A page about several products has none."""
    has_price = "rice" in markup and any(sign in markup for sign in _PRICE_SIGNS)  # one pass, for most pages
    if not has_price and 'availability"' not in markup:
        return []
    root = LexborHTMLParser(markup).root
    assert root is not None
    heading = words(node.text()).casefold() if (node := root.css_first("h1")) else ""
    for found in (_top_level(list(embedded_json(root, JSON_LD))), _marked_up(root)):
        items = list(found)
        by_id = {item["@id"]: item for item in items if isinstance(item.get("@id"), str)}
        sold = [(_text(item.get("name")).casefold(), list(_offers(item, by_id))) for item in items if _is_sold(item)]
        sold = [(name, offers) for name, offers in sold if offers]
        # Themes and plug-ins often describe the same product twice.
        chosen = sold if len({name for name, _ in sold}) == 1 else [one for one in sold if one[0] == heading]
        if chosen:
            return chosen[0][1]
    return _open_graph(root)


def _top_level(value: Any) -> Iterator[Item]:
    """What a listing or "related products" names lies deeper."""
    for item in _listed(value):
        if isinstance(item, list):
            yield from _top_level(item)
        elif isinstance(item, dict):
            yield item
            yield from _top_level([item.get("@graph"), item.get("mainEntity")])


def _is_sold(item: Item) -> bool:
    return ("offers" in item or "hasVariant" in item) and "AggregateOffer" not in str(item.get("@type"))


def _offers(item: Item, by_id: dict[str, Item], depth: int = 0) -> Iterator[Offer]:
    for inner in _listed(item.get("offers")) + _listed(item.get("hasVariant")):
        if not isinstance(inner, dict) or depth > 3:
            continue
        inner = by_id.get(str(inner.get("@id")), {}) | inner
        within = list(_offers(inner, by_id, depth + 1))
        specified = [one for one in _listed(inner.get("priceSpecification")) if isinstance(one, dict)]
        priced = [inner, *(one for one in specified if not _NOT_THE_PRICE.search(str(one.get("priceType"))))]
        prices = [one[name] for name in ("price", "lowPrice") for one in priced if one.get(name) not in (None, "")]
        price = float(prices[0]) if prices and isinstance(prices[0], int | float) else _text(prices)
        currency = _text([one["priceCurrency"] for one in priced if one.get("priceCurrency")]).upper()
        own = Offer(price, currency, _availability(_text(inner.get("availability"))))
        yield from within or [own] * (own != Offer())


def _marked_up(root: LexborNode) -> Iterator[Item]:
    """Microdata and RDFa, in the shape of JSON-LD."""
    items: dict[int, Item] = {node.mem_id: {} for node in root.css("[itemscope], [typeof]")}
    inner = set()
    for node in root.css("[itemprop], [property]"):
        attributes = node.attributes
        owner = next((items[above.mem_id] for above in ancestors(node) if above.mem_id in items), None)
        if owner is None:
            continue
        given = (attributes.get(name) for name in ("content", "href", "resource", "value"))
        value = items[node.mem_id] if node.mem_id in items else next(filter(None, given), None) or node.text()
        for name in (attributes.get("itemprop") or attributes.get("property") or "").split():
            owner.setdefault(re.split("[:/]", name)[-1], []).append(value)
            inner.add(node.mem_id)
    return _top_level([item for id, item in items.items() if id not in inner])


def _open_graph(root: LexborNode) -> list[Offer]:
    metas = (node.attributes for node in root.css("meta[content]"))
    said = {one.get("property") or one.get("name"): one["content"] for one in metas}

    def first(*names: str) -> str:
        return _text([found for name in names for kind in ("product", "og") if (found := said.get(f"{kind}:{name}"))])

    price, currency = first("sale_price:amount", "price:amount"), first("price:currency").upper()
    offer = Offer(price, currency, _availability(first("availability")))
    return [offer] if offer != Offer() else []


def _availability(text: str) -> str:
    name = re.split("[:/]", text.rstrip("/"))[-1]
    return _AVAILABILITY.get(re.sub(r"[\s_-]", "", name).lower(), name)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any) -> str:
    first = next(iter(_listed(value)), "")
    if isinstance(first, dict):
        first = first.get("@value") or first.get("@id") or ""
    return words(encodable(str(first)))[:200]
