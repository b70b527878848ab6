"""The scheduled backups: their list, and each as a download."""

from datetime import datetime

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from graphstore.errors import NotFoundError
from webdelta.web.context import Here
from webdelta.web.roles import open_to

router = APIRouter()


class Listed(BaseModel):
    """One backup, as the JSON API lists it."""

    name: str
    written_at: datetime
    size: int


@router.get("/api/backups")
@open_to("editor")
def backups(context: Here) -> list[Listed]:
    """The scheduled backups, newest first."""
    files = context.tracker.backups().files
    return [Listed(name=file.path.name, written_at=file.written_at, size=file.size) for file in files]


@router.get("/api/backups/{name}", response_class=FileResponse)
@open_to("editor")
def download_backup(context: Here, name: str) -> Response:
    for file in context.tracker.backups().files:
        if file.path.name == name:
            return FileResponse(file.path, media_type="application/octet-stream", filename=name)
    raise NotFoundError("There is no such backup. A newer one may have taken its place.")


@router.get("/backups", include_in_schema=False)
@open_to("editor")
def backups_page(context: Here) -> Response:
    return context.page("backups.html", backups=context.tracker.backups())
