"""Amounts of money as pages write them."""

import re
from typing import NamedTuple

_SIGNS = {
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY",
    "￥": "JPY",
    "円": "JPY",
    "元": "CNY",
    "₹": "INR",
    "₩": "KRW",
    "원": "KRW",
    "₽": "RUB",
    "руб": "RUB",
    "₺": "TRY",
    "TL": "TRY",
    "₴": "UAH",
    "грн": "UAH",
    "₪": "ILS",
    "₫": "VND",
    "฿": "THB",
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "lei": "RON",
    "Rp": "IDR",
    "RM": "MYR",
    "₱": "PHP",
    "₦": "NGN",
    "R$": "BRL",
    "US$": "USD",
    "CA$": "CAD",
    "C$": "CAD",
    "AU$": "AUD",
    "A$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "S$": "SGD",
    "Euro": "EUR",
    "euros": "EUR",
    "Fr": "CHF",
    "$": "$",
    "kr": "kr",
    "Rs": "Rs",
}
_CODES = """
    USD EUR GBP CHF CAD AUD NZD JPY CNY INR SEK NOK DKK PLN CZK HUF RON BRL MXN ZAR SGD HKD KRW AED SAR RUB TRY ILS
"""
# What a sign that several currencies share means, by the ending of the site's name.
_BY_COUNTRY = {
    "$": {"ca": "CAD", "au": "AUD", "nz": "NZD", "mx": "MXN", "sg": "SGD", "ar": "ARS", "cl": "CLP", "co": "COP"},
    "kr": {"se": "SEK", "no": "NOK", "dk": "DKK", "is": "ISK"},
    "Rs": {"in": "INR", "pk": "PKR", "lk": "LKR", "np": "NPR"},
    "JPY": {"cn": "CNY"},
}
_UNIT = "|".join(map(re.escape, sorted([*_SIGNS, *_CODES.split()], key=len, reverse=True)))
_AMOUNT = r"\d{1,3}(?:[.,'’ ]\d{3}|,\d\d(?=,))+(?:[.,]\d\d?)?(?!\d)|\d{1,12}(?:[.,]\d\d?)?(?!\d)"
_MONEY = re.compile(
    rf"(?<![A-Za-z])(?P<before>{_UNIT})\.? ?(?P<first>{_AMOUNT})(?![kKmMbB]\b|[.,]\d)"
    rf"(?: ?(?P<code>{_UNIT})(?![\w ]?\w))?"
    rf"|(?<![\w.,])(?P<second>{_AMOUNT})(?:[.,][-–]+)? ?(?P<after>{_UNIT})(?![A-Za-z\d])"
)
# Quick to look for, and in any text that has an amount in one of the commoner currencies.
CURRENCY_SIGN = re.compile(r"[€£¥￥₹₩₽₺₴₪₫฿円元원]|\$ ?\d[\d.,]|zł|Kč|руб|CHF|EUR|USD|GBP|kr\b|Ft\b|Rs\b")
_DIGIT = re.compile(r"\d")
_PLAIN = re.compile(_AMOUNT)


class Money(NamedTuple):
    """An amount in a text."""

    amount: float
    currency: str  # its ISO 4217 code, or the sign if that does not tell
    is_all: bool  # whether the text says nothing else


def money_in(text: str, host: str = "") -> Money | None:
    """The first amount that has a currency."""
    found = _MONEY.search(text) if _DIGIT.search(text) else None
    if not found:
        return None
    sign = found["code"] or found["before"] or found["after"]
    currency = _SIGNS.get(sign, sign)
    currency = _BY_COUNTRY.get(currency, {}).get(host.rpartition(".")[2], "USD" if currency == "$" else currency)
    is_all = not any(map(str.isalnum, text[: found.start()] + text[found.end() :]))
    return Money(_number(found["first"] or found["second"]), currency, is_all)


def amount_of(text: str) -> float | None:
    """Of a text that is known to be a price, with or without its currency."""
    if money := money_in(text):
        return money.amount
    if re.fullmatch(r"\d{1,12}\.\d{4,20}|0\.\d{3}", text):
        return float(text)
    return _number(text) if _PLAIN.fullmatch(text) else None


def without_money(text: str) -> str:
    return _MONEY.sub(" ", text) if _DIGIT.search(text) else text


def _number(digits: str) -> float:
    """A mark before the last one or two digits is the decimal mark. Any other separates thousands."""
    parts = re.fullmatch(r"(.*?)(?:[.,](\d\d?))?", digits)
    assert parts
    whole = re.sub(r"\D", "", parts[1])
    return float(f"{whole}.{parts[2] or 0}")
