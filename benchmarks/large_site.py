"""Snapshots, a delta and a fork on the OpenJDK API documentation: 10,138 pages, 1.1 million anchors."""

import json
import time

from harness import SITES, bench

from cypher.parser import parse
from graphstore import watches
from graphstore.matching.graph import StoredGraph
from graphstore.matching.table import web_table
from webdelta import Server

FORK = """
a[url] EQUALS "{url}api/allpackages-index.html"
b[url.filename] EQUALS "package-summary.html"
d[title] CONTAINS "exception"
k[url.filename] EQUALS "module-summary.html"
a<->b AND b<-{{1,6}}>d AND b<-{{1,3}}>k
"""
COUNT = """
RETURN COUNT { (:Document {watch: 'jdk'}) } AS documents, COUNT { (:Page {watch: 'jdk'})-[:LINKS_TO]->() } AS links
"""

with bench() as b, b.nginx() as (url, serve):
    expected = json.loads((SITES / "openjdk-17.0.19-17.0.21.json").read_text())
    db = Server().connect()
    serve(b.site("openjdk", "17.0.19"))
    wget = b.timed("wget", "-q", "-r", "-l", "inf", "-P", "wget", url, ok=(0, 8))
    b.report("wget -r, which extracts and stores nothing", wget.seconds, "s")

    b.webdelta("add", "jdk", url, "--connections", 16)
    first = b.webdelta("snapshot", "jdk", "--format", "json")
    assert json.loads(first.out)["pages"] == expected["old_pages"], first.out
    b.report(f"first snapshot ({first.seconds / wget.seconds:.1f} times wget)", first.seconds, "s", 90)
    b.report("  memory, with the reader processes", first.megabytes, "MB", 500)

    stored = db.read(COUNT)
    again = b.webdelta("snapshot", "jdk")
    assert db.read(COUNT) == stored
    b.report(
        f"unchanged snapshot ({again.seconds / first.seconds:.2f} of the first; nothing added)",
        again.seconds,
        "s",
    )

    serve(b.site("openjdk", "17.0.21"))
    b.report("snapshot of the next release (every file differs)", b.webdelta("snapshot", "jdk").seconds, "s")
    b.report("its delta, as text", b.webdelta("diff", "jdk").seconds, "s", 5)
    delta = b.webdelta("diff", "jdk", "--format", "json")
    b.report("its delta, as JSON with every tuple", delta.seconds, "s", 5)
    changed = {url + path for key in ("text_changed", "link_targets_changed") for path in expected[key]}
    assert {page["url"] for page in json.loads(delta.out)["pages"]} == changed

    b.webdelta("add", "fork", FORK.format(url=url), "--connections", 16)
    b.report("first snapshot of a fork with {1,6} and {1,3}", b.webdelta("snapshot", "fork").seconds, "s")
    began = time.perf_counter()
    table = web_table(StoredGraph(db, "fork", 1), parse(watches.find(db, "fork").query))
    b.report(f"  matching alone ({len(table.matches):,} tuples)", time.perf_counter() - began, "s", 15)
    began = time.perf_counter()
    pages = db.read(b.webdelta("explain", "fork", "--format", "cypher").out)
    b.report(f"  the Cypher that explain prints ({len(pages):,} rows)", time.perf_counter() - began, "s")
    assert {tuple(row) for row in pages} == {
        p for m in table.matches for p in zip(m.option.variables, m.bindings, strict=True)
    }
    db.close()
