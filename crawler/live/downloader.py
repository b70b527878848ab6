"""Fetch pages from the live web, within scope, robots.txt and each host's throttle."""

import ipaddress
import socket
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import requests
from platformdirs import user_cache_path
from requests.structures import CaseInsensitiveDict
from urllib3.exceptions import InsecureRequestWarning

from crawler.content.formats import declared_format
from crawler.errors import ConnectionFailedError, FetchError, HostUnreachableError, OffLimitsError, TooLargeError
from crawler.headers import kept_headers
from crawler.live import robots
from crawler.live.cookies import Cookies
from crawler.live.credentials import USER_AGENT, Access
from crawler.live.login import Login, LoginSession
from crawler.live.throttle import MAX_WAIT, SharedHost, Throttle, shared_robots
from crawler.live.transport import RawResponse, Transport
from crawler.records import Response
from crawler.redirects import RedirectChain, RedirectError
from crawler.scope import Scope
from crawler.urls import host_of, origin_of, page_url, without_port

ATTEMPTS = 3
_OPEN_HOSTS = 16  # each keeps a few files open
_SKIMMED = 2**16  # of a body that is not kept; reading it lets the connection be used again


@dataclass(frozen=True)
class Limits:
    """How hard a crawl may press a host, and how long and large an answer may be."""

    connections: int = 4
    delay: float = 0
    seconds: float = 30
    size: int = 20_000_000
    robots: bool = True


@dataclass(frozen=True)
class SharedHostState:
    """The folder in which crawls share each host's limits. With `watch`, they share robots.txt too."""

    folder: Path
    watch: str = ""


@dataclass
class _Origin:
    headers: dict[str, str]
    proxies: dict[str, str]
    throttle: Throttle
    lock: threading.Lock = field(default_factory=threading.Lock)
    rules: robots.Robots | FetchError | None = None


class RequestOptions(NamedTuple):
    """How one request differs from that for an ordinary page."""

    named: bool = False  # whether its host counts as named by the watch, and so may have a private address
    all_cookies: bool = False
    any_format: bool = False
    errors: bool = False  # whether their bodies are wanted


class _PrivateError(FetchError):
    """A host that the watch does not name has a private address."""


def resolve_host(name: str) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]


class Downloader:
    """The live web as a source of pages."""

    def __init__(
        self,
        starts: list[str],
        scope: Scope,
        limits: Limits,
        access: Access,
        wants: Callable[[str, str], bool],
        resolve: Callable[[str], list[str]] = resolve_host,
        shared: SharedHostState | None = None,
    ) -> None:
        self.workers = min(64, limits.connections * min(8, len({host_of(url) for url in starts})))
        self.covers = scope.covers
        self._starts = starts
        self._scope = scope
        self._limits = limits
        self._access = access
        self._sent = CaseInsensitiveDict(access.headers)
        self._wants = wants
        self._resolve = resolve
        self._shared = shared or SharedHostState(user_cache_path("webdelta") / "hosts")
        self.cookies = Cookies(access.cookie_jar())
        self._transport = Transport(limits.connections, limits.seconds, access.verify())
        self._ended = threading.Event()
        self._session: LoginSession | None = None
        self._origins: dict[str, _Origin] = {}
        self._throttles: dict[str, Throttle] = {}
        if access.insecure:
            warnings.simplefilter("ignore", InsecureRequestWarning)

    def scheme(self, address: str) -> str:
        """https, unless nothing answers there. A bad certificate is no reason to do without one."""
        return "http" if isinstance(self._robots(f"https://{address}"), HostUnreachableError) else "https"

    def sign_in(self, login: Login) -> None:
        """Sign in, whatever robots.txt says, since the user has asked for it. Raises CrawlError."""

        def send(method: str, url: str, headers: dict[str, str], data: bytes | None) -> Response:
            options = RequestOptions(named=True, all_cookies=True, any_format=True, errors=True)
            return self._exchange(method, url, headers, data, self._limits.size, options)

        session = LoginSession(login, send, self.cookies, self._scope.names)
        session.begin()
        self._session = session

    def get(self, url: str, validators: Response | None) -> Response:
        headers = {}
        if validators:
            headers = {"If-None-Match": validators.etag, "If-Modified-Since": validators.last_modified}
        return self.ask("GET", url, {name: value for name, value in headers.items() if value})

    def ask(self, method: str, url: str, headers: dict[str, str], data: bytes | None = None) -> Response:
        """A request that is made again, after signing in, if the session has lapsed."""
        ask = partial(self.request, method, url, headers, data)
        return self._session.answer(ask) if self._session else ask()

    def request(
        self, method: str, url: str, headers: dict[str, str], data: bytes | None = None, any_format: bool = False
    ) -> Response:
        if not self.covers(url):
            raise OffLimitsError("out_of_scope", "out of scope")
        if self._limits.robots:
            rules = self._robots(url)
            if isinstance(rules, FetchError):
                raise FetchError(rules.kind, rules.cause)
            if not rules.allows(url):
                raise OffLimitsError("disallowed", "disallowed by robots.txt")
        sent_all = self.cookies.all_needed
        response = self._exchange(method, url, headers, data, self._limits.size, RequestOptions(any_format=any_format))
        if not sent_all and not response.ends_session and self.cookies.may_help(response.code):
            options = RequestOptions(all_cookies=True, any_format=any_format)
            response = self._exchange(method, url, headers, data, self._limits.size, options)
            self.cookies.tried(response.code)
        if len(response.body) > self._limits.size:
            raise TooLargeError(self._limits.size)
        return response

    def may_load(self, page: str, url: str) -> bool:
        """Whether a page's scripts may ask for `url`. A stranger's may not borrow the watch's credentials."""
        return self.covers(url) and (self._scope.names(page) or not self._scope.names(url))

    def close(self) -> None:
        self._ended.set()
        if self._session:
            self._session.end()
        self._transport.close()
        for throttle in list(self._throttles.values()):
            throttle.host.close()

    def headers_for(self, url: str) -> dict[str, str]:
        return self._origin(url).headers

    def _origin(self, url: str) -> _Origin:
        if (name := origin_of(url)) not in self._origins:
            host = SharedHost(self._shared.folder, host_of(url), self._limits.connections, self._ended)
            throttle = self._throttles.setdefault(
                host_of(url), Throttle(self._limits.connections, self._limits.delay, host)
            )
            origin = _Origin(self._access.headers_for(url, self._starts), self._access.proxies_for(url), throttle)
            self._origins.setdefault(name, origin)
        return self._origins[name]

    def _robots(self, url: str) -> robots.Robots | FetchError:
        origin = self._origin(url)
        with origin.lock:
            if origin.rules is None:
                try:
                    origin.rules = robots.Robots(self._robots_copy(url), self._access.user_agent or USER_AGENT)
                    if self._limits.robots:
                        origin.throttle.delay = max(origin.throttle.delay, min(origin.rules.delay, MAX_WAIT))
                except FetchError as error:
                    origin.rules = error
            return origin.rules

    def _robots_copy(self, url: str) -> bytes:
        def fetch() -> bytes:
            return self._robots_body(f"{origin_of(url)}/robots.txt")

        if not self._shared.watch:
            return fetch()
        # A server may answer each client in its own way.
        client = f"{origin_of(url)} {self._access.user_agent} {self._access.proxy}"
        return shared_robots(self._shared.folder, client, self._shared.watch, fetch)

    def _robots_body(self, first: str) -> bytes:
        """The file's content. RFC 9309 follows redirects across hosts, and takes one that leads nowhere for no file."""

        def get(url: str) -> Response:
            options = RequestOptions(named=self._beside(url, first))
            return self._exchange("GET", url, {}, None, robots.MAX_SIZE, options)

        chain = RedirectChain(first, robots.MAX_REDIRECTS)
        try:
            response = chain.follow(get)
        except RedirectError:
            return b""
        except (_PrivateError, HostUnreachableError) as error:
            # Behind a proxy, no name can be looked up here, and so none can be checked.
            unchecked = isinstance(error, _PrivateError) or self._origin(chain.url).proxies
            if self.covers(chain.url) or not unchecked:
                raise
            return b""
        if response.code >= 500 or response.code == 429:
            raise FetchError("robots_unavailable", f"host paused: robots.txt answers {response.code}")
        return response.body

    def _beside(self, url: str, named: str) -> bool:
        """Whether `url` is on the same machine as a host that the watch names, and so is no more private."""
        if url == named or not self._scope.names(named):
            return False
        try:
            return not set(self._addresses(url)).isdisjoint(self._addresses(named))
        except HostUnreachableError:
            return False

    def _exchange(
        self, method: str, url: str, headers: dict[str, str], data: bytes | None, size: int, options: RequestOptions
    ) -> Response:
        origin = self._origin(url)
        address = None if options.named or self._scope.names(url) else self._public_address(url)
        request = requests.PreparedRequest()
        keys = self._access.keys
        request.method, request.url = method, keys.revealed(url, url)
        headers = {name: keys.revealed(url, value) for name, value in headers.items()}
        request.headers = CaseInsensitiveDict(headers | origin.headers)
        if keys and data:
            # A script may send what it has read from its page's address.
            data = keys.revealed(url, data.decode("latin-1")).encode("latin-1")
        request.prepare_body(data, None)

        def is_page(answer: RawResponse) -> bool:
            format = declared_format(url, answer.headers.get("Content-Type", ""))
            return (options.errors or 200 <= answer.status < 300) and (options.any_format or self._wants(url, format))

        for attempt in range(1, ATTEMPTS + 1):
            with origin.throttle.slot():
                self.cookies.add_to(request, options.all_cookies)
                if origin.throttle.host.crowded:
                    # A connection that lies idle counts against the host's limit too.
                    request.headers["Connection"] = "close"
                try:
                    answer, body = self._transport.send(
                        request,
                        origin.proxies,
                        None if origin.proxies else address,
                        lambda answer: size if is_page(answer) else _SKIMMED,
                    )
                except HostUnreachableError as error:
                    # A server may close a kept connection just as it is used again.
                    if attempt == 1 and isinstance(error, ConnectionFailedError):
                        continue
                    origin.throttle.struggled(refused=True)
                    raise
                ends_session = self.cookies.take_from(answer, request, page_url(url) in self._starts)
                if answer.status not in (429, 502, 503, 504):
                    origin.throttle.answered()
                    break
                origin.throttle.struggled(refused=answer.status == 429)
                if not origin.throttle.hold_as_asked(answer.headers.get("Retry-After", "")):
                    break
        if len(self._throttles) > _OPEN_HOSTS:
            origin.throttle.host.close()
        response = _response(url, answer, body if is_page(answer) else b"")
        response.ends_session, response.fetched_at = ends_session, time.time()
        if response.body:
            response.headers = kept_headers(answer.headers.items(), self._sent)
        return keys.masked(url, response)

    def _addresses(self, url: str) -> list[str]:
        try:
            return self._resolve(without_port(host_of(url)).strip("[]"))
        except (OSError, UnicodeError):
            raise HostUnreachableError("no_such_host", "no such host") from None

    def _public_address(self, url: str) -> str:
        addresses = self._addresses(url)
        if not all(ipaddress.ip_address(address).is_global for address in addresses):
            raise _PrivateError("private_address", "has a private address, which only a host named in full may have")
        return addresses[0]


def _response(url: str, answer: RawResponse, body: bytes) -> Response:
    header = answer.headers.get
    modified, etag = header("Last-Modified", ""), header("ETag", "")
    # Browsers read this header as UTF-8; http.client has read it as Latin-1.
    redirect = header("Location", "").encode("latin-1").decode(errors="replace")
    strong_date = not modified or modified != header("Date")
    response = Response(url, answer.status, body, header("Content-Type", ""), modified, etag, redirect, "", strong_date)
    response.robots = header("X-Robots-Tag", "")
    return response
