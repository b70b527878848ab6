"""Keep out other sites that are open in the same browser, and, with a token, other people."""

import re
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from secrets import compare_digest

from fastapi import Request, Response

from webdelta.web.refusals import refusal

MAX_BODY = 5_000_000
_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, token: str | None) -> None:
        self._token = token

    async def __call__(self, request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._refusal(request) or await answer(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _refusal(self, request: Request) -> Response | None:
        header = request.headers.get
        host, origin = header("host", ""), header("origin")
        # Without a token, a name that an outside site has pointed at this machine must not pass.
        if not self._token and not _LOOPBACK.fullmatch(host):
            return refusal(request, "Open this app as localhost or 127.0.0.1.", 403)
        followed_link = request.method == "GET" and header("sec-fetch-dest") == "document"
        foreign = header("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
        if foreign or origin not in (None, f"http://{host}", f"https://{host}"):
            return refusal(request, "Requests from other sites are refused.", 403)
        guarded = self._token and request.url.path != "/healthz"
        if self._token and guarded and not compare_digest(_offered(header("authorization", "")), self._token.encode()):
            challenge = {"WWW-Authenticate": 'Basic realm="webdelta"'}
            return refusal(request, "Give WEBDELTA_TOKEN as the password, or as a bearer token.", 401, challenge)
        if header("transfer-encoding") or int(header("content-length", "0")) > MAX_BODY:
            return refusal(request, f"A request needs a Content-Length of at most {MAX_BODY:,}.", 413)
        return None


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(value).partition(b":")[2]
    return value.encode()
