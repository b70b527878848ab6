"""Damage Neo4j's transaction log at seeded places, after a kill. Each must end in whole data or in a named loss.

python benchmarks/damaged_log.py [PLACES]
"""

import json
import random
import re
import shutil
import subprocess
import sys
import time

from harness import bench
from made_site import MadeSite

from webdelta import Tracker

URL = "http://site.test/"


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "webdelta", *arguments], capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def publish_and_kill(b):
    """Give what was published, by watch, and where the log stood at the last checkpoint."""
    home, site = b.folder / "home", MadeSite(b.folder / "site", 30, links=4)
    debug = home / "neo4j/logs/debug.log"
    with Tracker() as tracker:

        def take(name):
            site.change(0.2)
            tracker.snapshot(name, site.folder, base_url=URL)

        tracker.add("old", URL)
        for _ in range(3):
            take("old")
        tracker.backup(b.folder / "all.backup")
        # A small write, which only the passing of time can bring into a checkpoint.
        for _ in range(2):
            before, began = debug.read_text().count("checkpoint completed"), time.monotonic()
            tracker.pause("old")
            tracker.pause("old", False)
            while debug.read_text().count("checkpoint completed") == before and time.monotonic() - began < 120:
                time.sleep(0.1)
        b.report("a checkpoint after a small write", time.monotonic() - began, "s", limit=120)
        settled = newest_log(home).stat().st_size
        take("old")
        tracker.add("new", URL)
        take("new")
        take("old")
        published = {watch.name: watch.published for watch in tracker.watches()}
    server = b.neo4j()
    server.kill()
    while b.neo4j():
        time.sleep(0.1)
    return published, settled


def newest_log(home):
    logs = home.glob("neo4j/data/transactions/neo4j/neostore.transaction.db.*")
    return max(logs, key=lambda path: int(path.suffix[1:]))


def names(text, watch, first, last):
    """Whether one line has the watch and exactly these snapshots."""
    numbers = f"snapshot {last}" if first == last else f"snapshots {first} to {last}"
    return any(re.search(rf"(?i){numbers} of {watch} |\b{watch} \({numbers}\)", line) for line in text.splitlines())


def outcome(published):
    """What happened, and whether it was told truly."""
    status, out, told = command("list", "--format", "json")
    if status:
        named = all(names(told, watch, 1, newest) for watch, newest in published.items())
        return "Neo4j does not start", named and "all.backup" in told
    left = {watch["name"]: watch["published"] for watch in json.loads(out)["watches"]}
    lost = {watch: (left.get(watch, 0) + 1, last) for watch, last in published.items() if left.get(watch, 0) < last}
    status, checked, _ = command("check")
    if not lost:
        return "whole", status == 0 and "missing" not in told
    named = all(names(text, watch, *span) for watch, span in lost.items() for text in (told, checked))
    what = ", ".join(f"{watch} {first}-{last}" for watch, (first, last) in lost.items())
    return f"lost {what}", named and status == 2 and ("old" not in lost or "all.backup" in told)


def main(places):
    with bench() as b:
        published, settled = publish_and_kill(b)
        home, killed = b.folder / "home", b.folder / "killed"
        shutil.copytree(home, killed)
        unnoticed = 0
        for seed in range(places):
            shutil.rmtree(home)
            shutil.copytree(killed, home)
            draw, log = random.Random(seed), newest_log(home)
            # Mostly where it matters, after the checkpoint; also before it, and in the file's header.
            spans = {0: (0, 64), 1: (0, settled), 2: (settled - 2000, settled)}
            first, end = spans.get(seed % 10, (settled, log.stat().st_size - 8))
            place = draw.randrange(first, end)
            with log.open("r+b") as file:
                file.seek(place)
                file.write(draw.choice([draw.randbytes(8), draw.randbytes(8), bytes(64)]))
            what, told = outcome(published)
            unnoticed += not told
            print(f"{seed:3} at {place - settled:+10,}  {what}: {'right' if told else 'WRONG'}", flush=True)
            command("db", "stop")
        b.report(f"of {places} places, those with a loss unnamed or a false alarm", unnoticed, "", limit=1)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
