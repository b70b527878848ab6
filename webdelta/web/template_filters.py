"""The library's messages, for someone who has no terminal."""

import re

from cypher.settings import ALIASES
from graphstore.records import Change, Edit
from webdelta.changes.excerpts import says, telling
from webdelta.changes.word_diff import CONTEXT
from webdelta.text import clipped
from webdelta.web.forms import LABELS

DONE = {
    "saved": "Saved.",
    "rule": "The rule is saved. It holds from the next check on.",
    "imported": "Imported. The first checks begin now.",
    "deleted": "Deleted.",
    "check": "The checks have started.",
    "pause": "Paused.",
    "resume": "Resumed.",
    "read": "Marked as read.",
    "revoked": "Revoked. It no longer works.",
}

_EDIT = re.compile(r"(run )?`webdelta edit \S+ (?:--unset |--)([\w-]+)[^`]*`")
_FLAG = re.compile(r"(?<!\S)--([a-z][a-z-]*)|^([a-z_]+)(?=: )|\b(?:setting )?(max_pages|basic_auth)\b")
_OF_A_TERMINAL = re.compile(r"`(webdelta|snapshot|add) |(?<!\S)--[a-z]|env:NAME")


def plain(message: str) -> str:
    """Flags go by the names of their fields, and a sentence about a command is left out."""

    def label(flag: str, otherwise: str) -> str:
        name = flag.replace("-", "_")
        return f"“{LABELS[name]}”" if (name := ALIASES.get(name, name)) in LABELS else otherwise

    text = _EDIT.sub(lambda found: f"{'use ' if found[1] else ''}the setting {label(found[2], found[0])}", message)
    text = _FLAG.sub(lambda found: label(found[found.lastindex or 0], found[0]), text)
    first, *rest = re.split(r"(?<=[.?]) (?=[A-Z`“]|the setting)", text)
    return " ".join([first, *(one[0].upper() + one[1:] for one in rest if not _OF_A_TERMINAL.search(one))])


def leading(context: str) -> str:
    """The words before an edit, with a sign if their sentence began earlier."""
    return "…" * (len(context.split()) >= CONTEXT and not context[0].isupper()) + context


def trailing(context: str) -> str:
    return context + "…" * (len(context.split()) >= CONTEXT and context[-1] not in ".!?…")


def telling_edit(change: Change) -> Edit | None:
    """The one that says most, at the length of two lines."""
    if (change.change != "modified" and not change.moved_from) or not (edits := telling(change)[0]):
        return None
    edit = max(edits, key=says)
    deleted, inserted = clipped(edit.deleted, 120), clipped(edit.inserted, 160)
    return Edit((), clipped(edit.before, 60, keep_end=True), deleted, inserted, clipped(edit.after, 60))
