"""The price and stock of the product that a page is about, from its JSON-LD, microdata, RDFa or Open Graph."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.content.json_text import leniently
from crawler.content.selectors import ancestors, outermost
from crawler.content.text import encodable, words

JSON_LD = 'script[type="application/ld+json" i]'
SOLD_OUT = ("OutOfStock", "SoldOut", "Discontinued")

_PRICE_SIGNS = ('rice"', "rice'", "=price", ":price")
_NOT_THE_PRICE = re.compile("Strikethrough|ListPrice|MSRP|SRP|RegularPrice|ChargeSpecification")
_STATES = (
    "InStock LimitedAvailability OnlineOnly InStoreOnly PreSale PreOrder BackOrder MadeToOrder Reserved OutOfStock"
)
_STATES += " SoldOut Discontinued"
_AVAILABILITY = {state.lower(): state for state in _STATES.split()} | {"oos": "OutOfStock"}

Item = dict[str, Any]


class Offer(NamedTuple):
    """One variant of a product, or one seller's terms for it."""

    price: str = ""  # as the page writes it
    currency: str = ""
    availability: str = ""
    variant: str = ""  # what tells it from the product's other offers


def offers_of(markup: str, ignore: Sequence[str] = ()) -> list[Offer]:
    """Those that are open to anyone. A page about several products has none. `ignore` are selectors."""
    has_price = "rice" in markup and any(sign in markup for sign in _PRICE_SIGNS)  # one pass, for most pages
    if not has_price and 'availability"' not in markup:
        return []
    root = LexborHTMLParser(markup).root
    assert root is not None
    heading = words(node.text()).casefold() if (node := root.css_first("h1")) else ""
    for node in outermost(root, ignore):
        if node.mem_id != root.mem_id:
            node.decompose(recursive=False)
    scripts = [leniently(script.text(), _as_written) for script in root.css(JSON_LD)]
    for found in (top_level(scripts), _marked_up(root)):
        sold = _products(list(found))
        # Themes and plug-ins often describe the same product twice.
        chosen = sold if len({name for name, _ in sold}) == 1 else [one for one in sold if one[0] == heading]
        if chosen:
            return next((offers for _, offers in chosen if any(offer.price for offer in offers)), chosen[0][1])
    return _open_graph(root)


def offers_in(item: Item) -> Iterator[Offer]:
    return _offers(item, {}, Offer())


def _as_written(number: str) -> str:
    """In `12.990`, the zero may be that of a thousand."""
    return f"{float(number):f}" if "e" in number.lower() else number


def top_level(value: Any) -> Iterator[Item]:
    """What a listing or "related products" names lies deeper."""
    for item in listed(value):
        if isinstance(item, list):
            yield from top_level(item)
        elif isinstance(item, dict):
            yield item
            yield from top_level([item.get("@graph"), item.get("mainEntity")])


def _products(items: list[Item]) -> list[tuple[str, list[Offer]]]:
    """Each with its name and its offers. Variants of one group are one product, however they are nested."""
    by_id = {item["@id"]: item for item in items if isinstance(item.get("@id"), str)}
    products: list[tuple[str, list[Offer]]] = []
    groups: dict[str, list[Offer]] = {}
    for item in items:
        if "AggregateOffer" in str(item.get("@type")):
            continue
        offers = list(_offers(item, by_id, Offer()))
        parent = next(iter(listed(item.get("isVariantOf"))), None)
        group = _resolved(parent if isinstance(parent, dict) else {"@id": _text(parent)}, by_id)
        key = _text(item.get("inProductGroupWithID")) or first_text(group, "@id", "productGroupID", "name", "url")
        if not key:
            products.append((first_text(item, "name").casefold(), offers))
            continue
        if key not in groups:
            products.append(
                ((first_text(group, "name") or first_text(item, "name")).casefold(), groups.setdefault(key, []))
            )
        own = [offer._replace(variant=offer.variant or _variant(item)) for offer in offers]
        groups[key] += own or _offers(group, by_id, Offer())
    return [(name, list(dict.fromkeys(offers))) for name, offers in products if offers]


def _offers(item: Item, by_id: dict[str, Item], outer: Offer, depth: int = 0) -> Iterator[Offer]:
    """What an inner offer leaves out is as the `outer` one has it."""
    for inner in listed(item.get("offers")) + listed(item.get("hasVariant")):
        if not isinstance(inner, dict) or depth > 3 or _is_restricted(inner := _resolved(inner, by_id)):
            continue
        specified = [_resolved(one, by_id) for one in listed(inner.get("priceSpecification")) if isinstance(one, dict)]
        # A price for each kilogram comes last.
        specified.sort(key=lambda one: "referenceQuantity" in one)
        priced = [inner, *(one for one in specified if not _is_restricted(one))]
        prices = (first_text(one, name) for name in ("price", "lowPrice", "minPrice") for one in priced)
        currencies = (first_text(one, "priceCurrency") for one in (*priced, *specified))
        own = Offer(
            next(filter(None, prices), outer.price),
            next(filter(None, currencies), outer.currency).upper(),
            _availability(first_text(inner, "availability")) or outer.availability,
            outer.variant or _variant(inner),
        )
        if within := list(_offers(inner, by_id, own, depth + 1)):
            yield from within
        elif own.price or own.availability:
            yield own


def _is_restricted(item: Item) -> bool:
    """Whether it is a former price, a charge besides, or a price that only some buyers get."""
    if _NOT_THE_PRICE.search(f"{item.get('priceType')} {item.get('@type')}") or item.get("validForMemberTier"):
        return True
    customers = str(item.get("eligibleCustomerType") or "")
    if customers and not re.search("(?i)enduser|consumer", customers):
        return True
    quantities = (one for one in listed(item.get("eligibleQuantity")) if isinstance(one, dict))
    in_bulk = any(first_text(quantity, "minValue") not in ("", "0", "1") for quantity in quantities)
    return in_bulk and "Specification" in str(item.get("@type"))


def _variant(item: Item) -> str:
    offered = next((one for one in listed(item.get("itemOffered")) if isinstance(one, dict)), {})
    properties = " ".join(filter(None, (first_text(offered | item, name) for name in ("color", "size"))))
    return properties or first_text(offered | item, "name", "sku")


def _resolved(item: Item, by_id: dict[str, Item]) -> Item:
    return by_id.get(str(item.get("@id")), {}) | item


def _marked_up(root: LexborNode) -> Iterator[Item]:
    """Microdata and RDFa, in the shape of JSON-LD."""
    items: dict[int, Item] = {}
    for node in root.css("[itemscope], [typeof]"):
        items[node.mem_id] = {"@type": node.attributes.get("itemtype") or node.attributes.get("typeof")}
    struck = {node.mem_id for node in root.css("del, s, strike")}
    inner = set()
    for node in root.css("[itemprop], [property]"):
        attributes = node.attributes
        lineage = [node.mem_id, *(above.mem_id for above in ancestors(node))]
        owner = next((items[above] for above in lineage[1:] if above in items), None)
        if owner is None or not struck.isdisjoint(lineage):
            continue
        given = (attributes.get(name) for name in ("content", "href", "resource", "value"))
        value = items[node.mem_id] if node.mem_id in items else next(filter(None, given), None) or node.text()
        for name in (attributes.get("itemprop") or attributes.get("property") or "").split():
            if (name := re.split("[:/]", name)[-1]) != "@type":
                owner.setdefault(name, []).append(value)
                inner.add(node.mem_id)
    return top_level([item for id, item in items.items() if id not in inner])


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


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def first_text(item: Item, *names: str) -> str:
    """The text of the first of these properties that has any."""
    return next(filter(None, (_text(item.get(name)) for name in names)), "")


def _text(value: Any) -> str:
    first = next((one for one in listed(value) if one is not None), "")
    if isinstance(first, dict):
        first = first.get("@value") or first.get("@id") or _text(first.get("name"))
    return words(encodable(str(first)))[:200]
