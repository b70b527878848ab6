"""The price and the stock state that a product's own page shows in words."""

from itertools import islice

from crawler.content.offers import Offer
from crawler.content.page import Page
from crawler.content.text import BREAK, HEADING, lines
from crawler.items.money import CURRENCY_SIGN, money_in
from crawler.items.stock import LONGEST, stock_in
from crawler.urls import host_of, without_port

NEAR = 4000  # characters after the main heading
LINES = 30
AMOUNTS = 2  # a price and the former one. With more, the page is about several products


def shown_offer(page: Page) -> Offer:
    """From the lines under its main heading, up to the next heading: what follows may be about other products."""
    start = page.extract.text.find(f"{BREAK}{HEADING}") if page.is_html else -1
    while start >= 0 and page.extract.text[start + 2 : start + 3] == HEADING:
        start = page.extract.text.find(f"{BREAK}{HEADING}", start + 2)
    if start < 0 or not CURRENCY_SIGN.search(page.extract.text, start, start + NEAR):
        return Offer()
    amounts, states, host = [], [], without_port(host_of(page.url))
    for line in islice(lines(page.extract.text[start : start + NEAR]), 1, LINES):
        if len(line.text) > LONGEST:
            continue
        money = money_in(line.text, host)
        if line.level and not money:
            break
        amounts += [(money, line.text)] if money else []
        states += [state] if (state := stock_in(line.text)) else []
    if len(set(states)) != 1 or len(amounts) > AMOUNTS:
        return Offer()
    if len(amounts) != 1 or sum(map(str.isdigit, amounts[0][1])) > len(f"{amounts[0][0].amount:.2f}"):
        return Offer("", amounts[0][0].currency if amounts else "", states[0])
    return Offer(f"{amounts[0][0].amount:.2f}", amounts[0][0].currency, states[0])
