"""Politeness to one host: few connections, pauses on request, and less pressure when it struggles."""

import hashlib
import json
import os
import struct
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout, lock_descriptor, unlock_descriptor

from crawler.errors import CrawlEndedError, FetchError
from crawler.headers import retry_after

# In seconds.
POLL = 0.005
KEEP_LOCK_FOR = 0.5  # a crawl that is alone keeps a connection's lock, which spares a fifth of a request's cost
HOST_LOCK_TIMEOUT = 600  # while other crawls keep every connection, as a suspended process would
CROWDED_FOR = 2  # after another crawl's request, connections are not kept open
ROBOTS_MAX_AGE = 60  # of one watch's robots.txt that serves the others

MIN_REQUESTS_TO_KEEP = 3  # before that, keeping a lock is not worth its timer

_STATE = struct.Struct("ddq")  # when the last request began, the pause that it asked for, and whose it was

MAX_WAIT = 60  # seconds of Retry-After or Crawl-delay that a crawl sits out
MAX_BACKOFF = 1.0
GIVE_UP_AFTER = 20  # requests in a row that got no answer, or a 429


class SharedHost:
    """One host's connections and pauses, shared through lock files by all crawls on this machine."""

    def __init__(self, folder: Path, host: str, connections: int, ended: threading.Event) -> None:
        self._stem = _stem(folder, host)
        self._connections = connections
        self._ended = ended
        self._id = int.from_bytes(os.urandom(7))
        self._in_line = threading.Lock()
        self._files: dict[str, int] = {}
        self._taken: dict[int, float] = {}  # by file, since when
        self._idle: list[int] = []  # of those, the connections that no request is using
        self._timer: threading.Timer | None = None
        self._met = -float("inf")
        self._begun = False
        self._requests = 0
        self._hold_until = 0.0

    @property
    def crowded(self) -> bool:
        return time.monotonic() - self._met < CROWDED_FOR

    @contextmanager
    def slot(self, delay: float) -> Iterator[None]:
        """Wait for a connection. The first in line gets the next, so a busy crawl cannot starve the others."""
        slot = self._an_idle_one() if not delay and time.time() >= self._hold_until else None
        try:
            slot = self._wait_in_line(delay) if slot is None else slot
            yield
        finally:
            self._requests += 1
            self._leave(slot, keep=not delay and not self.crowded and self._requests > MIN_REQUESTS_TO_KEEP)

    def hold(self, seconds: float) -> None:
        """The host asks for a pause. The others learn of it while this crawl waits first in line."""
        self._hold_until = max(self._hold_until, time.time() + seconds)

    def close(self) -> None:
        """Give back the open files, unless a request still uses them. A later request opens them again."""
        self._give_back()
        if self._in_line.acquire(blocking=False):  # or else whoever is in line closes them on leaving
            while self._files and not self._taken:
                os.close(self._files.popitem()[1])
            self._in_line.release()

    def _an_idle_one(self) -> int | None:
        """Most requests pass only here and in `_leave`. A lock in either would have the threads queue for it."""
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _wait_in_line(self, delay: float) -> int:
        with self._in_line:
            deadline = time.monotonic() + HOST_LOCK_TIMEOUT
            line = self._first_free(["line"], deadline)
            try:
                slot = self._first_free(map(str, range(self._connections)), deadline)
                try:
                    self._keep_pace(line, delay)
                except BaseException:
                    self._release(slot)
                    raise
                return slot
            finally:
                self._release(line)

    def _leave(self, slot: int | None, keep: bool) -> None:
        if slot is not None and keep and time.monotonic() - self._taken[slot] < KEEP_LOCK_FOR:
            self._idle.append(slot)
            if self._timer is None:
                self._timer = timer = threading.Timer(KEEP_LOCK_FOR, self._give_back)
                timer.daemon = True
                timer.start()
        elif slot is not None:
            self._release(slot)
        if self._ended.is_set():
            self.close()

    def _give_back(self) -> None:
        self._timer = None
        while (slot := self._an_idle_one()) is not None:
            self._release(slot)

    def _first_free(self, names: Iterable[str], deadline: float) -> int:
        names = list(names)
        while True:
            for file in map(self._file, names):
                if file not in self._taken:
                    if lock_descriptor(file, blocking=False):
                        self._taken[file] = time.monotonic()
                        return file
                    self._met = time.monotonic()
            if time.monotonic() > deadline:
                raise FetchError("host_paused", "host paused: other watches keep all of its connections")
            self._give_back()
            self._pause(POLL)

    def _release(self, file: int) -> None:
        unlock_descriptor(file)
        del self._taken[file]

    def _keep_pace(self, line: int, delay: float) -> None:
        os.lseek(line, 0, os.SEEK_SET)
        began, pause, whose = _STATE.unpack(os.read(line, _STATE.size).ljust(_STATE.size, b"\0"))
        now = time.time()
        # A clock that was put back must not make the wait longer than was asked.
        since = max(now - began, 0)
        wait = max(delay - since, pause - since, self._hold_until - now)
        while wait > 0:
            self._pause(wait)
            wait = self._hold_until - time.time()
        if whose != self._id and self._begun:  # before that, it may be a crawl that has just ended
            self._met = time.monotonic()
        self._begun = True
        os.lseek(line, 0, os.SEEK_SET)
        os.write(line, _STATE.pack(time.time(), delay, self._id))

    def _file(self, name: str) -> int:
        if name not in self._files:
            flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
            self._files[name] = os.open(f"{self._stem}.{name}", flags, 0o600)
        return self._files[name]

    def _pause(self, seconds: float) -> None:
        if self._ended.wait(seconds):
            raise CrawlEndedError


class Throttle:
    """Limits one crawl's requests to one host, and backs off when the host struggles."""

    def __init__(self, connections: int, delay: float, host: SharedHost) -> None:
        self.delay = delay
        self.host = host
        self._slots = threading.Semaphore(connections)
        self._lock = threading.Lock()
        self._backoff = 0.0
        self._failures = 0
        self._paused = ""

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._slots:
            self._check()
            with self.host.slot(max(self.delay, self._backoff)):
                self._check()
                yield

    def _check(self) -> None:
        if self._paused:
            raise FetchError("host_paused", self._paused)

    def answered(self) -> None:
        self._failures = 0
        self._backoff = self._backoff / 2 if self._backoff > 0.02 else 0

    def struggled(self, refused: bool) -> None:
        with self._lock:
            self._backoff = min(MAX_BACKOFF, max(0.05, self._backoff * 2))
            self._failures = self._failures + 1 if refused else 0
            if self._failures >= GIVE_UP_AFTER:
                self._paused = f"host paused: {GIVE_UP_AFTER} requests in a row failed"

    def hold_as_asked(self, header: str) -> bool:
        """Hold every request for as long as a Retry-After header asks. Say whether it is worth asking again."""
        seconds = retry_after(header)
        if seconds is None:
            return False
        with self._lock:
            if seconds > MAX_WAIT:
                self._paused = f"host paused: it asks for a wait of more than {MAX_WAIT} s"
            else:
                self.host.hold(seconds)
        return seconds <= MAX_WAIT


def shared_robots(folder: Path, key: str, watch: str, fetch: Callable[[], bytes]) -> bytes:
    """A robots.txt that another watch has just fetched, or else what `fetch` gives.

    A copy serves each watch once, so no watch takes two snapshots by the same one.
    """
    stem = _stem(folder, key)
    copy = Path(f"{stem}.robots")
    if (body := _take_copy(copy, watch)) is not None:
        return body
    with suppress(Timeout), FileLock(f"{stem}.fetching", timeout=ROBOTS_MAX_AGE):
        if (body := _take_copy(copy, watch)) is None:
            body = fetch()
            copy.write_text(f"{json.dumps([time.time(), body.decode('latin-1')])}\n{watch}\n", "ascii")
        return body
    return fetch()


def _take_copy(copy: Path, watch: str) -> bytes | None:
    """The file has a line of JSON, and then one for each watch that it has served. A half-written one is no copy."""
    with suppress(OSError, ValueError), open(copy, "a+b", buffering=0) as file:
        file.seek(0)
        first, *served = file.read().splitlines()
        fetched_at, text = json.loads(first)
        if 0 <= time.time() - fetched_at < ROBOTS_MAX_AGE and watch.encode() not in served:
            file.write(f"{watch}\n".encode())
            return str(text).encode("latin-1")
    return None


def _stem(folder: Path, key: str) -> Path:
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
    return folder / hashlib.sha256(key.encode()).hexdigest()[:24]
