"""Changes as an Atom feed, with an entry for each snapshot that has any."""

from collections import Counter, deque
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import groupby
from uuid import NAMESPACE_URL, uuid5

from graphstore.records import Change
from webdelta.output.history_text import why
from webdelta.output.terminal import xml_text

MAX_ENTRIES = 50
MAX_PAGES = 100


def atom(watch: str, changes: Iterable[Change]) -> str:
    groups = groupby(changes, lambda change: (change.snapshot, change.taken_at))
    entries = deque(((date, _entry(watch, number, date, group)) for (number, date), group in groups), MAX_ENTRIES)
    updated = entries[-1][0] if entries else datetime.fromtimestamp(0, UTC)
    head = (
        '<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">\n'
        f"<title>{watch}: changes</title><id>{_id(watch)}</id><updated>{updated.isoformat()}</updated>"
        "<author><name>webdelta</name></author>"
    )
    return "\n".join([head, *(entry for _, entry in reversed(entries)), "</feed>"])


def _entry(watch: str, number: int, date: datetime, changes: Iterable[Change]) -> str:
    counts, items, link = Counter[str](), list[str](), ""
    for change in changes:
        counts[change.change] += 1
        link = link or xml_text(change.url)
        if len(items) < MAX_PAGES:
            page = f'<a href="{xml_text(change.url)}">{xml_text(change.title or change.url)}</a>'
            items.append(f"<li>{change.change}: {page} ({xml_text(why(change))})</li>")
    more = f"<p>And {counts.total() - MAX_PAGES:,} more.</p>" * (counts.total() > MAX_PAGES)
    summary = ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items()))
    return (
        f"<entry><title>{watch}, snapshot {number}: {summary}</title><id>{_id(f'{watch} {number} {date}')}</id>"
        f'<updated>{date.isoformat()}</updated><link href="{link}"/><content type="xhtml">'
        f'<div xmlns="http://www.w3.org/1999/xhtml"><ul>{"".join(items)}</ul>{more}</div></content></entry>'
    )


def _id(name: str) -> str:
    return uuid5(NAMESPACE_URL, f"webdelta:{name}").urn
