"""Whether a summary keeps to what it was given."""

import re
import unicodedata

from graphstore.inbox_fields import folded

LONGEST = 1200  # characters

_NUMBER = re.compile(r"\d+(?:[.,'’]\d+)*")
_QUOTED = re.compile(r""""([^"]+)"|[「『‹]([^」』›]+)[」』›]|(?<!\w)'(.+?)'(?!\w)""")
_ADDRESS = re.compile(r"\w+://\S+[^\s.,)]|\b[\w-]+(?:[.@][\w-]+)*\.[a-z]{2,}\b")
_SPELT = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_SPELT += " eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million"
_VALUES = dict(zip(_SPELT.split(), map(str, [*range(2, 20), *range(20, 101, 10), 1000, 10**6]), strict=True))


def is_grounded(summary: str, source: str) -> bool:
    """Each of its numbers, quotations and addresses must be in the source."""
    summary, source = (" ".join(folded(text).split()) for text in (summary, source))
    quoted = ("".join(found).strip(" .,;:!?…") for found in _QUOTED.findall(summary))
    return (
        0 < len(summary) <= LONGEST
        and _numbers(summary) <= _numbers(source)
        and all(text in source for text in (*quoted, *_ADDRESS.findall(summary)))
    )


def _numbers(text: str) -> set[str]:
    """1,299.00 and 1.299 are the same, but 12.99 is another."""
    found = {_VALUES[word] for word in re.findall(r"[a-z]+", text) if word in _VALUES}
    for number in _NUMBER.findall(text):
        digits = "".join(str(unicodedata.digit(sign)) if sign.isdigit() else "." for sign in number)
        found.add(re.sub(r"(?<!^0)\.(?=\d{3}(?!\d))", "", re.sub(r"\.00?$", "", digits)))
    return found
