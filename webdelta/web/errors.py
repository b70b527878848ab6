"""Every refusal of the API has one shape, whoever refuses: webdelta, the framework or the guard."""

import json
from collections.abc import Mapping
from urllib.parse import parse_qsl, unquote_to_bytes

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ValidationError

from cypher.errors import QueryError
from graphstore.errors import BusyError, ConflictError, DatabaseError, NotFoundError
from webdelta.web import messages
from webdelta.web.context import Form, RequestContext
from webdelta.web.rate_limit import TooManyGuessesError
from webdelta.web.roles import ForbiddenError
from webdelta_errors import Diagnostic, WebdeltaError, diagnostic

_STATUS = {ForbiddenError: 403, NotFoundError: 404, BusyError: 409, ConflictError: 409, TooManyGuessesError: 429}
_STATUS |= {DatabaseError: 503}
_NOT_JSON = "The body is not JSON in UTF-8."


class ApiError(BaseModel):
    """Why a request was refused, and where in a query the mistake is."""

    message: str
    line: int | None = None
    column: int | None = None
    part: str | None = None  # of the drawing


def api_error(error: WebdeltaError) -> ApiError:
    if isinstance(error, QueryError):
        message = messages.as_text(Diagnostic(error.problem, *error.remedies))
        return ApiError(message=message, line=error.line, column=error.column)
    return ApiError(message=str(error) if _is_for_operator(error) else messages.as_text(error))


def _is_for_operator(error: WebdeltaError) -> bool:
    """Only someone at the server can mend the database, and no page works until then. So they are told the command."""
    return isinstance(error, DatabaseError)


def status_of(error: WebdeltaError) -> int:
    return next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 422)


UPLOAD = "/api/import"  # the one route whose body is a file


async def well_formed(request: Request) -> None:
    """Python's parsers let through what neither the database nor an answer can hold."""
    body, request.state.form = b"" if request.scope["path"] == UPLOAD else await request.body(), Form()
    try:
        unquote_to_bytes(request.scope["query_string"]).decode()
        if not _of_api(request):
            request.state.form = Form(parse_qsl(body.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        raise WebdeltaError("The query string or the form is not UTF-8. Percent-encode its text as UTF-8.") from None
    if body and _of_api(request):
        try:
            json.dumps(json.loads(body), ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            raise WebdeltaError(f"{_NOT_JSON} That has no NaN, no Infinity and no lone surrogate.") from None


def refusal(request: Request, message: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    if _of_api(request):
        return _json(ApiError(message=message), status, headers)
    return PlainTextResponse(message, status, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(WebdeltaError)
    def refuse(request: Request, error: WebdeltaError) -> Response:
        status = status_of(error)
        if _of_api(request):
            return _json(api_error(error), status)
        return _page(request, str(error) if _is_for_operator(error) else diagnostic(error), status)

    @app.exception_handler(ValidationError)
    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError | ValidationError) -> Response:
        # The input is not given back, since it may be just what JSON cannot hold.
        detail = [{"type": one["type"], "loc": one["loc"], "msg": one["msg"]} for one in error.errors()]
        first = error.errors()[0]
        message = f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
        if not _of_api(request):
            return _page(request, message, 422)
        return _json(ApiError(message=_NOT_JSON if first["type"] == "json_invalid" else message), 422, detail=detail)

    def unserved(request: Request, error: Exception) -> Response:
        status, detail, headers = (getattr(error, name) for name in ("status_code", "detail", "headers"))
        if not _of_api(request):
            return _page(request, "There is no such page.", status)
        message = _NOT_JSON if status == 400 else f"{detail}. /api/openapi.json lists the routes."
        return _json(ApiError(message=message), status, headers, detail=detail)

    for status in (400, 404, 405):
        app.add_exception_handler(status, unserved)


def _of_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/"))


def _page(request: Request, message: str, status: int) -> Response:
    return RequestContext(request).page("problem.html", status, message=message, stopped=status == 503)


def _json(error: ApiError, status: int, headers: Mapping[str, str] | None = None, **more: object) -> Response:
    return Response(json.dumps({"error": vars(error), **more}), status, headers, "application/json")
