"""Kill workers, backfills and Neo4j, and pause a worker past its lease: `faults.py [KILLS [SEED]]`.

Nothing may be lost. The worker takes snapshots of one large watch and of many small ones, prunes them and writes
backups, all the time.
"""

import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import pairwise

from harness import bench

from tests.support.inbox import Hook, eventually
from tests.support.site import Site, page, write_mirror
from webdelta import Tracker

KILLS = int(sys.argv[1]) if sys.argv[1:] else 1000  # of workers; a tenth as many of backfills, a twentieth of Neo4j
SEED = int(sys.argv[2]) if sys.argv[2:] else 1
PAGES = 40
SMALL = [f"small{n}" for n in range(32)]
TITLES = """
MATCH (d:Document {watch: 'site'}) WHERE d.since <= %(n)d < coalesce(d.until, %(n)d + 1) RETURN d.title AS title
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
        self.pages |= dict.fromkeys((f"/{name}" for name in SMALL), lambda _: page(f"{self.edition // 30}", "Text."))

    def home(self, request):
        self.edition += 1
        self.crawling.set()
        return page(f"home {self.edition}", "", [f"/{n}" for n in served(self.edition)])

    def inner(self, n):
        title = served(self.edition).get(n)
        # The padding makes a snapshot several batches.
        return page(title, f"Text of page {n}.<!--{' ' * 300_000}-->") if title else 404

    def next_crawl(self):
        self.crawling.clear()
        assert self.crawling.wait(200)


@contextmanager
def started(*arguments):
    """At the end it is killed, most times with its children."""
    command = [sys.executable, "-m", "webdelta", *map(str, arguments)]
    with subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                (os.killpg if draw.random() < 0.8 else os.kill)(process.pid, signal.SIGKILL)


@contextmanager
def logging_to(path):
    """The seed does not settle where a kill falls, so a failure may not come again. Its logs and store are kept."""
    with path.open("w+") as file:
        try:
            yield file
        except Exception:
            kept = shutil.copytree(path.parent, tempfile.mkdtemp(prefix="faults-"), dirs_exist_ok=True)
            print(*path.read_text().splitlines()[-40:], f"The logs and the store are kept in {kept}.", sep="\n")
            raise


def worker():
    return started("run", "--backup", b.folder / "backups", "--backup-every", "5 seconds", "--backup-keep", 2)


def told_again():
    def count():
        return sum(notice["title"].startswith("site") for notice in hook.received)

    before = count()
    eventually(lambda: count() > before, 400)


def kill_neo4j():
    b.neo4j().kill()
    eventually(lambda: not b.neo4j())


def verify():
    """The kept snapshots are as they were served, and each backup is whole."""
    with Tracker() as tracker:
        assert tracker.check() == []
        for snapshot in tracker.log("site")[-2:]:
            titles = [row["title"] for row in tracker.cypher(TITLES % {"n": snapshot.number}).rows]
            (edition,) = (int(title[5:]) for title in titles if title.startswith("home"))
            assert sorted(titles) == sorted([f"home {edition}", *served(edition).values()]), titles
    for backup in (b.folder / "backups").glob("*.backup"):
        with suppress(FileNotFoundError):
            assert json.loads(gzip.decompress(backup.read_bytes()).splitlines()[-1]) == {"end": True}


def kill_workers():
    for turn in range(KILLS):
        with worker():
            site.next_crawl()
            if turn % 50 == 10:  # so that the kills are spread over all of a run, once Neo4j is warm
                began = time.monotonic()
                site.next_crawl()
                lengths.append(min(time.monotonic() - began, 6))
            if turn % 4 == 3:  # pruning follows the notice
                told_again()
            time.sleep(draw.uniform(0, 0.2 if turn % 4 == 3 else lengths[-1]))
            if turn % 25 == 24:
                kill_neo4j()
                site.next_crawl()
                told_again()
        if turn % 25 == 24:
            verify()
            print(f"  {turn + 1} kills, {site.edition} crawls", flush=True)


def pause_a_worker():
    with worker() as paused:
        site.next_crawl()
        os.killpg(paused.pid, signal.SIGSTOP)
        with worker():
            told_again()
            os.killpg(paused.pid, signal.SIGCONT)
            eventually(lambda: "another has taken over" in (b.folder / "worker.log").read_text())
            told_again()


def kill_backfills():
    """Gives how many left the old history, and how many the new."""

    def history():
        with Tracker() as tracker:
            assert tracker.check("past") == []
            return [(one.snapshot, one.url, one.change, one.title) for one in tracker.changes("past")]

    def mirror(year):
        pages = {f"/{n}": page(title, "Text.") for n, title in served(year).items()}
        return write_mirror(b.folder / f"{year}-01-01", {"/": page("Home", "", list(pages)), **pages})

    b.webdelta("add", "past", "site.test")
    b.webdelta("snapshot", "past", "--each", "--from", mirror(2002), mirror(2004))
    b.webdelta("backup", "past.backup", "--watch", "past")
    asked, old, ends = ("backfill", "past", "--from", mirror(2001), mirror(2003)), history(), Counter()
    seconds, new = b.webdelta(*asked).seconds, history()
    while ends.total() < KILLS // 10:
        with Tracker() as tracker:
            tracker.restore(b.folder / "past.backup", replace=True)
        with started(*asked) as process:
            time.sleep(seconds * draw.uniform(0.2, 1))
            if process.poll() is not None:
                seconds *= 0.9
                continue
            if ends.total() % 10 == 9:
                kill_neo4j()
        ends[[old, new].index(history())] += 1
    b.webdelta(*asked)
    assert history() == new
    return ends


def compare_with_served(tracker):
    changes = list(tracker.changes("site"))
    editions = [1, *(int(one.title[5:]) for one in changes if one.title.startswith("home"))]
    assert len(editions) == tracker.watch("site").published
    expected = set()
    for number, (old, new) in enumerate(pairwise(map(served, sorted(editions))), 2):
        expected |= {(number, "", "modified")}
        for n in (n for n in range(PAGES) if old.get(n) != new.get(n)):
            expected |= {(number, str(n), "added" if n not in old else "removed" if n not in new else "modified")}
    assert {(one.snapshot, one.url.rpartition("/")[2], one.change) for one in changes} == expected
    print(f"{site.edition} crawls began, and {len(editions)} were published; all match what was served")


def count_notices(tracker):
    ids = [notice["id"] for notice in hook.received if notice["kind"] == "changes"]
    due = {(one.watch, one.snapshot) for name in ("site", *SMALL) for one in tracker.changes(name)}
    missing = due - {(name, int(number)) for name, number, *_ in (one.split("-") for one in ids)}
    b.report(f"of {len(due):,} notices, with {len(ids) - len(set(ids))} that came twice: missing", len(missing), "", 1)


with bench() as b, Changing() as site, Hook() as hook, logging_to(b.folder / "worker.log") as log:
    draw, lengths, told = random.Random(SEED), [3], {"notify": hook.destination, "keep": 3}
    with Tracker() as tracker:
        tracker.add("site", site.url, every="1 second", **told)
        tracker.snapshot("site")
        for name in SMALL:
            tracker.add(name, f"{site.url}/{name}", depth=0, every="30 seconds", **told)
    kill_workers()
    pause_a_worker()
    time.sleep(5)
    b.webdelta("run", "--once")
    verify()
    with Tracker() as tracker:
        compare_with_served(tracker)
        count_notices(tracker)
    b.webdelta("restore", max((b.folder / "backups").glob("*.backup")), "--replace")
    verify()
    ends = kill_backfills()
    print(f"{ends[0]} killed backfills left the old history, and {ends[1]} the new")
