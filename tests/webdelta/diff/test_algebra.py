"""The web algebra against set operations on the oracle's tables, and other questions to stored snapshots."""

from itertools import product

import pytest

from tests.support import oracle
from tests.support.cases import matching_case, shapes, take
from tests.support.site import Site, page
from webdelta import QueryError, WebdeltaError


def pages(one):
    bindings, links = one
    return {url for _, url in bindings} | {url for link in links for url in link}


def reached(origins, links):
    found = set(origins)
    for _ in links:
        found |= {b for a, b in links if a in found}
    return found


def projected(one, names):
    bindings, links = {name: url for name, url in one[0] if name in names}, one[1]
    after, before = reached(bindings.values(), links), reached(bindings.values(), [link[::-1] for link in links])
    return oracle.shape_of(bindings, [(a, b) for a, b in links if a in after and b in before])


@pytest.mark.parametrize(("kind", "seed"), list(product(oracle.TREES, (1, 2, 3))))
def test_operators_agree_with_set_operations(tracker, name, tmp_path, kind, seed):
    rng, before, pattern = matching_case(kind, f"algebra {seed}")
    after = oracle.changed_web(rng, before)
    second = f"{name}-b" if seed == 3 else name
    for watch, folder, web in ((name, "old", before), (second, "new", after)):
        tracker.add(watch, pattern.text(), replace=True)
        take(tracker, watch, tmp_path / folder, web)
    left, right = tracker.table(name, 1), tracker.table(second)
    old, new = (oracle.nearest_table(web, pattern) for web in (before, after))

    assert shapes(left.union(right)) == old | new
    assert shapes(left.intersect(right)) == old & new
    assert shapes(left.difference(right)) == old - new
    assert shapes(left.union(right).difference(left.intersect(right))) == old ^ new

    red = {one for one in old if "red" in before.titles[dict(one[0])["c"]]}
    assert shapes(left.select('c[title] CONTAINS "red"')) == red
    edited = {one for one in new if any(after.texts[url] for url in pages(one))}
    assert shapes(right.select('page[text] CONTAINS "edited"')) == edited
    for names in ("c", "bc", "ac"):
        assert shapes(left.project(*names)) == {projected(one, names) for one in old}

    def joinable(a, b):
        return any(before.version(url) == after.version(url) for url in pages(a) & pages(b))

    pairs = [(a, b) for a in old for b in new if joinable(a, b)]
    joined = [oracle.shape_of(dict(a[0]) | {f"{v}2": url for v, url in b[0]}, {*a[1], *b[1]}) for a, b in pairs]
    assert shapes(left.join(right)) == set(joined)
    assert shapes(left.left_join(right)) == old - {a for a, _ in pairs}
    assert shapes(left.right_join(right)) == new - {b for _, b in pairs}


@pytest.mark.usefixtures("drugs")
@pytest.mark.parametrize(
    ("expression", "count"),
    [
        ("drugs@1", 8),
        ("JOIN(drugs@2000-01-31, drugs)", 7),
        ('left_join(drugs@"15 Jan 2000", drugs@2)', 4),
        ("right-join(drugs@1, drugs@2)", 4),
        ("union(added(drugs), removed(drugs, 1, 2))", 8),
        ("intersect(modified(drugs), modified_old(drugs))", 4),
        ("project(drugs, a)", 1),
        ('select(project(join(drugs@1, drugs@2), b2), b2[title] CONTAINS "heart")', 1),
    ],
)
def test_expressions(cli, expression, count):
    assert len(cli.json("algebra", expression)["tuples"]) == count
    assert f": {count} tuple" in cli("algebra", expression, "--format", "svg")[1]


@pytest.mark.parametrize("expression", ["onion(drugs, drugs)", "union(drugs)", "drugs drugs", "", "join(" * 1000])
def test_a_mistake_in_an_expression_has_a_place(tracker, drugs, expression):
    with pytest.raises(QueryError):
        tracker.algebra(expression)


def test_staging_and_production(site, tracker, name, cli):
    def serve(one, base, price, extra):
        one.pages = {
            base: page("Home", links=[(f"{one.url}{base}a", "A"), ("b", "B"), (extra, "More")]),
            f"{base}a": page("A", price),
            f"{base}b": page("B", links=[(base, "Home")]),
            f"{base}{extra}": page(extra, f"all about {extra} " * 3),
        }

    with Site() as staging:
        serve(site, "/", "10", "old")
        serve(staging, "/preview/", "12", "fresh")
        for watch, url in ((name, f"{site.url}/"), (f"{name}-s", f"{staging.url}/preview/")):
            tracker.add(watch, url)
            tracker.snapshot(watch)
    base = f"{staging.url}/preview"
    for flags in ([], ["--map", site.url, base]):
        delta = cli.json("compare", f"{name}@1", f"{name}-s", *flags)
        found = {p["url"].removeprefix(base): p["change"] for p in delta["pages"]}
        assert found == {"/": "modified", "/a": "modified", "/old": "removed", "/fresh": "added"}
    assert "[-10-] {+12+}" in cli("compare", name, f"{name}-s")[1]
    assert cli("compare", name, f"{name}-s", "--format", "html", "--exit-code")[0] == 1
    moved = tracker.table(name).rebase(site.url, base)
    assert [one.bindings["p"] for one in moved.difference(tracker.table(f"{name}-s"))] == [f"{base}/old"]
    assert [one.bindings["p"] for one in moved.select('p[text] CONTAINS "10"')] == [f"{base}/a"]


def test_another_query_over_stored_snapshots(site, watch, tracker, cli):
    site.pages = {"/": page("Home", links=["/a", "/b"]), "/a": page("News", links=["/far"]), "/b": page("Other")}
    watch.start(depth=1)
    site.pages |= {"/a": page("News", "more", ["/far"]), "/b": page("Other", "more")}
    watch.run()
    site.asked()
    query = f'a[url] EQUALS "{site.url}/" n[title] EQUALS "news" a<-{{1,%d}}>n'
    near = tracker.table(watch.name, 1, query=query % 1)
    assert ([one.bindings for one in near], near.unseen) == ([{"a": f"{site.url}/", "n": f"{site.url}/a"}], 0)
    assert watch.diff(query=query % 1) == {"/a": "modified content"}
    status, _, err = cli("table", watch.name, "--query", query % 2)
    assert status == 0
    assert f"too narrow to answer fully: it lacks 1 page(s) that the query would ask for, such as {site.url}/far" in err
    assert site.asked() == []


def test_cypher_prints_rows(cli, drugs):
    statement = "MATCH (s:Snapshot {watch: 'drugs'}) RETURN s.number AS n, s.taken_at AS at, s ORDER BY n;"
    rows = cli.json("cypher", statement)["rows"]
    assert [(row["n"], row["at"][:10], row["s"]["properties"]["added"]) for row in rows] == [
        (1, "2000-01-15", 0),
        (2, "2000-02-15", 13),
    ]
    assert cli("cypher", "RETURN 1 AS one, 'a\\u001b' AS two")[1] == "one  two\n1    a\ufffd\n"
    assert "Page" in cli("cypher", "CALL db.labels()")[1]
    assert "Invalid input" in cli("cypher", "RETRUN 1")[2]


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE (:Intruder)",
        "MATCH (w:Watch) SET w:Intruder RETURN w",
        "CALL () { CREATE (:Intruder) } RETURN 1",
        "RETURN 1; CREATE (:Intruder)",
        "PROFILE CREATE (:Intruder)",
        "CREATE INDEX intruder FOR (n:Intruder) ON n.x",
        "CREATE USER intruder SET PASSWORD 'intruder1'",
        "CALL db.createLabel('Intruder')",
        "CALL db.clearQueryCaches()",
        "TERMINATE TRANSACTION 'neo4j-transaction-1'",
        "LOAD CSV FROM '{url}/rows.csv' AS row RETURN row",
    ],
)
def test_cypher_that_does_more_than_read_is_refused(tracker, cypher, site, drugs, statement):
    with pytest.raises(WebdeltaError):
        list(tracker.cypher(statement.replace("{url}", site.url)).rows)
    assert (cypher("MATCH (n:Intruder) RETURN n"), site.asked()) == ([], [])


def test_cypher_that_runs_away_is_stopped(cli, drugs):
    status, _, err = cli(
        "cypher",
        "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN max(a * b % 7)",
        "--timeout",
        "0.3",
    )
    assert (status, "stopped after 0.3 s" in err) == (2, True)
