"""One request: who asks, what they have typed, and the page or the redirect that answers."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from secrets import token_hex
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.background import BackgroundTask
from starlette.datastructures import ImmutableMultiDict

from graphstore.batches import batches
from graphstore.errors import DatabaseError
from webdelta.api.tracker import Tracker
from webdelta.changes.excerpts import telling
from webdelta.records import kind_of
from webdelta.render.data import as_json, as_rows
from webdelta.render.items import WORDS, field_text, item_details, item_tally, other_words, told_items
from webdelta.render.reasons import because, by_model, moved_values, why
from webdelta.text import as_seen, clipped, counted, figure, when
from webdelta.web.backend import Backend
from webdelta.web.roles import Person
from webdelta.web.template_filters import DONE, leading, telling_edit, trailing, with_marks, worded
from webdelta_errors import Diagnostic, WebdeltaError, diagnostic

T = TypeVar("T")
Form = ImmutableMultiDict[str, str]
PageNumber = Annotated[int, Query(ge=1, le=10**7)]


def _time(moment: datetime) -> Markup:
    return Markup('<time datetime="{}">{} {}</time>').format(moment.isoformat(), when(moment), as_seen(moment).tzname())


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
    telling,
    by_model,
    telling_edit,
    trailing,
    with_marks,
    when,
    why,
    worded,
)
_templates.filters |= {one.__name__: one for one in _FILTERS}
_templates.filters |= {"time": _time, "lookup": lambda key, table: table.get(key)}
_templates.globals |= {"item_words": WORDS, "token": token_hex}


@dataclass(frozen=True)
class Paged(Generic[T]):
    """One page of a long list."""

    items: Sequence[T]
    number: int
    more: bool


def paged(items: Sequence[T], number: int, size: int) -> Paged[T]:
    """A page past the end is the last."""
    number = max(min(number, -(-len(items) // size)), 1)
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
        """Behind a proxy, only WEBDELTA_URL says how people reach the app."""
        public = os.environ.get("WEBDELTA_URL", "")
        return (public if public.startswith("https:") else str(self.request.base_url)).rstrip("/")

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
        return HTMLResponse(self.markup(template, **values), status)

    def markup(self, template: str, /, **values: object) -> str:
        done = DONE.get(self.request.query_params.get("done", ""))
        shared = {"context": self, "person": self.person, "done": done, "error": "", "watch": None}
        return _templates.get_template(template).render(shared | values)

    def confirm(self, question: str, consequence: str, button: str) -> HTMLResponse:
        """Ask before a step that cannot be undone. The form comes back with `sure`."""
        return self.page("confirm.html", question=question, consequence=consequence, button=button)

    def go(self, path: str, done: str = "") -> RedirectResponse:
        """Redirect to a page, which confirms what was `done`."""
        if done:
            path, mark, fragment = path.partition("#")
            path += f"{'&' if '?' in path else '?'}done={done}{mark}{fragment}"
        return RedirectResponse(path, 303)

    def go_back(self, usual: str = "/", done: str = "") -> RedirectResponse:
        """Redirect to the page that the form names, if that is in the app."""
        return self.go(within_app(self.form.get("back", "")) or usual, done)


def within_app(address: str) -> str:
    """Empty unless it is a path of this app."""
    return address if re.fullmatch(r"/(?!/)[!-\[\]-~]*", address) else ""


async def _context(request: Request) -> RequestContext:
    return RequestContext(request)


Here = Annotated[RequestContext, Depends(_context)]


def beside_form(problem: WebdeltaError) -> Diagnostic:
    """The message to show beside a form. An error of the database is raised again, since it has a page of its own."""
    if isinstance(problem, DatabaseError):
        raise problem
    return diagnostic(problem)


Download = Literal["", "csv", "json"]
Takeaway = Literal["", "csv", "json", "memo"]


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
    """All of it is written before any is sent, so that a failure half-way still has its status."""
    held = SpooledTemporaryFile(2**23)  # noqa: SIM115, since the response reads it
    for batch in batches(lines, 500):
        held.write(("\n".join(batch) + "\n").encode(errors="replace"))
    held.seek(0)
    chunks = iter(partial(held.read, 2**18), b"")
    return StreamingResponse(chunks, media_type=media_type, background=BackgroundTask(held.close))
