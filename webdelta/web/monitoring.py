"""The health route, and metrics for Prometheus."""

from collections.abc import Callable
from datetime import datetime

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from graphstore.errors import DatabaseError
from webdelta.watch.timetable import WatchStatus
from webdelta.web.backend import App

router = APIRouter()

_GAUGES: dict[str, tuple[str, Callable[[WatchStatus], float | None]]] = {
    "snapshots": ("The number of the newest snapshot.", lambda w: w.published),
    "trouble": ("1 if a run, a notice or an import failed.", lambda w: bool(w.trouble)),
    "failures": ("Runs in a row that failed.", lambda w: w.failures),
    "notices_queued": ("Notices that wait to be sent.", lambda w: w.notices),
    "last_success_timestamp_seconds": ("The last good run.", lambda w: _seconds(w.last_success)),
    "next_run_timestamp_seconds": ("When the next run is due.", lambda w: _seconds(w.next_run)),
}
_COUNTS = ("pages", "added", "removed", "modified", "unknown")


@router.get("/healthz", response_class=PlainTextResponse)
def health(app: App) -> Response:
    """200 while the database answers and, with `--run`, the scheduler lives. It needs no token."""
    try:
        app.tracker.watches()
    except DatabaseError:
        return PlainTextResponse("The database does not answer.", 503)
    if app.scheduler and not app.scheduler.is_alive():
        return PlainTextResponse("The scheduler has stopped.", 503)
    return PlainTextResponse("ok")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(app: App) -> Response:
    registry = CollectorRegistry()
    up = Gauge("webdelta_database_up", "1 if the database answers.", registry=registry)
    gauges = {
        name: Gauge(f"webdelta_{name}", text, ["watch"], registry=registry) for name, (text, _) in _GAUGES.items()
    }
    pages = Gauge("webdelta_pages", "Pages of the newest snapshot.", ["watch", "kind"], registry=registry)
    try:
        for watch in app.tracker.status():
            for name, (_, read) in _GAUGES.items():
                if (value := read(watch)) is not None:
                    gauges[name].labels(watch.name).set(value)
            for newest in app.tracker.log(watch.name)[-1:]:
                for kind in _COUNTS:
                    pages.labels(watch.name, "relevant" if kind == "pages" else kind).set(getattr(newest, kind))
        up.set(1)
    except DatabaseError:
        up.set(0)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None
