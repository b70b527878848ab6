"""One watch's turn, in a process of its own: its memory goes with it, and a crash costs only that watch.

It writes its log to standard output as lines of JSON, and stops when its standard input closes.
"""

import gc
import json
import logging
import os
import signal
import sys
import threading
from contextlib import closing, suppress
from datetime import timedelta
from enum import IntEnum

from graphstore.errors import BusyError, DatabaseError, NotFoundError
from webdelta.keeping.server import Server
from webdelta.progress import no_progress
from webdelta.watch.timetable import utc_now

log = logging.getLogger("webdelta")


class Outcome(IntEnum):
    """Its exit status. Any other is a crash."""

    DONE = 0
    FAILED = 10  # and that is recorded
    BUSY = 11
    NO_DATABASE = 12
    STOPPED = 13


def work(home: str, name: str, once: bool, only_notices: bool, ahead: float, crash: str) -> Outcome:
    """`ahead` is how far the worker's clock is from the machine's. With `crash`, only record that one."""
    from webdelta.worker.turn import turn  # the worker needs none of the crawler

    server = Server(home)
    try:
        with (
            closing(server.connect(name)) as db,
            turn(db, name, server.home, no_progress, lambda: utc_now() + timedelta(seconds=ahead)) as mine,
        ):
            if only_notices and not crash:
                mine.finish(patient=not once)
                return Outcome.DONE
            if not crash:
                return Outcome.DONE if mine.scheduled(once) else Outcome.FAILED
            mine.fail(crash)
            mine.finish()
            return Outcome.FAILED
    except (BusyError, NotFoundError) as error:
        log.info("%s", error)
        return Outcome.BUSY
    except DatabaseError as error:
        log.warning("%s", error)
        return Outcome.NO_DATABASE


class _ToWorker(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            print(json.dumps([record.levelno, self.format(record)]), flush=True)


def _interrupt(*_: object) -> None:
    # Once only, so that the cleaning up is not cut short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _end_with_worker(pipe: int) -> None:
    os.read(pipe, 1)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGTERM)  # there, os.kill ends a process without running its handler
    else:
        os.kill(os.getpid(), signal.SIGTERM)


def _take_stdin() -> int:
    """On Windows, a read that waits on standard input blocks whatever else touches it, such as loading a library."""
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def main() -> int:
    gc.set_threshold(100_000)
    log.setLevel(logging.INFO)
    log.addHandler(_ToWorker())
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _interrupt)
        threading.Thread(target=_end_with_worker, args=[_take_stdin()], daemon=True).start()
        return work(**json.loads(sys.argv[1]))
    except KeyboardInterrupt:
        return Outcome.STOPPED
    except Exception:
        log.exception("This is a bug in webdelta.")
        return 1


if __name__ == "__main__":
    os._exit(main())
