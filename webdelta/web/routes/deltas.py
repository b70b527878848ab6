"""A pair of snapshots, and one page through its versions."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from graphstore.errors import NotFoundError
from graphstore.records import Version
from webdelta.records import PageDiff, PageHistory, PageText
from webdelta.render.data import as_json
from webdelta.render.html.report import MAX_TUPLES
from webdelta.web.context import Here, streamed

router = APIRouter()

Tuples = Annotated[int, Query(ge=1, le=32_000)]


@router.get("/watches/{name}/delta", include_in_schema=False)
def delta_page(context: Here, name: str) -> Response:
    return context.page("delta.html", watch=context.tracker.status(name)[0])


@router.get("/api/watches/{name}/diff")
def diff(context: Here, name: str, old: str | None = None, new: str | None = None) -> Response:
    """The same as `webdelta diff --format json`."""
    return streamed(context.tracker.diff(name, old, new).json())


@router.get("/api/watches/{name}/view", include_in_schema=False)
def view(
    context: Here, name: str, old: str | None = None, new: str | None = None, tuples: Tuples = MAX_TUPLES
) -> Response:
    return Response(context.app.view(name, old, new, tuples), media_type="application/json")


@router.get("/api/watches/{name}/show", response_model=PageDiff)
def page_diff(context: Here, name: str, url: str, old: str | None = None, new: str | None = None) -> Response:
    return Response(as_json.encode(context.tracker.show(name, url, old, new)), media_type="application/json")


@router.get("/watches/{name}/marked", include_in_schema=False)
def marked(context: Here, name: str, url: str, old: str | None = None, new: str | None = None) -> Response:
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    return HTMLResponse(context.tracker.diff(name, old, new).marked(url), headers={"Content-Security-Policy": policy})


@router.get("/api/watches/{name}/screenshot", response_class=Response)
def screenshot(
    context: Here,
    name: str,
    url: str,
    side: Literal["old", "new"] = "new",
    old: str | None = None,
    new: str | None = None,
) -> Response:
    """A PNG of the page on one side of a delta, with boxes around what differs."""
    if not (png := context.tracker.diff(name, old, new).screenshots(url)[side == "new"]):
        raise NotFoundError("There is no screenshot of that version.")
    return Response(png, media_type="image/png")


@router.get("/watches/{name}/versions", include_in_schema=False)
def versions_page(context: Here, name: str, url: str) -> Response:
    found = context.tracker.history(name, url)
    dates = {snapshot.number: snapshot.taken_at for snapshot in context.tracker.log(name, pruned=True)}
    return context.page("versions.html", watch=context.tracker.status(name)[0], dates=dates, **vars(found))


@router.get("/api/watches/{name}/versions")
def page_versions(context: Here, name: str, url: str) -> list[Version]:
    return context.tracker.history(name, url).versions


@router.get("/api/watches/{name}/history", response_model=PageHistory)
def history(context: Here, name: str, url: str) -> Response:
    """The same as `webdelta history --format json`."""
    return streamed(as_json.history_parts(context.tracker.history(name, url)))


@router.get("/api/watches/{name}/page")
def page(context: Here, name: str, url: str, at: str | None = None) -> PageText:
    return context.tracker.page(name, url, at)
