"""Deltas and tables as Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from urllib.parse import quote

from graphstore.records import Item, SiteWideEdit, WebTuple
from webdelta.records import DeltaRecord, kind_of, told_once
from webdelta.render.items import WORDS, item_details, items_gist, told_items
from webdelta.render.pictures.delta_view import DeltaView, site_wide_label
from webdelta.render.reasons import because, folded_minor
from webdelta.text import clipped, counted, safe

MAX_ROWS = 100


def delta_markdown(delta: DeltaRecord, view: DeltaView) -> str:
    lines = [f"## {escaped(view.title)}"]
    if delta.edited:
        lines += ["", "This delta crosses an edit of the watch."]
    major = told_once(page for page in delta.pages if not page.why)
    rows = [(kind_of(page), page.title, page.url, page.reason, items_gist(page)) for page in major]
    rows += [(page.kind, page.title, page.url, page.reason, "") for page in view.changed if page.kind == "unknown"]
    if rows:
        lines += ["", "| change | page | reason | what |", "|---|---|---|---|"]
    for kind, title, url, reason, what in rows[:MAX_ROWS]:
        lines.append(f"| {kind} | {_link(title, url)} | {escaped(reason)} | {escaped(what)} |")
    if len(rows) > MAX_ROWS:
        lines += ["", f"And {counted(len(rows) - MAX_ROWS, 'more page')}."]
    if minor := folded_minor(delta.pages):
        lines += ["", f"{minor}."]
    lists = {
        "Items": [_item(item) for page in major for item in told_items(page)],
        "Site-wide edits": list(map(_site_wide, delta.site_wide)),
        "Newly broken links": [f"{_link('', b.source)} → {escaped(b.target)} ({b.status})" for b in delta.broken_links],
        "Links to a section that has gone": [
            f"{_link('', c.source)} → {escaped(f'{c.target}#{c.fragment}')}" for c in delta.broken_citations
        ],
    }
    for heading, entries in lists.items():
        if entries:
            lines += ["", f"### {heading} ({len(entries):,})", "", *(f"- {entry}" for entry in entries[:MAX_ROWS])]
    if view.changed:
        lines += ["", "```mermaid", view.picture().mermaid(), "```"]
    return "\n".join(lines)


def table_markdown(tuples: Iterable[WebTuple]) -> Iterator[str]:
    """A new table begins wherever an alternative binds other variables."""
    for variables, run in groupby(tuples, lambda one: list(one.bindings)):
        yield f"| {' | '.join(map(escaped, variables))} |"
        yield "|---" * len(variables) + "|"
        yield from (f"| {' | '.join(_link('', url) for url in one.bindings.values())} |" for one in run)
        yield ""


def escaped(text: str) -> str:
    return re.sub(r"[][\\`*_{}<>()#+!|~&:@$.^-]", r"\\\g<0>", " ".join(safe(text).split()))


def _item(item: Item) -> str:
    name, details = _link(item.title, item.url) if item.url else escaped(item.title), item_details(item)
    return f"{WORDS[str(item.change)]}: {name}" + (f" ({escaped(details)})" if details else "")


def _site_wide(edit: SiteWideEdit) -> str:
    text = f"{escaped(site_wide_label(edit))}, on {counted(len(edit.pages), 'page')}"
    return f"{text} (minor: {because(edit.why)})" if edit.why else text


def _link(title: str, url: str) -> str:
    """Every page has an http(s) URL."""
    return f"[{escaped(clipped(title, 80) or url)}]({quote(url, safe='%/:?=&@;,+')})"
