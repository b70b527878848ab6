"""Small watches run side by side, and do each step in the database together, as one statement or transaction."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from graphstore.errors import DatabaseUnreachableError

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Group:
    """Plain locks wake their threads one after another. With events, all would fight for the interpreter at once."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self.result: Any = None
        self.error: BaseException | None = None
        self.has_room, self.is_running = threading.Lock(), threading.Lock()
        self.has_room.acquire()
        self.is_running.acquire()


class Gatherer:
    """Runs a step once for the items of several threads: when there are `most`, or none has come for `seconds`."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most = most
        self._seconds = seconds
        self._lock = threading.Lock()
        self._open: dict[Hashable, _Group] = {}

    def run(self, step: Callable[[list[Item]], Result], item: Item, key: Hashable = None) -> Result:
        """Give the step's result for the whole group. Those with the same `key`, or else the same step, go together.

        A step that fails must have done nothing. Each thread then tries it alone, so only the one at fault fails.
        """
        if self._most == 1:
            return step([item])
        key = key or step
        with self._lock:
            group = self._open.get(key) or self._open.setdefault(key, _Group())
            group.items.append(item)
            is_first = len(group.items) == 1
            if len(group.items) == self._most:
                del self._open[key]
                group.has_room.release()
        if is_first:
            self._lead(key, group, step)
        with group.is_running:
            pass
        if group.error is None:
            result: Result = group.result
            return result
        if len(group.items) == 1 or isinstance(group.error, DatabaseUnreachableError):
            raise group.error
        return step([item])

    def _lead(self, key: Hashable, group: _Group, step: Callable[[list[Any]], object]) -> None:
        size = 0
        while size < len(group.items) < self._most:
            size = len(group.items)
            group.has_room.acquire(timeout=self._seconds)
        with self._lock:
            if self._open.get(key) is group:
                del self._open[key]
        try:
            group.result = step(group.items)
        except BaseException as error:
            group.error = error
        group.is_running.release()


ALONE = Gatherer(1, 0)
