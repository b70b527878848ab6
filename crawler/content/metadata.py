"""What `compare` adds to a page's title, text and links: its metadata, images and form controls, as lines of text."""

import re
from collections.abc import Callable, Iterator, Sequence
from zlib import crc32

from selectolax.lexbor import LexborNode

from crawler.content import json_text
from crawler.content.offers import JSON_LD
from crawler.content.selectors import ancestors, applying, embedded_json, outermost
from crawler.content.text import Line, words
from crawler.content.visibility import hidden_in, parsed

_META = re.compile(r"description|robots|\w*bot|(?:og|article|book|music|product|profile|video):.+")
_IMAGES = 'img, picture > source, input[type="image" i], svg image, video, embed, object, [style*="url(" i]'
_ADDRESSES = ("src", "data-src", "data-lazy-src", "data-original", "poster", "data", "href", "xlink:href")
_CANDIDATE = re.compile(r"([^\s,]\S*[^\s,])(?:\s+[^,]*)?")
_BACKGROUND = re.compile(r"""(?i)url\(\s*["']?([^"')]+)""")
_CONTROLS = 'button, select, textarea, input:not([type="hidden" i]), [role="button"], a[aria-disabled]'
_CAPTIONED = ("submit", "button", "reset")

Address = Callable[[str], str]


def extras_of(
    markup: str, parts: Sequence[str], select: Sequence[str], ignore: Sequence[str], address: Address
) -> dict[str, list[Line]]:
    """Ignore rules hold for all of them, and select rules for all but the metadata."""
    tree = parsed(markup)
    root = tree.root
    assert root is not None
    select = applying(root, select)
    selected = {node.mem_id for node in outermost(root, select)} if select else {root.mem_id}
    ignored = {node.mem_id for node in outermost(root, ignore)}
    unseen = ignored | {node.mem_id for node in hidden_in(tree)}

    def within(selector: str) -> Iterator[LexborNode]:
        for node in {node.mem_id: node for node in root.css(selector)}.values():
            lineage = {one.mem_id for one in (node, *ancestors(node))}
            if lineage & selected and not lineage & unseen:
                yield node

    found: dict[str, list[Line]] = {}
    if "images" in parts:
        found["images"] = [Line(words(_image(node, address))) for node in within(_IMAGES)]
    if "forms" in parts:
        labels = {node.attributes["for"]: node for node in root.css("label[for]")}
        found["forms"] = [Line(words(text)) for node in within(_CONTROLS) for text in _control(node, labels)]
    if "meta" in parts:
        for node in root.css("meta, link, script"):
            if any(one.mem_id in ignored for one in (node, *ancestors(node))):
                node.decompose(recursive=False)
        found["meta"] = [Line(words(text)) for text in sorted(_declarations(root, address))]
        for value in embedded_json(root, JSON_LD):
            data = json_text.extract_json(value, (), ignore, any_order=False)
            found["meta"] += [
                line._replace(where=("JSON-LD", *line.where)) for line in (data.region or data).lines or ()
            ]
    return found


def split_srcset(srcset: str) -> list[str]:
    return _CANDIDATE.findall(srcset)


def _declarations(root: LexborNode, address: Address) -> Iterator[str]:
    for attributes in (node.attributes for node in root.css("meta[content]")):
        if _META.fullmatch(name := (attributes.get("property") or attributes.get("name") or "").lower()):
            yield f"{name}: {attributes['content'] or ''}"
    for attributes in (node.attributes for node in root.css('link[rel~="canonical" i][href], link[hreflang][href]')):
        name = f"hreflang {attributes['hreflang']}" if "hreflang" in attributes else "canonical"
        yield f"{name}: {address(attributes['href'] or '')}"


def _image(node: LexborNode, address: Address) -> str:
    attributes = node.attributes
    if {attributes.get("width"), attributes.get("height")} <= {"0", "1"}:
        return ""  # it counts visitors
    written = [attributes.get(name) or "" for name in _ADDRESSES if node.tag != "a"]
    written += split_srcset(attributes.get("srcset") or attributes.get("data-srcset") or "")
    written += _BACKGROUND.findall(attributes.get("style") or "")
    shown = (f"data:{crc32(one.encode()):08x}" if one[:5] == "data:" else address(one) for one in written if one)
    return " ".join([*dict.fromkeys(shown), attributes.get("alt") or ""])


def _control(node: LexborNode, labels: dict[str | None, LexborNode]) -> Iterator[str]:
    """Names, and what a field already holds, are left out: pages make them up for each visitor."""
    attributes = node.attributes
    kind = (attributes.get("type") or "text").lower() if node.tag == "input" else str(node.tag)
    around = list(ancestors(node))
    label = labels.get(node.id or "") or next((one for one in around if one.tag == "label"), None)
    own = node.text() if node.tag not in ("select", "textarea") else ""
    captions = [attributes.get("value") if kind in _CAPTIONED and node.tag == "input" else own]
    captions += [
        label.text(deep=kind != "select") if label else "",
        attributes.get("aria-label"),
        attributes.get("placeholder"),
    ]
    caption = " ".join(filter(None, captions)).strip() or (
        attributes.get("value") if kind in ("radio", "checkbox") else ""
    )
    off = _is_off(node) or any(one.tag == "fieldset" and _is_off(one) for one in around)
    name = "button" if kind in _CAPTIONED or node.tag not in ("input", "select", "textarea") else kind
    yield f"{name}: {caption or ''}{' (disabled)' * off}"
    for option in node.css("option") if kind == "select" else ():
        off = _is_off(option) or bool(option.parent and option.parent.tag == "optgroup" and _is_off(option.parent))
        yield f"option: {option.attributes.get('label') or option.text()}{' (disabled)' * off}"


def _is_off(node: LexborNode) -> bool:
    return "disabled" in node.attributes or node.attributes.get("aria-disabled") == "true"
