"""One watch's changes under the full filter."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from cypher.parser import parse
from graphstore.batches import batches
from graphstore.records import Change, Entry
from webdelta.history.search import KINDS, REASONS, Changes
from webdelta.render.data import as_json
from webdelta.render.data.feed import atom
from webdelta.render.reasons import was_pruned
from webdelta.web.context import Here, PageNumber, RequestContext, Takeaway, beside_form, paged, streamed
from webdelta.web.listing import taken_away
from webdelta_errors import WebdeltaError

LISTED = 100
SIGNIFICANCES = {"news": "major", "minor": "minor"}

router = APIRouter()


class Filter(BaseModel):
    """Which changes of a watch to list."""

    since: str = ""
    until: str = ""
    change: str = ""
    reason: str = ""
    variable: str = ""
    where: str = ""
    significance: str = ""
    sort: str = ""

    def run(self, context: RequestContext, name: str) -> Changes:
        return context.tracker.changes(name, **{key: value for key, value in self if value.strip()})

    def as_shown(self) -> "Filter":
        """A reader who asks for major changes wants a major edit that many pages share too."""
        return self.model_copy(update={"significance": "news"}) if self.significance == "major" else self

    def in_order(self, found: Changes) -> list[Change]:
        """The newest snapshot's lead, unless they are sorted by importance."""
        return list(found) if self.sort == "importance" else sorted(found, key=lambda change: -change.snapshot)


Filtered = Annotated[Filter, Depends()]


@router.get("/api/watches/{name}/changes")
def changes(context: Here, name: str, asked: Filtered) -> Response:
    """The same as `webdelta changes --format json`."""
    found = asked.run(context, name)
    return streamed(as_json.changes_parts(found, found.pruned))


@router.get("/watches/{name}/feed.atom")
def feed(context: Here, name: str, asked: Filtered) -> Response:
    return Response(atom(name, asked.as_shown().run(context, name)), media_type="application/atom+xml")


@router.get("/watches/{name}/changes", include_in_schema=False)
def changes_page(context: Here, name: str, asked: Filtered, page: PageNumber = 1, format: Takeaway = "") -> Response:
    (watch,), shown, error, pruned, asked = context.tracker.status(name), list[Change](), "", "", asked.as_shown()
    if format:
        entries = _with_marks(context, asked.in_order(asked.run(context, name)))
        about = [f"{key}: {SIGNIFICANCES.get(value, value)}" for key, value in asked if value]
        return taken_away(context, format, entries, {name: watch.title or name}, about)
    try:
        shown = asked.in_order(searched := asked.run(context, name))
        pruned = was_pruned(searched.pruned) if searched.pruned else ""
    except WebdeltaError as problem:
        error = beside_form(problem)
    variables = parse(watch.query).variables
    choices = {"significance": SIGNIFICANCES, "change": KINDS, "reason": REASONS, "variable": variables}
    values = {"watch": watch, "asked": asked, "choices": choices, "error": error, "pruned": pruned}
    return context.page("changes.html", 422 if error else 200, changes=paged(shown, page, LISTED), **values)


def _with_marks(context: RequestContext, changes: list[Change]) -> Iterator[Entry]:
    """A filter may have narrowed a change's items, so the change stays as it was found."""
    for batch in batches(changes, 500):
        marked = {one.change.id: one for one in context.tracker.entries([c.id for c in batch], context.person.name)}
        yield from (replace(marked[change.id], change=change) for change in batch if change.id in marked)
