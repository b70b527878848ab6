"""Queued notices as one message: text in a service's markup, or data for a webhook."""

import json
import os
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from graphstore.records import Notice
from webdelta.notices.chat import UNCHANGED, Markup
from webdelta.text import clipped, safe

BY_MODEL = "Summary by a language model: "
MOST_SHOWN = 100  # Gmail cuts a message of many more paragraphs

ChangeData = dict[str, Any]  # a change as `content` keeps it for a notice


def utf8_length(text: str) -> int:
    return len(text.encode(errors="replace"))


@dataclass(frozen=True)
class Style:
    """A service's markup, and its way to measure a text."""

    markup: Markup
    length: Callable[[str], int]


AS_IT_IS = Style(UNCHANGED, utf8_length)


@dataclass(frozen=True)
class Paragraph:
    """One block of a notice."""

    text: str
    change: ChangeData | None  # that it is about


def paragraphs(watch: str, parts: Sequence[Notice]) -> tuple[str, list[Paragraph]]:
    """The title and the paragraphs of a message. Several parts make a digest."""
    by_watch: dict[str, list[Paragraph]] = {part.watch: [] for part in parts}
    for part in parts:
        data = json.loads(part.data or "{}")
        lead = ""
        if len(by_watch) > 1:
            lead = f"{part.name or part.watch}: "
        elif len(parts) > 1:
            lead = f"Snapshot {part.snapshot}: "
        for index, block in enumerate(part.blocks):
            change = data["changes"][index] if index < data.get("leading", 0) else None
            by_watch[part.watch].append(Paragraph(lead + block, change))
    # One busy watch must not crowd the others out.
    share = max(MOST_SHOWN // len(by_watch), 1) if len(by_watch) > 1 else None
    found = [paragraph for own in by_watch.values() for paragraph in own[:share]]
    found = [*summaries(parts), *found]
    if share:
        return f"Changes in {len(by_watch):,} watches", found
    return f"{parts[0].name or watch}: changes in {len(parts):,} snapshots" if len(parts) > 1 else parts[0].title, found


def summaries(parts: Sequence[Notice]) -> list[Paragraph]:
    return [Paragraph(BY_MODEL + text, None) for text in _remarks(parts, "summary")]


def _remarks(parts: Sequence[Notice], name: str) -> list[str]:
    return list(dict.fromkeys(text for part in parts if (text := json.loads(part.data or "{}").get(name))))


def address(change: ChangeData, app: str = "") -> str:
    """The URL of the change in the web app, if it is known where that runs."""
    app = app or os.environ.get("WEBDELTA_URL", "")
    return app and f"{app.rstrip('/')}/changes/{change['id']}"


def ending(watch: str, parts: Sequence[Notice], shown: int) -> str:
    first, last = parts[0], parts[-1]
    more = sum(len(part.blocks) + part.more for part in parts) + len(summaries(parts)) - shown
    rest = f"… and {more:,} more.\n" if more > 0 else ""
    if more > 0 and first.snapshot and (app := os.environ.get("WEBDELTA_URL", "").rstrip("/")):
        rest += f"{app}/?watch={watch}\n" if first.watch == last.watch else f"{app}/\n"
    rest += "".join(f"Not filtered by the language model. {why}\n" for why in _remarks(parts, "unfiltered")[:1])
    return f"{rest}Notice {first.id}"


def message(watch: str, parts: Sequence[Notice], room: int, style: Style = AS_IT_IS, note: str = "") -> tuple[str, str]:
    """A plain title and a body in the style's markup, which together fit in `room`. `note` is never left out."""
    title, found = paragraphs(watch, parts)
    markup = style.markup
    blocks = [_block(paragraph, markup) for paragraph in found]

    def body(shown: list[str]) -> str:
        last_lines = filter(None, [note, *ending(watch, parts, len(shown)).split("\n")])
        return "\n\n".join([*shown, markup.line_break.join(map(markup.escape, last_lines))])

    def overflows(shown: list[str]) -> bool:
        return style.length(f"{markup.heading(title)}\r\n{body(shown)}") > room

    if count := _most(len(blocks), lambda count: overflows(blocks[:count])):
        return title, body(blocks[:count])

    # The text is cut before it is marked up, so that no tag or escape is cut in two.
    def beginning(width: int) -> list[str]:
        return [_block(Paragraph(clipped(found[0].text, width + 1), None), markup)] if width else []

    width = _most(len(found[0].text) if found else 0, lambda width: overflows(beginning(width)))
    return title, body(beginning(width))


def _most(limit: int, overflows: Callable[[int], bool]) -> int:
    """The largest number up to `limit` that does not overflow, or else 0."""
    return bisect_left(range(1, limit + 1), True, key=overflows)


def _block(paragraph: Paragraph, markup: Markup) -> str:
    written = paragraph.text.split("\n")
    lines = list(map(markup.escape, written))
    if change := paragraph.change:
        lines[0] = markup.heading(written[0])
        if markup.bold and change.get("edit") and change.get("excerpt"):
            lines[2:3] = [_edit(change["edit"], markup)]
        if link := address(change):
            lines.append(markup.escape(link))
    return markup.line_break.join(lines)


def _edit(edit: dict[str, str], markup: Markup) -> str:
    writers = {"before": markup.escape, "deleted": markup.deleted, "inserted": markup.inserted, "after": markup.escape}
    texts = {name: safe(" ".join(edit[name].split())) for name in writers}
    return " ".join(write(texts[name]) for name, write in writers.items() if texts[name])


def as_data(watch: str, parts: Sequence[Notice], in_full: bool = True) -> dict[str, Any]:
    """What a webhook gets beside the text. Unless it is `in_full`, the changes are only counted."""
    kept = [json.loads(part.data or "{}") for part in parts]
    changes = [one for data in kept for one in data.get("changes", ())]
    site_wide = [one for data in kept for one in data.get("site_wide", ())]
    more = sum(data.get("more", 0) for data in kept)
    if not in_full:
        changes, site_wide, more = [], [], more + len(changes)
    return {
        "id": parts[0].id,
        "kind": parts[0].kind,
        "watch": watch,
        "watches": list(dict.fromkeys(part.watch or watch for part in parts)),
        "changes": [one | ({"address": link} if (link := address(one)) else {}) for one in changes],
        "site_wide": site_wide,
        "more_changes": more,
    } | {name: texts[0] for name in ("summary", "unfiltered") if (texts := _remarks(parts, name))}
