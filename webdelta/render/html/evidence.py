"""A page to print: for each change both versions, with their times, digests and headers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from html import escape

from crawler.records import Response
from graphstore.records import Change, Snapshot
from webdelta.changes.records import kind_of
from webdelta.phrases import safe
from webdelta.render.html.passages import in_context

MOST_CHANGES = 100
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


def evidence_page(watch: str, changes: Sequence[tuple[Change, Sequence[Exhibit]]]) -> str:
    sections = [_section(change, sides) for change, sides in changes[:MOST_CHANGES]] or ["<p>No major change.</p>"]
    more = f"<p>These are the first {MOST_CHANGES} major changes.</p>" * (len(changes) > MOST_CHANGES)
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>Changes of {watch}</title><style>{_STYLE}</style><main>{more}{''.join(sections)}</main>"
    )


def _section(change: Change, sides: Sequence[Exhibit]) -> str:
    edits = [in_context(edit) for edit in change.edits] if change.change == "modified" or change.moved_from else []
    edits += [_text(f"Link {link.change}: {link.target}") for link in change.links if change.change == "modified"]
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
    unknown = "not recorded" * bool(side.response)
    return {
        "Snapshot": f"{side.snapshot.number}, of {_time(side.snapshot.taken_at)}",
        "Address": _text(response.location) or "The snapshot does not have this page.",
        "First fetched": _time(datetime.fromtimestamp(response.fetched_at, UTC)) if response.fetched_at else unknown,
        "Status": f"HTTP {response.code}" if side.headers else unknown,
        "SHA-256": side.digest and f"{side.digest} ({len(response.body):,} bytes)",
        "Headers": "<br>".join(_text(f"{name}: {value}") for name, value in side.headers) or unknown,
        "Text": "".join(f"<p>{line}</p>" for line in lines),
    }


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _text(text: str) -> str:
    return escape(safe(text))
