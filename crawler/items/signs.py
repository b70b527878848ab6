"""What a page's lines say of whether it lists anything. Most pages are prose, and this spares them the search."""

import re
from itertools import compress
from typing import NamedTuple

from crawler.content.extract import Region
from crawler.content.regions import Regions
from crawler.items.money import CURRENCY_SIGN

SHORT = 100  # characters of a line that is a fact, and no prose
LONG_LABEL = 40  # characters of a link that is a headline, or that holds a whole card
FEWEST = 2
CODE = 0.2  # pieces of code for each line, in a program's manual. Only its tables may be lists
FACTS = 0.3  # of a page's own text

SECTION_NUMBER = re.compile(r"(?:\w+ )?(?:[A-Z]|[IVX]+|\d+)(?:\.\d+)*\. |\d+(?:\.\d+)+ ")
_STOPS = (".", ":", "!", "。", ";")
_IS_OWN = bytes(region > Region.TEMPLATE for region in range(256))
_IS_OWN_TEXT = bytes(Region.TEMPLATE < region != Region.CODE for region in range(256))


class Signs(NamedTuple):
    """Of a page's own text, without its template."""

    length: int
    has_records: bool  # whether it has lines such as those of cards: links, prices or short facts


def signs_of(regions: Regions, markup: str) -> Signs:
    own = list(compress(regions.texts, regions.lines.translate(_IS_OWN)))
    if markup.count("<code") >= max(CODE * len(own), FEWEST):
        return Signs(sum(map(len, own)), False)
    facts = [text for text in compress(regions.texts, regions.lines.translate(_IS_OWN_TEXT)) if len(text) < SHORT]
    length = sum(map(len, own))
    labels = {label for (_, label), region in regions.links.items() if region > Region.TEMPLATE}
    linking = [*filter(labels.__contains__, facts), *(label for label in labels if len(label) > LONG_LABEL)]
    contents = [label for label in linking if SECTION_NUMBER.match(label)]
    unstopped = sum(len(text) for text in facts if not text.endswith(_STOPS)) - sum(map(len, contents))
    has_records = (
        len(linking) - len(contents) >= FEWEST
        or unstopped >= FACTS * length
        or len(CURRENCY_SIGN.findall("\n".join(facts))) >= FEWEST
    )
    return Signs(length, has_records)
