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

from crawler.errors import UncheckedError
from crawler.records import Reading, Response

SECONDS = 30
MEMORY = 2 * 2**30
# A small crawl of small pages is read in this process: it would be over before another had started.
SMALL = 100_000
FEW = 50

Read = Callable[[str, Response], Reading]


class Readers:
    def __init__(self, read: Read) -> None:
        """`read` must pickle."""
        self._read = read
        self._count = itertools.count()
        self._idle: queue.LifoQueue[_Process] = queue.LifoQueue()
        self._all = [_Process(read) for _ in range(min(os.cpu_count() or 1, 4))]
        for process in self._all:
            self._idle.put(process)
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True, name="webdelta-readers").start()

    def read(self, url: str, response: Response) -> Reading:
        packed = response.body.startswith(b"\x1f\x8b") or b"%PDF" in response.body[:1024]
        if len(response.body) <= SMALL and not packed and next(self._count) < FEW:
            answer = _attempt(self._read, url, response)
        else:
            process = self._idle.get()
            try:
                answer = process.read(url, response)
            finally:
                self._idle.put(process)
        if isinstance(answer, str):
            raise UncheckedError(answer)
        return answer

    def close(self) -> None:
        self._closed.set()
        for process in self._all:
            process.closed = True
            process.stop()

    def _watch(self) -> None:
        while not self._closed.wait(0.25):
            for process in self._all:
                process.kill_if_late()


class _Process:
    """A plain subprocess: `multiprocessing` would run the caller's main script again."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self.closed = False
        self._child: subprocess.Popen[bytes] | None = None
        self._deadline = math.inf

    def read(self, url: str, response: Response) -> Reading | str:
        if self.closed:
            return "the crawl has ended"
        message: list[object] = [(url, response)]
        if self._child is None:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pipesize=2**18,
            )
            message.insert(0, self._read)
        child = self._child
        assert child.stdin and child.stdout
        self._deadline = time.monotonic() + SECONDS
        try:
            for part in message:
                pickle.dump(part, child.stdin)
            child.stdin.flush()
            answer: Reading | str = pickle.load(child.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            return f"could not be read within {SECONDS} s and {MEMORY // 2**30} GiB"
        finally:
            self._deadline = math.inf
        return answer

    def kill_if_late(self) -> None:
        if (child := self._child) and time.monotonic() > self._deadline:
            child.kill()

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()


def _attempt(read: Read, url: str, response: Response) -> Reading | str:
    try:
        return read(url, response)
    except UncheckedError as error:
        return str(error)
    except Exception as error:  # parsers raise all kinds on damaged input
        return f"could not be read: {type(error).__name__}: {str(error)[:200]}"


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
        pickle.dump(_attempt(read, *pickle.load(sys.stdin.buffer)), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
