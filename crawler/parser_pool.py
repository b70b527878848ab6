"""Read bodies in other processes, so that a page that hangs or crashes its parser costs only itself.

It is also quicker: parsing on the fetching threads takes twice the time, lost in handing over the GIL.
"""

import gc
import itertools
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

import psutil

from crawler import cores
from crawler.content.formats import OFFICE_SIGNATURES
from crawler.errors import CrawlEndedError, FetchError
from crawler.records import Response, Status

PROCESSES = min(os.cpu_count() or 1, 4)
SECONDS = 30
MEMORY = 2 * 2**30
# Small pages are read in this process until the others have started, which a small crawl would not wait for.
SMALL = 100_000
PAGES_BEFORE_PROCESSES = 50
# A process keeps the memory that a large page took, so one that has grown past this is replaced.
LARGE = 2**20
SWOLLEN = 100 * 2**20

Result = TypeVar("Result")
Read = Callable[[str, Response], Result]
Pages = list[tuple[str, Response]]


class ParserPool(Generic[Result]):
    """Processes that parse pages. Each answer is what `read` makes of a page, or a status that says why not."""

    def __init__(self, read: Read[Result], seconds: float | None = None) -> None:
        """`read` must pickle. `seconds` is its time limit, if not the usual one."""
        self._read = read
        self._seconds = seconds or SECONDS
        self._count = itertools.count()
        self.started = 0
        self._idle: queue.LifoQueue[_Process[Result]] = queue.LifoQueue()
        self._all = [_Process(read, self._seconds) for _ in range(PROCESSES)]
        for process in self._all:
            self._idle.put(process)
        self._closed = threading.Event()
        self._watched = threading.Lock()  # taken once there is a process to watch

    def read(self, pages: Pages) -> list[Result | Status]:
        """Small pages go together. Any other has the time limit to itself."""
        are_small = [_is_small(response.body) for _, response in pages]
        small = list(itertools.compress(pages, are_small))
        if PAGES_BEFORE_PROCESSES in [next(self._count) for _ in small]:
            for _ in self._all:
                threading.Thread(target=self._start_one, daemon=True, name="webdelta-parsers").start()
        here = self.started < PROCESSES or not small
        answers = iter([_attempt(self._read, *page) for page in small] if here else self._elsewhere(small))
        return [
            next(answers) if is_small else self._elsewhere([page])[0]
            for page, is_small in zip(pages, are_small, strict=True)
        ]

    def close(self) -> None:
        self._closed.set()
        for process in self._all:
            process.closed = True
            process.stop()

    def _start_one(self) -> None:
        self._elsewhere([])  # its answer comes once the process has done its imports
        self.started += 1

    def _elsewhere(self, pages: Pages) -> list[Result | Status]:
        if self._watched.acquire(blocking=False):
            threading.Thread(target=self._watch, daemon=True, name="webdelta-parsers").start()
        process = self._idle.get()
        try:
            answers = process.read(pages)
        finally:
            self._idle.put(process)
        if answers:
            return answers
        if len(pages) == 1:
            return [_unreadable(f"could not be read within {self._seconds:g} s and {MEMORY // 2**30} GiB")]
        return [self._elsewhere([page])[0] for page in pages]

    def _watch(self) -> None:
        while not self._closed.wait(0.25):
            for process in self._all:
                process.kill_if_over_limits()


class _Process(Generic[Result]):
    """A plain subprocess: `multiprocessing` would run the caller's main script again."""

    def __init__(self, read: Read[Result], seconds: float) -> None:
        self._read = read
        self._seconds = seconds
        self.closed = False
        self._child: subprocess.Popen[bytes] | None = None
        self._deadline = math.inf

    def read(self, pages: Pages) -> list[Result | Status] | None:
        """None if the process died of one of them."""
        if self.closed:
            return [Status.of_error(CrawlEndedError())] * len(pages)
        message: list[object] = [pages]
        if self._child is None:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pipesize=2**18,
            )
            cores.set_free(self._child.pid)
            message.insert(0, self._read)
        child = self._child
        assert child.stdin and child.stdout
        self._deadline = time.monotonic() + self._seconds
        try:
            for part in message:
                pickle.dump(part, child.stdin)
            child.stdin.flush()
            answers: list[Result | Status] = pickle.load(child.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            return None
        finally:
            self._deadline = math.inf
        if any(len(response.body) > LARGE for _, response in pages) and _resident(child.pid) > SWOLLEN:
            self.stop()
        return answers

    def kill_if_over_limits(self) -> None:
        child, left = self._child, self._deadline - time.monotonic()
        if child and (left < 0 or (left < self._seconds - 0.5 and _resident(child.pid) > MEMORY)):
            child.kill()

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()


def _resident(pid: int) -> int:
    """Only Linux holds a process to its limit. On Windows, a virtual environment's Python is a launcher's child."""
    try:
        process = psutil.Process(pid)
        return sum(one.memory_info().rss for one in (process, *process.children()))
    except psutil.Error:
        return 0


def _is_small(body: bytes) -> bool:
    packed = body.startswith((b"\x1f\x8b", *OFFICE_SIGNATURES)) or b"%PDF" in body[:1024]
    return len(body) <= SMALL and not packed


def _attempt(read: Read[Result], url: str, response: Response) -> Result | Status:
    try:
        return read(url, response)
    except FetchError as error:
        return Status.of_error(error)
    except Exception as error:  # parsers raise all kinds on damaged input
        return _unreadable(f"could not be read: {type(error).__name__}: {str(error)[:200]}")


def _unreadable(reason: str) -> Status:
    return Status("unknown", "unreadable", reason=reason)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    gc.set_threshold(100_000)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    read = pickle.load(sys.stdin.buffer)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pickle.dump([_attempt(read, *page) for page in pickle.load(sys.stdin.buffer)], answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
