"""A stored page to browse from: under its date, with links that lead to other pages as they were then."""

import re
from collections.abc import Callable
from html import escape, unescape

# As `tokens` writes them. A page's own text is escaped, so it cannot pass for either.
_LINK = re.compile(r' href="([^"]*)" rel="noreferrer"')
_FRAME = '<aside class="webdelta">'


def browsable(marked: str, banner: str, address: Callable[[str], str]) -> str:
    """`marked` is a marked page, and `banner` the markup to put above it."""
    linked = _LINK.sub(lambda link: f' href="{escape(address(unescape(link[1])))}"', marked)
    return linked.replace(_FRAME, _FRAME + banner, 1)
