"""Politeness to one host: few connections, pauses on request, and less pressure when it struggles."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from crawler.content.reading import modified_at
from crawler.errors import UncheckedError
from crawler.live.sharing import SharedHost

MAX_WAIT = 60  # seconds of Retry-After or Crawl-delay that a crawl sits out
MAX_BACKOFF = 1.0
GIVE_UP_AFTER = 20  # requests in a row that got no answer, or a 429


class Pace:
    def __init__(self, connections: int, delay: float, host: SharedHost) -> None:
        self.delay = delay
        self.host = host
        self._slots = threading.Semaphore(connections)
        self._lock = threading.Lock()
        self._backoff = 0.0
        self._failures = 0
        self._paused = ""

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._slots:
            self._check()
            with self.host.turn(max(self.delay, self._backoff)):
                self._check()
                yield

    def _check(self) -> None:
        if self._paused:
            raise UncheckedError(self._paused)

    def answered(self) -> None:
        self._failures = 0
        self._backoff = self._backoff / 2 if self._backoff > 0.02 else 0

    def struggled(self, refused: bool) -> None:
        with self._lock:
            self._backoff = min(MAX_BACKOFF, max(0.05, self._backoff * 2))
            self._failures = self._failures + 1 if refused else 0
            if self._failures >= GIVE_UP_AFTER:
                self._paused = f"host paused: {GIVE_UP_AFTER} requests in a row failed"

    def honour(self, retry_after: str) -> bool:
        """Hold every request for as long as the host asks. Say whether it is worth asking again."""
        if retry_after.strip().isdecimal():
            seconds = float(retry_after)
        elif moment := modified_at(retry_after):
            seconds = (moment - datetime.now(UTC)).total_seconds()
        else:
            return False
        with self._lock:
            if seconds > MAX_WAIT:
                self._paused = f"host paused: it asks for a wait of more than {MAX_WAIT} s"
            else:
                self.host.hold(seconds)
        return seconds <= MAX_WAIT
