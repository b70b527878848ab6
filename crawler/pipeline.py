"""Fetch and read pages concurrently, but hand the results back in the order of asking.

That makes a crawl the same whatever order the responses arrive in.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from crawler.fetch import Fetcher, FetchResult
from crawler.parser_pool import PROCESSES

# How far the other connections may run ahead of one slow response.
WINDOW = 256
WINDOW_BYTES = 4 * 2**20  # of bodies. What is made of them is several times as large
# Waking a thread or a process costs about as much as reading a small page, so fetched pages go on in batches.
BATCH = 32
BATCH_BYTES = 2**18
GATHERING = 0.02  # seconds

Numbered = dict[int, FetchResult]


class FetchQueue:
    """URLs go in, and their results come out in the same order."""

    def __init__(self, fetcher: Fetcher, workers: int, waiting: Callable[[], None]) -> None:
        """`waiting` is called now and then while no answer comes. It may raise, to end the crawl."""
        self._while_waiting = waiting
        self._fetcher = fetcher
        self._workers = workers
        self._waiting: deque[str] = deque()
        self._to_fetch: SimpleQueue[tuple[int, str] | None] = SimpleQueue()
        self._to_read: SimpleQueue[tuple[int, FetchResult] | None] = SimpleQueue()
        self._done: SimpleQueue[Numbered | BaseException] = SimpleQueue()
        self._early: Numbered = {}
        self._started = self._gathered = self._given = 0
        self._gathering = threading.Lock()
        self._sizes: dict[int, int] = {}  # of what is fetched and not yet given
        self._held = 0  # their sum
        self._room = threading.Condition()
        self._closed = False
        self._threads = 0

    def __len__(self) -> int:
        return len(self._waiting) + self._started - self._given

    def put(self, url: str) -> None:
        self._waiting.append(url)

    def get(self) -> FetchResult:
        if not self._threads:
            # Threads cost more than one page does. But the main one must stay free to hear Ctrl-C.
            if len(self._waiting) == 1 and threading.current_thread() is not threading.main_thread():
                return self._fetcher.read([self._fetcher.fetch(self._waiting.pop())])[0]
            self._threads = self._workers + PROCESSES
            for loop in [self._fetch] * self._workers + [self._read] * PROCESSES:
                threading.Thread(target=self._reporting, args=[loop], daemon=True, name="webdelta-crawl").start()
        while self._waiting and self._started - self._given < WINDOW:
            self._started += 1
            self._to_fetch.put((self._started, self._waiting.popleft()))
        with self._room:
            self._held -= self._sizes.pop(self._given, 0)
            self._given += 1
            if self._held <= WINDOW_BYTES or self._given not in self._sizes:
                self._room.notify_all()
        while self._given not in self._early:
            if isinstance(done := self._next_done(), BaseException):
                raise done
            self._early |= done
        return self._early.pop(self._given)

    def close(self) -> None:
        with self._room:
            self._closed = True
            self._room.notify_all()
        for _ in range(self._threads):
            self._to_fetch.put(None)
            self._to_read.put(None)

    def _next_done(self) -> Numbered | BaseException:
        # On Windows, Ctrl-C cannot break into a wait.
        while True:
            with suppress(Empty):
                return self._done.get(timeout=0.25)
            self._while_waiting()

    def _reporting(self, loop: Callable[[], None]) -> None:
        try:
            loop()
        except BaseException as error:
            self._done.put(error)

    def _fetch(self) -> None:
        while (asked := self._to_fetch.get()) and self._wait_for_room(asked[0]):
            number, result = asked[0], self._fetcher.fetch(asked[1])
            if size := _size(result):
                with self._room:
                    self._sizes[number] = size
                    self._held += size
            self._to_read.put((number, result))

    def _wait_for_room(self, number: int) -> bool:
        """False once the crawl has ended. What is needed next never waits."""
        if self._held > WINDOW_BYTES:
            with self._room:
                self._room.wait_for(lambda: self._held <= WINDOW_BYTES or number <= self._given or self._closed)
        return not self._closed

    def _read(self) -> None:
        while (batch := self._gather()) and not self._closed:
            self._done.put(dict(zip(batch, self._fetcher.read(list(batch.values())), strict=True)))

    def _gather(self) -> Numbered:
        batch: Numbered = {}
        size = 0
        with self._gathering:
            while fetched := self._to_read.get():
                batch[fetched[0]] = fetched[1]
                size += _size(fetched[1])
                self._gathered += 1
                if len(batch) == 1 and self._to_read.empty() and self._started - self._gathered >= BATCH:
                    time.sleep(GATHERING)
                if self._to_read.empty() or len(batch) == BATCH or size >= BATCH_BYTES:
                    break
        return batch


def _size(result: FetchResult) -> int:
    return len(result.response.body) if result.response else 0
