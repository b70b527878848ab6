"""The report: the viewer, its data and the layout library in one HTML file that loads nothing."""

import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from graphstore.records import Change, TuplePair, WebTuple
from webdelta.changes.build import was_clipped
from webdelta.records import CHANGES, DeltaRecord
from webdelta.render.html.environment import render
from webdelta.render.items import items_gist
from webdelta.render.pictures.delta_view import DeltaView, site_wide_label
from webdelta.render.pictures.folds import Fold, Node
from webdelta.render.reasons import because, folded_minor
from webdelta.text import clipped, when

MAX_TUPLES = 500  # of each of Delta+, Delta- and Delta-M, unless more are asked for
TEXT_BUDGET = 6_000_000  # characters of page diffs, shared equally among the pages
PICTURE_BUDGET = 20_000_000  # bytes of screenshots
MAX_PICTURED = 50  # pages


@cache
def asset(name: str) -> str:
    if name != "dagre.js":
        return files(__package__).joinpath("assets", name).read_text("utf-8")
    folder = files("xstatic.pkg.dagre").joinpath("data")
    # The minified file has lost the licence that every copy must carry.
    source = folder.joinpath("dagre.js").read_text("utf-8")
    licence = source[source.index("/*") : source.index("*/") + 2]
    # Given a `module` and `exports`, the library fills them and sets no global.
    library = folder.joinpath("dagre.min.js").read_text("utf-8")
    return f"{licence}\nconst module = {{}}, exports = {{}};\n{library}\nexport const dagre = module.exports;\n"


@cache
def _script() -> str:
    """The viewer's modules as one, since a page from `file:` can import nothing. Their top-level names must differ."""
    modules = "\n".join(map(asset, ("dagre.js", "graph.js", "detail.js", "viewer.js", "report.js")))
    return re.sub(r"(?m)^(import .*\n|export )", "", modules)


def report(data: dict[str, Any]) -> str:
    script = _script()
    return render(
        "report.html",
        title=data["title"],
        style=asset("style.css"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_digest=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def add_screenshots(data: dict[str, Any], of: Callable[[str], tuple[bytes, bytes]]) -> None:
    """Add the screenshots of as many changed pages as there is room for, those that matter first."""
    changed = [page for page in data["pages"] if page["change"] in CHANGES]
    room = PICTURE_BUDGET
    for page in sorted(changed, key=lambda page: ("why" in page, page["change"] != "modified"))[:MAX_PICTURED]:
        if room > 0 and any(pictures := of(page["url"])):
            page["screenshots"] = [
                f"data:image/png;base64,{b64encode(png).decode()}" if png else "" for png in pictures
            ]
            room -= sum(map(len, pictures))


def text_share(pages: int) -> int:
    return min(100_000, TEXT_BUDGET // max(pages, 1))


def report_data(delta: DeltaRecord, view: DeltaView, tables: dict[str, list[TuplePair]], most: int) -> dict[str, Any]:
    """What the viewer shows. Pages are referred to by their index in `pages`, which keeps a large report small."""
    number = {url: index for index, url in enumerate(view.nodes)}

    def item(one: Fold | Node) -> object:
        if isinstance(one, Node):
            return number[one.url]
        return {"label": one.label, "route": [number[url] for url in one.route], "inside": list(map(item, one.inside))}

    def drawn(one: WebTuple | None) -> object:
        return one and {
            "bindings": {name: number[url] for name, url in one.bindings.items()},
            "links": [[number[link.source], number[link.target], clipped(link.label, 60)] for link in one.links],
        }

    share = text_share(len(delta.pages))
    details = {page.url: _details(page, share) for page in delta.pages}
    return {
        "title": view.title,
        "watch": delta.watch,
        "sides": [{"number": s.number, "when": when(s.taken_at), "tag": s.tag} for s in (delta.old, delta.new)],
        "edited": delta.edited,
        "baseline": delta.baseline,
        "minor": folded_minor(delta.pages),
        "pages": [
            vars(node)
            | {"title": clipped(node.title, 200), "route": [number[url] for url in node.route]}
            | details.get(url, {})
            for url, node in view.nodes.items()
        ],
        "links": [
            [number[a], number[b], *(text and clipped(text, 60) for text in labels)]
            for (a, b), labels in view.links.items()
        ],
        "top": list(map(item, view.top)),
        "tuples": {name: [[drawn(p.old), drawn(p.new)] for p in pairs[:most]] for name, pairs in tables.items()},
        "moreTuples": [name for name, pairs in tables.items() if len(pairs) > most],
        "siteWide": [
            {
                "label": site_wide_label(e),
                "pages": len(e.pages),
                "rule": e.rule,
                "command": e.command,
                "why": because(e.why),
            }
            for e in delta.site_wide[:50]
        ],
        "broken": [[link.source, link.target, link.status] for link in delta.broken_links[:1000]]
        + [[one.source, f"{one.target}#{one.fragment}", "no such section"] for one in delta.broken_citations[:1000]],
    }


def _details(page: Change, room: int) -> dict[str, Any]:
    links = [
        [
            link.change,
            clipped(link.target, 200),
            *(clipped(t or "", 60) for t in (link.old_label, link.new_label)),
            because([link.why]),
        ]
        for link in page.links[: room // 300]
    ]
    details = {
        "edits": list(_within(page, room)),
        "editCount": page.edit_count,
        "links": links if page.change == "modified" else [],
        "linkCount": page.link_count if page.change == "modified" else 0,
        "moved": page.moved_from or page.moved_to,
        "why": because(page.why),
        "importance": page.importance,
        "excerpt": items_gist(page),
        "echoedIn": page.echoed_in[:50],
        "siteWideOnly": page.site_wide_only,
    }
    return {name: value for name, value in details.items() if value}


def _within(page: Change, room: int) -> Iterator[list[object]]:
    """A row for each edit that there is room for. Its last cell says whether the edit is cut."""
    context = max(60, min(1500, room // 4))
    for edit in page.edits:
        changed = (edit.deleted, edit.inserted)
        width = max(context, room // 2 if all(changed) else room)
        row: list[object] = [
            clipped(" › ".join(edit.headings), context),
            clipped(edit.before, context, True),
            *(clipped(text, width) for text in changed),
            clipped(edit.after, context),
            because([edit.why]),
            any(len(text) > width or (page.cut and was_clipped(text)) for text in changed),
        ]
        yield row
        if (room := room - len(json.dumps(row))) <= 0:
            return
