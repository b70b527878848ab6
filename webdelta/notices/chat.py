"""Keep text from the web plain in a chat, which would read mentions, links and emphasis into it."""

import re

_URL = re.compile(r"(https?://[^\s<>\[\]()]+)")
_BREAK = "\\g<0>\u200b"


def inert(text: str, markdown: bool) -> str:
    """A space of no width works in every dialect. With `markdown`, emphasis is escaped too."""
    text = re.sub(r"\](?=[(\[:])|<(?=\S)|@(?=(?i:everyone|here|channel|all|room))", _BREAK, text)
    parts = _URL.split(text)
    # A URL is left whole, so that it still leads to its page.
    for index in range(0, len(parts), 2):
        parts[index] = re.sub("@(?!\u200b)", _BREAK, parts[index])
        if markdown:
            parts[index] = re.sub(r"[\\*~`|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", parts[index])
    return re.sub(r"(?m)^[#>-]", r"\\\g<0>", "".join(parts)) if markdown else "".join(parts)
