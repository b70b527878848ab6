"""Queued notices as one message: plain text, Markdown for a chat, or data for a webhook."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from graphstore.records import Notice
from webdelta.notices.chat import inert

MOST_SHOWN = 100  # Gmail cuts a message of many more paragraphs

Told = dict[str, Any]  # a change as `composing` keeps it for a notice


@dataclass(frozen=True)
class Paragraph:
    text: str
    change: Told | None  # that it is about


def paragraphs(watch: str, parts: Sequence[Notice]) -> tuple[str, list[Paragraph]]:
    """With the title. Several parts make a digest."""
    by_watch: dict[str, list[Paragraph]] = {part.watch: [] for part in parts}
    for part in parts:
        data = json.loads(part.data or "{}")
        lead = f"{part.watch}: " if len(by_watch) > 1 else f"Snapshot {part.snapshot}: " * (len(parts) > 1)
        for place, block in enumerate(part.blocks):
            change = data["changes"][place] if place < data.get("leading", 0) else None
            by_watch[part.watch].append(Paragraph(lead + block, change))
    # One busy watch must not crowd the others out.
    share = max(MOST_SHOWN // len(by_watch), 1) if len(by_watch) > 1 else None
    found = [paragraph for own in by_watch.values() for paragraph in own[:share]]
    if share:
        return f"Changes in {len(by_watch):,} watches", found
    return f"{watch}: changes in {len(parts):,} snapshots" if len(parts) > 1 else parts[0].title, found


def address(change: Told, app: str = "") -> str:
    """Of the change in the web app, if it is known where that runs."""
    app = app or os.environ.get("WEBDELTA_URL", "")
    return app and f"{app.rstrip('/')}/changes/{change['id']}"


def ending(watch: str, parts: Sequence[Notice], shown: int) -> str:
    first, last = parts[0], parts[-1]
    more = sum(len(part.blocks) + part.more for part in parts) - shown
    command = f"webdelta diff {watch} {first.snapshot - 1} {last.snapshot}\n" if first.snapshot else ""
    command = "webdelta changes --since yesterday\n" if first.watch != last.watch else command
    return f"… and {more:,} more.\n" * (more > 0) + f"{command}Notice {first.id}"


def message(
    watch: str, parts: Sequence[Notice], room: int, written: Callable[[Paragraph], str] = lambda one: one.text
) -> tuple[str, str]:
    """A title and a body that together take at most `room` bytes."""
    title, found = paragraphs(watch, parts)
    room = max(room - len(title) - len(ending(watch, parts, 0).encode()) - 4, 0)
    shown: list[str] = []
    for paragraph in found:
        link = address(paragraph.change) if paragraph.change else ""
        block = written(paragraph) + f"\n{link}" * bool(link)
        if len(block.encode()) > room:
            shown = shown or [block.encode()[:room].decode(errors="ignore")]
            break
        shown.append(block)
        room -= len(block.encode()) + 2
    return title, "\n\n".join([*shown, ending(watch, parts, len(shown))])


def for_chat(paragraph: Paragraph) -> str:
    return inert(paragraph.text, markdown=False)


def as_markdown(paragraph: Paragraph) -> str:
    lines = [inert(line, markdown=True) for line in paragraph.text.split("\n")]
    if change := paragraph.change:
        lines[0] = f"**{lines[0]}**"
        if edit := change.get("edit"):
            before, deleted, inserted, after = (
                inert(edit[name], True) for name in ("before", "deleted", "inserted", "after")
            )
            marked = (before, deleted and f"~~{deleted}~~", inserted and f"**{inserted}**", after)
            lines[2] = " ".join(filter(None, marked))
    return "\n".join(lines)


def as_data(watch: str, parts: Sequence[Notice]) -> dict[str, Any]:
    """What a webhook gets beside the text."""
    kept = [json.loads(part.data or "{}") for part in parts]
    lists = {name: [one for data in kept for one in data.get(name, ())] for name in ("changes", "site_wide")}
    lists["changes"] = [one | ({"address": link} if (link := address(one)) else {}) for one in lists["changes"]]
    more = sum(data.get("more", 0) for data in kept)
    watches = list(dict.fromkeys(part.watch or watch for part in parts))
    return {"id": parts[0].id, "kind": parts[0].kind, "watch": watch, "watches": watches, **lists, "more_changes": more}
