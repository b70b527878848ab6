"""Requests to a web archive: one at a time, slowly, and never with the watch's credentials."""

import logging
import time
from datetime import UTC, datetime

import requests

from crawler.content.codings import CutOffError
from crawler.content.reading import modified_at
from crawler.errors import UncheckedError, UnreachableError
from crawler.live.access import Access
from crawler.live.transport import Answer, Transport
from crawler.urls import host_of
from webdelta_errors import WebdeltaError

SECONDS = 120  # for one answer
LONGEST_WAIT = 120
AFTER_429 = (5, 20, 60)  # seconds before each new attempt, unless the archive says otherwise
AFTER_FAILURE = (1, 3)

log = logging.getLogger("webdelta")


class ArchiveError(WebdeltaError):
    """The archive cannot be asked just now, which says nothing about the site."""

    def __init__(self, url: str, cause: str, throttled: bool = False) -> None:
        super().__init__(
            f"The archive at {host_of(url)} {cause}. The history is as it was. Run the same backfill later: "
            "it goes on with the captures that it has."
        )
        self.throttled = throttled


class Client:
    def __init__(self, access: Access, delay: float) -> None:
        self._access = access
        self._delay = delay
        self._transport = Transport(1, SECONDS, access.verify())
        self._not_before = 0.0

    def get(self, url: str, limit: int) -> tuple[Answer, bytes]:
        """An error that the site once gave comes with its date. Any other is the archive's own."""
        throttled, failed = iter(AFTER_429), iter(AFTER_FAILURE)
        while True:
            asked = None
            try:
                answer, body = self._send(url, limit)
                if "Memento-Datetime" in answer.headers or (answer.status != 429 and answer.status < 500):
                    return answer, body
                asked = _seconds(answer.headers.get("Retry-After", ""))
                cause, too_many = f"answers HTTP {answer.status}", answer.status == 429 or asked is not None
            except (UnreachableError, CutOffError) as error:
                cause, too_many = f"gives no whole answer ({error})", False
            wait = next(throttled if too_many else failed, None)
            if wait is None or (asked or 0) > LONGEST_WAIT:
                raise ArchiveError(url, cause + (f" and asks for a wait of {asked:,.0f} s" if asked else ""), too_many)
            asked = wait if asked is None else asked
            if too_many:
                self._delay = max(self._delay, min(self._delay * 1.5, 10))
                log.info("The archive asks to slow down. Waiting for %.0f s.", asked)
            self._not_before = time.monotonic() + max(asked, self._delay)

    def close(self) -> None:
        self._transport.close()

    def _send(self, url: str, limit: int) -> tuple[Answer, bytes]:
        request = requests.PreparedRequest()
        request.method, request.url = "GET", url
        request.prepare_headers(self._access.headers_for(url, ()))
        time.sleep(max(self._not_before - time.monotonic(), 0))
        self._not_before = time.monotonic() + self._delay
        try:
            return self._transport.send(request, self._access.proxies_for(url), None, lambda _: limit)
        except UncheckedError as error:
            if "certificate" in str(error):
                raise ArchiveError(url, f"has an {error}") from None
            raise


def _seconds(retry_after: str) -> float | None:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    moment = modified_at(retry_after)
    return max((moment - datetime.now(UTC)).total_seconds(), 0) if moment else None
