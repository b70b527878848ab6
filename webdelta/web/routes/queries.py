"""The query editor. It takes text and never a file's name."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from cypher.addresses import check_url
from cypher.errors import QueryError
from cypher.parser import parse
from graphstore.records import WatchInfo
from webdelta.api.queries import Preview
from webdelta.watch.definition import site_definition
from webdelta.watch.secrets import Secrets
from webdelta.web import allowed_settings
from webdelta.web.context import Here
from webdelta.web.errors import ApiError, api_error
from webdelta.web.query_editor import Drawing, drawing_of, lines_of, recipes, unjoined
from webdelta.web.roles import open_to

router = APIRouter()


class QueryText(BaseModel):
    """The text of a query."""

    query: str


class NewWatch(QueryText):
    """A query to save as a watch."""

    replace: bool = False
    revision: int | None = None  # that the watch must still be at


class SiteAddress(BaseModel):
    """An address to write a query for."""

    url: str
    depth: int | None = None


class Draft(BaseModel):
    """An unsaved query: its text, and its drawing or its mistake."""

    query: str
    drawing: Drawing | None = None
    error: ApiError | None = None


@router.get("/new/query", include_in_schema=False)
@open_to("editor")
def new_query_page(context: Here) -> Response:
    others = [watch.name for watch in context.tracker.watches() if watch.published]
    return context.page("editor.html", others=others, recipes=recipes())


@router.get("/watches/{name}/query", include_in_schema=False)
@open_to("editor")
def query_page(context: Here, name: str) -> Response:
    (watch,) = context.tracker.status(name)
    return context.page("editor.html", watch=watch, others=[name] if watch.published else [], recipes={})


@router.put("/api/watches/{name}")
def save_watch(context: Here, name: str, watch: NewWatch) -> WatchInfo:
    """Add a watch from its query, or with `replace` give one another."""
    tracker, query = context.tracker, parse(watch.query)
    stored = next((one for one in tracker.watches() if one.name == name and watch.replace), None)
    allowed_settings.check_query(parse(stored.query) if stored else None, query)
    if stored:
        return tracker.edit(name, query=query, revision=watch.revision or stored.revision)
    added = tracker.add(name, query)
    context.app.jobs.forget(name)
    return added


@router.post("/api/watches/{name}/preview")
def preview(context: Here, name: str, text: QueryText) -> Preview:
    """Count the pages of the newest snapshot that each variable of an unsaved query matches."""
    return context.tracker.preview(name, text.query)


@router.post("/api/drafts/text")
def draft_from_text(text: QueryText) -> Draft:
    try:
        return Draft(query=text.query, drawing=drawing_of(parse(text.query)))
    except QueryError as error:
        return Draft(query=text.query, error=api_error(error))


@router.post("/api/drafts/drawing")
def draft_from_drawing(drawing: Drawing) -> Draft:
    lines = lines_of(drawing)
    draft = draft_from_text(QueryText(query="".join(f"{line}\n" for line, _ in lines)))
    if draft.error and draft.error.line and draft.error.line <= len(lines):
        draft.error.part = lines[draft.error.line - 1][1]
    if name := unjoined(drawing):
        draft.error = ApiError(message=f"The page {name} is joined to no other. Join it, or delete it.", part=name)
    return draft


@router.post("/api/drafts/site")
def draft_for_site(context: Here, site: SiteAddress) -> Draft:
    """The query that `webdelta add NAME URL` writes."""
    settings: dict[str, list[object]] = {} if site.depth is None else {"depth": [site.depth]}
    secrets = Secrets(context.tracker.server.home)
    query = site_definition([check_url(site.url)], settings, secrets)
    return draft_from_text(QueryText(query=secrets.as_typed(query.text)))
