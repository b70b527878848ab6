"""The history in the app: each question as a page and in the JSON API."""

from collections import deque
from itertools import chain, islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from markupsafe import Markup
from pydantic import BaseModel

from cypher.parser import parse
from graphstore.batches import batches
from graphstore.errors import DatabaseError
from graphstore.records import Change
from webdelta.changes.records import PageHistory, PageText
from webdelta.history.changes import KINDS, REASONS, SIGNIFICANCES, Changes
from webdelta.history.trends import Trends
from webdelta.render.data import as_json
from webdelta.render.data.as_rows import cell_text
from webdelta.render.data.feed import atom
from webdelta.render.html.trends_page import MAX_ROWS, html_table, trends_markup
from webdelta.render.reasons import was_pruned
from webdelta.web.backend import App
from webdelta.web.pages import render
from webdelta_errors import WebdeltaError

router = APIRouter()

Names = Annotated[list[str] | None, Query()]


class Filter(BaseModel):
    since: str = ""
    until: str = ""
    change: str = ""
    reason: str = ""
    variable: str = ""
    where: str = ""
    significance: str = ""

    def run(self, app: App, name: str) -> Changes:
        return app.tracker.changes(name, **{key: value for key, value in self if value.strip()})


class TrendFilter(BaseModel):
    value: str = ""
    page: str = ""
    since: str = ""
    until: str = ""

    def run(self, app: App, names: list[str]) -> Trends:
        return app.tracker.trends(*names, **{key: value for key, value in self if value.strip()})


class Question(BaseModel):
    text: str


Filtered = Annotated[Filter, Depends()]
TrendFiltered = Annotated[TrendFilter, Depends()]


@router.get("/api/watches/{name}/changes")
def changes(app: App, name: str, asked: Filtered) -> Response:
    """The same as `webdelta changes --format json`."""
    found = asked.run(app, name)
    return _streamed(as_json.changes_parts(found, found.pruned))


@router.get("/api/watches/{name}/history", response_model=PageHistory)
def history(app: App, name: str, url: str) -> Response:
    """The same as `webdelta history --format json`."""
    return _streamed(as_json.history_parts(app.tracker.history(name, url)))


@router.get("/api/watches/{name}/page")
def page(app: App, name: str, url: str, at: str | None = None) -> PageText:
    return app.tracker.page(name, url, at)


@router.get("/api/watches/{name}/table")
def table(app: App, name: str, snapshot: str | None = None) -> Response:
    return _streamed({"tuples": iter(app.tracker.table(name, snapshot))})


@router.post("/api/watches/{name}/table")
def table_of_query(app: App, name: str, query: Question, snapshot: str | None = None) -> Response:
    """Answer another coupling query from the stored pages."""
    found = app.tracker.table(name, snapshot, query=parse(query.text))
    return _streamed({"tuples": iter(found), "unseen": found.unseen})


@router.get("/api/trends")
def trends(app: App, asked: TrendFiltered, watch: Names = None) -> Response:
    return _streamed(as_json.trend_parts(asked.run(app, watch or [])))


@router.post("/api/algebra")
def algebra(app: App, expression: Question) -> Response:
    return _streamed({"tuples": iter(app.tracker.algebra(expression.text))})


@router.post("/api/cypher")
def cypher(app: App, statement: Question) -> Response:
    """Run a statement that only reads, and give its first 10,000 rows."""
    answer = app.tracker.cypher(statement.text)
    rows = list(islice(answer.rows, 10_001))
    return _streamed({"columns": answer.columns, "rows": rows[:10_000], "more": len(rows) > 10_000})


@router.post("/api/ask/{language}", include_in_schema=False)
def ask(app: App, language: str, question: Question) -> str:
    """The answer as markup."""
    if language == "cypher":
        answer = app.tracker.cypher(question.text)
        return html_table(chain([answer.columns], (list(map(cell_text, row.values())) for row in answer.rows)))
    if language == "algebra":
        found = app.tracker.algebra(question.text)
    else:
        found = app.tracker.table(language.removeprefix("query:"), query=parse(question.text))
    rows = ([one.bindings.get(name, "") for name in found.variables] for one in found)
    narrow = f'<p class="trouble">The stored crawl lacks {found.unseen:,} page(s) that this would ask for.</p>'
    picture = f'<div class="chart scrolls">{found.picture().svg()}</div>'
    return narrow * bool(found.unseen) + picture + html_table(chain([found.variables], rows))


@router.get("/watches/{name}/feed.atom")
def feed(app: App, name: str, asked: Filtered) -> Response:
    return Response(atom(name, asked.run(app, name)), media_type="application/atom+xml")


@router.get("/watches/{name}/changes", include_in_schema=False)
def changes_page(app: App, name: str, asked: Filtered) -> HTMLResponse:
    watch, found, error, pruned = app.tracker.watch(name), deque[Change](), "", ""
    try:
        found = deque(searched := asked.run(app, name), MAX_ROWS + 1)
        pruned = was_pruned(searched.pruned) if searched.pruned else ""
    except WebdeltaError as problem:
        error = _shown(problem)
    choices = {
        "significance": SIGNIFICANCES,
        "change": KINDS,
        "reason": REASONS,
        "variable": parse(watch.query).variables,
    }
    values = {"watch": watch, "asked": asked, "choices": choices, "error": error, "most": MAX_ROWS, "pruned": pruned}
    return render("changes.html", 422 if error else 200, changes=list(reversed(found)), **values)


@router.get("/trends", include_in_schema=False)
def trends_page(app: App, asked: TrendFiltered, watch: Names = None) -> HTMLResponse:
    watches, markup, error = app.tracker.watches(), "", ""
    chosen = watch or [one.name for one in watches]
    try:
        markup = Markup(trends_markup(asked.run(app, chosen)))
    except WebdeltaError as problem:
        error = _shown(problem)
    names = sorted({value.name for one in watches for value in parse(one.query).values})
    values = {"watches": watches, "chosen": chosen, "asked": asked, "names": names, "markup": markup, "error": error}
    return render("trends.html", 422 if error else 200, **values)


@router.get("/ask", include_in_schema=False)
def ask_page(app: App) -> HTMLResponse:
    return render("ask.html", watches=[watch.name for watch in app.tracker.watches() if watch.published])


def _shown(problem: WebdeltaError) -> str:
    """A mistake in a form is shown beside it. A stopped database has a page of its own."""
    if isinstance(problem, DatabaseError):
        raise problem
    return str(problem)


def _streamed(parts: dict[str, Any]) -> Response:
    chunks = ("\n".join(lines) + "\n" for lines in batches(as_json.document(parts), 500))
    # The first chunk is made here, so that an early failure still has its status.
    return StreamingResponse(chain([next(chunks)], chunks), media_type="application/json")
