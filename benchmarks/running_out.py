"""Run out of disk, and of the database's memory. It mounts a small tmpfs, so it needs root."""

import os
import shutil
import subprocess
import sys
import time

from harness import bench
from made_site import FORK, MadeSite

from tests.support.inbox import eventually
from webdelta import Tracker


def full_disk(b, url, site, disk):
    """The disk fills in the middle of a snapshot, so Neo4j meets it before the worker does."""
    b.webdelta("add", "site", url, "--every", "5 seconds")
    b.webdelta("snapshot", "site")
    site.change(0.9)
    b.requests()
    log = b.folder / "worker.log"
    with log.open("w") as file, subprocess.Popen([sys.executable, "-m", "webdelta", "run"], stderr=file) as worker:
        try:
            eventually(b.requests)
            with (disk / "filler").open("wb") as filler:
                os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free)
            eventually(lambda: "MB free" in log.read_text())
            time.sleep(40)
            (disk / "filler").unlink()
            eventually(lambda: "Snapshot 2 of site" in log.read_text(), 300)
        finally:
            worker.terminate()
            print(log.read_text())
    with Tracker() as tracker:
        assert [snapshot.modified for snapshot in tracker.log("site")[:2]] == [0, round(0.9 * site.pages)]
        b.report("after a full disk: problems that check finds", len(tracker.check()), "", 1)


def small_heap(b, url, serve):
    b.webdelta("add", "grown", FORK.format(url=url, bound=6))
    b.webdelta("snapshot", "grown")
    serve(MadeSite(b.folder / "large", 20_000, 60).folder)
    b.webdelta("db", "stop")
    command = [sys.executable, "-m", "webdelta", "snapshot", "grown"]
    failed = subprocess.run(command, env=os.environ | {"WEBDELTA_HEAP": "100m"}, capture_output=True, text=True)
    print(failed.stderr)
    assert failed.returncode == 2 and "WEBDELTA_HEAP" in failed.stderr
    b.webdelta("db", "stop")
    with Tracker() as tracker:
        assert len(tracker.log("grown")) == 1
        b.report("after too little memory: problems that check finds", len(tracker.check()), "", 1)


with bench() as b, b.nginx() as (url, serve):
    serve((site := MadeSite(b.folder / "site", 2000)).folder)
    b.webdelta("db", "stop")
    (disk := b.folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", disk], check=True)
    home, os.environ["WEBDELTA_HOME"] = os.environ["WEBDELTA_HOME"], str(disk)
    try:
        full_disk(b, url, site, disk)
    finally:
        b.webdelta("db", "stop")
        subprocess.run(["umount", disk], check=True)
        os.environ["WEBDELTA_HOME"] = home
    small_heap(b, url, serve)
