"""A stored page in which each part can be pointed at. Only listed tags pass, and no attribute that could act."""

from html import escape

from selectolax.lexbor import LexborNode

from crawler.content.html import MARKS
from webdelta.changes.parts import Parts
from webdelta.render.html.environment import render

_INLINE = ("b", "i", "em", "strong", "code", "small", "sub", "sup", "s", "span")
_TAGS = {tag: tag for tag in (*MARKS, *_INLINE, "thead", "tbody", "tfoot")}
_TAGS |= dict.fromkeys(("body", "details", "dialog", "form", "main", "option", "optgroup", "nav", "aside"), "div")
_TAGS |= dict.fromkeys(("header", "footer", "search", "summary", "fieldset", "legend"), "div")
_TAGS |= dict.fromkeys(("textarea", "xmp", "plaintext"), "pre") | {"a": "u", "button": "span", "select": "span"}


def pickable_page(parts: Parts, title: str) -> str:
    written: list[str] = []
    waiting: list[LexborNode | str] = [parts.body] if parts.body else []
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            written.append(node)
        elif node.is_text_node:
            written.append(escape(node.text_content or ""))
        elif node.is_element_node and parts.is_shown(node) and node.tag != "svg":
            tag, children = _TAGS.get(str(node.tag), "span"), list(node.iter(include_text=True))
            written.append(f"<{tag}{_attributes(node, children, parts)}>")
            if node.tag == "img" and (alt := node.attributes.get("alt")):
                written.append(f"[{escape(alt)}]")
            if tag not in ("br", "hr"):
                waiting.append(f"</{tag}>")
            waiting += reversed(children)
    return render("picker.html", title=title, body="".join(written))


def _attributes(node: LexborNode, children: list[LexborNode], parts: Parts) -> str:
    spans = {name: value for name in ("colspan", "rowspan") if (value := node.attributes.get(name) or "").isdecimal()}
    has_words = any(child.is_text_node and (child.text_content or "").strip() for child in children)
    given = {"data-part": parts.numbers[node.mem_id], **spans} | ({"tabindex": 0} if has_words else {})
    return "".join(f' {name}="{value}"' for name, value in given.items())
