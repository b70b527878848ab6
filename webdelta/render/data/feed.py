"""Changes as Atom feeds."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import groupby
from uuid import NAMESPACE_URL, uuid5

from graphstore.records import Change, Entry
from webdelta.records import kind_of, told_once
from webdelta.render.reasons import folded_minor, why
from webdelta.text import xml_text

MAX_ENTRIES = 50
MAX_PAGES = 100


def atom(watch: str, changes: Iterable[Change]) -> str:
    """A feed with an entry for each snapshot that has changes. `watch` names the feed, which may be of several."""
    groups = groupby(changes, lambda change: (change.watch, change.snapshot, change.taken_at))
    entries = deque(((key[2], _entry(*key, group)) for key, group in groups), MAX_ENTRIES)
    updated = entries[-1][0] if entries else datetime.fromtimestamp(0, UTC)
    head = _head(f"{watch}: changes", watch, updated)
    return "\n".join([head, *(entry for _, entry in reversed(entries)), "</feed>"])


def inbox_atom(entries: Sequence[Entry], app: str, asked: str) -> str:
    """A feed with an entry for each change, which links to it in the app. `asked` tells it from other feeds."""
    updated = entries[0].change.taken_at if entries else datetime.fromtimestamp(0, UTC)
    lines = [_head("webdelta inbox", f"inbox {asked}", updated)]
    for change in (entry.change for entry in entries):
        title = f"{change.watch}: {change.title or change.url} ({kind_of(change)})"
        lines.append(
            f"<entry><title>{xml_text(title)}</title><id>{_id(change.id)}</id>"
            f'<updated>{change.taken_at.isoformat()}</updated><link href="{xml_text(app)}/changes/{change.id}"/>'
            f"{_content(_item(change))}</entry>"
        )
    return "\n".join([*lines, "</feed>"])


def _head(title: str, name: str, updated: datetime) -> str:
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">\n'
        f"<title>{xml_text(title)}</title><id>{_id(name)}</id><updated>{updated.isoformat()}</updated>"
        "<author><name>webdelta</name></author>"
    )


def _content(items: str, more: str = "") -> str:
    return f'<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><ul>{items}</ul>{more}</div></content>'


def _entry(watch: str, number: int, date: datetime, changes: Iterable[Change]) -> str:
    changes = list(changes)
    # With nothing major, the minor changes are all that there is to read.
    shown = told_once([change for change in changes if not change.why] or changes)
    items = list(map(_item, shown[:MAX_PAGES]))
    link = xml_text(shown[0].url)
    more = f"<p>And {len(shown) - MAX_PAGES:,} more.</p>" if len(shown) > MAX_PAGES else ""
    more += f"<p>{minor}.</p>" if (minor := folded_minor(changes)) else ""
    summary = ", ".join(
        f"{count:,} {kind}" for kind, count in sorted(Counter(change.change for change in changes).items())
    )
    return (
        f"<entry><title>{watch}, snapshot {number}: {summary}</title><id>{_id(f'{watch} {number} {date}')}</id>"
        f'<updated>{date.isoformat()}</updated><link href="{link}"/>{_content("".join(items), more)}</entry>'
    )


def _item(change: Change) -> str:
    page = f'<a href="{xml_text(change.url)}">{xml_text(change.title or change.url)}</a>'
    excerpt = f"<br/>{xml_text(change.excerpt)}" if change.excerpt else ""
    return f"<li>{kind_of(change)}: {page} ({xml_text(why(change))}){excerpt}</li>"


def _id(name: str) -> str:
    return uuid5(NAMESPACE_URL, f"webdelta:{name}").urn
