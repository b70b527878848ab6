"""The elements of a page that are its template. A tag or a name only proposes one: what it holds must agree."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from selectolax.lexbor import LexborNode

from crawler.content.announcements import is_sentence
from crawler.content.roles import CONTROLS, Role, role_of
from crawler.content.selectors import ancestors

MENU_LINKS = 3  # the fewest that make a menu
MENU_LABEL = 30  # bytes in a menu's mean label; headlines are longer, in any script
CAPTION = 100  # bytes of plain text that say nothing of their own
DEPTH = 50  # elements. Each is measured with all that it holds, so a deeper walk could take very long.

_MAIN = ':is(main, [role="main"])'
# The walk is the cost. It goes into elements that lay a page out, and looks at a few more without going in.
_TAGS = "body div section article header footer aside nav search dialog details form center noscript span"
_LAYOUT = frozenset(_TAGS.split())
_LISTS = frozenset(["ul", "ol", "li", "table", "tbody", "tr", "td"])  # inside the main content, they are content
_LEAVES = frozenset(["a", "p", "button"])
_CONTROL = (
    'button, input, [role="button"], [onclick], a:is([href="#"], [href^="javascript"], :not([href], [name], [id]))'
)
_OFFER = '[itemprop="price"], [itemprop="availability"], [class*="price" i], [class*="stock" i], [class*="availab" i]'
PRICE = re.compile(r"[$€£¥₹₽₩] ?\d|\d ?(?:[$€£¥₹₽₩円元]|zł|kr\b|Kč)|\b(?:USD|EUR|GBP|CHF)\b")


@dataclass(frozen=True)
class Part:
    """An element that belongs to the template."""

    node: LexborNode
    # The evidence would not do in the middle of a document, where `id="cookies"` is one of its sections.
    only_at_edge: bool


class _Contents:
    """How much an element holds, in bytes that are not white space."""

    def __init__(self, node: LexborNode) -> None:
        self.node = node
        self.text = node.text()

    @cached_property
    def size(self) -> int:
        return _size(self.text)

    @cached_property
    def labels(self) -> list[str]:
        return [link.text() for link in self.node.css("a, button, option")]

    @cached_property
    def plain(self) -> int:
        return max(0, self.size - _size("".join(self.labels)))

    @property
    def is_links(self) -> bool:
        """Mostly links, and those too short to be headlines."""
        linked = self.size - self.plain
        return self.plain <= linked <= MENU_LABEL * len(self.labels)

    @property
    def is_menu(self) -> bool:
        return len(self.labels) >= MENU_LINKS and self.is_links

    @property
    def has_sentence(self) -> bool:
        """Among the controls of a tool bar, a few loose words make none."""
        controls = self.node.css(CONTROLS)
        if len(controls) > 1:
            return False
        return is_sentence(self.text.replace(controls[0].text(), " ") if controls else self.text)

    @cached_property
    def has_offer(self) -> bool:
        return bool(PRICE.search(self.text)) or self.node.css_first(_OFFER) is not None

    @property
    def has_title(self) -> bool:
        """A first-level heading that is not the site's name, which is a link."""
        for heading in self.node.css("h1"):
            is_link = heading.css_first("a") or (heading.parent and heading.parent.tag == "a")
            if not is_link and heading.text().strip():
                return True
        return False


class Template:
    """Finds a page's main content and the parts of its template."""

    def __init__(self, root: LexborNode) -> None:
        self._root = root
        self._footer: LexborNode | None = None  # the site's own, on a page that has no `main`
        mains = [node for node in root.css(_MAIN) if node.text().strip()]
        self._around_main = {above.mem_id for node in mains for above in ancestors(node)}
        self.mains = [node for node in mains if node.mem_id not in self._around_main]
        self._mains = {node.mem_id: _Contents(node) for node in self.mains}

    def parts(self) -> list[Part]:
        """The outermost ones."""
        found = []
        waiting: list[tuple[LexborNode, _Contents | None, bool, int]] = [(self._root, None, False, 0)]
        while waiting:
            parent, main, in_article, depth = waiting.pop()
            for node in parent.iter() if depth < DEPTH else ():
                tag = node.tag or ""
                # Custom elements have a hyphen in their names, and comments start with one.
                is_layout = tag in _LAYOUT or "-" in tag[1:]
                if self.mains and not main and node.mem_id in self._mains:
                    waiting.append((node, self._mains[node.mem_id], False, depth + 1))
                elif tag == "body" or (self.mains and not main and node.mem_id in self._around_main):
                    waiting.append((node, None, False, depth + 1))
                elif not (is_layout or tag in _LISTS or tag in _LEAVES):
                    continue
                elif part := self._part(node, main, in_article):
                    found.append(part)
                elif (is_layout and not (main and tag == "span")) or (tag in _LISTS and not main):
                    waiting.append((node, main, in_article or tag == "article", depth + 1))
        return found + self._after_footer(found)

    def _after_footer(self, found: list[Part]) -> list[Part]:
        """Scripts add their banners and frames at the very end."""
        known = {part.node.mem_id for part in found}
        after = []
        for node in (self._footer, *ancestors(self._footer)) if self._footer else ():
            following = node.next
            while following is not None:
                if following.is_element_node and following.mem_id not in known:
                    after.append(_Contents(following))
                following = following.next
        small = [held for held in after if held.size <= 2 * CAPTION and not held.has_offer]
        is_little = small and 4 * sum(held.size for held in after) < self._page.size
        return [Part(held.node, True) for held in small if not held.has_title] if is_little else []

    def _part(self, node: LexborNode, main: _Contents | None, in_article: bool) -> Part | None:
        role, declared = role_of(node)
        if main or (in_article and not self.mains):
            inside = role and self._is_template_inside(node, role, declared, main or self._page, in_article)
            return Part(node, False) if inside else None
        if self.mains:
            return Part(node, False) if self._is_template_beside(_Contents(node), role, declared) else None
        if role and self._is_template_alone(held := _Contents(node), role, declared):
            if role is Role.FOOTER and ("©" in held.text or (held.is_menu and not self._footer)):
                self._footer = node
            sure = role is Role.TRAIL or held.is_menu or (declared and role in (Role.NAVIGATION, Role.OVERLAY))
            return Part(node, not sure)
        return None

    def _is_template_inside(
        self, node: LexborNode, role: Role, declared: bool, main: _Contents, in_article: bool
    ) -> bool:
        """In the main content, only ways to other pages are template. An `aside` there is often a note."""
        if role in (Role.HEADER, Role.CONSENT) and node.attributes.get("role") != "banner":
            return False
        held = _Contents(node)
        if role is Role.TRAIL or (declared and role is Role.NAVIGATION):
            fits = (declared or bool(held.labels)) and (held.plain <= CAPTION or held.is_links)
        elif declared and role is Role.OVERLAY:
            fits = not held.has_offer
        else:
            # A sidebar of one button is a tool, unless the page has something to buy.
            is_tools = role is Role.SIDEBAR and held.size > 0 == held.plain and not main.has_offer
            fits = held.is_links and (held.is_menu or is_tools) and not in_article
            fits = fits and not held.has_offer and not self._is_one_of_many(node)
        # On an index page, the list of links is the content.
        is_index = fits and role is not Role.TRAIL and held.size > CAPTION and 2 * held.size > main.size
        return fits and not is_index and not held.has_title

    def _is_template_beside(self, held: _Contents, role: Role | None, declared: bool) -> bool:
        """The page says where its main content is, and this is not in it."""
        if role is None:
            if held.plain > CAPTION or held.has_offer or held.has_title:
                return False
            is_whole = held.node.parent is not None and held.node.parent.mem_id in self._around_main
            is_caption = is_whole and held.size <= 2 * CAPTION and not held.has_sentence
            return held.is_menu or (is_caption and self._main_is_complete)
        if (role is Role.SIDEBAR or (role is Role.NAVIGATION and not declared)) and held.has_offer:
            return False
        if role is Role.HEADER and held.has_title:
            return False
        # Some pages put only their opening in `main`.
        return declared or role in (Role.OVERLAY, Role.CONSENT) or not self._is_document(held)

    def _is_template_alone(self, held: _Contents, role: Role, declared: bool) -> bool:
        """The page does not say where its main content is."""
        # A line in a landmark is no document, however little else the page says.
        is_slight = declared and (role is Role.OVERLAY or held.size <= CAPTION)
        if held.has_title or (self._is_document(held) and not is_slight):
            return False
        match role:
            case Role.NAVIGATION:
                # A restaurant's menu is not made of links.
                is_links = held.is_links or (bool(held.labels) and held.size <= CAPTION)
                return declared or (is_links and not held.has_offer)
            case Role.TRAIL:
                return bool(held.labels) and held.plain <= CAPTION
            case Role.OVERLAY:
                return declared or not held.has_offer
            case Role.CONSENT:
                # A policy's section on cookies asks nothing.
                return held.node.css_first(_CONTROL) is not None and not held.has_offer
            case Role.SIDEBAR:
                return held.plain <= held.size / 2 and not held.has_offer
            case Role.HEADER:
                return (held.is_menu or held.plain == 0) and not self._is_one_of_many(held.node)
            case Role.FOOTER:
                is_the_sites = "©" in held.text or held.is_menu
                # By its name alone, it could be a document's last section, on copyright.
                is_the_sites |= not held.has_offer and (declared or held.plain <= CAPTION or len(held.labels) > 1)
                return is_the_sites and not self._is_one_of_many(held.node)

    def _is_document(self, held: _Contents) -> bool:
        """Whether it has most of what the page says."""
        if 2 * held.size > self._page.size and not held.is_links:
            return True
        return held.plain > CAPTION and 2 * held.plain > self._page.plain

    def _is_one_of_many(self, node: LexborNode) -> bool:
        """Each item of a listing may have a header and a footer."""
        return not node.id and self._kinds[_kind(node)] > 1

    @cached_property
    def _kinds(self) -> Counter[tuple[str, str | None]]:
        return Counter(map(_kind, self._root.css(":is(header, footer, aside, [class])")))

    @cached_property
    def _main_is_complete(self) -> bool:
        """It has the page's heading and some text, so that a caption outside it is not the document's."""
        return any(main.size > 4 * CAPTION and main.has_title for main in self._mains.values())

    @cached_property
    def _page(self) -> _Contents:
        return _Contents(self._root)


def _kind(node: LexborNode) -> tuple[str, str | None]:
    return node.tag or "", node.attributes.get("class")


def _size(text: str) -> int:
    return len(text.encode().translate(None, b" \t\n\x0b\x1c\x1d\x1e\x1f"))
