"""The changes inside a page, as text. Deleted words stand in [-…-] and inserted ones in {+…+}."""

from collections.abc import Iterator

from graphstore.records import LinkChange
from webdelta.comparing.pages import TITLE, PageDiff
from webdelta.comparing.wording import Edit
from webdelta.output.terminal import Paint, clipped

_PLAIN = Paint(False)


def excerpt(edits: list[Edit], paint: Paint = _PLAIN) -> str:
    """The first edit of the text, cut to about a line."""
    if not edits:
        return ""
    edit = next((edit for edit in edits if edit.headings != TITLE), edits[0])
    width = 35 if edit.deleted and edit.inserted else 70
    parts = (
        clipped(edit.before, 25, keep_end=True),
        clipped(edit.deleted, width),
        clipped(edit.inserted, width),
    )
    more = paint(f" (+{len(edits) - 1:,} more)", "dim") if len(edits) > 1 else ""
    return edit_text(Edit((), *parts, clipped(edit.after, 20)), paint) + more


def edit_text(edit: Edit, paint: Paint) -> str:
    deleted = paint(f"[-{edit.deleted}-]", "removed") if edit.deleted else ""
    inserted = paint(f"{{+{edit.inserted}+}}", "added") if edit.inserted else ""
    return " ".join(filter(None, (paint(edit.before), deleted, inserted, paint(edit.after))))


def link_text(link: LinkChange, target: str) -> str:
    old, new = (f'"{clipped(label or "", 50)}"' for label in (link.old_label, link.new_label))
    label = {"added": new, "removed": old}.get(link.change, f"{old} → {new}")
    return f"link {link.change}: {label} {target}"


def page_lines(diff: PageDiff, paint: Paint) -> Iterator[str]:
    yield paint(diff.title or diff.url, "bold")
    yield paint(diff.url, "dim")
    headings = None
    for edit in diff.edits:
        if edit.headings != headings:
            headings = edit.headings
            yield ""
            yield paint(" › ".join(headings) or "(top of the page)", "bold")
        yield f"  {edit_text(edit, paint)}"
    if diff.links:
        yield ""
        yield paint("Links", "bold")
        yield from (f"  {paint(link_text(link, link.target), link.change)}" for link in diff.links)
    if not diff.edits and not diff.links:
        yield "\nIts title, text and links are the same in both snapshots."
