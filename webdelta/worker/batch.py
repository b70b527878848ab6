"""The turns of many small watches, in one process that stays while there are more.

It reads lines of JSON, each with some names, and stops when its standard input closes. Beside its log it writes a
line as it begins a watch, and one with the outcome.
"""

import json
import logging
import os
import sys
import threading
import time
from collections import Counter, deque
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from queue import Empty, SimpleQueue

from crawler.live.downloader import SharedHostState
from cypher.parser import parse
from graphstore import scheduler
from graphstore.errors import BusyError, DatabaseError, NotFoundError
from graphstore.records import State
from graphstore.sweeping import Last, Leases, Unchanged
from webdelta.diff.replay import ignoring
from webdelta.progress import no_progress
from webdelta.render.text.listings import snapshot_line
from webdelta.snapshot import sources
from webdelta.snapshot.glancing import Remembering, glance
from webdelta.snapshot.run import SnapshotRequest
from webdelta.storage.server import Server
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import Timetable, hosts_of, utc_now
from webdelta.watch.secrets import Secrets
from webdelta.worker import child
from webdelta.worker.child import Outcome
from webdelta.worker.watch_run import WatchRun
from webdelta_errors import WebdeltaError

BATCH = 100
GATHERING = 0.5  # seconds for which an unchanged snapshot waits for others
OF_ONE_HOST = 4  # watches at a time, so that a slow host cannot take every thread

log = logging.getLogger("webdelta")


@dataclass
class _Task:
    name: str
    state: State | None = None  # with `last`, if a glance may do
    last: Last | None = None
    host: str = ""
    only_finish: bool = False


class BatchWorker:
    def __init__(self, home: str, once: bool, threads: int, numbered: bool) -> None:
        self._server = Server(home)
        self._db = self._server.connect("")
        self._leases = Leases(self._db)
        self._secrets = Secrets(self._server.home)
        self._once = once
        self._numbered = numbered
        self._ahead = timedelta()
        self._waiting: deque[_Task] = deque()
        self._running = Counter[str]()
        self._turn = threading.Condition()
        self._unchanged: SimpleQueue[tuple[Unchanged, bool]] = SimpleQueue()
        for loop in (self._publish, *[self._work] * threads):
            threading.Thread(target=loop, daemon=True, name="webdelta-sweep").start()

    def add(self, names: list[str], ahead: float) -> None:
        self._ahead, tasks = timedelta(seconds=ahead), {name: _Task(name) for name in names}
        claimed = self._leases.claim(names)
        lasts, idle = self._leases.last(claimed), []
        for state in scheduler.states(self._db, claimed):
            task, timetable = tasks[state.name], Timetable(state)
            task.host = hosts_of(state.query)[0]
            wrong_clock = timetable.future_run(self._now()) or timetable.has_leapt(self._now())
            if state.trouble or state.unsettled or wrong_clock or timetable.notices_due(self._now(), self._once):
                continue
            if timetable.due(self._now(), self._once):
                task.state, task.last = state, lasts.get(state.name)
            else:
                idle.append(tasks.pop(state.name).name)  # another worker was quicker
        self._leases.release(idle)
        for name in idle:
            child.report(name, outcome=Outcome.DONE)
        self._queue(*tasks.values())

    def close(self) -> None:
        self._leases.close()

    def _now(self) -> datetime:
        return utc_now() + self._ahead

    def _queue(self, *tasks: _Task) -> None:
        with self._turn:
            self._waiting += tasks
            self._turn.notify(len(tasks))

    def _work(self) -> None:
        def ready() -> _Task | None:
            return next((task for task in self._waiting if self._running[task.host] < OF_ONE_HOST), None)

        while True:
            with self._turn:
                task = self._turn.wait_for(ready)
                assert task
                self._waiting.remove(task)
                self._running[task.host] += 1
            child.begin(task.name)
            try:
                outcome = self._do(task)
            except (BusyError, NotFoundError, DatabaseError) as error:
                outcome = child.outcome_of(error)
            except Exception:
                log.exception("This is a bug in webdelta.")
                outcome = Outcome.ALONE
            if outcome is not None:
                with suppress(DatabaseError):
                    self._leases.release([task.name] * self._leases.holds(task.name))
                child.report(task.name, outcome=outcome)
            with self._turn:
                self._running[task.host] -= 1
                self._turn.notify()

    def _do(self, task: _Task) -> Outcome | None:
        """None while its snapshot waits to be published with others."""
        if not task.state or not task.last:
            return self._whole_turn(task)
        policy = QueryPolicy(ignoring(parse(task.state.query), task.last.snapshot.fresh_params))
        commons, now = SharedHostState(self._server.home / "hosts", task.name), self._now()
        try:
            with sources.live(policy, self._secrets, commons) as (live, _):
                source = Remembering(live)
                if (found := glance(self._leases.of(task.name), source, policy, task.last, now)) is None:
                    source.repeat = True
                    return self._whole_turn(task, source)
        except (BusyError, NotFoundError, DatabaseError):
            raise
        except (WebdeltaError, OSError):
            return self._whole_turn(task)  # which records the failure
        slot = Timetable(task.state).slot(now, spread=not self._once)
        numbered = self._numbered or task.last.always_numbered
        self._unchanged.put((Unchanged(task.name, *found, slot, numbered), bool(policy.query.settings.keep)))
        return None

    def _whole_turn(self, task: _Task, source: Remembering | None = None) -> Outcome:
        with self._leases.hand_over(task.name).held() as lease:
            mine = WatchRun(lease, self._secrets, no_progress, self._now)
            if task.only_finish:
                mine.finish(patient=not self._once)
                return Outcome.DONE
            order = SnapshotRequest(scheduled=True, source=source, numbered=self._numbered)
            return Outcome.DONE if mine.scheduled(self._once, order, spread=not self._once) else Outcome.FAILED

    def _publish(self) -> None:
        while True:
            batch, deadline = [self._unchanged.get()], time.monotonic() + GATHERING
            with suppress(Empty):
                while len(batch) < BATCH:
                    batch.append(self._unchanged.get(timeout=max(deadline - time.monotonic(), 0)))
            to_prune = {one.watch for one, prunes in batch if prunes}
            try:
                published = self._leases.publish([one for one, _ in batch], self._now(), to_prune)
            except Exception as error:
                log.warning("%s", error)
                os._exit(Outcome.NO_DATABASE)
            for one, prunes in batch:
                if one.watch in published:
                    child.report(one.watch, logging.INFO, snapshot_line(one.watch, one.snapshot))
                if prunes:
                    self._queue(_Task(one.watch, host=one.watch, only_finish=True))
                else:
                    child.report(one.watch, outcome=Outcome.DONE if one.watch in published else Outcome.BUSY)


def _serve(orders: int) -> Outcome:
    with closing(BatchWorker(**json.loads(sys.argv[1]))) as sweep, open(orders, "rb") as lines:
        for line in lines:
            sweep.add(*json.loads(line))
    return Outcome.STOPPED


if __name__ == "__main__":
    os._exit(child.main(_serve))
