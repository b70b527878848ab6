"""One request: who asks, what they have typed, and the page or the redirect that answers."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.datastructures import ImmutableMultiDict

from graphstore.batches import batches
from graphstore.errors import DatabaseError
from webdelta.api.tracker import Tracker
from webdelta.records import kind_of
from webdelta.render.data import as_json, as_rows
from webdelta.render.items import WORDS, field_text, item_details, item_tally, other_words, told_items
from webdelta.render.reasons import because, moved_values, why
from webdelta.text import clipped, counted, figure, when
from webdelta.web.backend import Backend
from webdelta.web.roles import Person
from webdelta.web.template_filters import DONE, leading, telling_edit, trailing, worded
from webdelta_errors import Diagnostic, WebdeltaError, diagnostic

T = TypeVar("T")
Form = ImmutableMultiDict[str, str]
PageNumber = Annotated[int, Query(ge=1, le=10**7)]


def _time(moment: datetime) -> Markup:
    return Markup('<time datetime="{}">{} UTC</time>').format(moment.isoformat(), when(moment))


_templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
_FILTERS: tuple[Callable[..., object], ...] = (
    because,
    clipped,
    counted,
    field_text,
    figure,
    item_details,
    item_tally,
    other_words,
    told_items,
    kind_of,
    leading,
    moved_values,
    telling_edit,
    trailing,
    when,
    why,
    worded,
)
_templates.filters |= {one.__name__: one for one in _FILTERS}
_templates.filters |= {"time": _time, "lookup": lambda key, table: table.get(key)}
_templates.globals["item_words"] = WORDS


@dataclass(frozen=True)
class Paged(Generic[T]):
    """One page of a long list."""

    items: Sequence[T]
    number: int
    more: bool


def paged(items: Sequence[T], number: int, size: int) -> Paged[T]:
    return Paged(items[(number - 1) * size : number * size], number, len(items) > number * size)


class RequestContext:
    """One request, with the means to answer it with a page or a redirect."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.app: Backend = request.app.state.backend
        self.person: Person = request.state.person
        self.form: Form = getattr(request.state, "form", Form())

    @property
    def tracker(self) -> Tracker:
        return self.app.tracker

    @property
    def origin(self) -> str:
        return str(self.request.base_url).rstrip("/")

    def typed(self, name: str) -> str:
        return self.form.get(name, "").strip()

    def link(self, path: str | None = None, /, **changes: object) -> str:
        """This page's address, or another with its parameters, with some of them changed or taken out."""
        dropped = {*changes, "done", "key"}
        kept = [(name, value) for name, value in self.request.query_params.multi_items() if name not in dropped]
        query = urlencode([(name, value) for name, value in [*kept, *changes.items()] if value not in ("", None)])
        path = path or self.request.scope["path"]
        return f"{path}?{query}" if query else path

    def page(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        done = DONE.get(self.request.query_params.get("done", ""))
        shared = {"context": self, "person": self.person, "done": done, "error": "", "watch": None}
        return HTMLResponse(_templates.get_template(template).render(shared | values), status)

    def go(self, path: str, done: str = "") -> RedirectResponse:
        """Redirect to a page, which confirms what was `done`."""
        if done:
            path += f"{'&' if '?' in path else '?'}done={done}"
        return RedirectResponse(path, 303)

    def go_back(self, usual: str = "/", done: str = "") -> RedirectResponse:
        """Redirect to the page that the form names, if that is in the app."""
        back = self.form.get("back", "")
        return self.go(back if re.fullmatch(r"/(?!/)[!-\[\]-~]*", back) else usual, done)


async def _context(request: Request) -> RequestContext:
    return RequestContext(request)


Here = Annotated[RequestContext, Depends(_context)]


def beside_form(problem: WebdeltaError) -> Diagnostic:
    """The message to show beside a form. An error of the database is raised again, since it has a page of its own."""
    if isinstance(problem, DatabaseError):
        raise problem
    return diagnostic(problem)


Download = Literal["", "csv", "json"]


def streamed(parts: dict[str, Any]) -> Response:
    return _lines(as_json.document(parts), "application/json")


def download(format: Download, name: str, columns: as_rows.Columns, rows: Iterable[Any]) -> Response:
    if format == "csv":
        response = _lines(as_rows.for_excel(as_rows.csv_lines(columns, rows)), "text/csv")
    else:
        response = streamed({name: iter(rows)})
    response.headers["Content-Disposition"] = f'attachment; filename="{name}.{format}"'
    return response


def _lines(lines: Iterable[str], media_type: str) -> Response:
    chunks = ("\n".join(batch) + "\n" for batch in batches(lines, 500))
    # The first chunk is made here, so that an early failure still has its status.
    return StreamingResponse(chain([next(chunks)], chunks), media_type=media_type)
