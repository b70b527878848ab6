"""The changes inside a page, as text."""

from collections.abc import Iterator

from webdelta.changes.excerpts import edit_text, link_text, no_edits
from webdelta.records import PageDiff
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
