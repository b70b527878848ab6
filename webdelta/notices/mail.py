"""A notice as HTML mail. Styles are inline, because mail programs drop style sheets."""

from collections.abc import Sequence
from html import escape

from graphstore.records import Notice
from webdelta.notices.messages import MOST_SHOWN, Paragraph, address, ending, paragraphs
from webdelta.text import safe

USUAL_APP = "http://127.0.0.1:8470"

_QUIET = "color:#59636e;font-size:13px"
_COLOURS = {"added": "#1a7f37", "removed": "#cf222e", "modified": "#9a6700"}
_MARKS = (
    ("deleted", "del", "background:#ffebe9;color:#82071e", "[-", "-]"),
    ("inserted", "ins", "background:#dafbe1;color:#0a3622;text-decoration:none;font-weight:600", "{+", "+}"),
)


def mail(watch: str, parts: Sequence[Notice]) -> tuple[str, str]:
    title, found = paragraphs(watch, parts)
    shown = [_paragraph(one) for one in found[: max(MOST_SHOWN, len({part.watch for part in parts}))]]
    return title, (
        '<div style="font:15px/1.5 system-ui,Arial,sans-serif;color:#1f2328;max-width:680px;overflow-wrap:anywhere">'
        f'{"".join(shown)}<p style="{_QUIET}">{_lines(ending(watch, parts, len(shown)))}</p></div>'
    )


def _paragraph(paragraph: Paragraph) -> str:
    change = paragraph.change
    if change is None:
        return f"<p>{_lines(paragraph.text)}</p>"
    heading, url, *rest = paragraph.text.split("\n")
    excerpt = ""
    if change.get("excerpt"):
        text = rest.pop(0)
        excerpt = f'<div style="margin:4px 0">{_marked(change["edit"]) if "edit" in change else escape(text)}</div>'
    return (
        f'<div style="border-left:4px solid {_COLOURS[change["change"]]};padding:2px 12px;margin:0 0 16px">'
        f"<div><b>{escape(heading)}</b></div>{excerpt}"
        f'<div style="{_QUIET}"><a href="{escape(address(change) or address(change, USUAL_APP))}">See the change</a> · '
        f'<a href="{escape(url)}" style="color:#59636e">{escape(url)}</a></div>'
        f'<div style="{_QUIET}">{"<br>".join(map(escape, rest))}</div></div>'
    )


def _marked(edit: dict[str, str]) -> str:
    """The hidden brackets mark the words in the plain form of the mail, which is made from this one."""
    hidden = '<span style="display:none">{}</span>'.format
    marked = [
        f'{hidden(opening)}<{tag} style="{style}">{escape(safe(edit[name]))}</{tag}>{hidden(closing)}'
        for name, tag, style, opening, closing in _MARKS
        if edit[name]
    ]
    return " ".join([escape(safe(edit["before"])), *marked, escape(safe(edit["after"]))]).strip()


def _lines(text: str) -> str:
    return escape(text).replace("\n", "<br>")
