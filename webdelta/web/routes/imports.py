"""Watches from a file, a watch's past from a web archive, and evidence to take away."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

from webdelta.records import PlanStep
from webdelta.web import messages
from webdelta.web.context import Here
from webdelta.web.jobs import Job, Past
from webdelta.web.roles import open_to

router = APIRouter()

Evidence = Literal["wacz", "html"]


@router.get("/import", include_in_schema=False)
@open_to("editor")
def import_page(context: Here) -> Response:
    return context.page("import.html")


@router.post("/api/import")
async def import_file(context: Here, filename: str = "", dry_run: bool = False) -> list[PlanStep]:
    """The body is any file that `webdelta import` takes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file.csv" if filename.lower().endswith(".csv") else "file")
        with path.open("wb") as file:
            async for chunk in context.request.stream():
                file.write(chunk)
        steps = await run_in_threadpool(lambda: context.tracker.import_file(path, dry_run))
    return [replace(step, notes=[messages.as_text(note) for note in step.notes]) for step in steps]


@router.post("/api/watches/{name}/backfill", status_code=202)
def backfill(context: Here, name: str, past: Past) -> Job:
    """Start filling in earlier snapshots from a web archive. `progress` tells how it goes."""
    return context.app.jobs.start(context.tracker.watch(name).name, past.checked(), snapshot=False)


@router.post("/watches/{name}/backfill", include_in_schema=False)
def backfill_form(context: Here, name: str) -> Response:
    backfill(context, name, Past.of_form(context.form))
    return context.go(f"/watches/{name}")


@router.get("/api/changes/{id}/evidence")
def change_evidence(context: Here, id: str, format: Evidence = "wacz") -> Response:
    """Both versions of a page, as a web archive or as a page to print."""
    change = context.tracker.entry(id).change
    return _exported(context, change.watch, f"{change.watch}-{change.id}", format, change=id)


@router.get("/api/watches/{name}/evidence")
def period_evidence(context: Here, name: str, since: str = "", until: str = "", format: Evidence = "wacz") -> Response:
    """Every version in a period as a web archive, or its major changes as a page to print."""
    return _exported(
        context, name, context.tracker.watch(name).name, format, since=since or "1970", until=until or "now"
    )


def _exported(context: Here, watch: str, stem: str, format: Evidence, **what: str) -> Response:
    path = Path(tempfile.mkdtemp(), f"{stem}.{format}")
    try:
        context.tracker.export(watch, path, None, **what)
    except BaseException:
        shutil.rmtree(path.parent)
        raise
    cleared = BackgroundTask(shutil.rmtree, path.parent)
    if format == "html":
        policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}
        return FileResponse(path, headers=policy, background=cleared)
    return FileResponse(path, media_type="application/wacz", filename=path.name, background=cleared)
