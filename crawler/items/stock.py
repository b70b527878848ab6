"""Whether a thing can be had, by the words that shops use for that. The states are those of schema.org."""

import re
from functools import cache

LONGEST = 60  # characters of a text that tells a stock state. A longer one only mentions it

_WORDS = {
    "OutOfStock": """
        out.?of.?stock|sold.?out|not.in.stock|no.longer.available|not.available|unavailable|ausverkauft|vergriffen
        |nicht.(?:mehr.)?(?:auf.lager|lieferbar|verfügbar|vorrätig)|épuisée?|rupture.de.stock|en.rupture|indisponible
        |(?:non|no|não|plus).dispon[ií]\\w+|agotad[oa]|sin.(?:stock|existencias)|esaurit[oa]|esgotad[oa]|indisponível
        |fora.de.estoque|uitverkocht|niet.(?:op.voorraad|leverbaar)|slut.i.lager|slutsåld|udsolgt|utsolgt|ikke.på.lager
        |loppuunmyyty|niedostępn\\w+|wyprzedan\\w+|brak.w.magazynie|vyprodáno|není.skladem|elfogyott|tükendi|stokta.yok
        |нет.в.наличии|немає.в.наявності|распродано|εξαντλήθηκε|غير.متوفر|売り?切れ?|在庫切れ|在庫なし|完売|售罄|缺货|无货|품절
    """,
    "PreOrder": "pre.?order|vorbestell\\w+|précommande|preventa|preordine|pré.venda|предзаказ|予約受付",
    "BackOrder": "back.?order(?:ed)?|nachbestellt|lieferrückstand|под.заказ",
    "InStock": """
        in.?stock|only.\\d+.left|auf.lager|(?:sofort.)?lieferbar|vorrätig|en.stock|hay.existencias|em.estoque
        |op.voorraad|i.lager|på.lager|varastossa|w.magazynie|skladem|raktáron|stokta|в.наличии|в.наявності
        |在庫あり|有货|现货|재고.있음|^(?:available|verfügbar|dispon[ií](?:ble|bile|vel)|dostępn\\w+)$
    """,
}
_ANY = re.compile("|".join("".join(words.split()) for words in _WORDS.values()))
# An offer to tell the visitor later says that it cannot be had now.
_LATER = re.compile(r"\b(?:when|once|if|wenn|sobald|falls|quand|dès|cuando|quando|wanneer|zodra|när)\b")


def stock_in(text: str) -> str:
    """Empty if the text tells none."""
    if len(text) > LONGEST or not _ANY.search(text := text.casefold()):
        return ""
    state = next((state for state in _WORDS if _whole_words(state).search(text)), "")
    return "" if _LATER.search(text) else state


@cache
def _whole_words(state: str) -> re.Pattern[str]:
    """Slow to compile, and most crawls need none."""
    letter = r"[^\W\d\u3000-\ud7ff]"
    return re.compile(f"(?<!{letter})(?:{''.join(_WORDS[state].split())})(?!{letter})")


def stock_by_class(classes: str) -> str:
    """As in `<li class="product outofstock">`."""
    names = re.sub("[-_]", "", classes.lower()).split()
    return "OutOfStock" if {"outofstock", "soldout"} & {*names} else "InStock" if "instock" in names else ""
