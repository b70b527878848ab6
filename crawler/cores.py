"""On Linux, keep the threads of a crawl on one core.

They cannot run Python side by side anyway, and handing the interpreter from core to core costs a third of a request.
"""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil


def _allowed() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


_ALL = _allowed()


@contextmanager
def on_one_core(choice: int | None = None) -> Iterator[None]:
    """The calling thread meanwhile, and what it starts. Without a `choice`, that is the core that it is on."""
    if len(before := _allowed()) < 2:
        yield
        return
    if choice is not None:
        _allow(0, [before[choice % len(before)]])
    else:
        with suppress(psutil.Error):
            _allow(0, [psutil.Process(threading.get_native_id()).cpu_num()])
    try:
        yield
    finally:
        _allow(0, before)


def set_free(pid: int) -> None:
    """Let a process that such a thread has started use every core."""
    _allow(pid, _ALL)


def _allow(pid: int, cores: Sequence[int]) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setaffinity(pid, cores)
