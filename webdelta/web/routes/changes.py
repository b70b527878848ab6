"""One watch's changes under the full filter, and trends."""

import heapq
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from markupsafe import Markup
from pydantic import BaseModel

from cypher.parser import parse
from cypher.values import OFFERED
from graphstore.records import Change, WatchInfo
from webdelta.history.search import KINDS, REASONS, SIGNIFICANCES, Changes
from webdelta.history.trends import Trends
from webdelta.render.data import as_json
from webdelta.render.data.feed import atom
from webdelta.render.html.trends_page import trends_markup
from webdelta.render.reasons import was_pruned
from webdelta.watch.schedule import settings_of, value_names
from webdelta.web.context import Download, Here, PageNumber, RequestContext, beside_form, download, paged, streamed
from webdelta.web.routes.inbox import COLUMNS
from webdelta_errors import WebdeltaError

LISTED = 100
CHARTED = 6  # watches, unless they are chosen

router = APIRouter()

Names = Annotated[list[str] | None, Query()]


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


class TrendFilter(BaseModel):
    """Which values, pages and period a trend shows."""

    value: str = ""
    page: str = ""
    since: str = ""
    until: str = ""

    def run(self, context: RequestContext, names: list[str]) -> Trends:
        return context.tracker.trends(*names, **{key: value for key, value in self if value.strip()})


Filtered = Annotated[Filter, Depends()]
TrendFiltered = Annotated[TrendFilter, Depends()]


@router.get("/api/watches/{name}/changes")
def changes(context: Here, name: str, asked: Filtered) -> Response:
    """The same as `webdelta changes --format json`."""
    found = asked.run(context, name)
    return streamed(as_json.changes_parts(found, found.pruned))


@router.get("/watches/{name}/feed.atom")
def feed(context: Here, name: str, asked: Filtered) -> Response:
    return Response(atom(name, asked.run(context, name)), media_type="application/atom+xml")


@router.get("/watches/{name}/changes", include_in_schema=False)
def changes_page(context: Here, name: str, asked: Filtered, page: PageNumber = 1, format: Download = "") -> Response:
    if format:
        return download(format, "changes", COLUMNS, map(as_json.change_fields, asked.run(context, name)))
    (watch,), shown, error, pruned = context.tracker.status(name), list[Change](), "", ""
    try:
        shown = _first(searched := asked.run(context, name), page * LISTED + 1, asked.sort)
        pruned = was_pruned(searched.pruned) if searched.pruned else ""
    except WebdeltaError as problem:
        error = beside_form(problem)
    variables = parse(watch.query).variables
    choices = {"significance": SIGNIFICANCES, "change": KINDS, "reason": REASONS, "variable": variables}
    values = {"watch": watch, "asked": asked, "choices": choices, "error": error, "pruned": pruned}
    return context.page("changes.html", 422 if error else 200, changes=paged(shown, page, LISTED), **values)


@router.get("/api/trends")
def trends(context: Here, asked: TrendFiltered, watch: Names = None) -> Response:
    return streamed(as_json.trend_parts(asked.run(context, watch or [])))


@router.get("/trends", include_in_schema=False)
def trends_page(context: Here, asked: TrendFiltered, watch: Names = None) -> Response:
    watches, markup, error, known = context.tracker.watches(), "", "", list[str]()
    named = list(dict.fromkeys(filter(None, watch or ())))
    chosen = named or _unchosen(context, watches, asked.value)
    try:
        if asked.page.strip() and not asked.value:
            raise WebdeltaError("Choose a value first. “Pages” picks the pages whose value is drawn.")
        if chosen:
            found = asked.run(context, chosen)
            markup, known = Markup(trends_markup(found)), found.known
    except WebdeltaError as problem:
        error = beside_form(problem)
    offered = [value.name for value in OFFERED] if context.tracker.busiest(1, "availability") else []
    names = sorted({name for one in watches for name in value_names(one.query)}.union(offered, known))
    titles = {one.name: settings_of(one.query).title or one.name for one in watches}
    values = {"titles": titles, "named": named, "chosen": chosen, "asked": asked, "names": names}
    return context.page("trends.html", 422 if error else 200, markup=markup, error=error, **values)


def _first(changes: Changes, most: int, sort: str) -> list[Change]:
    """The newest snapshot's lead, unless they are sorted by importance."""
    if sort == "importance":
        return list(islice(changes, most))
    return heapq.nlargest(most, changes, key=lambda change: change.snapshot)


def _unchosen(context: RequestContext, watches: list[WatchInfo], value: str) -> list[str]:
    if value:
        keeping = set(context.tracker.busiest(len(watches), value))
        return [
            watch.name for watch in watches if watch.name in keeping or value in value_names(watch.query)
        ] or context.tracker.busiest(CHARTED)
    return context.tracker.busiest(CHARTED)
