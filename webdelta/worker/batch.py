"""The runs of many small watches, each on a thread of one process that stays while there are more.

It reads lines of JSON, each with some names, and stops when its standard input closes. Beside its log it writes a
line as it begins a watch, and one with the outcome.
"""

import gc
import json
import logging
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime, timedelta

from crawler.cores import on_one_core
from graphstore import lease
from graphstore.errors import BusyError, DatabaseError, NotFoundError
from graphstore.gatherer import Gatherer
from graphstore.lease import Lease
from webdelta.progress import no_progress
from webdelta.snapshot.slots import Slots
from webdelta.storage.server import Server
from webdelta.watch.schedule import utc_now
from webdelta.watch.secrets import Secrets
from webdelta.worker import child
from webdelta.worker.child import Outcome
from webdelta.worker.watch_run import WatchRun

GROUP = 50  # watches in one transaction
GATHERING = 0.05  # seconds for which a watch waits for others to come to its step
SWITCH_INTERVAL = 0.05  # seconds. Each thread that waits for the interpreter wakes this often, and there are hundreds
COLLECTING = 20_000, 2, 2  # thresholds. Each watch leaves cycles behind, and outlives a few collections
MAX_THREADS = 20_000  # more than a worker ever hands out

log = logging.getLogger("webdelta")


class _ReportedSlots(Slots):
    @contextmanager
    def crawl(self, host: str) -> Iterator[None]:
        with super().crawl(host):
            child.begin()
            yield


class BatchWorker:
    """Runs each watch as a process of its own would. Only their transactions are shared."""

    def __init__(self, home: str, once: bool, threads: int) -> None:
        server = Server(home)
        self._db = server.connect("")
        self._secrets = Secrets(server.home)
        self._once = once
        self._gatherer = Gatherer(GROUP, GATHERING)
        self._slots = _ReportedSlots(threads)
        self._leases: dict[str, Lease] = {}
        self._threads = ThreadPoolExecutor(MAX_THREADS, "webdelta-watch")
        self._closed = threading.Event()
        lease.keep_alive(lambda: list(self._leases.values()), self._closed)

    def add(self, names: list[str], ahead: float) -> None:
        """`ahead` is how far the worker's clock is from the machine's."""
        for name in names:
            self._threads.submit(self._report, name, ahead)

    def close(self) -> None:
        self._closed.set()
        if leases := list(self._leases.values()):
            lease.release(leases)

    def _report(self, name: str, ahead: float) -> None:
        child.log_as(name)
        try:
            outcome = self._run(name, timedelta(seconds=ahead))
        except (BusyError, NotFoundError, DatabaseError) as error:
            outcome = child.outcome_of(error)
        except Exception:
            log.exception("This is a bug in webdelta.")
            outcome = Outcome.ALONE
        del self._leases[name]
        child.report(name, outcome=outcome)

    def _run(self, name: str, ahead: timedelta) -> Outcome:
        def clock() -> datetime:
            return utc_now() + ahead

        self._leases[name] = own = Lease(self._db, name, stoppable=True, gatherer=self._gatherer)
        with own.held(renewed=False):
            run = WatchRun(own, self._secrets, no_progress, clock, self._slots)
            return Outcome.DONE if run.scheduled(self._once, spread=not self._once) else Outcome.FAILED


def _serve(orders: int) -> Outcome:
    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.freeze()
    gc.set_threshold(*COLLECTING)
    order = json.loads(sys.argv[1])
    with on_one_core(order.pop("core")), closing(BatchWorker(**order)) as worker, open(orders, "rb") as lines:
        for line in lines:
            worker.add(*json.loads(line))
    return Outcome.STOPPED


if __name__ == "__main__":
    os._exit(child.main(_serve))
