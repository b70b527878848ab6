"""A pair of snapshots, and one page through its versions."""

from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from cypher.addresses import check_url
from graphstore.errors import NotFoundError
from graphstore.records import Version
from webdelta.records import PageDiff, PageHistory, PageText
from webdelta.render.data import as_json
from webdelta.render.data.browser import opening
from webdelta.render.html.browsing import browsable
from webdelta.render.html.report import MAX_TUPLES
from webdelta.web.context import Here, streamed
from webdelta.web.roles import open_to
from webdelta_errors import WebdeltaError

_SANDBOXED = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
}

router = APIRouter()

Tuples = Annotated[int, Query(ge=1, le=32_000)]


@router.get("/watches/{name}/delta", include_in_schema=False)
def delta_page(context: Here, name: str, old: str = "", new: str = "") -> Response:
    if old.isdecimal() and new.isdecimal() and len(old + new) < 30 and int(old) > int(new):
        return context.go(context.link(old=new, new=old))  # or what came would be shown as gone
    (watch,), summary = context.tracker.status(name), None
    with suppress(WebdeltaError):  # the viewer says what is wrong
        earlier, later = context.tracker.pair(name, old or None, new or None)
        summary = later.summary if later.number == earlier.number + 1 else None
    return context.page("delta.html", watch=watch, summary=summary)


@router.get("/watches/{name}/report", include_in_schema=False)
def report(context: Here, name: str, old: str | None = None, new: str | None = None) -> Response:
    delta = context.tracker.diff(name, old, new)
    file = f"{delta.watch}-{delta.old.number}-{delta.new.number}.html"
    return HTMLResponse(delta.report(), headers={"Content-Disposition": f'attachment; filename="{file}"'})


@router.get("/watches/{name}/browser", include_in_schema=False)
@open_to("editor")
def browser_page(context: Here, name: str) -> Response:
    tracker = context.tracker
    (watch,), server = tracker.status(name), tracker.server
    statement, why = opening([name], lambda one: tracker.log(one, pruned=True))
    values = {
        "link": server.browser_link(statement),
        "why": why,
        "status": server.status(),
        "is_local": server.is_local,
    }
    return context.page("browser.html", watch=watch, **values)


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
    return HTMLResponse(context.tracker.diff(name, old, new).marked(url), headers=_SANDBOXED)


@router.get("/watches/{name}/version", include_in_schema=False)
def version_page(context: Here, name: str, url: str, at: str) -> Response:
    """A page as it was, from which its site can be browsed as of that date."""
    tracker, root = context.tracker, f"/watches/{name}"
    taken = tracker.pair(name, at, at)[1]
    try:
        url = tracker.page(name, url, taken.number).url
    except NotFoundError:
        return context.page(
            "not_stored.html", 404, watch=tracker.status(name)[0], url=check_url(url), taken_at=taken.taken_at
        )

    def address(page: str, number: int | None = taken.number) -> str:
        return f"{root}/version?{urlencode({'url': page, 'at': number})}"

    versions = [one for one in tracker.history(name, url).versions if one.readable]
    newer = [address(one.url, one.readable) for one in versions if one.since > taken.number]
    so_far = [one for one in versions if one.since <= taken.number]
    since = tracker.log(name, pruned=True)[so_far[0].since - 1].taken_at if so_far else taken.taken_at
    links = {
        "dated": f"{root}/dated?{urlencode({'url': url, 'at': taken.number})}",
        "newer": newer and newer[-1],
        "older": next((address(one.url, one.readable) for one in so_far[1:]), ""),
    }
    versions_page = f"{root}/versions?{urlencode({'url': url})}"
    banner = context.markup(
        "version_banner.html", taken_at=taken.taken_at, since=since, url=url, versions=versions_page, **links
    )
    page = tracker.diff(name, taken.number, taken.number).marked(url)
    return HTMLResponse(browsable(page, banner, address), headers=_SANDBOXED)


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
