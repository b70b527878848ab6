"""One, two and four workers on sites with latency, and a simulated year."""

import os
import subprocess
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import psutil
from harness import bench, days_later
from made_site import MadeSite

from tests.support.inbox import eventually
from webdelta import Tracker
from webdelta.worker.scheduler import Worker

WATCHES = 2000
HOSTS = [f"127.0.1.{n}" for n in range(1, 201)]
LATENCY = 0.5


def shared(b, tracker, url):
    """Each worker has a data folder of its own, as on another machine, and 4 threads in each process."""
    server = tracker.server.status()
    elsewhere = os.environ | {"NEO4J_URI": server.bolt_uri, "NEO4J_PASSWORD": Path(server.password_file).read_text()}

    def taken(count, day):
        b.requests()
        began, before = time.perf_counter(), sum(b.neo4j().cpu_times()[:2])
        homes = [{"WEBDELTA_HOME": str(b.folder / f"worker{n}")} for n in range(count)]
        started = [subprocess.Popen(days_later(day, 4), env=elsewhere | home) for home in homes]
        assert [process.wait() for process in started] == [0] * count
        seconds, asked = time.perf_counter() - began, Counter(path for _, path in b.requests())
        assert {asked[f"/{n}.html"] for n in range(1, WATCHES + 1)} == {1}
        return seconds, (sum(b.neo4j().cpu_times()[:2]) - before) / seconds

    with b.slowed(url, LATENCY, HOSTS) as slow:
        urls = (f"{slow.replace('127.0.0.1', HOSTS[n % len(HOSTS)])}{n}.html" for n in range(1, WATCHES + 1))
        (b.folder / "urls.txt").write_text("\n".join(urls))
        b.webdelta("import", "urls.txt")
        b.timed(*days_later(0))
        for turn, count in enumerate((4, 2, 1), 1):
            seconds, share = taken(count, 2 * turn)
            b.report(f"{count} worker(s), each watch exactly once, with Neo4j at {share:.0%} of a core", seconds, "s")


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
    os.environ["no_proxy"] = "*"
    serve((site := MadeSite(b.folder / "site", 51, 10)).folder)
    year(b, tracker, url, site)
    tracker.remove("year")
    serve(MadeSite(b.folder / "many", WATCHES + 1).folder)
    shared(b, tracker, url)
