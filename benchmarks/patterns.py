"""Path patterns beside the hop-by-hop search, on the OpenJDK pages: which shapes are too slow for a pattern."""

import time

from harness import bench

from cypher.compiler import joined_pages
from cypher.parser import parse
from graphstore.errors import StatementError
from graphstore.matching.graph import StoredGraph
from graphstore.matching.search import Search
from graphstore.schema import key
from webdelta import Server

PATIENCE = 40
QUERY = """
a[url] EQUALS "https://jdk.test/api/allpackages-index.html"
b[url.filename] EQUALS "package-summary.html"
d[title] CONTAINS "exception"
k[url.filename] EQUALS "module-summary.html"
a<->b AND b<-{1,6}>d AND b<-{1,3}>k
"""


def hits(plan):
    return plan["dbHits"] + sum(map(hits, plan.get("children", [])))


def measure(db):
    graph = StoredGraph(db, "jdk", 1)
    start, pages = {url for _, url in graph.starts}, graph.satisfying([])
    packages, exceptions = sorted(graph.satisfying(["p2"])), graph.satisfying(["p3"])
    cases = [(bounds, start, pages) for bounds in ("{0,5}", "{1,100}", "{2,4}", "{2,5}", "{2,6}")]
    cases += [("{1,6}", set(some), exceptions) for some in (packages[:10], packages)]
    for bounds, sources, targets in cases:
        query = parse(f'a[url] EQUALS "jdk.test"\na<-{bounds}>b')
        (edge,) = query.alternatives[0].connectivities
        text = "PROFILE " + joined_pages(query, edge).text
        db.read(text, parts=[], most=1)  # so that planning is not timed
        began = time.perf_counter()
        routes = Search(graph, query).from_nearest(edge, sources, targets)
        searched = time.perf_counter()
        try:
            with db.untrusted(PATIENCE, StatementError("stopped")) as tx:
                keys, urls = [key("jdk", url) for url in sources], dict.fromkeys(targets, True)
                result = tx.run(text, parts=[{"watch": "jdk", "n": 1, "keys": keys, "urls": urls}], most=len(urls))
                ((_, _, joined),) = result.single()["joined"]
                assert set(joined) == routes.keys()
                work = f"{hits(result.consume().profile):,} hits"
        except StatementError as error:
            work = str(error)
        ratio = (time.perf_counter() - searched) / (searched - began)
        print(f"{bounds} from {len(sources)} page(s): {work}; {ratio:.1f} times the search's {searched - began:.1f} s")


if __name__ == "__main__":
    with bench() as b:
        b.webdelta("add", "jdk", QUERY)
        b.webdelta("snapshot", "jdk", "--from", b.site("openjdk", "17.0.19"), "--base-url", "https://jdk.test/")
        database = Server().connect()
        measure(database)
        database.close()
