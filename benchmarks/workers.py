"""Three workers on 50 watches, an idle worker, and a simulated year."""

import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import psutil
from harness import bench
from made_site import MadeSite

from tests.support.inbox import eventually
from webdelta import Tracker
from webdelta.worker.scheduler import Worker


@contextmanager
def workers(count):
    command = [sys.executable, "-m", "webdelta", "run"]
    started = [psutil.Popen(command, stderr=subprocess.DEVNULL) for _ in range(count)]
    try:
        yield started
    finally:
        for process in started:
            process.terminate()
        assert [process.wait(60) for process in started] == [0] * count


def shared(b, tracker, url):
    for n in range(1, 51):
        tracker.add(f"w{n}", f"{url}{n}.html", depth=0, every="1 day")
    with workers(3) as (idle, *_):
        eventually(lambda: all(watch.published for watch in tracker.watches()), 600)
        eventually(lambda: not idle.children())
        before = sum(idle.cpu_times()[:4])
        time.sleep(60)
        b.report("an idle worker with 50 watches: share of a core", (sum(idle.cpu_times()[:4]) - before) / 0.6, "%", 1)
        b.report("  memory", idle.memory_info().rss / 1e6, "MB", 150)
    asked = Counter(path for _, path in b.requests())
    wrong = sum((asked[f"/{n}.html"], len(tracker.log(f"w{n}"))) != (1, 1) for n in range(1, 51))
    b.report("three workers: watches that were not taken exactly once", wrong, "", 1)
    for n in range(1, 51):
        tracker.remove(f"w{n}")


def year(b, tracker, url, site):
    """The worker runs in this process, on a clock that jumps to each next run."""
    tracker.add("year", url, every="daily 02:30 Europe/Berlin", keep=30)
    stop, ahead, memory = threading.Event(), timedelta(), []
    worker = Worker(tracker.server, 16, stop, lambda: datetime.now(UTC) + ahead)
    (thread := threading.Thread(target=worker.run, args=[False])).start()
    try:
        for day in range(1, 367):
            eventually(lambda: tracker.watch("year").published == day and not worker._jobs)  # noqa: B023
            memory.append(psutil.Process().memory_info().rss / 1e6)
            site.change(0.05)
            ahead = tracker.status("year")[0].next_run - datetime.now(UTC) if day < 366 else ahead
            worker._wake.set()
    finally:
        stop.set()
        thread.join()
    local = [one.taken_at.astimezone(ZoneInfo("Europe/Berlin")) for one in tracker.log("year", pruned=True)[1:]]
    assert len({time.date() for time in local}) == (local[-1].date() - local[0].date()).days + 1 == 365
    assert Counter(f"{time:%H:%M}" for time in local) == {"02:30": 364, "03:30": 1}
    assert tracker.check() == []
    b.report(f"365 daily runs: growth in memory from day 30 ({memory[30]:.0f} MB)", memory[-1] - memory[30], "MB", 5)


with bench() as b, b.nginx() as (url, serve), Tracker() as tracker:
    site = MadeSite(b.folder / "site", 51, 10)
    serve(site.folder)
    shared(b, tracker, url)
    year(b, tracker, url, site)
