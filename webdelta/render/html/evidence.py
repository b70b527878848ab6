"""A page to print: for each change both versions, with their times, digests and headers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from html import escape

from crawler.records import Response
from graphstore.records import Change, SiteWideEdit, Snapshot
from webdelta.records import kind_of
from webdelta.render.html.passages import both, in_context
from webdelta.text import counted, safe

MOST_CHANGES = 100
_NOTHING = "<p>No major change.</p>"
_STYLE = """
body { font: 11pt/1.4 system-ui, sans-serif; color: #000; background: #fff }
main { max-width: 70rem; margin: 1rem auto; padding: 0 1rem }
section + section { break-before: page } p { margin: 0 0 .4em } body, td { overflow-wrap: anywhere }
table { width: 100%; table-layout: fixed; border-collapse: collapse } col:first-child { width: 7em }
td, th { border: 1px solid #888; padding: .3em .5em; text-align: left; vertical-align: top }
del { background: #fdd } ins { background: #dfd; font-weight: bold } .exact td { font: 9pt/1.4 monospace }
"""


@dataclass(frozen=True)
class Exhibit:
    """A page in one snapshot. It has no `response` where it was not relevant."""

    snapshot: Snapshot
    response: Response | None = None
    digest: str = ""
    headers: list[tuple[str, str]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def evidence_page(
    watch: str,
    changes: Sequence[tuple[Change, Sequence[Exhibit]]],
    left_out: int = 0,
    site_wide: Sequence[tuple[Snapshot, SiteWideEdit]] = (),
) -> str:
    """`left_out` counts the major changes that are not among these."""
    sections = [_site_wide_section(site_wide)] if site_wide else []
    sections += [_section(change, sides) for change, sides in changes]
    if left_out:
        sections.insert(0, f"<p>These are the first {len(changes):,} of {len(changes) + left_out:,} major changes.</p>")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>Changes of {watch}</title><style>{_STYLE}</style><main>{''.join(sections) or _NOTHING}</main>"
    )


def _site_wide_section(edits: Sequence[tuple[Snapshot, SiteWideEdit]]) -> str:
    items = (
        f"<li>{_time(snapshot.taken_at)}, on {counted(len(edit.pages), 'page')}: {both(edit.old, edit.new)} "
        f"{_text(f'Link {edit.kind}: {edit.target}') if edit.target else ''}</li>"
        for snapshot, edit in edits
    )
    return f"<section><h1>Site-wide edits</h1><ul>{''.join(items)}</ul></section>"


def _edits(change: Change) -> list[str]:
    if change.change != "modified" and not change.moved_from:
        return []
    edits = [in_context(edit) for edit in change.edits]
    for link in change.links:
        labels = both(link.old_label or "", link.new_label or "")
        edits.append(f"{_text(f'Link {link.change}: {link.target}')} {labels}")
    if change.cut:
        edits.append("<b>This list is not complete: the two versions could not be compared again.</b>")
    return edits


def _section(change: Change, sides: Sequence[Exhibit]) -> str:
    edits = _edits(change)
    old, new = (_facts(side, other) for side, other in (sides, sides[::-1]))
    rows = (
        f'<tr{" class=exact" * (name in ("SHA-256", "Headers"))}><th scope="row">{name}<td>{old[name]}<td>{new[name]}'
        for name in old
    )
    return (
        f"<section><h1>{_text(change.title or change.url)}</h1>"
        f"<p>{_text(change.url)}<br>{kind_of(change).capitalize()}. Change {change.id} of the watch {change.watch}.</p>"
        f"<ul>{''.join(f'<li>{edit}</li>' for edit in edits)}</ul>"
        f"<table><col><thead><tr><td><th>Before<th>After<tbody>{''.join(rows)}</table></section>"
    )


def _facts(side: Exhibit, other: Exhibit) -> dict[str, str]:
    response, shared = side.response or Response(""), set(other.lines or side.lines)
    mark = "del" if side.snapshot.number < other.snapshot.number else "ins"
    lines = (_text(line) if line in shared else f"<{mark}>{_text(line)}</{mark}>" for line in side.lines)
    unknown = "not recorded" if side.response else ""
    captured = _time(datetime.fromtimestamp(response.fetched_at, UTC)) if response.fetched_at else unknown
    return {
        "Snapshot": f"{side.snapshot.number}, of {_time(side.snapshot.taken_at)}",
        "Address": _text(response.location) or "The snapshot does not have this page.",
        "Captured": captured,
        "Status": f"HTTP {response.code}" if side.headers else unknown,
        "SHA-256": side.digest and f"{side.digest} ({len(response.body):,} bytes, as captured {captured})",
        "Headers": "<br>".join(_text(f"{name}: {value}") for name, value in side.headers) or unknown,
        "Text": "".join(f"<p>{line}</p>" for line in lines),
    }


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _text(text: str) -> str:
    return escape(safe(text))
