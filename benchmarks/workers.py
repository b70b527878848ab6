"""One, two and four workers on sites with latency."""

import os
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import bench, days_later
from made_site import MadeSite

from webdelta import Tracker

WATCHES = 1000
HOSTS = [f"127.0.1.{n}" for n in range(1, 101)]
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


with bench() as b, b.nginx() as (url, serve), Tracker() as tracker:
    os.environ["no_proxy"] = "*"
    serve(MadeSite(b.folder / "many", WATCHES + 1).folder)
    shared(b, tracker, url)
