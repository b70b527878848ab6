"""A watch's items as a table for a terminal, and as the columns of a spreadsheet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from crawler.items.records import BUTTON, CURRENCY, FACTS
from graphstore.records import Item
from webdelta.render.data.as_rows import Columns
from webdelta.render.items import WORDS, field_text, item_details, item_tally
from webdelta.render.text.history import streamed_columns
from webdelta.text import clipped, counted

MOST_COLUMNS = 5  # of fields, in a terminal


def field_names(items: Sequence[Item]) -> list[str]:
    """The facts come first, and then the fields that the most items have."""
    counts = Counter(name for item in items for name in {**item.fields, **(item.old_fields or {})})
    return [name for name in FACTS if name in counts] + [name for name, _ in counts.most_common() if name not in FACTS]


def shown_names(items: Sequence[Item]) -> list[str]:
    """Without those that another column shows."""
    names = [name for name in field_names(items) if name not in (CURRENCY, BUTTON)]
    return [name for name in names if any(item.fields.get(name) not in (None, item.title, item.url) for item in items)]


def item_columns(items: Sequence[Item], are_changes: bool) -> Columns:
    """A field that has the name of another column gets `fields.` before it."""
    columns = {name: [name] for name in ["change"] * are_changes + ["key", "title", "url", "listed_on"]}
    for name in field_names(items):
        columns[f"fields.{name}" if name in columns else name] = ["fields", name]
    changed = {name for item in items for name, old in (item.old_fields or {}).items() if item.fields.get(name) != old}
    return columns | {f"old_fields.{name}": ["old_fields", name] for name in field_names(items) if name in changed}


def item_lines(items: Sequence[Item], are_changes: bool) -> Iterator[str]:
    if are_changes:
        rows = ((WORDS[str(one.change)], clipped(one.title, 60), item_details(one), one.url or "") for one in items)
        yield from streamed_columns(rows)
        yield f"{item_tally(Counter(str(item.change) for item in items)) or 'No item came, went or changed'}."
        return
    names, has_links = shown_names(items)[:MOST_COLUMNS], any(item.url for item in items)
    cells = (
        [clipped(one.title, 50), *(clipped(field_text(one.fields, name), 30) for name in names), one.url or ""]
        for one in items
    )
    yield from streamed_columns(chain([["title", *names, "url" * has_links]], cells)) if items else ()
    yield f"{counted(len(items), 'item')}."
