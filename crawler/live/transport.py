"""One HTTP exchange, within a deadline and a size limit.

A time-out in `requests` bounds each read, not the response, so a watchdog cuts the socket instead.
"""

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

from crawler.errors import UncheckedError, UnreachableError
from crawler.urls import origin_of

Answer = urllib3.HTTPResponse


@dataclass(eq=False)
class _Exchange:
    deadline: float
    address: str | None
    sock: socket.socket | None = None


_current = threading.local()


class _Watched(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        # Connect to the address that was checked; a second look-up could give another.
        name = self._dns_host
        self._dns_host = _current.exchange.address or name
        try:
            _current.exchange.sock = sock = super()._new_conn()
        finally:
            self._dns_host = name
        return sock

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
    """Uses the adapter alone: a session reads the environment, and whole redirect bodies, every time."""

    def __init__(self, connections: int, seconds: float, verify: bool | str) -> None:
        self._adapter = _Adapter(pool_connections=64, pool_maxsize=connections)
        self._seconds = seconds
        self._verify = verify
        self._exchanges: set[_Exchange] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True, name="webdelta-deadlines").start()

    def send(
        self,
        request: requests.PreparedRequest,
        proxies: dict[str, str],
        address: str | None,
        limit: Callable[[Answer], int],
    ) -> tuple[Answer, bytes]:
        """Read just past `limit` bytes of the decoded body at most, so that the caller can tell."""
        with self._deadline(address):
            answer = cast(Answer, self._adapter.send(request, True, self._seconds, self._verify, None, proxies))
            try:
                return answer, read_bounded(answer, limit(answer))
            finally:
                # A body that was read to its end has already given its connection back.
                answer.close()
                answer.release_conn()

    def close(self) -> None:
        self._closed.set()
        self._adapter.close()

    @contextmanager
    def _deadline(self, address: str | None) -> Iterator[None]:
        if self._closed.is_set():
            raise UncheckedError("the crawl has ended")
        _current.exchange = exchange = _Exchange(time.monotonic() + self._seconds, address)
        self._exchanges.add(exchange)
        late = UnreachableError(f"timed out after {self._seconds:g} s")
        try:
            yield
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise late if time.monotonic() >= exchange.deadline else _named(error) from error
        finally:
            self._exchanges.discard(exchange)
        # A body with no length looks whole when its socket is cut.
        if time.monotonic() >= exchange.deadline:
            raise late

    def _watch(self) -> None:
        closed = False
        while not closed:
            closed = self._closed.wait(0.1)
            for exchange in self._exchanges.copy():
                if exchange.sock and (closed or time.monotonic() >= exchange.deadline):
                    with suppress(OSError, TypeError):
                        socket.socket.shutdown(exchange.sock, socket.SHUT_RDWR)


def read_bounded(raw: urllib3.BaseHTTPResponse, limit: int) -> bytes:
    chunks, size = [], 0
    while size <= limit and (chunk := raw.read(min(2**18, limit + 1 - size), decode_content=True)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def _named(error: BaseException) -> UncheckedError:
    """Name the cause in words that stay the same from run to run."""
    causes = []
    cause: BaseException | None = error
    while cause:
        causes.append(cause)
        cause = cause.__cause__ or cause.__context__
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return UncheckedError(f"invalid TLS certificate: {cause.verify_message}")
    for kind, named in (
        (requests.exceptions.ProxyError, UnreachableError("the proxy failed")),
        (socket.gaierror, UnreachableError("no such host")),
        (ConnectionRefusedError, UnreachableError("connection refused")),
        (ssl.SSLError, UnreachableError("TLS failed")),
        (urllib3.exceptions.DecodeError, UncheckedError("the body does not match its Content-Encoding")),
        (requests.ConnectionError, UnreachableError("connection failed")),
        (urllib3.exceptions.ProtocolError, UncheckedError("cut-off body")),
    ):
        if any(isinstance(cause, kind) for cause in causes):
            return named
    return UncheckedError(f"request failed: {type(error).__name__}")
