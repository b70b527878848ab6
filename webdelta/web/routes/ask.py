"""Questions in the web algebra, in Cypher, or as another coupling query."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from fastapi import APIRouter, Response
from markupsafe import Markup
from pydantic import BaseModel

from cypher.parser import parse
from webdelta.diff.algebra import WebTable
from webdelta.render.data.as_rows import cell_text
from webdelta.render.html.trends_page import html_table
from webdelta.web.context import Download, Here, PageNumber, RequestContext, beside_form, download, paged, streamed
from webdelta.web.roles import open_to
from webdelta_errors import WebdeltaError

LISTED = 100
MOST_ROWS = 10_000

router = APIRouter()


class Question(BaseModel):
    """The text of an expression, a query or a Cypher statement."""

    text: str


@dataclass(frozen=True)
class AskResult:
    """The rows that answer a question, and their web table if they have one."""

    columns: list[str]
    rows: Iterator[dict[str, Any]]
    table: WebTable | None = None

    def cells(self) -> Iterator[list[str]]:
        return ([cell_text(row.get(name)) for name in self.columns] for row in self.rows)

    def drawn(self) -> Markup:
        if self.table is None:
            return Markup()
        unseen = self.table.unseen
        narrow = f'<p class="trouble">The stored crawl lacks {unseen:,} page(s) that this would ask for.</p>'
        picture = f'<div class="chart scrolls" tabindex="0">{self.table.picture().svg()}</div>'
        return Markup(narrow + picture if unseen else picture)


@router.get("/api/watches/{name}/table")
def table(context: Here, name: str, snapshot: str | None = None) -> Response:
    return streamed({"tuples": iter(context.tracker.table(name, snapshot))})


@router.post("/api/watches/{name}/table")
@open_to("reader")
def table_of_query(context: Here, name: str, query: Question, snapshot: str | None = None) -> Response:
    """Answer another coupling query from the stored pages."""
    found = context.tracker.table(name, snapshot, query=parse(query.text))
    return streamed({"tuples": iter(found), "unseen": found.unseen})


@router.post("/api/algebra")
@open_to("reader")
def algebra(context: Here, expression: Question) -> Response:
    return streamed({"tuples": iter(context.tracker.algebra(expression.text))})


@router.post("/api/cypher")
@open_to("reader")
def cypher(context: Here, statement: Question) -> Response:
    """Run a statement that only reads, and give its first 10,000 rows."""
    answer = context.tracker.cypher(statement.text)
    rows = list(islice(answer.rows, MOST_ROWS + 1))
    return streamed({"columns": answer.columns, "rows": rows[:MOST_ROWS], "more": len(rows) > MOST_ROWS})


@router.post("/api/ask/{language}", include_in_schema=False)
@open_to("reader")
def ask(context: Here, language: str, question: Question) -> str:
    """The answer as markup."""
    answer = _answer(context, language, question.text)
    return str(answer.drawn()) + html_table(chain([answer.columns], answer.cells()))


@router.get("/ask", include_in_schema=False)
def ask_page(
    context: Here, language: str = "algebra", text: str = "", page: PageNumber = 1, format: Download = ""
) -> Response:
    if format:
        answer = _answer(context, language, text)
        return download(format, "rows", {name: [name] for name in answer.columns}, answer.rows)
    values: dict[str, object] = {"language": language, "text": text, "rows": None}
    try:
        if text.strip():
            answer = _answer(context, language, text)
            rows = list(islice(answer.cells(), page * LISTED + 1))
            values |= {"columns": answer.columns, "drawn": answer.drawn()}
            values["rows"] = paged(rows, page, LISTED)
    except WebdeltaError as problem:
        values["error"] = beside_form(problem)
    watches = [watch.name for watch in context.tracker.watches() if watch.published]
    return context.page("ask.html", 422 if "error" in values else 200, watches=watches, **values)


def _answer(context: RequestContext, language: str, text: str) -> AskResult:
    if language == "cypher":
        answer = context.tracker.cypher(text)
        return AskResult(answer.columns, answer.rows)
    if language == "algebra":
        found = context.tracker.algebra(text)
    else:
        found = context.tracker.table(language.removeprefix("query:"), query=parse(text))
    return AskResult(list(found.variables), (one.bindings for one in found), found)
