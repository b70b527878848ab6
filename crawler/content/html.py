"""Title, visible text and links of an HTML page, as a browser finds them."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from html import escape
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.content.extract import Extract, RawLink, Shown
from crawler.content.layout import Layout, layout_of
from crawler.content.regions import Survey
from crawler.content.roles import CONTROLS
from crawler.content.selectors import ancestors, applying, found, outermost
from crawler.content.text import BREAK, CLOSE, EDGE, HEADING, OPEN, PREFORMATTED, words
from crawler.content.visibility import NEVER_SHOWN, hidden_and_closed, parsed
from crawler.errors import FetchError
from crawler.records import FRAME

MAX_LINKS = 100_000

_BLOCKS = """
    address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form header hgroup hr legend li main menu nav ol optgroup option p search
    section summary table tr ul
"""
# What goes before an element's text, and what goes after it.
MARKS = dict.fromkeys(_BLOCKS.split(), (BREAK, BREAK))
MARKS |= {f"h{level}": (BREAK + HEADING * level, BREAK) for level in range(1, 7)}
MARKS |= dict.fromkeys(("pre", "textarea", "listing", "xmp", "plaintext"), (BREAK + PREFORMATTED, BREAK))
MARKS |= dict.fromkeys(("td", "th", "button", "select"), (" ", " "))
# Numbers are quicker to get than names. The parser lets no text follow a cell or a row, so those need one mark.
_TAG_IDS = {tag: LexborHTMLParser("").create_node(tag).tag_id for tag in (*NEVER_SHOWN, *MARKS)}
_STRUCTURAL = {
    number: [mark.encode() for mark in MARKS.get(tag, ())[: 1 if tag in ("td", "th", "tr") else 2]]
    for tag, number in _TAG_IDS.items()
}
# The elements that make up a page's layout, and marks that also tell how they nest.
_CONTAINERS = [tag for tag, marks in MARKS.items() if BREAK in marks[0] and tag not in ("br", "hr")]
_NESTING = _STRUCTURAL | {
    _TAG_IDS[tag]: [(OPEN + MARKS[tag][0]).encode(), (CLOSE + MARKS[tag][1]).encode()] for tag in _CONTAINERS
}
_CONTAINER_IDS = frozenset(_TAG_IDS[tag] for tag in _CONTAINERS)
_LINKS = "a[href], area[href], frame[src], iframe[src], meta[http-equiv][content]"
_SECTIONS = "[id]:is(h1, h2, h3, h4, h5, h6, section, dt, dfn, a:not([href])), a[name]"
_NAMED = {"id": "[id]", "name": "a[name]"}
_REFRESH = re.compile(r"""(?is)\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""")
_VOID = re.compile("area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr")
_XML_ONLY = re.compile(
    r"(?s)<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    r"""|(?P<start><(?P<tag>[\w:.-]++)(?:\s+[\w:.-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'))*+)\s*/>"""
)


@dataclass
class _Links:
    """Read only when asked for: they are a third of the work, and a diff of the text needs none."""

    nodes: list[LexborNode]

    def __iter__(self) -> Iterator[RawLink]:
        return filter(None, map(_link, self.nodes))


def extract_html(
    markup: str,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    placing: tuple[Iterable[str], Iterable[str]] | None = None,
    items: Sequence[str] = (),
) -> Extract:
    """`placing` asks where the text and links stand. It has the selectors of what always matters, and never does."""
    tree = parsed(markup)
    root = tree.root
    assert root is not None
    select, ignore = applying(root, select), applying(root, ignore)
    title, base = tree.css_first("title:not(svg *)"), tree.css_first("base[href]")
    page = Extract(words(title.text()) if title else "", base=(base and base.attributes.get("href")) or "")
    page.has_password = tree.css_first('input[type="password" i]') is not None
    page.has_scripts = tree.css_first("script") is not None
    page.has_controls = tree.css_first(CONTROLS) is not None
    page.sections = [node.id or node.attributes.get("name") or "" for node in tree.css(_SECTIONS)]
    _read_declarations(tree.head or root, page)
    # Selectors are matched first, against the tree as it was parsed.
    anchors, (hidden, closed) = tree.css(_LINKS), hidden_and_closed(tree)
    check_link_count(len(anchors))
    page.matched = tuple(selector for selector in (*select, *ignore, *items) if found(root, selector))
    selected = outermost(root, select) if select else [root]
    ignored = outermost(root, ignore) if ignore else []
    compared = _links_within(selected) - _links_within(ignored) if select or ignore else None
    selected = [node for node in selected if not _inside(node, ignored)]
    page.closed = sum(_inside(node, selected) and not _inside(node, ignored + hidden) for node in closed)
    named = [node for node in outermost(root, items) if not _inside(node, ignored + hidden)] if items else None
    named = named and [node for node in named if node.is_element_node and _inside(node, selected)]
    page.shown = Shown(selected, _is_in_landmark, named)
    survey = Survey(root, hidden, *placing) if placing else None
    mark_structure(root, {node.mem_id for node in (*hidden, *ignored)} if survey else None)
    _unlink(hidden)
    page.text, page.links = root.text(), _Links(anchors)
    if compared is not None:
        page.links = list(page.links)
        _unlink(node for node in ignored if node.mem_id != root.mem_id)
        kept_title = "" if title and title.mem_id in {node.mem_id for node in ignored} else page.title
        text = BREAK.join(_opening(node) + node.text() for node in selected)
        anchors = [node for node in anchors if node.mem_id in compared]
        page.region = Extract(kept_title, text, list(_Links(anchors)))
    if survey and EDGE not in (page.region or page).text:
        # The survey writes in the tree, so the labels are read first.
        linking = [(link, node) for node in anchors if (link := _link(node))]
        (page.region or page).links = [link for link, _ in linking]
        texts = [_opening(node) + node.text() for node in selected] if page.region else [page.text]
        page.line_regions = survey.line_regions([(_opening(node), node) for node in selected], bool(select))
        page.muted, page.unannouncing = survey.muted, survey.unannouncing
        page.link_regions = [survey.link_region(node, link[0]) for link, node in linking]
        page.layout = _layout(selected, texts, len(page.line_regions))
        page.shown = Shown(selected, survey.is_template, named)
    return page


def xhtml_as_html(markup: str) -> str:
    """Spell out what an HTML parser would misread: to it, `<script/>` swallows the rest of the page."""

    def spelt_out(part: re.Match[str]) -> str:
        if part["text"] is not None:
            return escape(part["text"], quote=False)
        if part["tag"] and not _VOID.fullmatch(part["tag"]):
            return f"{part['start']}></{part['tag']}>"
        return part[0]

    return _XML_ONLY.sub(spelt_out, markup)


def _read_declarations(head: LexborNode, page: Extract) -> None:
    for node in head.css('link[rel~="canonical" i], meta[name="robots" i], meta[http-equiv="refresh" i][content]'):
        attributes = node.attributes
        if node.tag == "link":
            page.canonical = page.canonical or attributes.get("href") or ""
        elif "http-equiv" in attributes:
            page.forwards = _link(node) is not None
        else:
            page.noindex |= bool(re.search(r"(?i)\b(noindex|none)\b", attributes.get("content") or ""))


def ids_in(tree: LexborHTMLParser) -> set[str]:
    """All that a link's fragment can name."""
    named = (node.attributes.get(name) for name in ("id", "name") for node in tree.css(_NAMED[name]))
    return {name.strip() for name in named if name}


def refresh_target(content: str) -> str:
    found = _REFRESH.match(content)
    return "".join(found.groups("")) if found else ""


def check_link_count(count: int) -> None:
    if count > MAX_LINKS:
        raise FetchError("too_large", f"has more than {MAX_LINKS:,} links")


def _opening(node: LexborNode) -> str:
    return MARKS.get(str(node.tag), ("",))[0]


def _layout(selected: list[LexborNode], texts: list[str], lines: int) -> Layout:
    elements = []
    for top in selected:
        elements += [top, *(node for node in islice(top.traverse(), 1, None) if node.tag_id in _CONTAINER_IDS)]
    return layout_of(BREAK.join(OPEN + text + CLOSE for text in texts), elements, lines)


def mark_structure(root: LexborNode, leaving: Set[int] | None = None) -> None:
    """With the ids of the elements that are `leaving` the tree, the others also get the marks of their nesting."""
    table = _STRUCTURAL if leaving is None else _NESTING
    for node in [node for node in root.traverse() if node.tag_id in _STRUCTURAL]:
        if marks := (_STRUCTURAL if leaving and node.mem_id in leaving else table)[node.tag_id]:
            node.insert_before(marks[0])
            if len(marks) > 1:
                node.insert_after(marks[1])
        else:
            node.decompose(recursive=False)


def _link(node: LexborNode) -> RawLink | None:
    attributes, tag = node.attributes, node.tag
    if tag == "meta":
        refresh = (attributes["http-equiv"] or "").lower() == "refresh"
        content = attributes["content"] or ""
        return (refresh_target(content), "", "") if refresh and _REFRESH.match(content) else None
    if tag in ("frame", "iframe"):
        return attributes["src"] or "", "", FRAME
    label = words(node.text())
    if not label:
        image = node.css_first("img[alt]") or node
        label = words(image.attributes.get("alt") or "")
    rel = attributes.get("rel")
    # In SVG, the selector also finds the older spelling.
    href = attributes["href"] if "href" in attributes else attributes.get("xlink:href")
    return href or "", label, " ".join(sorted(rel.lower().split())) if rel else ""


def _inside(node: LexborNode, containers: list[LexborNode]) -> bool:
    lineage = {node.mem_id, *(above.mem_id for above in ancestors(node))} if containers else set()
    return any(container.mem_id in lineage for container in containers)


def _is_in_landmark(node: LexborNode) -> bool:
    """Whether it is in the template, as far as can be told without a survey."""
    return any(one.tag in ("nav", "header", "footer", "aside") for one in (node, *ancestors(node)))


def _links_within(nodes: list[LexborNode]) -> set[int]:
    return {link.mem_id for node in nodes for link in (node, *node.css(_LINKS))}


def _unlink(nodes: Iterable[LexborNode]) -> None:
    for node in nodes:
        node.decompose(recursive=False)
