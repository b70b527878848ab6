"""The app's pages."""

from datetime import timedelta

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from cypher.parser import parse
from graphstore.records import Snapshot
from webdelta.phrases import counted, when
from webdelta.render.reasons import because, why
from webdelta.render.text.listings import next_run
from webdelta.watch.timetable import WatchStatus, utc_now
from webdelta.web.backend import App, Job

TIMELINE = 60  # snapshots
LISTED = 200
OVERDUE = timedelta(hours=1)

router = APIRouter(include_in_schema=False)
_templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
_templates.filters |= {"when": when, "counted": counted, "why": why, "because": because, "next_run": next_run}


def render(template: str, status: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(values), status)


@router.get("/")
def watches(app: App) -> HTMLResponse:
    return render("watches.html", watches=[_overview(app, watch) for watch in app.tracker.status()])


@router.get("/new")
def new_watch(app: App) -> HTMLResponse:
    return render("editor.html", watch=None, others=[watch.name for watch in app.tracker.watches() if watch.published])


@router.get("/watches/{name}")
def watch(app: App, name: str) -> HTMLResponse:
    (status,) = app.tracker.status(name)
    return render("watch.html", 200, **_overview(app, status), listed=LISTED)


@router.get("/watches/{name}/edit")
def edit_watch(app: App, name: str) -> HTMLResponse:
    found = app.tracker.watch(name)
    return render("editor.html", watch=found, others=[name] if found.published else [])


@router.get("/watches/{name}/delta")
def delta(app: App, name: str) -> HTMLResponse:
    return render("delta.html", watch=app.tracker.watch(name))


@router.get("/watches/{name}/versions")
def versions(app: App, name: str, url: str) -> HTMLResponse:
    found = app.tracker.history(name, url)
    dates = {snapshot.number: snapshot.taken_at for snapshot in app.tracker.log(name, pruned=True)}
    return render("versions.html", 200, watch=app.tracker.watch(name), dates=dates, **vars(found))


@router.get("/watches/{name}/marked")
def marked(app: App, name: str, url: str, old: str | None = None, new: str | None = None) -> HTMLResponse:
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    return HTMLResponse(app.tracker.diff(name, old, new).marked(url), headers={"Content-Security-Policy": policy})


def _overview(app: App, watch: WatchStatus) -> dict[str, object]:
    snapshots, query = app.tracker.log(watch.name), parse(watch.query)
    return {
        "watch": watch,
        "starts": [url for start in query.starts.values() for url in start.values],
        "snapshots": snapshots,
        "timeline": snapshots[-TIMELINE:],
        "troubles": _troubles(watch, snapshots, app.jobs.get(watch.name)),
    }


def _troubles(watch: WatchStatus, snapshots: list[Snapshot], job: Job | None) -> list[str]:
    error = watch.trouble or (job.error if job else None)
    failed = [error] if error else []
    if watch.next_run and utc_now() - watch.next_run > OVERDUE:
        failed.append("Overdue: is `webdelta run` running?")
    if not snapshots:
        return failed or ["No snapshot yet"]
    last = snapshots[-1]
    found = {
        "Matches nothing": not last.pages,
        f"{counted(last.unknown, 'page')} could not be checked": last.unknown,
        counted(last.broken, "newly broken link"): last.broken,
    }
    return failed + [trouble for trouble, present in found.items() if present]
