"""Kill the worker 100 times and Neo4j 10 times, and pause a worker past its lease. Nothing may be lost."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from itertools import pairwise

from harness import bench

from tests.support.inbox import Hook, eventually
from tests.support.site import Site, page
from webdelta import Tracker

PAGES = 80
STORED = """
MATCH (s:Snapshot {watch: 'site'}), (d:Document {watch: 'site'})
WHERE d.since <= s.number < coalesce(d.until, s.number + 1)
RETURN s.number AS number, collect(d.title) AS titles ORDER BY number
"""


def served(edition):
    """By page, its title. Pages come, go and change at paces of their own."""
    return {n: f"{n} {edition // (n % 7 + 1)}" for n in range(PAGES) if (edition + n) % 11}


class Changing(Site):
    """Each request for the home page starts a new edition."""

    def __init__(self):
        super().__init__()
        self.edition, self.crawling = 0, threading.Event()
        self.pages = {"/": self.home, **{f"/{n}": lambda _, n=n: self.inner(n) for n in range(PAGES)}}

    def home(self, request):
        self.edition += 1
        self.crawling.set()
        return page(f"home {self.edition}", "", [f"/{n}" for n in served(self.edition)])

    def inner(self, n):
        title = served(self.edition).get(n)
        # The padding makes a snapshot several batches.
        return page(title, f"Text of page {n}.<!--{' ' * 300_000}-->") if title else 404


with bench() as b, Changing() as site, Hook() as hook, (b.folder / "worker.log").open("w+") as log:

    def worker():
        return subprocess.Popen([sys.executable, "-m", "webdelta", "run"], stderr=log, start_new_session=True)

    def told_again():
        count = len(hook.received)
        eventually(lambda: len(hook.received) > count, 400)

    draw = random.Random(1)
    b.webdelta("add", "site", site.url, "--every", "1 second", "--notify", hook.destination)
    b.webdelta("snapshot", "site")
    for turn in range(100):
        site.crawling.clear()
        with worker() as process:
            try:
                assert site.crawling.wait(200)
                if turn % 10 == 0:  # so that the kills are spread over all of a run
                    began = time.monotonic()
                    told_again()
                    length = min(time.monotonic() - began, 6)
                    site.crawling.clear()
                    assert site.crawling.wait(200)
                time.sleep(draw.uniform(0, length))
                if turn % 10 == 9:
                    b.neo4j().kill()
                    site.crawling.clear()
                    assert site.crawling.wait(200)
            finally:
                (os.killpg if draw.random() < 0.8 else os.kill)(process.pid, signal.SIGKILL)

    time.sleep(5)
    site.crawling.clear()
    with worker() as paused:
        assert site.crawling.wait(120)
        os.killpg(paused.pid, signal.SIGSTOP)
        with worker() as other:
            try:
                told_again()
                os.killpg(paused.pid, signal.SIGCONT)
                eventually(lambda: "another has taken over" in (b.folder / "worker.log").read_text())
                told_again()
            finally:
                os.killpg(paused.pid, signal.SIGCONT)
                paused.terminate(), other.terminate()
    b.webdelta("run", "--once")

    with Tracker() as tracker:
        editions = []
        for row in tracker.cypher(STORED).rows:
            (edition,) = (int(title[5:]) for title in row["titles"] if title.startswith("home"))
            assert sorted(row["titles"]) == sorted([f"home {edition}", *served(edition).values()]), row
            editions.append(edition)
        assert len(editions) == len(tracker.log("site"))
        expected = set()
        for number, (old, new) in enumerate(pairwise(map(served, editions)), 2):
            expected |= {(number, "", "modified")}
            for n in (n for n in range(PAGES) if old.get(n) != new.get(n)):
                expected |= {(number, str(n), "added" if n not in old else "removed" if n not in new else "modified")}
        assert {(c.snapshot, c.url.rpartition("/")[2], c.change) for c in tracker.changes("site")} == expected
        ids = [notice["message"].split()[-1] for notice in hook.received if "webdelta diff" in notice["message"]]
        missing = {*range(2, len(editions) + 1)} - {int(id.split("-")[1]) for id in ids}
        print(f"{site.edition} crawls began, and {len(editions)} were published; all match what was served")
        b.report("problems that check finds", len(tracker.check()), "", 1)
        b.report(f"notices missing ({len(ids) - len(set(ids))} came twice)", len(missing), "", 1)
