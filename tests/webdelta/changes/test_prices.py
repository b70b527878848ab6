"""The price that a page shows to anyone, from its structured data; and changes that only that data shows."""

import json

import pytest

from crawler.records import Response
from cypher.rewrite import edited
from graphstore.records import Change
from tests.support.deltas import QUERY, SITE, content
from webdelta.changes.build import Describer, Site
from webdelta.changes.pair import Pair
from webdelta.watch.policy import QueryPolicy


def json_ld(*items, shown=""):
    data = json.dumps(items).replace('"<', "").replace('>"', "")  # "<1.50>" is a number, as it is written
    return f'<title>Pot</title><script type="application/ld+json">{data}</script><h1>Pot</h1><p>{shown}</p>'


def product(offers, **more):
    return {"@type": "Product", "name": "Pot", "offers": offers, **more}


def offer(price, currency="EUR", **more):
    return {"@type": "Offer", "price": price, "priceCurrency": currency, **more}


def specified(*prices):
    return {"@type": "Offer", "priceSpecification": [{"priceCurrency": "EUR", **one} for one in prices]}


def microdata(price, currency):
    own = f'{price}<meta itemprop=priceCurrency content="{currency}">'
    return f"<div itemscope><h1 itemprop=name>Pot</h1><p itemprop=offers itemscope>{own}</p></div>"


def reading(markup, **settings):
    query = edited(QUERY, {name: [value] for name, value in settings.items()}, ()) if settings else QUERY
    return QueryPolicy(query).read(SITE, Response(SITE, 200, markup.encode(), "text/html; charset=utf-8"))


GROUP = {"@id": "#pot", "@type": "ProductGroup", "name": "Pots"}


@pytest.mark.parametrize(
    ("markup", "price", "currency"),
    [
        (microdata("₹<span itemprop=price>2,499</span>", "INR"), 2499, "INR"),
        (microdata("<span itemprop=price>12,800円</span>", "JPY"), 12800, "JPY"),
        (microdata("<del itemprop=price>$30</del><b itemprop=price>$24.50</b>", "USD"), 24.5, "USD"),
        (microdata("<span itemprop=price>1.299 TL</span>", "TRY"), 1299, "TRY"),
        (json_ld(product(offer("12.990", "CLP"))), 12990, "CLP"),
        (json_ld(product(offer("<12.990>", "CLP"))), 12990, "CLP"),
        (json_ld(product(offer(12.99, "CLP")), shown="$12.990"), 12990, "CLP"),
        (json_ld(product(offer("980.000", "JPY")), shown="980円"), 980, "JPY"),
        (json_ld(product(offer("19.990")), shown="19,99 €"), 19.99, "EUR"),
        (json_ld(product(offer("12.500", "KWD")), shown="12.500 KD"), 12.5, "KWD"),
        (json_ld(product(specified({"price": 8, "validForMemberTier": {"name": "Gold"}}, {"price": 10}))), 10, "EUR"),
        (json_ld(product(specified({"price": 2, "referenceQuantity": {"value": 1}}, {"price": 10}))), 10, "EUR"),
        (json_ld(product([offer(8, eligibleCustomerType="Reseller"), offer(10)])), 10, "EUR"),
        (
            json_ld(
                product(
                    {
                        "@type": "AggregateOffer",
                        "lowPrice": 7,
                        "priceCurrency": "GBP",
                        "offers": [{"availability": "InStock"}],
                    }
                )
            ),
            7,
            "GBP",
        ),
        (json_ld(GROUP, *(product(offer(p), name=f"Pot {p}", isVariantOf={"@id": "#pot"}) for p in (12, 9))), 9, "EUR"),
        (json_ld({"name": "Red pot", "isVariantOf": GROUP | {"offers": offer(11)}}), 11, "EUR"),
    ],
)
def test_the_price_and_its_currency(markup, price, currency):
    values = reading(markup).values
    assert (values["price"].value, values["currency"].value) == (price, currency)


def sizes(small, large):
    variants = [{"size": size, "offers": offer(20, availability=state)} for size, state in (("S", small), ("L", large))]
    return json_ld(GROUP | {"hasVariant": variants})


@pytest.mark.parametrize(
    ("old", "new", "excerpt"),
    [
        (json_ld(product(offer(200))), json_ld(product(offer(99))), "price [-200-] {+99+}"),
        (sizes("InStock", "OutOfStock"), sizes("InStock", "InStock"), "availability of L [-OutOfStock-] {+InStock+}"),
    ],
)
def test_a_change_that_only_the_markup_shows_is_major(old, new, excerpt):
    assert reading(old).identity != reading(new).identity
    change = Change(SITE, "Pot", "modified", "content", ["p"])
    describer = Describer([change], Site("w", {SITE}, {}))
    describer.add(change, Pair(SITE, content("/", old), content("/", new)))
    describer.finish()
    assert (change.significance, change.excerpt) == ("major", excerpt)


@pytest.mark.parametrize(
    "rules", [{"select": "h1"}, {"ignore": "p"}, {"ignore": "script, p"}, {"ignore_text": r"\d+ €"}]
)
def test_rules_that_leave_the_price_out_hold_for_the_markup_too(rules):
    old, new = (reading(json_ld(product(offer(price)), shown=f"{price} €"), **rules) for price in (200, 99))
    assert old.identity == new.identity


def test_the_order_of_offers_is_no_change():
    offers = [offer(10, sku="a"), offer(12, sku="b")]
    assert reading(json_ld(product(offers))).identity == reading(json_ld(product(offers[::-1]))).identity
