"""The health route, and metrics for Prometheus."""

from collections.abc import Callable, Iterable
from datetime import datetime

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from graphstore.errors import DatabaseError
from webdelta.watch.schedule import WatchStatus
from webdelta.web.context import Here
from webdelta.web.roles import open_to

router = APIRouter()

_GAUGES: dict[str, tuple[str, Callable[[WatchStatus], float | None]]] = {
    "snapshots": ("The number of the newest snapshot.", lambda w: w.published),
    "trouble": ("1 if a run, a notice or an import failed.", lambda w: bool(w.trouble)),
    "failures": ("Runs in a row that failed.", lambda w: w.failures),
    "notices_queued": ("Notices that wait to be sent.", lambda w: w.notices),
    "last_success_timestamp_seconds": ("The last good run.", lambda w: _seconds(w.last_success)),
    "next_run_timestamp_seconds": ("When the next run is due.", lambda w: _seconds(w.next_run)),
}
_KINDS = {"pages": "relevant"} | {kind: kind for kind in ("added", "removed", "modified", "unknown")}
_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


@router.get("/healthz", response_class=PlainTextResponse)
@open_to("stranger")
def health(context: Here) -> Response:
    """200 while the database answers and, with `--run`, the scheduler lives. It needs no token."""
    try:
        context.tracker.attended()
    except DatabaseError:
        return PlainTextResponse("The database does not answer.", 503)
    if context.app.scheduler and not context.app.scheduler.is_alive():
        return PlainTextResponse("The scheduler has stopped.", 503)
    return PlainTextResponse("ok")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(context: Here) -> Response:
    try:
        watches, latest, up = context.tracker.status(), context.tracker.latest(), 1
    except DatabaseError:
        watches, latest, up = [], {}, 0
    lines = _gauge("database_up", "1 if the database answers.", [("", up)])
    for name, (text, read) in _GAUGES.items():
        lines += _gauge(name, text, ((f'{{watch="{watch.name}"}}', read(watch)) for watch in watches))
    pages = (
        (f'{{kind="{kind}",watch="{name}"}}', getattr(newest, count))
        for name, newest in latest.items()
        for count, kind in _KINDS.items()
    )
    return Response("".join(lines + _gauge("pages", "Pages of the newest snapshot.", pages)), media_type=_FORMAT)


def _gauge(name: str, text: str, samples: Iterable[tuple[str, float | None]]) -> list[str]:
    """Write one gauge. prometheus_client would take twice as long, checking labels that never need escaping."""
    head = f"# HELP webdelta_{name} {text}\n# TYPE webdelta_{name} gauge\n"
    return [head, *(f"webdelta_{name}{labels} {float(value)}\n" for labels, value in samples if value is not None)]


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None
