"""The web app with 1,000 watches and 100,000 changes. Ten watches are really crawled, and the rest are copies."""

import hashlib
import random
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import requests
from harness import bench

from graphstore import backup, schema
from tests.support.site import page, write_mirror
from webdelta import Tracker

WATCHES, ORIGINALS, PAGES, SNAPSHOTS = 1000, 10, 10, 11
WORDS = [f"{a}{b}{c}" for a in ("re", "con", "de", "pro", "in") for b in "bdfgklmpstv" for c in ("ant", "ure", "ion")]
PATHS = (
    "/",
    "/?show=unread",
    "/?show=minor",
    "/?group=Group+7",
    "/?watch=site0500",
    "/?search=price",
    "/?search=site0500",
    "/?search=nowhere",
    "/watches",
    "/watches/site0500",
    "/trends",
    "/metrics",
)


def crawl(tracker, folder, name, seed):
    """In each snapshot, eight pages change in their text and two in their footer."""
    chance, paths = random.Random(seed), [f"/p{n}.html" for n in range(1, PAGES)]
    texts = {path: chance.choices(WORDS, k=200) for path in ("/", *paths)}
    tracker.add(name, f"{name}.test", title=f"The shop {name}", group=f"Group {seed}", every="daily")
    for number in range(SNAPSHOTS):
        pages = {}
        for place, (path, words) in enumerate(texts.items()):
            if place >= 2:
                words[chance.randrange(200)] = f"price {chance.randrange(10**6)}"
            ending = (
                f"</main><footer>{chance.choice(WORDS)} {number * (place < 2)}{place}</footer>" if place < 2 else ""
            )
            pages[path] = page(f"Page {place}", f"<main><p>{' '.join(words)}</p>{ending}", paths * (path == "/"))
        at = datetime(2026, 1, 1, seed, tzinfo=UTC) + timedelta(days=number)
        tracker.snapshot(name, write_mirror(folder / f"{name}-{number}", pages, f"{name}.test"), at=at)


def renamed(item, old, new):
    def value(name, given):
        if name == "key":
            return schema.key(new, str(given))
        if name == "id":
            return hashlib.sha256(f"{new} {given}".encode()).hexdigest()[: len(given)]
        if isinstance(given, list):
            return [value("", one) for one in given]
        return given.replace(old, new) if isinstance(given, str) else given

    return item._replace(properties={name: value(name, given) for name, given in item.properties.items()})


def fill(tracker, folder):
    names = [f"site{n:04}" for n in range(WATCHES)]
    with closing(tracker.server.connect()) as db:
        for seed, name in enumerate(names[:ORIGINALS]):
            crawl(tracker, folder, name, seed)
            items = list(backup.read(db, name))
            for copy in names[seed + ORIGINALS :: ORIGINALS]:
                backup.write(db, copy, (renamed(item, name, copy) for item in items), replace=False)
    (row,) = tracker.cypher("MATCH (c:Change) WHERE c.place IS NOT NULL RETURN count(c) AS changes").rows
    assert (len(tracker.watches()), row["changes"]) == (WATCHES, 100_000), row


@contextmanager
def served():
    command = [sys.executable, "-m", "webdelta", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[3].rstrip("/")
        finally:
            process.terminate()


def milliseconds(url):
    began = time.perf_counter()
    requests.get(url).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def measure(b, url, paths):
    for path in paths:
        first, *later = (milliseconds(url + path) for _ in range(10))
        b.report(f"{path} (first: {first:.0f} ms)", statistics.median(later), "ms", 300)


if __name__ == "__main__":
    with bench(demo=False) as b, Tracker() as tracker:
        fill(tracker, b.folder)
        with served() as url:
            measure(b, url, PATHS)
