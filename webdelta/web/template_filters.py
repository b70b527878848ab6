"""What the templates need to word a change, and to confirm an action."""

import re

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from graphstore.records import Change, Edit
from webdelta.changes.excerpts import heading_of, telling, weightiest
from webdelta.changes.word_diff import CONTEXT
from webdelta.text import clipped
from webdelta.web import messages
from webdelta_errors import WebdeltaError

DONE = {
    "saved": "Saved.",
    "rule": "The rule is saved. It holds from the next check on.",
    "imported": "Imported. The first checks begin now.",
    "deleted": "Deleted.",
    "check": "The checks have started.",
    "pause": "Paused.",
    "resume": "Resumed.",
    "sent": "The test was sent.",
    "merged": "The note had been changed in another tab, so both texts were kept.",
    "first": "Saved. Everyone must now sign in, and earlier feed addresses no longer work: make new ones.",
    "unschedule": "They are now checked only when you ask.",
    "read": "Marked as read.",
    "revoked": "Revoked. It no longer works.",
}


@pass_context
def worded(context: Context, message: str | WebdeltaError, watch: str = "", width: int | None = None) -> Markup:
    """A message with links for its remedies. It is about `watch`, or else about the watch of the page."""
    of_page = getattr(context.get("watch"), "name", "")
    return messages.as_html(message, watch or of_page, context["person"].edits, width)


def with_marks(excerpt: str) -> Markup:
    """An excerpt with its deleted and inserted words as such."""
    parts = enumerate(re.split(r"\[-(.*?)-\]|\{\+(.*?)\+\}", excerpt))
    forms = ("{}", "<del>{}</del>", "<ins>{}</ins>")
    return Markup().join(Markup(forms[n % 3]).format(part) for n, part in parts if part)


def leading(context: str) -> str:
    """The words before an edit, with a sign if their sentence began earlier."""
    is_cut = len(context.split()) >= CONTEXT and not context[0].isupper()
    return f"…{context}" if is_cut else context


def trailing(context: str) -> str:
    """The words after an edit, with a sign if their sentence goes on."""
    is_cut = len(context.split()) >= CONTEXT and context[-1] not in ".!?…"
    return f"{context}…" if is_cut else context


def telling_edit(change: Change) -> Edit | None:
    """The edit of a change that says most, cut to about two lines."""
    if (change.change != "modified" and not change.moved_from) or not (edits := telling(change)[0]):
        return None
    edit = weightiest(edits)
    deleted, inserted = clipped(edit.deleted, 120), clipped(edit.inserted, 160)
    headings = tuple(filter(None, [heading_of(edit, change.title)]))
    return Edit(headings, clipped(edit.before, 60, keep_end=True), deleted, inserted, clipped(edit.after, 60))
