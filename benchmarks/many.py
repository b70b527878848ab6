"""Watches of one page, 20 to a host, beside urlwatch: `many.py WATCHES [more]`.

With `more`, also beside changedetection.io, an idle worker, `check` and `backup`.
"""

import json
import os
import random
import subprocess
import sys
import time

import psutil
from harness import bench, days_later, free_port
from made_site import MadeSite

WATCHES = int(sys.argv[1]) if sys.argv[1:] else 10_000
FIRST_LIMIT = {300: 4, 10_000: 2}.get(WATCHES)
HOSTS = [f"127.0.{1 + n // 250}.{1 + n % 250}" for n in range(WATCHES // 20)]
OF_CHANGEDETECTION = WATCHES // 20  # it is given fewer, and its time is scaled
SAVE_WATCHES = """
import json, os
from changedetectionio.store import ChangeDetectionStore
os.mkdir("store")
store = ChangeDetectionStore(os.path.abspath("store"), include_default_watches=False)
for url in json.load(open("urls.json")):
    store.add_watch(url)
os._exit(0)
"""


def taken(b, day):
    run = b.timed(*days_later(day))
    assert sum(path != "/robots.txt" for _, path in b.requests()) >= WATCHES
    return run


def urlwatch(b):
    program = b.peers("urlwatch", "urlwatch", "jq", "cssselect") / "urlwatch"
    run = b.timed(program, "--urls", "urls.yaml", "--config", "urlwatch.yaml", "--cache", "cache.db")
    assert len(b.requests()) == WATCHES
    return run


def changedetection(b, urls):
    programs = b.peers("changedetection", "changedetection.io")
    environment = os.environ | {"DISABLE_VERSION_CHECK": "yes", "ALLOW_IANA_RESTRICTED_ADDRESSES": "true"}
    (b.folder / "urls.json").write_text(json.dumps(urls))
    b.timed(programs / "python", "-c", SAVE_WATCHES, env=environment)
    asked = ("-d", b.folder / "store", "-h", "127.0.0.1", "-p", free_port(), "-l", "ERROR", "-b", "-r", "all")
    *_, run = (b.timed(programs / "changedetection.io", *asked, env=environment) for _ in range(2))
    assert len(b.requests()) >= 2 * len(urls)
    return run


def idle(b):
    with psutil.Popen([sys.executable, "-m", "webdelta", "run", "--no-backup"], stderr=subprocess.DEVNULL) as worker:
        try:
            while worker.cpu_percent(2) > 5:
                pass
            before = [sum(one.cpu_times()[:2]) for one in (worker, b.neo4j())]
            time.sleep(30)
            spent = [sum(one.cpu_times()[:2]) - then for one, then in zip((worker, b.neo4j()), before, strict=True)]
            b.report(f"idle, with {worker.memory_info().rss / 1e6:.0f} MB: share of a core", spent[0] / 0.3, "%", 1)
            b.report("  and Neo4j meanwhile", spent[1] / 0.3, "%")
        finally:
            worker.terminate()


def compare(b, what, ours, theirs, limit):
    what = f"{what}: {ours.seconds:.1f} s over urlwatch's {theirs.seconds:.1f} s"
    b.report(what, ours.seconds / theirs.seconds, "times", limit)
    b.report(f"  memory (urlwatch {theirs.megabytes:.0f} MB; {ours.work})", ours.megabytes, "MB", 500)


def more(b, urls):
    run = changedetection(b, random.Random(1).sample(urls, OF_CHANGEDETECTION))
    what = f"changedetection.io: {run.seconds:.0f} s for {OF_CHANGEDETECTION}, scaled"
    b.report(what, run.seconds * WATCHES / OF_CHANGEDETECTION, "s")
    idle(b)
    b.report("check", b.webdelta("check").seconds, "s", 600)
    b.report("backup", b.webdelta("backup", "all.backup").seconds, "s", 600)


with bench() as b, b.nginx(HOSTS) as (url, serve):
    os.environ["no_proxy"] = "*"
    serve((site := MadeSite(b.folder / "site", WATCHES + 1)).folder)
    urls = [f"{url.replace('127.0.0.1', HOSTS[n % len(HOSTS)])}{n}.html" for n in range(1, WATCHES + 1)]
    (b.folder / "urls.yaml").write_text("\n---\n".join(f"url: {one}" for one in urls))
    b.report(f"{WATCHES:,} watches imported", b.webdelta("import", "urls.yaml").seconds, "s")
    ours, theirs = taken(b, 0), urlwatch(b)
    compare(b, "first run", ours, theirs, FIRST_LIMIT)
    for day in (1, 2):
        changed = site.change(0.01)
        ours, theirs = taken(b, 2 * day), urlwatch(b)
        assert theirs.out.count("CHANGED: ") == 2 * changed
        compare(b, "1% changed", ours, theirs, 1)
    found = b.json("cypher", "MATCH (s:Snapshot) WHERE s.watch <> 'drugs' RETURN count(s) AS n, sum(s.modified) AS m")
    assert found["rows"] == [{"n": 3 * WATCHES, "m": 2 * changed}], found
    if "more" in sys.argv:
        more(b, urls)
