"""Keep out other sites that are open in the same browser, and find out who is asking."""

import hashlib
import os
import re
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, tzinfo
from secrets import compare_digest
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit
from zoneinfo import ZoneInfo

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from webdelta.text import ZONE
from webdelta.web.accounts import Accounts, Kind
from webdelta.web.errors import UPLOAD, refusal
from webdelta.web.roles import COOKIE, OWNER, STRANGER, Person
from webdelta_errors import WebdeltaError

MAX_BODY = 5_000_000
MAX_UPLOAD = 10**9
_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")
_PUBLIC = re.compile(r"/(healthz|sign-in|static/.*|viewer/.*)")
_FEED = re.compile(r"(/watches/[^/]+)?/feed\.atom")
_HEADERS = {
    "Cache-Control": "no-cache, private",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Middleware that refuses requests from other sites, identifies the person, and adds security headers."""

    def __init__(self, token: str | None, exposed: bool) -> None:
        """An `exposed` app listens beyond loopback, and stays shut even if its accounts are lost."""
        self._token = token
        self._exposed = exposed

    async def __call__(self, request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            refused = self._refusal(request, request.app.state.backend.accounts)
        except WebdeltaError as error:
            refused = refusal(request, str(error), 503)
        ZONE.set(_zone(request.cookies.get("zone", "")))
        response = refused or await answer(request)
        if getattr(request.state, "person", OWNER).name and not _PUBLIC.fullmatch(request.scope["path"]):
            response.headers["Cache-Control"] = "no-store"  # or Back would show it after signing out
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _refusal(self, request: Request, accounts: Accounts) -> Response | None:
        header, path = request.headers.get, request.scope["path"]
        host, origin, has_accounts = header("host", ""), header("origin"), bool(accounts.roles())
        shut = self._token or has_accounts or self._exposed
        # Without accounts, answer only as localhost: an outside site may have pointed its own name at this machine.
        if not shut and not _LOOPBACK.fullmatch(host):
            return refusal(request, "Open this app as localhost or 127.0.0.1.", 403)
        followed_link = request.method == "GET" and header("sec-fetch-dest") == "document"
        public = "/".join(os.environ.get("WEBDELTA_URL", "").split("/")[:3])  # a proxy may pass on another host
        foreign = header("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
        if foreign or origin not in (None, f"http://{host}", f"https://{host}", public):
            return refusal(request, "Requests from other sites are refused.", 403)
        request.state.person = person = self._person(request, accounts) if shut else OWNER
        if person is STRANGER and not _PUBLIC.fullmatch(path):
            return _challenge(request, has_accounts)
        most = MAX_UPLOAD if path == UPLOAD else MAX_BODY
        if header("transfer-encoding") or int(header("content-length", "0")) > most:
            return refusal(request, f"A request needs a Content-Length of at most {most:,}.", 413)
        return None

    def _person(self, request: Request, accounts: Accounts) -> Person:
        offered = _offered(request.headers.get("authorization", ""))
        secrets: dict[Kind, str] = {"session": request.cookies.get(COOKIE, ""), "api": offered.decode("latin-1")}
        if _FEED.fullmatch(request.scope["path"]):
            secrets = {"feed": request.query_params.get("key", ""), **secrets}
        for kind, secret in secrets.items():
            if found := secret and accounts.holder(secret, kind):
                key, role = found
                if (
                    kind == "feed"
                    and key.feed
                    and _list_of(key.feed) != _list_of(f"{request.scope['path']}?{request.url.query}")
                ):
                    continue
                proof = hashlib.sha256(f"form {secret}".encode()).hexdigest() if kind == "session" else ""
                return Person(key.owner, role, key.id, proof)
        return OWNER if self._token and compare_digest(offered, self._token.encode()) else STRANGER


def _challenge(request: Request, has_accounts: bool) -> Response:
    path, query = request.scope["path"], request.url.query
    if not has_accounts:
        challenge = {"WWW-Authenticate": 'Basic realm="webdelta"'}
        return refusal(request, "Give WEBDELTA_TOKEN as the password, or as a bearer token.", 401, challenge)
    if path.startswith(("/api/", "/metrics")) or _FEED.fullmatch(path):
        message = "Sign in, or use an API token or a feed address from your account's page."
        return refusal(request, message, 401, {"WWW-Authenticate": "Bearer"})
    asked = f"{path}?{query}" if query else path
    # The page of a form that came too late still has what was typed.
    form = urlsplit(request.headers.get("referer", "/"))._replace(scheme="", netloc="").geturl()
    back = asked if request.method == "GET" else form
    return RedirectResponse(f"/sign-in?{urlencode({'back': back})}", 303)


def _zone(name: str) -> tzinfo:
    """The browser names it in a cookie."""
    try:
        return ZoneInfo(unquote(name))
    except (KeyError, ValueError, OSError):
        return UTC


def _list_of(address: str) -> tuple[str, set[tuple[str, str]]]:
    path, _, query = address.partition("?")
    return path, {pair for pair in parse_qsl(query) if pair[0] != "key"}


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(value).partition(b":")[2]
    return value.encode()
