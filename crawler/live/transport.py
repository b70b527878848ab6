"""One HTTP exchange, within a deadline and a size limit.

A time-out in `requests` bounds each read, not the response, so a watchdog cuts the socket instead.
"""

import http.client
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast

import requests
import urllib3
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from crawler import compression
from crawler.content import formats
from crawler.errors import CertificateError, ConnectionFailedError, CrawlEndedError, FetchError, HostUnreachableError
from crawler.urls import origin_of

RawResponse = urllib3.HTTPResponse


@dataclass(eq=False)
class _Exchange:
    deadline: float
    address: str | None
    last: bool = False  # on its connection
    abandoned: bool = False
    connection: HTTPConnection | None = None
    sock: socket.socket | None = None  # a connection lets go of its socket before a last body is read

    def cut(self) -> None:
        sock = self.sock or (self.connection and self.connection.sock)
        with suppress(OSError, TypeError):
            # TLS inside a proxy's TLS is no socket, but holds one.
            socket.socket.shutdown(cast(socket.socket, getattr(sock, "socket", sock)), socket.SHUT_RDWR)


class _Watchdog:
    """One thread for all the crawls of a process, which sleeps while none has a request under way."""

    def __init__(self) -> None:
        self.exchanges: set[_Exchange] = set()
        self._needed = threading.Event()
        self._thread: threading.Thread | None = None

    def add(self, exchange: _Exchange) -> None:
        self.exchanges.add(exchange)
        if not self._thread or not self._thread.is_alive():
            self._thread = threading.Thread(target=self._watch, daemon=True, name="webdelta-deadlines")
            self._thread.start()
        if not self._needed.is_set():
            self._needed.set()

    def _watch(self) -> None:
        while self._needed.wait():
            time.sleep(0.1)
            self._needed.clear()
            for exchange in self.exchanges.copy():
                self._needed.set()
                if exchange.abandoned or time.monotonic() >= exchange.deadline:
                    exchange.cut()


_watchdog = _Watchdog()
_current = threading.local()


class _FinalResponse(http.client.HTTPResponse):
    """http.client takes any interim answer but 100 for the final one, which the next request would then get."""

    def begin(self) -> None:
        super().begin()
        # A server that was asked to close the connection need not say that it will.
        self.will_close |= _current.exchange.last

    def _read_status(self) -> tuple[str, int, str]:
        # Unlike `begin`, this also reads a proxy's answer to CONNECT.
        while True:
            version, status, reason = super()._read_status()  # type: ignore[misc]
            if status >= 200:
                return version, status, reason
            http.client.parse_headers(self.fp)


class _Watched(HTTPConnection):
    response_class = _FinalResponse

    def connect(self) -> None:
        _current.exchange.connection = self
        if not _current.exchange.address:
            super().connect()
            return
        # Connect to the address that was checked; a second look-up could give another.
        self.server_hostname: str | None = self.host
        name, self.host = self.host, _current.exchange.address
        try:
            super().connect()
        finally:
            self.host = name

    def getresponse(self) -> Any:
        _current.exchange.sock = self.sock
        return super().getresponse()


class _WatchedTls(_Watched, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Watched


class _TlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _WatchedTls


class _Adapter(HTTPAdapter):
    _last: tuple[str, Any] = ("", None)

    def get_connection_with_tls_context(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        """Finding the pool is a tenth of a request's cost, and it depends only on the origin here."""
        origin, pool = self._last
        if origin != (wanted := origin_of(request.url)):
            pool = super().get_connection_with_tls_context(request, *args, **kwargs)
            self._last = wanted, pool
        return pool

    def request_url(self, request: Any, proxies: Any) -> str:
        """Finding that there is no proxy for it is a tenth of a request's cost."""
        return str(super().request_url(request, proxies) if proxies else request.path_url)

    def build_response(self, req: Any, resp: Any) -> Any:
        """Leave urllib3's response as it is: the crawl keeps its own cookies, and decodes text itself."""
        return resp

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, **kwargs)
        self.poolmanager.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}

    def proxy_manager_for(self, proxy: str, **kwargs: Any) -> Any:
        manager = super().proxy_manager_for(proxy, **kwargs)
        manager.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}
        return manager


class Transport:
    """A pool of connections on which requests are sent.

    It uses the adapter of `requests` alone: a session reads the environment, and whole redirect bodies, every time.
    """

    def __init__(self, connections: int, seconds: float, verify: bool | str) -> None:
        self._adapter = _Adapter(pool_connections=64, pool_maxsize=connections)
        self._seconds = seconds
        self._verify = verify
        self._exchanges: set[_Exchange] = set()
        self._closed = False

    def send(
        self,
        request: requests.PreparedRequest,
        proxies: dict[str, str],
        address: str | None,
        limit: Callable[[RawResponse], int],
    ) -> tuple[RawResponse, bytes]:
        """Read just past `limit` bytes of the decoded body at most, so that the caller can tell."""
        with self._deadline(address):
            _current.exchange.last = request.headers.get("Connection") == "close"
            answer = cast(RawResponse, self._adapter.send(request, True, self._seconds, self._verify, None, proxies))
            try:
                if "Content-Type" in answer.headers:
                    answer.headers["Content-Type"] = formats.one_type(answer.headers["Content-Type"])
                return answer, _body(answer, limit(answer))
            finally:
                # A body that was read to its end has already given its connection back.
                answer.close()
                answer.release_conn()

    def close(self) -> None:
        self._closed = True
        for exchange in self._exchanges.copy():
            exchange.abandoned = True
        self._adapter.close()

    @contextmanager
    def _deadline(self, address: str | None) -> Iterator[None]:
        _current.exchange = exchange = _Exchange(time.monotonic() + self._seconds, address)
        self._exchanges.add(exchange)
        if self._closed:
            raise CrawlEndedError
        _watchdog.add(exchange)
        late = HostUnreachableError("timeout", f"timed out after {self._seconds:g} s")
        try:
            yield
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise late if time.monotonic() >= exchange.deadline else _named(error) from error
        finally:
            self._exchanges.discard(exchange)
            _watchdog.exchanges.discard(exchange)
        # A body with no length looks whole when its socket is cut.
        if time.monotonic() >= exchange.deadline:
            raise late


def _body(answer: RawResponse, limit: int) -> bytes:
    coding = answer.headers.get("Content-Encoding", "")
    most = compression.packed_limit(limit) if coding else limit
    chunks, size = [], 0
    while size <= most and (chunk := answer.read(min(2**18, most + 1 - size), decode_content=False)):
        chunks.append(chunk)
        size += len(chunk)
    try:
        return compression.decoded(b"".join(chunks), coding, limit)
    except FetchError:
        if answer.status < 300:
            raise
        return b""  # a redirect or an error says all in its headers


def _named(error: BaseException) -> FetchError:
    """The FetchError for what a library has raised, in words that stay the same from run to run."""
    causes = []
    cause: BaseException | None = error
    while cause:
        causes.append(cause)
        cause = cause.__cause__ or cause.__context__
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return CertificateError(cause.verify_message)
    for kind, named in (
        (requests.exceptions.ProxyError, HostUnreachableError("proxy_failed", "the proxy failed")),
        (socket.gaierror, HostUnreachableError("no_such_host", "no such host")),
        (ConnectionRefusedError, HostUnreachableError("connection_refused", "connection refused")),
        (ssl.SSLError, HostUnreachableError("tls_failed", "TLS failed")),
        (requests.ConnectionError, ConnectionFailedError()),
        (urllib3.exceptions.ProtocolError, compression.CutOffError()),
    ):
        if any(isinstance(cause, kind) for cause in causes):
            return named
    return FetchError("request_failed", f"request failed: {type(error).__name__}")
