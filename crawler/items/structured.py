"""The items in a page's structured data: a schema.org list, or the variants of its product."""

from collections.abc import Iterator, Sequence
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from crawler.content.json_text import leniently
from crawler.content.offers import JSON_LD, Offer, first_text, listed, offers_in, top_level
from crawler.items.data import Resolver
from crawler.items.money import amount_of
from crawler.items.records import AVAILABILITY, CURRENCY, DATE, PRICE, Field, Fields, Record

FEWEST = 2
_KINDS = ("JobPosting", "Event", "Product")  # that make a list by standing side by side


def variants(offers: Sequence[Offer], product: str) -> list[Record]:
    if len({offer.variant for offer in offers} - {""}) < FEWEST:
        return []
    titles = (offer.variant if product in offer.variant else f"{product}: {offer.variant}" for offer in offers)
    return [Record(offer.variant, title, None, _fields(offer)) for offer, title in zip(offers, titles, strict=True)]


def listed_things(markup: str, resolve: Resolver) -> list[Record]:
    """From JSON-LD. Breadcrumbs and menus have other types."""
    if "ld+json" not in markup or not ("ItemList" in markup or any(markup.count(f'{kind}"') > 2 for kind in _KINDS)):
        return []
    things = list(top_level([leniently(script.text()) for script in LexborHTMLParser(markup).css(JSON_LD)]))
    members = [member for thing in things if "ItemList" in str(thing.get("@type")) for member in _members(thing)]
    members = members or [thing for thing in things if str(thing.get("@type")).endswith(_KINDS)]
    items = []
    for member in members:
        title, href = first_text(member, "name", "title", "headline"), first_text(member, "url")
        url = resolve(href) if href and "#" not in href else None
        fields = _fields(next(offers_in(member), Offer()))
        fields |= {DATE: day[:10]} if (day := first_text(member, "startDate", "datePosted", "datePublished")) else {}
        if title and "Navigation" not in str(member.get("@type")):
            items.append(Record(url or title, title, url, fields))
    return items if len({item.title for item in items}) >= FEWEST else []


def _members(item_list: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for element in listed(item_list.get("itemListElement")):
        if isinstance(element, dict):
            inner = element.get("item")
            yield element | (inner if isinstance(inner, dict) else {"url": inner} if inner else {})


def _fields(offer: Offer) -> Fields:
    said: dict[str, Field | None] = {
        PRICE: amount_of(offer.price),
        CURRENCY: offer.currency,
        AVAILABILITY: offer.availability,
    }
    return {name: value for name, value in said.items() if value is not None and value != ""}
