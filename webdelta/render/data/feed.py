"""Changes as Atom feeds."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby, islice
from uuid import NAMESPACE_URL, uuid5

from graphstore.records import Change, Entry, Item
from webdelta.records import kind_of, told_once
from webdelta.render.items import WORDS, is_own_page, item_line, other_words, told_items
from webdelta.render.reasons import folded_minor, why
from webdelta.text import xml_text

MAX_SNAPSHOTS = 50
MAX_ENTRIES = 1000
MAX_PAGES = 100


def atom(watch: str, changes: Iterable[Change]) -> str:
    """An entry for each item, and one for each snapshot's other changes. `watch` names the feed."""
    groups = groupby(changes, lambda change: (change.watch, change.snapshot, change.taken_at))
    snapshots = deque(
        ((key[2], list(islice(_entries(*key, list(group)), MAX_ENTRIES))) for key, group in groups), MAX_SNAPSHOTS
    )
    updated = snapshots[-1][0] if snapshots else datetime.fromtimestamp(0, UTC)
    entries = (entry for _, own in reversed(snapshots) for entry in own)
    return "\n".join([_head(f"{watch}: changes", watch, updated), *islice(entries, MAX_ENTRIES), "</feed>"])


def inbox_atom(entries: Sequence[Entry], app: str, asked: str) -> str:
    """An entry for each item or other change, which links to it in the app. `asked` tells it from other feeds."""
    updated = entries[0].change.taken_at if entries else datetime.fromtimestamp(0, UTC)
    lines = [_head("webdelta inbox", f"inbox {asked}", updated)]
    for change in (entry.change for entry in entries):
        if told_items(change):
            lines += (_item_entry(change, item, f"{app}/changes/{change.id}") for item in change.items)
            if is_own_page(change) or not change.besides:
                continue
        title = f"{change.watch}: {change.title or change.url} ({kind_of(change)})"
        lines.append(
            f"<entry><title>{xml_text(title)}</title><id>{_id(change.id)}</id>"
            f'<updated>{change.taken_at.isoformat()}</updated><link href="{xml_text(app)}/changes/{change.id}"/>'
            f"{_content(_page(change))}</entry>"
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


def _entries(watch: str, number: int, date: datetime, changes: list[Change]) -> Iterator[str]:
    others = [one for one in changes if not told_items(one) or (one.besides and not is_own_page(one))]
    if len(others) == len(changes) or not all(change.why for change in others):
        yield _entry(watch, number, date, others)
    for change in changes:
        yield from (_item_entry(change, item, change.url) for item in told_items(change))


def _item_entry(change: Change, item: Item, fallback: str) -> str:
    """A new item has just its own title, so that the feed reads as that of the list."""
    title = item.title if item.change == "added" else f"{item.title} ({WORDS[str(item.change)]})"
    said = [item_line(item), other_words(change) if is_own_page(change) else ""]
    lines = "".join(f"<li>{xml_text(text)}</li>" for text in said if text)
    return (
        f"<entry><title>{xml_text(title)}</title><id>{_id(f'{change.id} {item.change} {item.key}')}</id>"
        f'<updated>{change.taken_at.isoformat()}</updated><link href="{xml_text(item.url or fallback)}"/>'
        f'<category term="{item.change}"/>{_content(lines)}</entry>'
    )


def _entry(watch: str, number: int, date: datetime, changes: list[Change]) -> str:
    # With nothing major, the minor changes are all that there is to read.
    shown = told_once([change for change in changes if not change.why] or changes)
    items = list(map(_page, shown[:MAX_PAGES]))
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


def _page(change: Change) -> str:
    page = f'<a href="{xml_text(change.url)}">{xml_text(change.title or change.url)}</a>'
    excerpt = f"<br/>{xml_text(words)}" if (words := other_words(change)) else ""
    return f"<li>{kind_of(change)}: {page} ({xml_text(why(change))}){excerpt}</li>"


def _id(name: str) -> str:
    return uuid5(NAMESPACE_URL, f"webdelta:{name}").urn
