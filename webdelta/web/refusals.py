"""Every refusal of the API has one shape, whoever refuses: webdelta, the framework or the guard."""

import json
from collections.abc import Mapping
from urllib.parse import unquote_to_bytes

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse

from graphstore.errors import BusyError, DatabaseError, NotFoundError
from webdelta.web import pages
from webdelta.web.api import Problem, problem
from webdelta_errors import WebdeltaError

_STATUS = {NotFoundError: 404, BusyError: 409, DatabaseError: 503}
_NOT_JSON = "The body is not JSON in UTF-8."


async def well_formed(request: Request) -> None:
    """Python's parsers let through what neither the database nor an answer can hold."""
    try:
        unquote_to_bytes(request.scope["query_string"]).decode()
    except UnicodeDecodeError:
        raise WebdeltaError("The query string is not UTF-8. Percent-encode its text as UTF-8.") from None
    if body := await request.body():
        try:
            json.dumps(json.loads(body), ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            raise WebdeltaError(f"{_NOT_JSON} That has no NaN, no Infinity and no lone surrogate.") from None


def refusal(request: Request, message: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    if _of_api(request):
        return _json(Problem(message=message), status, headers)
    return PlainTextResponse(message, status, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(WebdeltaError)
    def refuse(request: Request, error: WebdeltaError) -> Response:
        status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 422)
        if _of_api(request):
            return _json(problem(error), status)
        return pages.render("problem.html", status, message=str(error), stopped=status == 503)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        # The input is not given back, since it may be just what JSON cannot hold.
        detail = [{name: one[name] for name in ("type", "loc", "msg")} for one in error.errors()]
        first = detail[0]
        message = f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
        return _json(Problem(message=_NOT_JSON if first["type"] == "json_invalid" else message), 422, detail=detail)

    def unserved(request: Request, error: Exception) -> Response:
        status, detail, headers = (getattr(error, name) for name in ("status_code", "detail", "headers"))
        message = _NOT_JSON if status == 400 else f"{detail}. /api/openapi.json lists the routes."
        return _json(Problem(message=message), status, headers, detail=detail)

    for status in (400, 404, 405):
        app.add_exception_handler(status, unserved)


def _of_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/"))


def _json(error: Problem, status: int, headers: Mapping[str, str] | None = None, **more: object) -> Response:
    return Response(json.dumps({"error": vars(error), **more}), status, headers, "application/json")
