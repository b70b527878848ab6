"""What an element says that it is for: by its tag, its ARIA role, or the common words in its id and class."""

import re
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode


class Role(Enum):
    """What a part of a template is for."""

    NAVIGATION = auto()
    TRAIL = auto()  # breadcrumbs, pagers and skip links
    HEADER = auto()
    FOOTER = auto()
    SIDEBAR = auto()
    OVERLAY = auto()
    CONSENT = auto()


def _table(words_by_role: dict[Role, str]) -> dict[str, Role]:
    return {word: role for role, words in words_by_role.items() for word in words.split()}


_TAGS = _table(
    {
        Role.NAVIGATION: "nav search",
        Role.HEADER: "header",
        Role.FOOTER: "footer",
        Role.SIDEBAR: "aside",
        Role.OVERLAY: "dialog",
    }
)
_ARIA = _table(
    {
        Role.NAVIGATION: "navigation menu menubar search",
        Role.HEADER: "banner",
        Role.FOOTER: "contentinfo",
        Role.SIDEBAR: "complementary",
        Role.OVERLAY: "dialog alertdialog",
    }
)
_WORDS = _table(
    {
        Role.TRAIL: "breadcrumb breadcrumbs crumbs pagination pager skip skiplink navheader navfooter",
        Role.OVERLAY: "modal popup offcanvas drawer",
        Role.CONSENT: "cookie cookies consent gdpr",
        Role.FOOTER: "footer colophon copyright",
        Role.SIDEBAR: "sidebar aside",
        Role.HEADER: "header masthead topbar",
        Role.NAVIGATION: "nav navbar navigation sidenav subnav topnav menu menubar submenu switcher social share",
    }
)
CONTROLS = 'button, [role="button"], input:is([type="submit" i], [type="button" i], [type="checkbox" i])'
# Nearly every language has borrowed the first of these.
_COOKIES = (
    "cookie",
    "куки",
    "쿠키",
    "クッキー",
    "คุกกี้",
    "çerez",
    "eväste",
    "ciasteczk",
    "slapuk",
    "küpsis",
    "kolačić",
    "تعريف الارتباط",
)

_MODIFIERS = frozenset(["has", "with", "without", "no"])  # `has-sidebar` is the wrapper beside one
# A `card-footer` belongs to an item, not to the page.
_ITEMS = frozenset(["card", "product", "item", "post", "entry", "article", "table", "panel", "accordion", "section"])
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def cookie_mentions(text: str) -> int:
    """Several times quicker than a regular expression that ignores case."""
    return sum(map(text.lower().count, _COOKIES))


def role_of(node: LexborNode) -> tuple[Role | None, bool]:
    """The role, and whether the markup declares it. One that is only read from a name is weaker evidence."""
    attributes, tag = node.attributes, node.tag or ""
    if declared := _ARIA.get(attributes.get("role") or "") or _TAGS.get(tag):
        return declared, True
    if tag == "details" and [child.tag for child in node.iter() if child.tag != "summary"] == ["nav"]:
        return Role.NAVIGATION, True
    return _named(attributes.get("class") or "") or _named(attributes.get("id") or ""), False


@lru_cache(20_000)
def _named(names: str) -> Role | None:
    found = set()
    for name in names.split():
        # In a utility class such as `top-[--header-height]`, the word is about another element.
        words = [] if "[" in name or "(" in name else [word.lower() for word in _WORD.findall(name)]
        if _MODIFIERS.isdisjoint(words):
            roles = {_WORDS[word] for word in words if word in _WORDS}
            found |= roles if _ITEMS.isdisjoint(words) else roles - {Role.HEADER, Role.FOOTER}
    return next((role for role in _WORDS.values() if role in found), None) if found else None
