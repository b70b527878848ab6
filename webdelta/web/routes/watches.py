"""The list of watches, one watch and its pages, and what is done to one or many at a time."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl

from fastapi import APIRouter, Response
from pydantic import BaseModel

from cypher.parser import parse
from graphstore.errors import BusyError
from graphstore.records import Latest, Snapshot, WatchInfo
from webdelta.watch.schedule import WatchStatus, settings_of
from webdelta.web import forms, messages
from webdelta.web.context import Here, PageNumber, RequestContext, beside_form, paged
from webdelta.web.health import Health, health_of
from webdelta.web.jobs import Job
from webdelta.web.watch_edits import Amendment, amend
from webdelta_errors import WebdeltaError

LISTED = 50
TIMELINE = 60  # snapshots
CANCEL_TIMEOUT = 35  # seconds to wait for a cancelled snapshot, before its watch is deleted

_NEEDED = {
    "every": "Type a schedule, such as “daily 08:00”. To stop the checks, choose “Check only when I ask”.",
    "notify": "Type a destination's name, or a webhook's address.",
}

router = APIRouter()


class Action(BaseModel):
    """One thing to do to several watches."""

    watches: list[str]
    action: Literal["check", "cancel", "pause", "resume", "delete", "group", "every", "unschedule", "digest", "notify"]
    value: str = ""  # of a setting; any but a destination is taken away if it is empty


@dataclass(frozen=True)
class Row:
    """A watch as the list of watches shows it."""

    watch: WatchStatus
    latest: Latest | None
    health: Health

    @property
    def address(self) -> str:
        return parse(self.watch.query).addresses[0]

    @property
    def every(self) -> str:
        schedule = settings_of(self.watch.query).polling_frequency
        return forms.SCHEDULES.get(schedule, schedule)


@router.get("/api/watches")
def list_watches(context: Here) -> list[WatchStatus]:
    return context.tracker.status()


@router.get("/api/watches/{name}")
def get_watch(context: Here, name: str) -> WatchInfo:
    return context.tracker.watch(name)


@router.delete("/api/watches/{name}", status_code=204)
def delete_watch(context: Here, name: str) -> None:
    """Delete a watch and its whole history."""
    context.tracker.watch(name)
    if (job := context.app.jobs.of(name)) and job.running:
        context.app.jobs.cancel(name)
        deadline = time.monotonic() + CANCEL_TIMEOUT
        while job.running and time.monotonic() < deadline:
            time.sleep(0.1)
    context.tracker.remove(name)
    context.app.jobs.forget(name)


@router.get("/api/watches/{name}/snapshots")
def list_snapshots(context: Here, name: str) -> list[Snapshot]:
    return context.tracker.log(name)


@router.post("/api/watches/{name}/snapshots", status_code=202)
def take_snapshot(context: Here, name: str) -> Job:
    """Start a live crawl, or an import from the watch's source. `progress` tells how it goes."""
    return context.app.jobs.start(context.tracker.watch(name).name)


@router.get("/api/watches/{name}/progress")
def snapshot_progress(context: Here, name: str) -> Job | None:
    """The last snapshot that this app was asked to take, if any."""
    return context.app.jobs.of(name)


@router.get("/api/watches/{name}/pages")
def list_pages(context: Here, name: str, snapshot: str | None = None) -> dict[str, str]:
    """The title of each relevant page, by URL."""
    return context.tracker.pages(name, snapshot)


@router.post("/api/actions")
def act(context: Here, asked: Action) -> dict[str, str]:
    """Do one thing to many watches. Gives the reason for each that it could not be done to."""
    return {name: messages.as_text(error) for name, error in _act_on_all(context, asked).items()}


def _act_on_all(context: RequestContext, asked: Action) -> dict[str, WebdeltaError]:
    failed = {}
    for name in dict.fromkeys(asked.watches):
        try:
            _act(context, name, asked)
        except WebdeltaError as error:
            failed[name] = error
    return failed


@router.post("/actions", include_in_schema=False)
def act_form(context: Here) -> Response:
    names, action = context.form.getlist("watch"), context.typed("action")
    if context.typed("all"):
        names = [row.watch.name for row in _passing(_rows(context), *map(context.typed, ("search", "group", "level")))]
    if not names:
        return _again(context, "Tick the watches first.")
    if action in _NEEDED and not context.typed("value"):
        return _again(context, _NEEDED[action])
    asked = Action.model_validate({"watches": names, "action": action, "value": context.typed("value")})
    if action == "delete" and "sure" not in context.form:
        titles = {watch.name: watch.title for watch in context.tracker.status()}
        return context.page("delete.html", names=names, titles=[titles.get(name) or name for name in names])
    if failed := _act_on_all(context, asked):
        if asked.value and len(failed) == len(set(names)) and len(set(map(str, failed.values()))) == 1:
            return _again(context, beside_form(failed[names[0]]))
        return context.page("failed.html", 422, failed=failed, worked=len(set(names)) - len(failed))
    done = {"delete": "deleted", "cancel": "", "group": "saved", "every": "saved", "digest": "saved", "notify": "saved"}
    return context.go_back("/watches", "" if action == "check" and len(names) == 1 else done.get(action, action))


@router.get("/watches", include_in_schema=False)
def watches_page(context: Here, search: str = "", group: str = "", level: str = "", page: PageNumber = 1) -> Response:
    return _listed(context, search, group, level, page)


def _again(context: RequestContext, error: str) -> Response:
    """The list with its ticks, and with why nothing was done."""
    back = dict(parse_qsl(context.typed("back").partition("?")[2]))
    page = int(back["page"]) if re.fullmatch("[0-9]{1,7}", back.get("page", "")) else 1
    return _listed(context, context.typed("search"), context.typed("group"), context.typed("level"), page, error)


def _listed(context: RequestContext, search: str, group: str, level: str, page: int, error: str = "") -> Response:
    rows = _rows(context)
    passing = _passing(rows, search, group, level)
    listed = paged(passing, page, LISTED)
    return context.page(
        "watches.html",
        422 if error else 200,
        error=error,
        destinations=context.tracker.destination_names(),
        rows=listed,
        count=len(passing),
        total=len(rows),
        troubled=len(_passing(rows, "", "", "trouble")),
        groups=sorted({row.watch.group for row in rows} - {""}),
        unread=context.tracker.unread(context.person.name),
        asked={"search": search, "group": group, "level": level},
    )


@router.get("/watches/{name}", include_in_schema=False)
def watch_page(context: Here, name: str, page: PageNumber = 1) -> Response:
    head, snapshots = _head(context, name), context.tracker.log(name)
    entries = context.tracker.inbox(watches=[name], limit=5, reader=context.person.name)
    values = {"snapshots": snapshots, "timeline": snapshots[-TIMELINE:], "listed": paged(snapshots[::-1], page, 20)}
    return context.page("watch.html", entries=entries, typed={}, errors={}, **head, **values)


@router.get("/watches/{name}/pages", include_in_schema=False)
def pages_page(context: Here, name: str, search: str = "", page: PageNumber = 1) -> Response:
    head, last = _head(context, name), context.tracker.log(name)[-1:]
    titles = context.tracker.pages(name) if last else {}
    found = [(url, title) for url, title in titles.items() if search.strip().lower() in f"{url} {title}".lower()]
    unknown = context.tracker.diff(name).unknown if last and last[0].unknown else []
    values = {"pages": paged(found, page, 100), "unknown": paged(unknown, page, 100), "count": len(titles)}
    return context.page("pages.html", search=search, **head, **values)


def _act(context: RequestContext, name: str, asked: Action) -> None:
    match asked.action:
        case "check":
            with suppress(BusyError):
                take_snapshot(context, name)
        case "cancel":
            context.app.jobs.cancel(name)
        case "pause" | "resume":
            context.tracker.pause(name, asked.action == "pause")
        case "delete":
            delete_watch(context, name)
        case "unschedule":
            amend(context.tracker, name, Amendment(unset=["every"]))
        case setting if asked.value or setting == "notify":
            amend(context.tracker, name, Amendment(settings={setting: asked.value}))
        case setting:
            amend(context.tracker, name, Amendment(unset=[setting]))


def _rows(context: RequestContext, name: str | None = None) -> list[Row]:
    tracker, jobs = context.tracker, context.app.jobs
    watches, latest, attended = tracker.status(name), tracker.latest(), tracker.attended()
    rows = [Row(w, latest.get(w.name), health_of(w, latest.get(w.name), jobs.of(w.name), attended)) for w in watches]
    return sorted(rows, key=lambda row: (row.watch.title or row.watch.name).casefold())


def _passing(rows: Sequence[Row], search: str, group: str, level: str) -> list[Row]:
    levels = {"": ("good", "idle", "warning", "bad"), "trouble": ("warning", "bad")}.get(level, (level,))
    found = [row for row in rows if row.health.level in levels and group in ("", row.watch.group)]
    return [row for row in found if search.strip().lower() in f"{row.watch.name} {row.watch.query}".lower()]


def _head(context: RequestContext, name: str) -> dict[str, object]:
    """What stands at the top of a watch's pages."""
    (row,) = _rows(context, name)
    query = parse(row.watch.query)
    scope = forms.SCOPES.get(forms.shown(query).get("scope", ""), "A pattern of pages")
    return vars(row) | {"starts": query.addresses, "scope": scope, "every": row.every, "job": context.app.jobs.of(name)}
