"""10,000 watches of one page over 500 hosts, beside the last release: `many_against_release.py [WATCHES]`.

Each has a Neo4j of its own, and they take turns. Between two runs, 1% of the pages change.
"""

import os
import sys

from harness import LAST_RELEASE, bench, days_later
from made_site import MadeSite

WATCHES = int(sys.argv[1]) if sys.argv[1:] else 10_000
HOSTS = [f"127.0.{1 + n // 250}.{1 + n % 250}" for n in range(WATCHES // 20)]
COUNTS = "MATCH (s:Snapshot) WHERE s.watch <> 'drugs' RETURN count(s) AS snapshots, sum(s.modified) AS modified"


def taken(environment, day):
    run = b.timed(*days_later(day), env=environment)
    assert sum(path != "/robots.txt" for _, path in b.requests()) >= WATCHES
    return run


with bench() as b, b.nginx(HOSTS) as (url, serve):
    os.environ["no_proxy"] = "*"
    both = [os.environ, released := b.release(LAST_RELEASE)]
    serve((site := MadeSite(b.folder / "site", WATCHES + 1)).folder)
    urls = [f"{url.replace('127.0.0.1', HOSTS[n % len(HOSTS)])}{n}.html" for n in range(1, WATCHES + 1)]
    (b.folder / "urls.yaml").write_text("\n---\n".join(f"url: {one}" for one in urls))
    try:
        b.webdelta("demo", env=released)
        for environment in both:
            b.webdelta("import", "urls.yaml", env=environment)
        changed = 0
        for day, limit in enumerate((0.25, 1, 1)):
            changed += site.change(0.01) if day else 0
            ours, theirs = (taken(environment, 2 * day) for environment in both)
            what = f"run {day + 1}: {ours.seconds:.0f} s over the release's {theirs.seconds:.0f} s"
            b.report(what, ours.seconds / theirs.seconds, "times", limit)
            b.report(f"  memory (the release {theirs.megabytes:.0f} MB; {ours.work})", ours.megabytes, "MB", 500)
        assert b.json("cypher", COUNTS)["rows"] == [{"snapshots": 3 * WATCHES, "modified": changed}]
    finally:
        b.webdelta("db", "stop", env=released)
