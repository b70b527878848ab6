"""The frame of a marked page, and the form for a page that is too large to show whole: its edits in their context."""

from collections.abc import Iterable
from html import escape
from itertools import groupby

from graphstore.records import Edit, LinkChange
from webdelta.records import PageDiff

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 1rem auto; padding: 0 1rem }
pre { white-space: pre-wrap } table { border-collapse: collapse } td, th { padding: .2em .6em }
ins { background: #2da44e44; text-decoration: underline } del { background: #cf222e44 }
tr.deleted { background: #cf222e18 } ol > li.deleted { display: block } /* takes no number */
.webdelta { border: 1px solid #8886; border-radius: 6px; padding: .5rem 1rem; overflow-wrap: anywhere }
"""


def marked_passages(diff: PageDiff) -> str:
    parts = ["<p>This page is too large to show whole. These are the passages that changed.</p>"]
    for headings, edits in groupby(diff.edits, lambda edit: edit.headings):
        parts.append(f"<h3>{escape(' › '.join(headings))}</h3>")
        parts += [f"<p>{in_context(edit)}</p>" for edit in edits]
    return framed(diff.url, diff.title, [], diff.links, "\n".join(parts))


def framed(url: str, title: str, outer: list[Edit], links: Iterable[LinkChange], body: str) -> str:
    """`outer` are the edits that have no place in the body."""
    notes = []
    for headings, edits in groupby(outer, lambda edit: edit.headings):
        marked = " … ".join(in_context(edit) for edit in edits)
        notes.append(f"<li>{escape(' › '.join([headings[0].strip('()').title(), *headings[1:]]))}: {marked}</li>")
    for link in links:
        labels = both(link.old_label or "", link.new_label or "")
        notes.append(f"<li>Link {link.change}: {labels} {escape(link.target)}</li>")
    return (
        '<!doctype html>\n<meta charset="utf-8">\n<meta name="viewport" content="width=device-width">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{escape(title or url)}</title>\n<style>{_STYLE}</style>\n"
        f'<aside class="webdelta">{escape(url)}{"<ul>" + "".join(notes) + "</ul>" if notes else ""}</aside>\n{body}'
    )


def in_context(edit: Edit) -> str:
    return f"{escape(edit.before)} {both(edit.deleted, edit.inserted)} {escape(edit.after)}".strip()


def both(deleted: str, inserted: str) -> str:
    return " ".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in (("del", deleted), ("ins", inserted)) if text)
