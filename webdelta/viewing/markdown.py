"""Deltas and tables as Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING
from urllib.parse import quote

from graphstore.records import WebTuple
from webdelta.comparing.delta import Delta
from webdelta.output.page_text import excerpt
from webdelta.output.terminal import clipped, counted, safe

if TYPE_CHECKING:
    from webdelta.viewing.model import DeltaView

MAX_ROWS = 100


def delta_markdown(delta: Delta, view: "DeltaView") -> str:
    from webdelta.viewing.model import site_wide_label

    lines = [f"## {_text(view.title)}"]
    lines += ["", "This delta crosses an edit of the watch."] * delta.edited
    pages = [page for page in view.changed if page.change != "modified" or page.url in delta.particular]
    if pages:
        lines += ["", "| change | page | reason | what |", "|---|---|---|---|"]
    for page in sorted(pages, key=lambda page: page.change == "modified")[:MAX_ROWS]:
        what = excerpt(delta.particular.get(page.url, ([], []))[0])
        lines.append(f"| {page.kind} | {_link(page.title, page.url)} | {_text(page.reason)} | {_text(what)} |")
    lines += ["", f"And {counted(len(pages) - MAX_ROWS, 'more page')}."] * (len(pages) > MAX_ROWS)
    lists = {
        "Site-wide edits": [
            f"{_text(site_wide_label(e))}, on {counted(len(e.pages), 'page')}" for e in delta.site_wide
        ],
        "Newly broken links": [f"{_link('', b.source)} → {_text(b.target)} ({b.status})" for b in delta.broken_links],
    }
    for heading, entries in lists.items():
        lines += ["", f"### {heading} ({len(entries):,})", "", *(f"- {entry}" for entry in entries[:MAX_ROWS])] * bool(
            entries
        )
    lines += ["", "```mermaid", view.picture().mermaid(), "```"] * bool(view.changed)
    return "\n".join(lines)


def table_markdown(tuples: Iterable[WebTuple]) -> Iterator[str]:
    """A new table begins wherever an alternative binds other variables."""
    for variables, run in groupby(tuples, lambda one: list(one.bindings)):
        yield f"| {' | '.join(map(_text, variables))} |"
        yield "|---" * len(variables) + "|"
        yield from (f"| {' | '.join(_link('', url) for url in one.bindings.values())} |" for one in run)
        yield ""


def _text(text: str) -> str:
    return re.sub(r"[][\\`*_{}<>()#+!|~&:@$.^-]", r"\\\g<0>", " ".join(safe(text).split()))


def _link(title: str, url: str) -> str:
    """Every page has an http(s) URL."""
    return f"[{_text(clipped(title, 80) or url)}]({quote(url, safe='%/:?=&@;,+')})"
