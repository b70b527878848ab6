"""The changes inside a page, as text."""

from collections.abc import Iterator

from graphstore.records import Change
from webdelta.changes.excerpts import edit_text, link_text, no_edits
from webdelta.records import PageDiff
from webdelta.render.items import item_line, item_tally, other_words
from webdelta.render.reasons import because
from webdelta.render.text.paint import Paint


def page_lines(diff: PageDiff, paint: Paint) -> Iterator[str]:
    def minor(why: str) -> str:
        return paint(f"  (minor: {because([why])})", "dim") if why else ""

    yield paint(diff.title or diff.url, "bold")
    yield paint(diff.url, "dim")
    if diff.why:
        yield paint(f"This change is minor: {because(diff.why)}.")
    headings = None
    for edit in diff.edits:
        if edit.headings != headings:
            headings = edit.headings
            yield ""
            yield paint(" › ".join(headings) or "(top of the page)", "bold")
        yield f"  {edit_text(edit, paint)}{minor(edit.why)}"
    if diff.links:
        yield ""
        yield paint("Links", "bold")
        yield from (f"  {paint(link_text(link, link.target), link.change)}{minor(link.why)}" for link in diff.links)
    if diff.echoed_in:
        yield ""
        yield paint("Echoed on", "bold")
        yield from (paint(f"  {url}") for url in diff.echoed_in)
    if diff.failure:
        yield f"\n{no_edits(diff.failure)}"
    elif diff.cut:
        yield "\nThis is not all of the change. The stored pages could not be read again."
    elif not diff.edits and not diff.links:
        yield "\nIts title, text and links are the same in both snapshots."


def item_block(change: Change, paint: Paint, most: int) -> Iterator[str]:
    """A change by its items: their counts, each by name, and what else was edited."""
    if len(change.items) > 1:
        yield item_tally(change.item_counts)
    for item in change.items[:most]:
        link = f"  {paint(item.url, 'dim')}" if item.url and item.url != change.url else ""
        yield paint(item_line(item), str(item.change)) + link
    if len(change.items) > most:
        command = f"webdelta items {change.watch} {change.snapshot} --since {change.snapshot - 1}"
        yield paint(f"… and {len(change.items) - most:,} more: {command}", "dim")
    if words := other_words(change):
        yield paint(words, "")
