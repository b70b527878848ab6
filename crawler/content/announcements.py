"""What may announce something from outside a page's main content, such as "All schools are closed on Tuesday"."""

import re

from selectolax.lexbor import LexborNode

from crawler.content.roles import CONTROLS, Role, cookie_mentions, role_of
from crawler.content.selectors import ancestors
from crawler.content.text import squeezed
from crawler.words import spaced

WORDS = 4  # in a sentence
WORDS_WITH_A_STOP = 2
UNSPACED_WORD = 2  # characters, in a script that puts no spaces between words
LONGEST_ALERT = 2000  # characters. Scripts also mark whole regions that they fill as live

_ALERTS = '[role="alert"], [role="status"], [aria-live="assertive"], [aria-live="polite"], marquee'
_NAMED = ", ".join(
    f'[{where}*="{name}" i]' for name in ("alert", "announce", "emergency", "notice") for where in ("class", "id")
)
_UNANNOUNCING = 'button, label, select, noscript, a[href^="#"], [role="button"], [role="dialog"]'
_TOOLTIPS = '[role="tooltip"], [popover], span[aria-hidden="true"]'
_STOP = re.compile(r"[.!。！।؟]\W*$")


def is_sentence(text: str) -> bool:
    """By its length and its full stop, which hold in any language. Consent banners and © lines announce nothing."""
    if "©" in text or cookie_mentions(text):
        return False
    spaces = sum(any(map(str.isalpha, word)) for word in text.split())
    pieces = sum(any(map(str.isalpha, piece)) for piece in spaced(" ".join(text.split())).split())
    count = max(spaces, pieces // UNSPACED_WORD)
    return count >= (WORDS_WITH_A_STOP if has_stop(text) else WORDS)


def has_stop(text: str) -> bool:
    return bool(_STOP.search(text))


def alerts(root: LexborNode) -> list[LexborNode]:
    """The elements that say that they announce something, and that have something to say."""
    declared = [node for node in root.css(_ALERTS) if node.text().strip() and not _is_consent_banner(node)]
    named = [node for node in root.css(_NAMED) if node.tag not in ("html", "body", "a") and is_sentence(node.text())]
    short = (node for node in (*declared, *named) if len(" ".join(node.text().split())) <= LONGEST_ALERT)
    return [node for node in short if not any(map(_asks, (node, *ancestors(node))))]


def unannouncing(root: LexborNode, template: list[LexborNode]) -> frozenset[str]:
    """The texts of the page's dialogs and controls, without white space."""
    parts = [node for node in template if role_of(node)[0] in (Role.TRAIL, Role.OVERLAY, Role.CONSENT)]
    parts += root.css(f"{_UNANNOUNCING}, {_TOOLTIPS}")
    return frozenset(squeezed(node.text()) for node in parts) - {""}


def _is_consent_banner(node: LexborNode) -> bool:
    """One that speaks of cookies and offers nothing to click may well recall a batch of them."""
    return cookie_mentions(node.text()) > 0 and node.css_first(f"a, {CONTROLS}") is not None


def _asks(node: LexborNode) -> bool:
    is_part = node.is_element_node and node.tag not in ("html", "body")
    return is_part and (node.tag == "noscript" or role_of(node)[0] is Role.CONSENT)
