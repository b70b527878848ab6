"""The offers in a page's structured data, as the values `price`, `currency` and `availability`."""

import re
from collections import Counter

from crawler.content.offers import SOLD_OUT, Offer
from crawler.content.page import Page
from crawler.items.product import shown_offer
from cypher.values import ValueResult, read_number

# ISO 4217 codes, by how their prices are written.
_THREE_DECIMALS = frozenset(["BHD", "JOD", "KWD", "LYD", "OMR", "TND"])
_NO_DECIMALS = frozenset(
    ["CLP", "COP", "HUF", "IDR", "IQD", "IRR", "ISK", "JPY", "KRW", "PYG", "UGX", "VND", "XAF", "XOF"]
)
_DECIMAL_POINT = frozenset(["AUD", "CAD", "CHF", "CNY", "GBP", "HKD", "INR", "MXN", "NZD", "SGD", "USD"])

_TWO_READINGS = re.compile(r"\D*?([1-9]\d{0,2})([.,])(\d{3})\D*")
_GROUPING = "[.,'’ ]?"

Values = dict[str, float | str | None]


def offers_of(page: Page) -> list[Offer]:
    """Where the structured data tells no stock state, the page's words may."""
    if page.offers and (len(page.offers) > 1 or page.offers[0].availability):
        return page.offers
    shown = shown_offer(page)
    if page.offers:
        return [page.offers[0]._replace(availability=shown.availability)]
    return [shown] if shown.currency and shown.availability else []


def offered(page: Page, name: str) -> ValueResult:
    return _of_product(offers_of(page), page.text, name)


def compared(page: Page) -> tuple[Values, Values]:
    """The values that are part of the page's content: those of the product, and those of each of its variants."""
    offers = [_without_ignored_price(page, offer) for offer in page.compared_offers]
    if not offers:
        return {}, {}
    product = {name: _of_product(offers, page.text, name).value for name in ("price", "currency", "availability")}
    variants: Values = {}
    seen = Counter[str]()
    for offer in sorted(offers) if len(offers) > 1 else ():
        seen[offer.variant] += 1
        label = offer.variant or "offer"
        if seen[offer.variant] > 1:
            label += f" ({seen[offer.variant]})"
        variants[f"price of {label}"] = _price(offer, page.text).value
        variants[f"availability of {label}"] = offer.availability or None
    return product, dict(sorted(variants.items()))


def _of_product(offers: list[Offer], text: str, name: str) -> ValueResult:
    """Of several, the lowest price of those that can be had, and the best availability."""
    if not offers:
        return ValueResult(None)
    offers = [offer for offer in offers if offer.availability not in SOLD_OUT] or offers
    priced = [(amount, offer) for offer in offers if isinstance(amount := _price(offer, text).value, float)]
    # Prices in two currencies cannot be compared.
    same = [pair for pair in priced if pair[1].currency == priced[0][1].currency]
    best = min(same)[1] if same else offers[0]
    if name == "price":
        return _price(best, text)
    in_stock = name == "availability" and any(offer.availability == "InStock" for offer in offers)
    return ValueResult("InStock" if in_stock else getattr(best, name) or None)


def _without_ignored_price(page: Page, offer: Offer) -> Offer:
    """Whoever ignores the price on the page does not want to hear of it from the markup."""
    amount = _price(offer, page.text).value if page.rules.ignore or page.rules.ignore_text else None
    if isinstance(amount, float) and _shows(page.text, amount) and not _shows(page.compared_text, amount):
        return offer._replace(price="")
    return offer


def _price(offer: Offer, text: str) -> ValueResult:
    """schema.org asks for a decimal point, but shops also put in what they show. `text` is what the page shows."""
    if not offer.price:
        return ValueResult(None)
    if found := _TWO_READINGS.fullmatch(offer.price):
        whole, mark, rest = found.groups()
        grouped, decimal = float(whole + rest), float(f"{whole}.{rest}")
        return ValueResult(grouped if _is_grouped(grouped, decimal, mark, offer.currency, text) else decimal)
    if re.fullmatch(r"[1-9]\d{0,2}\.\d\d?", offer.price) and offer.currency in _NO_DECIMALS:
        # A program has taken 12.990 for a fraction, and dropped its zero.
        thousandfold = float(round(float(offer.price) * 1000))
        if _shows(text, thousandfold):
            return ValueResult(thousandfold)
    return read_number(offer.price, "." if re.fullmatch(r"\d+\.\d+|[\d,]+,\d{3}", offer.price) else "")


def _is_grouped(grouped: float, decimal: float, mark: str, currency: str, text: str) -> bool:
    """Whether the mark before three digits separates thousands."""
    if currency in _THREE_DECIMALS or (mark == "." and currency in _DECIMAL_POINT):
        return False
    if mark == "," or _shows(text, grouped):
        return True
    return currency in _NO_DECIMALS and not _shows(text, decimal)


def _shows(text: str, amount: float) -> bool:
    whole, _, cents = f"{amount:,.2f}".partition(".")
    ending = f"[.,]{cents}" if cents != "00" else "(?:[.,]00)?"
    return bool(re.search(rf"(?<!\d)(?<!\d[.,]){whole.replace(',', _GROUPING)}{ending}(?![.,]?\d)", text))
