"""Edits in about a line. Deleted words stand in [-…-] and inserted ones in {+…+}."""

from collections.abc import Callable, Sequence
from itertools import islice

from crawler.content.extracted import Content
from crawler.words import run_on
from graphstore.records import Change, Edit, LinkChange
from webdelta.changes.importance import IN_TITLE
from webdelta.records import SITE_WIDE, TITLE
from webdelta.text import clipped, safe

Painter = Callable[[str, str], str]


def plain(text: str, colour: str) -> str:
    return safe(text)


def telling(change: Change) -> tuple[list[Edit], list[LinkChange]]:
    """What matters in a change; failing that, what is its own; failing that, all."""
    for passes in (lambda why: not why, lambda why: why != SITE_WIDE, lambda why: True):
        found = [edit for edit in change.edits if passes(edit.why)], [link for link in change.links if passes(link.why)]
        if any(found):
            break
    return found


def weightiest(edits: Sequence[Edit]) -> Edit:
    """A title is shown beside its excerpt anyway, so an edit of the same kind in the text goes first."""
    return max(edits, key=lambda edit: edit.weight - (IN_TITLE + 1) * (edit.headings == TITLE))


def heading_of(edit: Edit, title: str) -> str:
    """The one that the edit stands under, unless that only repeats the title or the edit."""
    own = run_on([edit.before, edit.inserted or edit.deleted, edit.after])
    headings = [one for one in edit.headings if not one.startswith("(") and one not in title and one not in own]
    return clipped(headings[-1], 50) if headings else ""


def excerpt(edits: Sequence[Edit], title: str = "", paint: Painter = plain) -> str:
    if not edits:
        return ""
    edit = weightiest(edits)
    heading = paint(f"{under}: ", "dim") if (under := heading_of(edit, title)) else ""
    more = paint(f" (+{len(edits) - 1:,} more)", "dim") if len(edits) > 1 else ""
    return heading + edit_text(shortened(edit), paint) + more


def no_edits(cause: str) -> str:
    return safe(f"The edits could not be worked out: {cause}.")


def opening(page: Content) -> str:
    """How its main content begins, for a page that came or went whole."""
    lines = (page.lines[number] for number in page.main_lines)
    prose = [line.text for line in islice(lines, 30) if not line.level and line.text != page.title]
    # A date or an author often comes first.
    first = next((place for place, text in enumerate(prose) if len(text) >= 60), 0)
    return safe(clipped(" ".join(text[:200] for text in prose[first:]), 100))


def shortened(edit: Edit) -> Edit:
    width = 35 if edit.deleted and edit.inserted else 70
    before = clipped(edit.before, 25, keep_end=True)
    return Edit((), before, clipped(edit.deleted, width), clipped(edit.inserted, width), clipped(edit.after, 20))


def edit_text(edit: Edit, paint: Painter = plain) -> str:
    deleted = paint(f"[-{edit.deleted}-]", "removed") if edit.deleted else ""
    inserted = paint(f"{{+{edit.inserted}+}}", "added") if edit.inserted else ""
    return " ".join(filter(None, (paint(edit.before, ""), deleted, inserted, paint(edit.after, ""))))


def links_excerpt(links: Sequence[LinkChange]) -> str:
    """A link that keeps its label and leads elsewhere is one removal and one addition."""
    first, label = links[0], links[0].old_label or links[0].new_label
    ends = {one.change: clipped(one.target, 200) for one in links[::-1] if (one.old_label or one.new_label) == label}
    if label and {"added", "removed"} <= ends.keys():
        return f'link "{clipped(label, 50)}": [-{ends["removed"]}-] {{+{ends["added"]}+}}'
    return link_text(first, clipped(first.target, 200))


def link_text(link: LinkChange, target: str) -> str:
    old, new = (f'"{clipped(label or "", 50)}"' for label in (link.old_label, link.new_label))
    label = {"added": new, "removed": old}.get(link.change, f"{old} → {new}")
    return f"link {link.change}: {label} {target}"
