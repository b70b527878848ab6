"""A year of daily runs. The worker runs in this process, on a clock that jumps to each next run."""

import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import psutil
from harness import bench
from made_site import MadeSite

from tests.support.inbox import eventually
from webdelta import Tracker
from webdelta.worker.scheduler import Worker

with bench() as b, b.nginx() as (url, serve), Tracker() as tracker:
    serve((site := MadeSite(b.folder / "site", 51, 10)).folder)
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
