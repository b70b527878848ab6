"""The JSON API. It takes text and never a file's name."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from cypher.attributes import check_url
from cypher.errors import QueryError
from cypher.parser import parse
from graphstore.records import Snapshot, Version, WatchInfo
from webdelta.api.questions import Preview
from webdelta.changes.records import PageDiff
from webdelta.render.data import as_json
from webdelta.watch.definitions import site_definition
from webdelta.watch.secrets import Secrets
from webdelta.watch.timetable import WatchStatus
from webdelta.web.backend import App, Job
from webdelta.web.drawing import Drawing, drawing_of, lines_of
from webdelta_errors import WebdeltaError

router = APIRouter(prefix="/api")

Tuples = Annotated[int, Query(ge=1, le=32_000)]


class Problem(BaseModel):
    message: str
    line: int | None = None
    column: int | None = None
    part: str | None = None  # of the drawing


class QueryText(BaseModel):
    query: str


class NewWatch(QueryText):
    replace: bool = False


class SiteAddress(BaseModel):
    url: str
    depth: int | None = None


class Draft(BaseModel):
    query: str
    drawing: Drawing | None = None
    error: Problem | None = None


def problem(error: WebdeltaError) -> Problem:
    if isinstance(error, QueryError):
        return Problem(message=error.problem, line=error.line, column=error.column)
    return Problem(message=str(error))


@router.get("/watches")
def list_watches(app: App) -> list[WatchStatus]:
    return app.tracker.status()


@router.get("/watches/{name}")
def get_watch(app: App, name: str) -> WatchInfo:
    return app.tracker.watch(name)


@router.put("/watches/{name}")
def save_watch(app: App, name: str, watch: NewWatch) -> WatchInfo:
    """Add a watch, or with `replace` edit one."""
    app.save(name, parse(watch.query), watch.replace)
    return app.tracker.watch(name)


@router.get("/watches/{name}/snapshots")
def list_snapshots(app: App, name: str) -> list[Snapshot]:
    return app.tracker.log(name)


@router.post("/watches/{name}/snapshots", status_code=202)
def take_snapshot(app: App, name: str) -> Job:
    """Start a live crawl, or an import from the watch's source. `progress` tells how it goes."""
    return app.start_snapshot(name)


@router.get("/watches/{name}/progress")
def snapshot_progress(app: App, name: str) -> Job | None:
    """The last snapshot that this app was asked to take, if any."""
    return app.jobs.get(name)


@router.get("/watches/{name}/diff")
def diff(app: App, name: str, old: str | None = None, new: str | None = None) -> Response:
    """The same as `webdelta diff --format json`."""
    lines = as_json.document(app.tracker.diff(name, old, new).json())
    return Response("\n".join(lines), media_type="application/json")


@router.get("/watches/{name}/view", include_in_schema=False)
def view(app: App, name: str, old: str | None = None, new: str | None = None, tuples: Tuples = 500) -> Response:
    return Response(app.view(name, old, new, tuples), media_type="application/json")


@router.get("/watches/{name}/versions")
def page_versions(app: App, name: str, url: str) -> list[Version]:
    return app.tracker.history(name, url).versions


@router.get("/watches/{name}/show", response_model=PageDiff)
def page_diff(app: App, name: str, url: str, old: str | None = None, new: str | None = None) -> Response:
    return Response(as_json.encode(app.tracker.show(name, url, old, new)), media_type="application/json")


@router.post("/watches/{name}/preview")
def preview(app: App, name: str, text: QueryText) -> Preview:
    """Count the pages of the newest snapshot that each variable of an unsaved query matches."""
    return app.tracker.preview(name, text.query)


@router.post("/drafts/text")
def draft_from_text(text: QueryText) -> Draft:
    try:
        return Draft(query=text.query, drawing=drawing_of(parse(text.query)))
    except QueryError as error:
        return Draft(query=text.query, error=problem(error))


@router.post("/drafts/drawing")
def draft_from_drawing(drawing: Drawing) -> Draft:
    lines = lines_of(drawing)
    draft = draft_from_text(QueryText(query="".join(f"{line}\n" for line, _ in lines)))
    if draft.error and draft.error.line and draft.error.line <= len(lines):
        draft.error.part = lines[draft.error.line - 1][1]
    return draft


@router.post("/drafts/site")
def draft_for_site(app: App, site: SiteAddress) -> Draft:
    """The query that `webdelta add NAME URL` writes."""
    settings: dict[str, list[object]] = {} if site.depth is None else {"depth": [site.depth]}
    query = site_definition([check_url(site.url)], settings, Secrets(app.tracker.server.home))
    return draft_from_text(QueryText(query=query.text))
