"""Ctrl-C after 8,000 requests, a kill after 33,000, and a kill during `restore --replace` of 40,000 pages."""

import signal
import subprocess
import sys
import time

from harness import bench
from made_site import MadeSite

from webdelta import Tracker

PAGES = 40_000
STAGED = "MATCH (n:Webdelta {watch: 'site (restoring)'}) RETURN count(n) AS n"


def started(*arguments):
    return subprocess.Popen([sys.executable, "-m", "webdelta", *map(str, arguments)], stderr=subprocess.PIPE, text=True)


def crawl_until(b, requests):
    """Give the command, and the seconds from its first request."""
    b.requests()
    command, asked, began = started("snapshot", "site"), 0, None
    with (b.folder / "access.log").open() as log:
        while asked < requests:
            assert command.poll() is None, command.stderr.read()
            time.sleep(0.05)
            asked += log.read().count("\n")
            began = began or (time.monotonic() if asked else None)
    return command, time.monotonic() - began


def interrupt(b):
    command, _ = crawl_until(b, 8000)
    began = time.monotonic()
    command.send_signal(signal.SIGINT)
    told = command.communicate()[1]
    assert command.returncode == 2 and "Traceback" not in told, told
    b.report("from Ctrl-C after 8,000 requests to the exit", time.monotonic() - began, "s", limit=2)


def kill(b):
    command, crawling = crawl_until(b, 33_000)
    command.kill()
    command.communicate()
    b.requests()
    began, command = time.monotonic(), started("snapshot", "site")
    while not (b.folder / "access.log").stat().st_size:
        assert command.poll() is None, command.stderr.read()
        time.sleep(0.05)
    clearing = time.monotonic() - began
    told = command.communicate()[1]
    assert command.returncode == 0 and "Clearing up" in told, told
    what = f"clearing up ({clearing:.0f} s) over the crawl of 33,000 ({crawling:.0f} s)"
    b.report(what, clearing / crawling, "times", limit=1)


def restore(b):
    b.webdelta("backup", file := b.folder / "site.backup", "--watch", "site")
    with Tracker() as tracker:
        command = started("restore", file, "--replace")
        while next(tracker.cypher(STAGED).rows)["n"] < 10_000:
            assert command.poll() is None, command.stderr.read()
            time.sleep(1)
        command.kill()
        command.communicate()
        assert tracker.log("site")[-1].pages == PAGES
        b.report("problems after a kill during restore --replace", len(tracker.check("site")), "", limit=1)
        b.report("restore --replace", b.webdelta("restore", file, "--replace").seconds, "s")
        b.report("problems after it", len(tracker.check("site")), "", limit=1)


with bench() as b, b.nginx() as (url, serve):
    serve(MadeSite(b.folder / "site", PAGES).folder)
    b.webdelta("add", "site", url, "--connections", 16)
    interrupt(b)
    kill(b)
    restore(b)
