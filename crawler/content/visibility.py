"""Which parts of an HTML page a reader can see, at once or after a click."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

NEVER_SHOWN = frozenset(["script", "style", "template", "title", "iframe", "noembed", "noframes", "datalist"])
# Frames that are not there to be seen or that only ask for consent, and links with nothing to show.
UNSEEN_LINKS = """
    noscript iframe, iframe:is([aria-hidden="true"], [role="presentation"], [width="0"], [width="1"]),
    iframe:is([title*="consent" i], [title*="cookie" i]),
    a[aria-hidden="true"][tabindex="-1"], a:empty:not([title], [aria-label], [aria-labelledby])
"""

_TEMPLATE_TAG = re.compile(r"(?i)<(/?)template(?=[\s/>])([^<>]*)")
_MAYBE_HIDDEN = '[hidden], [style*="none" i], [style*="visibility" i], details, dialog'
_OPENING = ("details", "dialog")
_NO_PANELS = ("a", "button", "h1", "h2", "h3", "h4", "h5", "h6")
_DECLARATION = re.compile(r"(?:^|;)\s*(display|visibility)\s*:\s*([\w-]+)\s*(!\s*important)?")
# Some are hidden only until a script shows them: tab panels, and the parts of a page that React streams.
_PANEL = 'html, body, [role="tabpanel"], [role="region"], [role="tooltip"], [id^="S:"], [x-show], [aria-labelledby]'
_PANEL_NAME = re.compile(
    r"(?i)accordion|collaps|answer|faq|spoiler|tab-?(?:pane|content)|toggle|expand|(?:read|show)-?more"
)
_CONTROL = "[aria-expanded], [onclick], [data-toggle], [data-bs-toggle]"
_NAMING = """
    aria-controls aria-owns aria-details popovertarget commandfor onclick
    data-target data-bs-target data-tab data-toggle data-collapse-toggle data-accordion-target
"""
_NAMERS = ", ".join(['a[href^="#"], a[href^="javascript:"]', *(f"[{name}]" for name in _NAMING.split())])


def parsed(markup: str) -> LexborHTMLParser:
    """With the content of shadow roots and of frames that have no address of their own, which parsers keep apart."""
    tree = LexborHTMLParser(_with_shadow_roots(markup) if "shadowroot" in markup else markup)
    for frame in tree.css("iframe[srcdoc]") if "srcdoc" in markup else ():
        if body := parsed(frame.attributes["srcdoc"] or "").body:
            frame.insert_before(body)
    return tree


def hidden_in(tree: LexborHTMLParser) -> list[LexborNode]:
    """The elements that their markup hides, and that nothing on the page offers to open."""
    return hidden_and_closed(tree)[0]


def hidden_and_closed(tree: LexborHTMLParser) -> tuple[list[LexborNode], list[LexborNode]]:
    """Of the elements that their markup hides: those that stay so, and those that a reader can open."""
    found = {node.mem_id: node for node in tree.css(_MAYBE_HIDDEN)}.values()
    unseen = [node for node in found if _is_hidden(node)]
    closed = [node for node in found if node.tag in _OPENING and "open" not in node.attributes and not _is_hidden(node)]
    if not unseen:
        return [], closed
    panels, controls = ({node.mem_id for node in tree.css(selector)} for selector in (_PANEL, _CONTROL))
    named = _named_ids(tree) if any(node.id for node in unseen) else set()
    hidden: list[LexborNode] = []
    for node in unseen:
        opens = node.tag not in _NO_PANELS and (node.mem_id in panels or node.id in named or _opens(node, controls))
        (closed if opens else hidden).append(node)
    return hidden, closed


def shown_markup(markup: str) -> str:
    tree = parsed(markup)
    for node in (*hidden_in(tree), *tree.css(", ".join(NEVER_SHOWN))):
        node.decompose(recursive=False)
    return tree.html or ""


def _with_shadow_roots(markup: str) -> str:
    are_roots: list[bool] = []  # of the templates that are open

    def renamed(tag: re.Match[str]) -> str:
        if tag[1]:
            return "</shadow-root" if are_roots and are_roots.pop() else tag[0]
        are_roots.append("shadowroot" in tag[2].lower())
        return f"<shadow-root{tag[2]}" if are_roots[-1] else tag[0]

    return _TEMPLATE_TAG.sub(renamed, markup)


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    declared = _DECLARATION.findall((attributes.get("style") or "").lower())
    style = {name: value for name, value, _ in sorted(declared, key=lambda found: bool(found[2]))}
    if style.get("visibility") in ("hidden", "collapse") and not node.css_first('[style*="visible" i]'):
        return True
    if "display" in style:
        return bool(style["display"] == "none")
    return "hidden" in attributes and (attributes["hidden"] or "").lower() != "until-found"


def _named_ids(tree: LexborHTMLParser) -> set[str]:
    values = (node.attributes.get(name) for node in tree.css(_NAMERS) for name in ("href", *_NAMING.split()))
    return set(re.findall(r"""[^\s#'"(),;]+""", unquote(" ".join(filter(None, values)))))


def _opens(node: LexborNode, controls: set[int]) -> bool:
    """Whether it follows a control that toggles something, or it or its parent is named as such panels are."""
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    if before is not None and any(one.mem_id in controls for one in (before, *before.iter())):
        return True
    names = (one.attributes.get(name) for one in (node, node.parent) if one for name in ("class", "id"))
    return bool(_PANEL_NAME.search(" ".join(filter(None, names))))
