"""How many of the watches that run side by side in one process may be at work at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

OF_ONE_HOST = 4  # crawls at a time, so that a slow host cannot take every slot


class _Semaphore(SimpleQueue[None]):
    """With hundreds of threads, this costs a fraction of what the standard one does."""

    def __init__(self, count: int) -> None:
        for _ in range(count):
            self.put(None)

    def __enter__(self) -> None:
        self.get()

    def __exit__(self, *_: object) -> None:
        self.put(None)


class Slots:
    """Up to `limit` watches crawl, and as many compare or send notices. None holds a slot while it waits for others."""

    def __init__(self, limit: int = 1) -> None:
        self._crawling = _Semaphore(limit)
        self._finishing = _Semaphore(limit)
        self._by_host: dict[str, _Semaphore] = {}

    @contextmanager
    def crawl(self, host: str) -> Iterator[None]:
        with self._by_host.setdefault(host, _Semaphore(OF_ONE_HOST)), self._crawling:
            yield

    def after_crawl(self) -> _Semaphore:
        return self._finishing
