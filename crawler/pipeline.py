"""Check URLs concurrently, but hand the results back in the order of asking.

That makes a crawl the same whatever order the responses arrive in.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from crawler.checking import Check

# How far the other connections may run ahead of one slow response.
WINDOW = 256
WINDOW_BYTES = 16 * 2**20


class Pipeline:
    def __init__(self, check: Callable[[str], Check], workers: int) -> None:
        self._check = check
        self._pool = ThreadPoolExecutor(workers, "webdelta-crawl")
        self._waiting: deque[str] = deque()
        self._running: deque[Future[Check]] = deque()
        self._least = workers
        self._typical_size = float(WINDOW_BYTES)

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    def put(self, url: str) -> None:
        self._waiting.append(url)

    def get(self) -> Check:
        window = min(WINDOW, self._least + int(WINDOW_BYTES / (self._typical_size + 1)))
        while self._waiting and len(self._running) < window:
            self._running.append(self._pool.submit(self._check, self._waiting.popleft()))
        check = self._running.popleft().result()
        size = len(check.response.body) if check.response else 0
        self._typical_size = max(size, 0.8 * self._typical_size)
        return check

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
