"""Put the app together, and run it."""

import ipaddress
import os
import socket
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Response
from fastapi.staticfiles import StaticFiles

from webdelta.render.html import report
from webdelta.storage.server import Server
from webdelta.web import roles
from webdelta.web.auth import Guard
from webdelta.web.backend import Backend
from webdelta.web.errors import handle_errors, well_formed
from webdelta.web.routes import (
    accounts,
    ask,
    backups,
    change,
    changes,
    deltas,
    imports,
    inbox,
    metrics,
    new_watch,
    picker,
    queries,
    settings,
    watches,
)
from webdelta_errors import WebdeltaError

_ROUTES = (
    inbox,
    change,
    watches,
    new_watch,
    imports,
    settings,
    picker,
    queries,
    deltas,
    changes,
    ask,
    accounts,
    backups,
    metrics,
)


def create_app(backend: Backend, token: str | None, exposed: bool = False) -> FastAPI:
    # FastAPI's own documentation pages load scripts from an outside host.
    app = FastAPI(
        title="webdelta",
        version="1",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(well_formed), Depends(roles.admit)],
    )
    app.state.backend = backend
    for module in _ROUTES:
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.get("/viewer/dagre.js", include_in_schema=False)(_dagre)
    app.mount("/viewer", StaticFiles(directory=Path(report.__file__).with_name("assets")))
    app.middleware("http")(Guard(token, exposed))
    handle_errors(app)
    return app


@roles.open_to("stranger")
def _dagre() -> Response:
    return Response(report.asset("dagre.js"), media_type="text/javascript")


def serve(
    server: Server,
    address: str,
    port: int,
    announce: Callable[[str], None],
    stop: threading.Event,
    scheduling: Mapping[str, Any] | None,
) -> None:
    """Until the app ends or `stop` is set. With `scheduling`, its arguments for backups, the scheduler runs too."""
    token = os.environ.get("WEBDELTA_TOKEN") or None
    try:
        where = ipaddress.ip_address("127.0.0.1" if address == "localhost" else address)
    except ValueError:
        raise WebdeltaError(f"--bind takes an IP address, not {address}.") from None
    backend = Backend(server.home)
    if not where.is_loopback and (len(token) < 16 if token else not backend.accounts.roles()):
        raise WebdeltaError(
            f"Others could reach {address}. Make an account with `webdelta account NAME`, or set WEBDELTA_TOKEN to "
            "a secret of 16 characters or more."
        )
    try:
        listener = socket.create_server(
            (str(where), port), family=socket.AF_INET6 if where.version == 6 else socket.AF_INET
        )
    except (OSError, OverflowError):
        raise WebdeltaError(
            f"Cannot listen on port {port} of {address}; it may be in use. Pick another with --port."
        ) from None
    with listener:
        server.start()
        tracker = backend.tracker
        tracker.status()  # reads each watch's query once, so that the first page need not
        url = f"http://{f'[{where}]' if where.version == 6 else where}:{listener.getsockname()[1]}/"
        if not where.is_unspecified:
            os.environ.setdefault("WEBDELTA_URL", url)  # notices link to it, also from the scheduler's processes
        refusals: list[WebdeltaError] = []

        def schedule(**backups: Any) -> None:
            """If the scheduler refuses its arguments, the app must not go on as if it ran."""
            try:
                tracker.run(stop=stop, **backups)
            except WebdeltaError as error:
                refusals.append(error)
                stop.set()

        if scheduling is not None:
            backend.scheduler = threading.Thread(target=schedule, kwargs=scheduling)
            backend.scheduler.start()
        announce(url)
        try:
            config = uvicorn.Config(create_app(backend, token, not where.is_loopback), log_level="warning")
            app = uvicorn.Server(config)
            threading.Thread(target=_end_on, args=[stop, app], daemon=True).start()
            app.run([listener])
        finally:
            stop.set()
            if backend.scheduler:
                backend.scheduler.join()
    if refusals:
        raise refusals[0]


def _end_on(stop: threading.Event, app: uvicorn.Server) -> None:
    """For a signal that came before uvicorn had set its own handlers."""
    stop.wait()
    app.should_exit = True
