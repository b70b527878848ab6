"""Whole commands beside Scrapy, urlwatch and wget: `peers.py [postgresql] [openjdk]`."""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from harness import SITES, bench, size_of

HERE = Path(__file__).resolve().parent
VERSIONS = {"postgresql": ("15.18", "15.20"), "openjdk": ("17.0.19", "17.0.21")}
ROUNDS = {"postgresql": 3, "openjdk": 1}
CONNECTIONS = 16
LATENCY = 0.05
# urlwatch has no flag for its number of threads.
URLWATCH = f"import urlwatch.worker as w, urlwatch.cli as c; w.MAX_WORKERS = {CONNECTIONS}; c.main()"
SELECTIVE = """
a[url] EQUALS "{url}api/"
m[url.path] EQUALS "/api/java.sql/module-summary.html"
p[url.filename] EQUALS "package-summary.html"
c[title] CONTAINS "exception"
e[url] CONTAINS "/java.sql/"
a<e>m AND m<e>p AND p<e>c
"""


def warm(b, url):
    """Java compiles for its first minute of work, which is longer than a snapshot of a small site."""
    times = []
    for turn in range(5):
        b.webdelta("add", f"warm{turn}", url, "--connections", CONNECTIONS)
        times.append(b.webdelta("snapshot", f"warm{turn}").seconds)
        b.webdelta("snapshot", f"warm{turn}")
    print("first snapshots after the server's start:", ", ".join(f"{seconds:.1f} s" for seconds in times))


def race(b, project, url):
    """Each tool in turn, round after round. Gives the median seconds by name."""
    old, new = VERSIONS[project]
    count = json.loads((SITES / f"{project}-{old}-{new}.json").read_text())["old_pages"]
    python, runs, stored, pages = b.peers() / "python", defaultdict(list), {}, set()

    def entered(name, run, output=None):
        got = {path for status, path in b.requests() if status in (200, 304)}
        pages.update(got if not pages else ())
        assert len(pages) == count and not pages - got, f"{name} got {len(pages & got)} of {count} pages"
        runs[name].append(run)
        stored[name] = output and size_of(b.folder / output)

    b.requests()
    for turn in range(ROUNDS[project]):
        name = f"{project}{turn}"
        b.webdelta("add", name, url, "--connections", CONNECTIONS)
        entered("webdelta, first snapshot", b.webdelta("snapshot", name))
        entered("Scrapy", b.timed(python, HERE / "spider.py", url, f"{name}.jsonl"), f"{name}.jsonl")
        entered("webdelta, unchanged", b.webdelta("snapshot", name))
        (b.folder / "urls.yaml").write_text("\n---\n".join(f"url: {json.dumps(url + p[1:])}" for p in sorted(pages)))
        urlwatch = (python, "-c", URLWATCH, "--urls", "urls.yaml", "--config", "urlwatch.yaml", "--cache", f"{name}.db")
        entered("urlwatch, first run", b.timed(*urlwatch), f"{name}.db")
        entered("urlwatch, unchanged", b.timed(*urlwatch), f"{name}.db")
        entered("wget -r", b.timed("wget", "-q", "-r", "-l", "inf", "-P", name, url, ok=(0, 8)), name)
    print(f"{project}, {count:,} pages")
    seconds = {name: median(run.seconds for run in found) for name, found in runs.items()}
    for name, found in runs.items():
        size = f"{stored[name] / 1e6:.1f} MB stored" if stored[name] else ""
        b.report(f"  {name}: {median(run.megabytes for run in found):.0f} MB at peak  {size}", seconds[name], "s")
        print(f"    {next(run.work for run in found if run.seconds == seconds[name])}")
    b.report("  memory of a first snapshot", max(run.megabytes for run in runs["webdelta, first snapshot"]), "MB", 500)
    return seconds, count


def all_changed(b, url, serve):
    """Each snapshot of a site with a new sentence on every page follows the first one that it is held against."""
    site, edited, times = b.site("postgresql", "15.18"), b.edited_site("postgresql", "15.18"), []
    for turn in range(ROUNDS["postgresql"] + 1):
        b.webdelta("add", name := f"edited{turn}", url, "--connections", CONNECTIONS)
        times.append([])
        for folder in (site, edited):
            serve(folder)
            times[-1].append(b.webdelta("snapshot", name).seconds)
    first, changed = map(median, zip(*times[1:], strict=True))  # in the first round Neo4j plans the comparison
    b.report(f"  every page changed ({changed:.1f} s), over a first snapshot", changed / first, "times", 1.5)


def with_latency(b, url, count):
    times = []
    with b.slowed(url, LATENCY) as slow:
        for turn in range(ROUNDS["postgresql"]):
            b.webdelta("add", f"slow{turn}", slow, "--connections", CONNECTIONS)
            run = b.webdelta("snapshot", f"slow{turn}", "--format", "json")
            assert json.loads(run.out)["pages"] == count
            times.append(run.seconds)
    what = f"  with 50 ms of latency ({median(times):.2f} s), over pages × latency ÷ connections"
    b.report(what, median(times) / (count * LATENCY / CONNECTIONS), "times", 1.5)


def selective(b, url, count):
    """Every request must be for a link, within the module, of a page that the pattern goes on from."""
    b.webdelta("add", "sql", SELECTIVE.format(url=url), "--connections", CONNECTIONS)
    b.requests()
    b.webdelta("snapshot", "sql")
    asked = [path for _, path in b.requests() if path != "/robots.txt"]
    usable = """
        MATCH (a:Page {watch: 'sql'})-[:LINKS_TO]->(b) WHERE b.url CONTAINS '/java.sql/' AND (a.url ENDS WITH '/api/'
          OR a.url ENDS WITH '/java.sql/module-summary.html' OR (a.url ENDS WITH '/package-summary.html'
          AND EXISTS { (m)-[:LINKS_TO]->(a) WHERE m.url ENDS WITH '/java.sql/module-summary.html' }))
        RETURN DISTINCT b.url AS url
    """
    rows = json.loads(b.webdelta("cypher", usable, "--format", "json").out)["rows"]
    useless = len(asked) - len(set(asked) & {"/api/", *(urlsplit(row["url"]).path for row in rows)})
    b.report(f"  a selective query: {len(asked)} requests, of which it cannot use", useless, "", 1)
    b.report("    share of the site's pages saved", 100 * (1 - len(asked) / count), "%")


with bench() as b, b.nginx() as (url, serve):
    serve(b.site("postgresql", "15.18"))
    warm(b, url)
    for project in sys.argv[1:] or VERSIONS:
        serve(b.site(project, VERSIONS[project][0]))
        seconds, count = race(b, project, url)
        first, again = seconds["webdelta, first snapshot"], seconds["webdelta, unchanged"]
        b.report("  first snapshot, as fast as Scrapy", seconds["Scrapy"] / first, "times", least=2.5)
        least = 5 if project == "openjdk" else 3
        b.report("  unchanged, as fast as Scrapy", seconds["Scrapy"] / again, "times", least=least)
        ratio = seconds["urlwatch, unchanged"] / again
        b.report("  unchanged, as fast as urlwatch", ratio, "times", least=2 * (project == "postgresql"))
        b.report(
            "  unchanged, over wget -r", again / seconds["wget -r"], "times", 2 if project == "postgresql" else 1.5
        )
        if project == "postgresql":
            serve(b.site(project, VERSIONS[project][1]))
            b.webdelta("snapshot", "postgresql0")
            for limit, *command in ((1, "diff", "postgresql0"), (0.2, "--help")):
                b.report(f"  {command[0]}", median(b.webdelta(*command).seconds for _ in range(7)), "s", limit)
            floor = median(b.timed(sys.executable, "-c", "import neo4j").seconds for _ in range(7))
            b.report("  for comparison, Python importing the driver and nothing else", floor, "s")
            all_changed(b, url, serve)
            serve(b.site(project, VERSIONS[project][0]))
            with_latency(b, url, count)
        else:
            selective(b, url, count)
