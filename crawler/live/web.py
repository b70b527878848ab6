"""Fetch pages from the live web, within scope, robots.txt and each host's pace."""

import ipaddress
import socket
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import requests
from ada_url import join_url
from requests.cookies import extract_cookies_to_jar, get_cookie_header
from requests.structures import CaseInsensitiveDict
from urllib3.exceptions import InsecureRequestWarning

from crawler.checking import REDIRECTS
from crawler.content.formats import declared_format
from crawler.errors import UncheckedError, UnreachableError
from crawler.live import robots
from crawler.live.access import USER_AGENT, Access
from crawler.live.pace import MAX_WAIT, Pace
from crawler.live.transport import Answer, Transport
from crawler.records import Response
from crawler.scope import Scope
from crawler.urls import host_of, origin_of, without_port

ATTEMPTS = 3
_SKIMMED = 2**16  # of a body that is not kept; reading it lets the connection be used again


@dataclass(frozen=True)
class Limits:
    connections: int = 4
    delay: float = 0
    seconds: float = 30
    size: int = 20_000_000
    robots: bool = True


@dataclass
class _Origin:
    headers: dict[str, str]
    proxies: dict[str, str]
    pace: Pace
    lock: threading.Lock = field(default_factory=threading.Lock)
    rules: robots.Robots | UncheckedError | None = None


def resolve_host(name: str) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]


class LiveWeb:
    def __init__(
        self,
        starts: list[str],
        scope: Scope,
        limits: Limits,
        access: Access,
        wants: Callable[[str, str], bool],
        resolve: Callable[[str], list[str]] = resolve_host,
    ) -> None:
        self.workers = min(64, limits.connections * min(8, len({host_of(url) for url in starts})))
        self.covers = scope.covers
        self._starts = starts
        self._scope = scope
        self._limits = limits
        self._access = access
        self._wants = wants
        self._resolve = resolve
        self._cookies = access.cookie_jar()
        self._cookie_lock = threading.Lock()
        self._transport = Transport(limits.connections, limits.seconds, access.verify())
        self._ended = threading.Event()
        self._origins: dict[str, _Origin] = {}
        self._paces: dict[str, Pace] = {}
        if access.insecure:
            warnings.simplefilter("ignore", InsecureRequestWarning)

    def scheme(self, address: str) -> str:
        """https, unless nothing answers there. A bad certificate is no reason to do without one."""
        return "http" if isinstance(self._robots(f"https://{address}"), UnreachableError) else "https"

    def get(self, url: str, validators: Response | None) -> Response:
        headers = {}
        if validators:
            headers = {"If-None-Match": validators.etag, "If-Modified-Since": validators.last_modified}
        return self.request("GET", url, {name: value for name, value in headers.items() if value})

    def request(self, method: str, url: str, headers: dict[str, str], data: bytes | None = None) -> Response:
        if not self.covers(url):
            raise UncheckedError("out of scope")
        if self._limits.robots:
            rules = self._robots(url)
            if isinstance(rules, UncheckedError):
                raise UncheckedError(str(rules))
            if not rules.allows(url):
                raise UncheckedError("disallowed by robots.txt")
        response = self._exchange(method, url, headers, data, self._limits.size)
        if len(response.body) > self._limits.size:
            raise UncheckedError(f"larger than max_size ({self._limits.size:,} bytes)")
        return response

    def may_load(self, page: str, url: str) -> bool:
        """Whether a page's scripts may ask for `url`. A stranger's may not borrow the watch's credentials."""
        return self.covers(url) and (self._scope.names(page) or not self._scope.names(url))

    def close(self) -> None:
        self._ended.set()
        self._transport.close()

    def _origin(self, url: str) -> _Origin:
        if (name := origin_of(url)) not in self._origins:
            pace = Pace(self._limits.connections, self._limits.delay, self._ended)
            pace = self._paces.setdefault(host_of(url), pace)
            origin = _Origin(self._access.headers_for(url, self._starts), self._access.proxies_for(url), pace)
            self._origins.setdefault(name, origin)
        return self._origins[name]

    def _robots(self, url: str) -> robots.Robots | UncheckedError:
        origin = self._origin(url)
        with origin.lock:
            if origin.rules is None:
                try:
                    body = self._robots_body(f"{origin_of(url)}/robots.txt")
                    origin.rules = robots.Robots(body, self._access.user_agent or USER_AGENT)
                    if self._limits.robots:
                        origin.pace.delay = max(origin.pace.delay, min(origin.rules.delay, MAX_WAIT))
                except UncheckedError as error:
                    origin.rules = error
            return origin.rules

    def _robots_body(self, url: str) -> bytes:
        for _ in range(6):
            response = self._exchange("GET", url, {}, None, robots.MAX_SIZE)
            if response.code >= 500 or response.code == 429:
                raise UncheckedError(f"host paused: robots.txt answers {response.code}")
            if response.code not in REDIRECTS:
                return response.body
            try:
                url = join_url(url, response.redirect)
            except ValueError:
                break
            if not self.covers(url):
                break
        return b""

    def _exchange(self, method: str, url: str, headers: dict[str, str], data: bytes | None, size: int) -> Response:
        origin = self._origin(url)
        address = None if self._scope.names(url) else self._public_address(url)
        request = requests.PreparedRequest()
        request.method, request.url = method, url
        request.headers = CaseInsensitiveDict(headers | origin.headers)
        request.prepare_body(data, None)

        def is_page(answer: Answer) -> bool:
            format = declared_format(url, answer.headers.get("Content-Type", ""))
            return 200 <= answer.status < 300 and self._wants(url, format)

        for attempt in range(1, ATTEMPTS + 1):
            with origin.pace.turn():
                with self._cookie_lock:
                    if cookie := len(self._cookies) and get_cookie_header(self._cookies, request):
                        request.headers["Cookie"] = cookie
                try:
                    answer, body = self._transport.send(
                        request,
                        origin.proxies,
                        None if origin.proxies else address,
                        lambda answer: size if is_page(answer) else _SKIMMED,
                    )
                except UnreachableError as error:
                    # A server may close a kept connection just as it is used again.
                    if attempt == 1 and str(error) == "connection failed":
                        continue
                    origin.pace.struggled(refused=True)
                    raise
                if "Set-Cookie" in answer.headers:
                    with self._cookie_lock:
                        extract_cookies_to_jar(self._cookies, request, answer)
                if answer.status not in (429, 502, 503, 504):
                    origin.pace.answered()
                    break
                origin.pace.struggled(refused=answer.status == 429)
                if not origin.pace.honour(answer.headers.get("Retry-After", "")):
                    break
        return _response(url, answer, body if is_page(answer) else b"")

    def _public_address(self, url: str) -> str:
        try:
            addresses = self._resolve(without_port(host_of(url)).strip("[]"))
        except (OSError, UnicodeError):
            raise UnreachableError("no such host") from None
        if not all(ipaddress.ip_address(address).is_global for address in addresses):
            raise UncheckedError("has a private address, which only a host named in full may have")
        return addresses[0]


def _response(url: str, answer: Answer, body: bytes) -> Response:
    header = answer.headers.get
    modified, etag = header("Last-Modified", ""), header("ETag", "")
    # Browsers read this header as UTF-8; http.client has read it as Latin-1.
    redirect = header("Location", "").encode("latin-1").decode(errors="replace")
    settled = not modified or modified != header("Date")
    return Response(url, answer.status, body, header("Content-Type", ""), modified, etag, redirect, "", settled)
