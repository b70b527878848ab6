"""Requests to a web archive: one at a time, slowly, and never with the watch's credentials."""

import logging
import time

import requests

from crawler.compression import CutOffError
from crawler.errors import CertificateError, HostUnreachableError
from crawler.headers import retry_after
from crawler.live.credentials import Access
from crawler.live.transport import RawResponse, Transport
from crawler.urls import host_of
from webdelta_errors import WebdeltaError

SECONDS = 120  # for one answer
LONGEST_WAIT = 120
# Seconds before each new attempt, unless the archive says otherwise. The Wayback Machine blocks those who come back
# within a minute of a 429.
AFTER_429 = (60, 90, 120)
AFTER_FAILURE = (1, 3)

log = logging.getLogger("webdelta")


class ArchiveError(WebdeltaError):
    """The archive cannot be asked just now, which says nothing about the site."""

    def __init__(self, url: str, cause: str) -> None:
        super().__init__(
            f"The archive at {host_of(url)} {cause}. The history is as it was. Run the same backfill later: "
            "it goes on with the captures that it has."
        )


class FailedRequestError(ArchiveError):
    """One request got a server's error or no whole answer. A different request may still succeed."""


class Client:
    """The connection to one archive, which paces requests and repeats those that fail."""

    def __init__(self, access: Access, delay: float) -> None:
        self._access = access
        self._delay = delay
        self._transport = Transport(1, SECONDS, access.verify())
        self._not_before = 0.0
        self._last_limited: float | None = None  # when the last request with a limit of its own was sent

    def get(self, url: str, max_size: int, interval: float = 0, repeat_504: bool = True) -> tuple[RawResponse, bytes]:
        """The answer and its body. An error that the site once gave comes with its date; any other is the archive's.

        Requests that give an `interval` share a rate limit, and are at least that many seconds apart.
        """
        throttled, failed = iter(AFTER_429), iter(AFTER_FAILURE)
        while True:
            try:
                answer, body = self._send(url, max_size, interval)
            except (HostUnreachableError, CutOffError) as error:
                self._after_failure(url, f"gives no whole answer ({error})", next(failed, None))
                continue
            except CertificateError as error:
                raise ArchiveError(url, f"has an {error}") from None
            if "Memento-Datetime" in answer.headers or (answer.status != 429 and answer.status < 500):
                return answer, body
            cause, asked = f"answers HTTP {answer.status}", retry_after(answer.headers.get("Retry-After", ""))
            if answer.status == 429 or asked is not None:
                self._slow_down(url, cause, next(throttled, None), asked)
            else:
                self._after_failure(url, cause, next(failed, None) if repeat_504 or answer.status != 504 else None)

    def close(self) -> None:
        self._transport.close()

    def _after_failure(self, url: str, cause: str, wait: float | None) -> None:
        if wait is None:
            raise FailedRequestError(url, cause)
        self._not_before = time.monotonic() + max(wait, self._delay)

    def _slow_down(self, url: str, cause: str, usual: float | None, asked: float | None) -> None:
        if usual is None or (asked or 0) > LONGEST_WAIT:
            raise ArchiveError(url, f"{cause} and asks for a wait of {asked:,.0f} s" if asked else cause)
        wait = asked or usual
        self._delay = max(self._delay, min(self._delay * 1.5, 10))
        log.info("The archive asks to slow down. Waiting for %.0f s.", wait)
        self._not_before = time.monotonic() + max(wait, self._delay)

    def _send(self, url: str, max_size: int, interval: float) -> tuple[RawResponse, bytes]:
        request = requests.PreparedRequest()
        request.method, request.url = "GET", url
        request.prepare_headers(self._access.headers_for(url, ()))
        if interval and self._last_limited is not None:
            self._not_before = max(self._not_before, self._last_limited + interval)
        time.sleep(max(self._not_before - time.monotonic(), 0))
        self._not_before = time.monotonic() + self._delay
        if interval:
            self._last_limited = time.monotonic()
        return self._transport.send(request, self._access.proxies_for(url), None, lambda _: max_size)
