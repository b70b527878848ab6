"""1,000 snapshots of 1,000 pages, 1% changing each time: the next snapshot, and questions of the history."""

import json
from statistics import median

from harness import bench
from made_site import MadeSite

from webdelta import Tracker

QUERY = 'a[url] EQUALS "{url}"\np[".price"] EXISTS\na<-{{0,5}}>p\nVALUE price = NUMBER p[".price"]'
AGES = {"young": 10, "old": 1000}

with bench() as b, b.nginx() as (url, serve), Tracker() as tracker:
    sites = {name: MadeSite(b.folder / name, 1000) for name in AGES}

    def crawl(name):
        serve(sites[name].folder)
        sites[name].change(0.01)
        run = b.webdelta("snapshot", name, "--format", "json")
        assert json.loads(run.out)["modified"] == 10
        return run.seconds

    for name, age in AGES.items():
        tracker.add(name, QUERY.format(url=url), connections=16)
        for _ in range(age - 3):  # imports are the quickest way there
            sites[name].change(0.01)
            tracker.snapshot(name, sites[name].folder, base_url=url)
        crawl(name), crawl(name)
    young, old = map(median, zip(*[[crawl(name) for name in AGES] for _ in range(7)], strict=True))
    b.report(f"snapshots from 1,000 on ({old:.2f} s) over those from 10 on ({young:.2f} s)", old / young, "times", 1.3)

    for question in (
        ("changes", "old"),
        ("changes", "old", "--where", "price FELL BY MORE THAN 10%"),
        ("history", "old", "/500.html"),
        ("trends", "old"),
        ("trends", "old", "--value", "price"),
    ):
        b.report(" ".join(question), median(b.webdelta(*question).seconds for _ in range(3)), "s", 2)
    for listing in (("changes",), ("trends", "--value", "price")):
        for name in AGES:
            run = b.webdelta(*listing, name, "--format", "jsonl")
            b.report(f"memory of {listing[0]} as {len(run.out.splitlines()):,} JSON lines", run.megabytes, "MB")
