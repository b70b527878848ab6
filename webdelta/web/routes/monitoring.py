"""The health route, and metrics for Prometheus."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily

from graphstore.errors import DatabaseError
from webdelta.watch.timetable import WatchStatus
from webdelta.web.access import open_to
from webdelta.web.visit import Here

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
@open_to("stranger")
def health(visit: Here) -> Response:
    """200 while the database answers and, with `--run`, the scheduler lives. It needs no token."""
    try:
        visit.tracker.attended()
    except DatabaseError:
        return PlainTextResponse("The database does not answer.", 503)
    if visit.app.scheduler and not visit.app.scheduler.is_alive():
        return PlainTextResponse("The scheduler has stopped.", 503)
    return PlainTextResponse("ok")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(visit: Here) -> Response:
    try:
        watches, latest, up = visit.tracker.status(), visit.tracker.latest(), 1
    except DatabaseError:
        watches, latest, up = [], {}, 0
    families = [GaugeMetricFamily("webdelta_database_up", "1 if the database answers.", up)]
    for name, (text, read) in _GAUGES.items():
        families.append(gauge := GaugeMetricFamily(f"webdelta_{name}", text, labels=["watch"]))
        for watch in watches:
            if (value := read(watch)) is not None:
                gauge.add_metric([watch.name], value)
    pages = GaugeMetricFamily("webdelta_pages", "Pages of the newest snapshot.", labels=["watch", "kind"])
    for name, newest in latest.items():
        for kind in _COUNTS:
            pages.add_metric([name, "relevant" if kind == "pages" else kind], getattr(newest, kind))
    return Response(generate_latest(_Gathered([*families, pages])), media_type=CONTENT_TYPE_LATEST)


@dataclass
class _Gathered:
    families: list[GaugeMetricFamily]

    def collect(self) -> list[GaugeMetricFamily]:
        return self.families


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None
