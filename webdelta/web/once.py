"""What a form has already done, so that sending it again, by a double click or a reload, does not do it twice."""

import threading
from collections.abc import Callable

REMEMBERED = 1000  # forms


class Once:
    """Each form that makes something carries a token of its own."""

    def __init__(self) -> None:
        self._results: dict[str, str] = {}
        self._lock = threading.Lock()

    def do(self, token: str, work: Callable[[], str]) -> str:
        """What `work` gave the first time."""
        with self._lock:
            if not token:
                return work()
            if token not in self._results:
                self._results[token] = work()
            if len(self._results) > REMEMBERED:
                del self._results[next(iter(self._results))]
            return self._results[token]
