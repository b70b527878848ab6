"""How the cost of matching and of a delta grows. It draws docs/growth.svg."""

import json
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import bench
from made_site import FORK, MadeSite

from cypher.parser import parse
from graphstore.matching.graph import StoredGraph
from graphstore.matching.table import web_table
from webdelta import Tracker

HERE = Path(__file__).resolve().parent
URL = "https://made.example/"
BASE = {"pages": 4000, "links on a page": 20, "hop bound": 6, "percent changed": 1}
VARIED = {
    "pages": (1000, 4000, 16000),
    "links on a page": (10, 20, 40, 80),
    "hop bound": (2, 3, 6, 24),
    "percent changed": (1, 10, 50),
}


def seconds(work):
    times = []
    for _ in range(3):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)


def measure(b, tracker, pages, links, bound, percent):
    name = f"g{pages}-{links}-{bound}-{percent}"
    site, query = MadeSite(b.folder / name, pages, links), FORK.format(url=URL, bound=bound)
    tracker.add(name, query)
    tracker.snapshot(name, site.folder, base_url=URL)
    site.change(percent / 100)
    assert tracker.snapshot(name, site.folder, base_url=URL).modified
    matching = seconds(lambda: web_table(StoredGraph(tracker._db, name, 2), parse(query)))
    return matching, seconds(lambda: tracker.diff(name).particular)


with bench() as b, Tracker() as tracker:
    measure(b, tracker, 3000, 20, 6, 10)  # to warm the server
    found, curves = {}, {}
    for factor, steps in VARIED.items():
        for step in steps:
            case = tuple((BASE | {factor: step}).values())
            found[case] = matching, delta = found.get(case) or measure(b, tracker, *case)
            curves.setdefault(factor, []).append([step, matching, delta])
            print(f"{factor} {step}: matching {matching:.2f} s, delta {delta:.2f} s", flush=True)
    drawing = [b.peers() / "python", HERE / "plot.py", json.dumps(curves), HERE.parent / "docs" / "growth.svg"]
    subprocess.run(drawing, check=True)
