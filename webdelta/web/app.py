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

from webdelta.api.tracker import Tracker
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
    destinations,
    imports,
    inbox,
    items,
    lessons,
    metrics,
    model,
    new_watch,
    phrases,
    picker,
    queries,
    settings,
    site_map,
    trends,
    watches,
)
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand, UseOption

_ROUTES = (
    inbox,
    lessons,
    change,
    watches,
    new_watch,
    imports,
    settings,
    picker,
    queries,
    deltas,
    changes,
    items,
    phrases,
    site_map,
    trends,
    destinations,
    model,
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
    """Serve the app until it ends or `stop` is set. Given `scheduling`, `Tracker.run` runs with those arguments."""
    token = os.environ.get("WEBDELTA_TOKEN") or None
    try:
        where = ipaddress.ip_address("127.0.0.1" if address == "localhost" else address)
    except ValueError:
        raise WebdeltaError(f"{address} is not an IP address.", UseOption("name one to listen on", "bind")) from None
    refusals: list[WebdeltaError] = []

    def schedule(tracker: Tracker) -> None:
        """If the scheduler refuses its arguments, the app must not go on as if it ran."""
        try:
            tracker.run(stop=stop, **(scheduling or {}))
        except WebdeltaError as error:
            refusals.append(error)
            stop.set()

    backend = Backend(server.home, None if scheduling is None else schedule)
    if not where.is_loopback and (len(token) < 16 if token else not backend.accounts.roles()):
        raise WebdeltaError(
            f"Others could reach {address}. Make an account, "
            "or set WEBDELTA_TOKEN to a secret of 16 characters or more.",
            RunCommand("make an account", ("account", "NAME")),
        )
    try:
        listener = socket.create_server(
            (str(where), port), family=socket.AF_INET6 if where.version == 6 else socket.AF_INET
        )
    except (OSError, OverflowError):
        raise WebdeltaError(
            f"Cannot listen on port {port} of {address}; it may be in use.",
            UseOption("pick another", "port"),
        ) from None
    with listener:
        server.start()
        backend.tracker.status()  # reads each watch's query once, so that the first page need not
        url = f"http://{f'[{where}]' if where.version == 6 else where}:{listener.getsockname()[1]}/"
        if not where.is_unspecified:
            os.environ.setdefault("WEBDELTA_URL", url)  # notices link to it, also from the scheduler's processes
        if backend.scheduler:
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
    """End the app on a signal that came before uvicorn had set its own handlers."""
    stop.wait()
    app.should_exit = True
