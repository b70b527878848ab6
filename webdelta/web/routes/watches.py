"""The list of watches, one watch and its pages, and what is done to one or many at a time."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from cypher.parser import parse
from graphstore.errors import BusyError
from graphstore.records import Latest, Snapshot, WatchInfo
from webdelta.watch.schedule import WatchStatus
from webdelta.web import forms
from webdelta.web.context import Here, PageNumber, RequestContext, paged
from webdelta.web.health import Health, health_of
from webdelta.web.jobs import Job
from webdelta.web.watch_edits import Amendment, amend
from webdelta_errors import WebdeltaError

LISTED = 50
TIMELINE = 60  # snapshots
PATIENCE = 35  # seconds, with a snapshot that is cancelled so that its watch can be deleted

router = APIRouter()


class Action(BaseModel):
    watches: list[str]
    action: Literal["check", "cancel", "pause", "resume", "delete", "group", "every", "digest", "notify"]
    value: str = ""  # of the last four; any but a destination is taken away if it is empty


@dataclass(frozen=True)
class Row:
    watch: WatchStatus
    latest: Latest | None
    health: Health


@router.get("/api/watches")
def list_watches(visit: Here) -> list[WatchStatus]:
    return visit.tracker.status()


@router.get("/api/watches/{name}")
def get_watch(visit: Here, name: str) -> WatchInfo:
    return visit.tracker.watch(name)


@router.delete("/api/watches/{name}", status_code=204)
def delete_watch(visit: Here, name: str) -> None:
    """With its whole history."""
    visit.tracker.watch(name)
    if (job := visit.app.jobs.of(name)) and job.running:
        visit.app.jobs.cancel(name)
        deadline = time.monotonic() + PATIENCE
        while job.running and time.monotonic() < deadline:
            time.sleep(0.1)
    visit.tracker.remove(name)
    visit.app.jobs.forget(name)


@router.get("/api/watches/{name}/snapshots")
def list_snapshots(visit: Here, name: str) -> list[Snapshot]:
    return visit.tracker.log(name)


@router.post("/api/watches/{name}/snapshots", status_code=202)
def take_snapshot(visit: Here, name: str) -> Job:
    """Start a live crawl, or an import from the watch's source. `progress` tells how it goes."""
    return visit.app.jobs.start(visit.tracker.watch(name).name)


@router.get("/api/watches/{name}/progress")
def snapshot_progress(visit: Here, name: str) -> Job | None:
    """The last snapshot that this app was asked to take, if any."""
    return visit.app.jobs.of(name)


@router.get("/api/watches/{name}/pages")
def list_pages(visit: Here, name: str, snapshot: str | None = None) -> dict[str, str]:
    """The title of each relevant page, by URL."""
    return visit.tracker.pages(name, snapshot)


@router.post("/api/actions")
def act(visit: Here, asked: Action) -> dict[str, str]:
    """Do one thing to many watches. Gives the reason for each that it could not be done to."""
    failed = {}
    for name in dict.fromkeys(asked.watches):
        try:
            _act(visit, name, asked)
        except WebdeltaError as error:
            failed[name] = str(error)
    return failed


@router.post("/actions", include_in_schema=False)
def act_form(visit: Here) -> Response:
    names, action = visit.form.getlist("watch"), visit.typed("action")
    if visit.typed("all"):
        names = [row.watch.name for row in _passing(_rows(visit), *map(visit.typed, ("search", "group", "level")))]
    if not names:
        raise WebdeltaError("Tick the watches first.")
    asked = Action.model_validate({"watches": names, "action": action, "value": visit.typed("value")})
    if action == "delete" and "sure" not in visit.form:
        titles = {watch.name: watch.title for watch in visit.tracker.status()}
        return visit.page("delete.html", names=names, titles=[titles.get(name) or name for name in names])
    if failed := act(visit, asked):
        return visit.page("failed.html", 422, failed=failed, worked=len(set(names)) - len(failed))
    done = {"delete": "deleted", "cancel": "", "group": "saved", "every": "saved", "digest": "saved", "notify": "saved"}
    return visit.go_back("/watches", "" if action == "check" and len(names) == 1 else done.get(action, action))


@router.get("/watches", include_in_schema=False)
def watches_page(visit: Here, search: str = "", group: str = "", level: str = "", page: PageNumber = 1) -> Response:
    rows = _rows(visit)
    passing = _passing(rows, search, group, level)
    listed = paged(passing, page, LISTED)
    return visit.page(
        "watches.html",
        rows=listed,
        count=len(passing),
        total=len(rows),
        troubled=len(_passing(rows, "", "", "trouble")),
        groups=sorted({row.watch.group for row in rows} - {""}),
        unread=visit.tracker.unread(visit.person.name),
        asked={"search": search, "group": group, "level": level},
    )


@router.get("/watches/{name}", include_in_schema=False)
def watch_page(visit: Here, name: str, page: PageNumber = 1) -> Response:
    head, snapshots = _head(visit, name), visit.tracker.log(name)
    entries = visit.tracker.inbox(watches=[name], limit=5, reader=visit.person.name)
    values = {"snapshots": snapshots, "timeline": snapshots[-TIMELINE:], "listed": paged(snapshots[::-1], page, 20)}
    return visit.page("watch.html", entries=entries, typed={}, errors={}, **head, **values)


@router.get("/watches/{name}/pages", include_in_schema=False)
def pages_page(visit: Here, name: str, search: str = "", page: PageNumber = 1) -> Response:
    head, last = _head(visit, name), visit.tracker.log(name)[-1:]
    titles = visit.tracker.pages(name) if last else {}
    found = [(url, title) for url, title in titles.items() if search.strip().lower() in f"{url} {title}".lower()]
    unknown = visit.tracker.diff(name).unknown if last and last[0].unknown else []
    values = {"pages": paged(found, page, 100), "unknown": paged(unknown, page, 100), "count": len(titles)}
    return visit.page("pages.html", search=search, **head, **values)


def _act(visit: RequestContext, name: str, asked: Action) -> None:
    match asked.action:
        case "check":
            with suppress(BusyError):
                take_snapshot(visit, name)
        case "cancel":
            visit.app.jobs.cancel(name)
        case "pause" | "resume":
            visit.tracker.pause(name, asked.action == "pause")
        case "delete":
            delete_watch(visit, name)
        case setting if asked.value or setting == "notify":
            amend(visit.tracker, name, Amendment(settings={setting: asked.value}))
        case setting:
            amend(visit.tracker, name, Amendment(unset=[setting]))


def _rows(visit: RequestContext, name: str | None = None) -> list[Row]:
    tracker, jobs = visit.tracker, visit.app.jobs
    watches, latest, attended = tracker.status(name), tracker.latest(), tracker.attended()
    rows = [Row(w, latest.get(w.name), health_of(w, latest.get(w.name), jobs.of(w.name), attended)) for w in watches]
    return sorted(rows, key=lambda row: (row.watch.title or row.watch.name).casefold())


def _passing(rows: Sequence[Row], search: str, group: str, level: str) -> list[Row]:
    levels = {"": ("good", "idle", "warning", "bad"), "trouble": ("warning", "bad")}.get(level, (level,))
    found = [row for row in rows if row.health.level in levels and group in ("", row.watch.group)]
    return [row for row in found if search.strip().lower() in f"{row.watch.name} {row.watch.query}".lower()]


def _head(visit: RequestContext, name: str) -> dict[str, object]:
    """What stands at the top of a watch's pages."""
    (row,) = _rows(visit, name)
    query = parse(row.watch.query)
    scope = forms.SCOPES.get(forms.shown(query).get("scope", ""), "A pattern of pages")
    every = forms.SCHEDULES.get(query.settings.polling_frequency, query.settings.polling_frequency)
    return vars(row) | {"starts": query.addresses, "scope": scope, "every": every, "job": visit.app.jobs.of(name)}
