"""One watch's run, in a process of its own: its memory goes with it, and a crash costs only that watch.

It writes its log to standard output as lines of JSON, and stops when its standard input closes.
"""

import json
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime, timedelta
from enum import IntEnum
from types import FrameType

from graphstore.errors import BusyError, DatabaseError, NotFoundError
from graphstore.interrupts import interruption
from webdelta import memory
from webdelta.progress import no_progress
from webdelta.storage.server import Server
from webdelta.watch.schedule import utc_now

STOP_TIMEOUT = 20  # seconds, with a job that has been told to stop
SIGN_OF_LIFE = 1  # seconds

log = logging.getLogger("webdelta")


class Outcome(IntEnum):
    """Its exit status. Any other is a crash."""

    DONE = 0
    FAILED = 10  # and that is recorded
    BUSY = 11
    NO_DATABASE = 12
    STOPPED = 13
    AGAIN = 14  # it was not begun, in a process with others that crashed
    ALONE = 15  # it may be why that crashed, and so is to have one of its own


_current = threading.local()
_writing = threading.Lock()


def work(home: str, name: str, once: bool, only_notices: bool, ahead: float, crash: str) -> Outcome:
    """`ahead` is how far the worker's clock is from the machine's. With `crash`, only record that one."""
    from webdelta.worker.watch_run import open_run

    def clock() -> datetime:
        return utc_now() + timedelta(seconds=ahead)

    server = Server(home)
    try:
        with (
            closing(server.connect(name)) as db,
            open_run(db, name, server.home, no_progress, clock, scheduled=not (only_notices or crash)) as mine,
        ):
            threading.Thread(target=_report_progress, args=[name, lambda: mine.active_at], daemon=True).start()
            if only_notices and not crash:
                mine.finish(patient=not once)
                return Outcome.DONE
            if not crash:
                return Outcome.DONE if mine.scheduled(once) else Outcome.FAILED
            mine.fail(crash)
            mine.finish()
            return Outcome.FAILED
    except (BusyError, NotFoundError, DatabaseError) as error:
        return outcome_of(error)


def _report_progress(name: str, active_at: Callable[[], float]) -> None:
    """The worker ends a job from which it hears nothing."""
    while True:
        before = active_at()
        time.sleep(SIGN_OF_LIFE)
        if active_at() > before:
            report(name)


def outcome_of(error: Exception) -> Outcome:
    is_busy = isinstance(error, BusyError | NotFoundError)
    log.log(logging.INFO if is_busy else logging.WARNING, "%s", error)
    return Outcome.BUSY if is_busy else Outcome.NO_DATABASE


def log_as(name: str) -> None:
    """What this thread logs from now on is about that watch."""
    _current.name = name


def begin() -> None:
    """Tell the worker that this thread's watch is now being worked on."""
    report(_current.name)


def report(name: str, level: int = 0, text: str = "", outcome: Outcome | None = None) -> None:
    with suppress(OSError), _writing:
        print(json.dumps([name, level, text, outcome]), flush=True)


class _ToWorker(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        report(getattr(_current, "name", ""), record.levelno, self.format(record))


def _interrupt(_: int, frame: FrameType | None) -> None:
    # Once only, so that the cleaning up is not cut short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise interruption(frame)


def _end_with_worker(pipe: int) -> None:
    os.read(pipe, 1)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGTERM)  # there, os.kill ends a process without running its handler
    else:
        os.kill(os.getpid(), signal.SIGTERM)
    # A worker that has died cannot kill a job that goes on, which would renew its lease for as long as it lived.
    time.sleep(STOP_TIMEOUT)
    os._exit(Outcome.STOPPED)


def _take_stdin() -> int:
    """On Windows, a read that waits on standard input blocks whatever else touches it, such as loading a library."""
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def _one_run(orders: int) -> Outcome:
    threading.Thread(target=_end_with_worker, args=[orders], daemon=True).start()
    order = json.loads(sys.argv[1])
    log_as(order["name"])
    begin()
    return work(**order)


def main(serve: Callable[[int], Outcome]) -> int:
    """`serve` is given what was standard input."""
    memory.after_imports()
    log.setLevel(logging.INFO)
    log.addHandler(_ToWorker())
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _interrupt)
        return serve(_take_stdin())
    except DatabaseError as error:
        return outcome_of(error)
    except KeyboardInterrupt:
        return Outcome.STOPPED
    except Exception:
        log.exception("This is a bug in webdelta.")
        return 1


if __name__ == "__main__":
    os._exit(main(_one_run))
