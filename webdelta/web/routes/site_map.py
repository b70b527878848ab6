"""A watch's site as a map."""

from typing import Literal

from fastapi import APIRouter, Response

from webdelta.web.context import Here, streamed

router = APIRouter()


@router.get("/api/watches/{name}/map")
def site_map(
    context: Here, name: str, at: str = "", since: str = "", section: str = "", format: Literal["", "graphml"] = ""
) -> Response:
    """The pages under `section`, folded, and the links in their main content. GraphML has every page."""
    found = context.tracker.site_map(name, at or None, since=since or None)
    if format:
        saved = {"Content-Disposition": f'attachment; filename="{found.watch}-{found.new.number}.graphml"'}
        return Response(found.graph().graphml(), media_type="application/graphml+xml", headers=saved)
    return streamed({"old": found.old.number, "new": found.new.number} | found.folded(section))


@router.get("/watches/{name}/map", include_in_schema=False)
def map_page(context: Here, name: str) -> Response:
    (watch,) = context.tracker.status(name)
    return context.page("map.html", watch=watch, snapshots=context.tracker.log(name))
