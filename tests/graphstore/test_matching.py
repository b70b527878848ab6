"""The tables and deltas that Cypher yields, against the brute-force oracle."""

from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from cypher.parser import parse
from graphstore import labels
from graphstore.matching.graph import StoredGraph
from graphstore.matching.search import Search
from graphstore.matching.table import web_table
from tests.support import oracle
from tests.support.cases import matching_case, shape, shapes, take
from webdelta.watch.policy import QueryPolicy

SEEDS = range(4)
SLOW_TO_PLAN = ("or", "not in a fork", "deep fork", "low diamond", "two starts")
EXAMPLE = Path(__file__).parents[2] / "webdelta" / "example"


def deltas(delta):
    # What a page said as it left is known only to the snapshot that it left in.
    pages = [replace(page, excerpt="") if page.change == "removed" else page for page in delta.pages]
    return pages, list(delta.delta_plus()), list(delta.delta_minus()), list(delta.delta_modified())


@contextmanager
def recording(cypher):
    """Gives a list that holds, once the block has ended, the server's own record of the statements run in it."""
    record = []
    for action in ("stop", "clear", "collect"):
        cypher(f"CALL db.stats.{action}('QUERIES')")
    yield record
    cypher("CALL db.stats.stop('QUERIES')")
    record += [text for (text,) in cypher("CALL db.stats.retrieve('QUERIES') YIELD data RETURN data.query")]


@pytest.mark.parametrize(("kind", "seed"), list(product(oracle.SHAPES, SEEDS)))
def test_the_web_table_agrees_with_the_oracle(tracker, name, tmp_path, monkeypatch, kind, seed):
    if seed % 2:
        monkeypatch.setattr("graphstore.matching.nearest.ASKERS", 1)  # as in a huge site, where they take turns
    _, web, pattern = matching_case(kind, seed)
    tracker.add(name, pattern.text())
    take(tracker, name, tmp_path, web)
    every = oracle.matches(web, pattern)
    table = list(tracker.table(name))

    pairs = {pair for bound, _ in every for pair in bound.items()}
    assert {pair for one in table for pair in one.bindings.items()} == pairs
    assert shapes(table) <= oracle.shapes(every)
    assert len(table) <= len(pairs)
    if kind in oracle.TREES:
        assert shapes(table) == oracle.nearest_table(web, pattern)


# Each takes Neo4j seconds to plan, and the shapes left out are parts of these.
@pytest.mark.parametrize(
    "kind",
    ["triangle", "not or", *(pytest.param(k, marks=pytest.mark.long) for k in SLOW_TO_PLAN)],
)
def test_all_matches_and_the_explained_cypher_agree_with_the_oracle(tracker, cypher, name, tmp_path, kind):
    _, web, pattern = matching_case(kind, "all")
    tracker.add(name, pattern.text())
    take(tracker, name, tmp_path, web)
    every = oracle.matches(web, pattern)
    assert shapes(tracker.table(name, all=True)) == oracle.shapes(every)
    assert set(cypher(tracker.explain(name).cypher)) == {pair for bound, _ in every for pair in bound.items()}


@pytest.mark.parametrize("kind", oracle.SHAPES)
def test_the_guided_crawl_gives_the_table_of_a_full_one(tracker, name, tmp_path, monkeypatch, kind):
    _, web, pattern = matching_case(kind, "guided")
    for watch in (name, f"{name}-full"):
        tracker.add(watch, pattern.text())
    take(tracker, name, tmp_path, web)
    guided = QueryPolicy.__init__

    def following_everything(policy, query):
        guided(policy, query)
        policy.transitions = lambda states, holds: [("", 1, True)]

    monkeypatch.setattr(QueryPolicy, "__init__", following_everything)
    take(tracker, f"{name}-full", tmp_path, web)
    assert list(tracker.table(name)) == list(tracker.table(f"{name}-full")) != []


@pytest.mark.parametrize(("kind", "seed"), list(product(("chain", "fork", "diamond", "or"), (1, 2, 3))))
def test_joins_and_deltas_agree_with_their_definitions(tracker, name, tmp_path, kind, seed):
    rng, before, pattern = matching_case(kind, f"delta {seed}")
    after = oracle.changed_web(rng, before)
    tracker.add(name, pattern.text())
    take(tracker, name, tmp_path / "old", before)
    take(tracker, name, tmp_path / "new", after)
    old, new, delta = list(tracker.table(name, 1)), list(tracker.table(name, 2)), tracker.diff(name)
    assert shapes(new) <= oracle.shapes(oracle.matches(after, pattern))

    was, now = ({url for one in table for url in one.pages} for table in (old, new))
    modified = {url for url in was & now if before.version(url) != after.version(url)}
    changes = (
        dict.fromkeys(now - was, "added") | dict.fromkeys(was - now, "removed") | dict.fromkeys(modified, "modified")
    )
    assert {page.url: page.change for page in delta.pages} == changes
    # Neighbours are compared from their Change nodes, the newest two by label, and others by interval.
    by_label = deltas(delta)
    take(tracker, name, tmp_path / "again", after)
    assert deltas(tracker.diff(name, 1, 3)) == by_label
    assert {page.url for page in delta.pages if page.reason == "gone"} == was - after.titles.keys()

    joined = [(a, b) for a in old for b in new if set(a.pages) & set(b.pages) - modified]
    inner = [(shape(pair.old), shape(pair.new)) for pair in delta.join()]
    assert len(inner) == len(joined)
    assert set(inner) == {(shape(a), shape(b)) for a, b in joined}
    assert shapes(pair.old for pair in delta.join("left")) == shapes(old) - {a for a, _ in inner}
    assert shapes(pair.new for pair in delta.join("right")) == shapes(new) - {b for _, b in inner}
    assert shapes(delta.delta_plus()) == shapes(one for one in new if set(one.pages) - was)
    assert shapes(delta.delta_minus()) == shapes(one for one in old if set(one.pages) - now)

    pairs = [(pair.old, pair.new) for pair in delta.delta_modified()]
    alike = [(a, b) for a in old for b in new if a.bindings == b.bindings and set(a.pages) & set(b.pages) & modified]
    assert all(pair in pairs for pair in alike)
    assert {url for a, b in pairs for url in set(a.pages) & set(b.pages) & modified} == modified
    assert len(pairs) - len(alike) <= len(modified - {url for a, b in alike for url in set(a.pages) & set(b.pages)})


@pytest.mark.parametrize(("kind", "seed"), list(product(("fork", "diamond", "not or"), (1, 2))))
def test_an_edit_of_the_query_on_an_unchanged_site_is_no_change(tracker, name, tmp_path, kind, seed):
    _, web, pattern = matching_case(kind, f"edit {seed}")
    for text in (matching_case("chain", seed)[2].text(), pattern.text()):
        tracker.add(name, text, replace=True)
        taken = take(tracker, name, tmp_path, web)
    assert taken.pages > 0
    assert tracker.diff(name).pages == []


def test_past_the_pairing_budget_the_table_keeps_its_promises(tracker, name, tmp_path, monkeypatch):
    monkeypatch.setattr("graphstore.matching.nearest.PAIRING_BUDGET", 0)
    for seed in (1, 2, 3):
        _, web, pattern = matching_case("fork", seed)
        tracker.add(name, pattern.text(), replace=True)
        take(tracker, name, tmp_path / str(seed), web)
        every, table = oracle.matches(web, pattern), list(tracker.table(name))
        assert shapes(table) <= oracle.shapes(every)
        assert {pair for one in table for pair in one.bindings.items()} == {p for b, _ in every for p in b.items()}


@pytest.fixture
def example(tracker, name):
    """The folders of the drug example, for a watch of its own. The Cypher for a query file would read that too."""
    tracker.add(name, EXAMPLE / "drugs.cq")
    yield sorted(EXAMPLE.glob("2000-*"))
    tracker.remove(name)


def test_the_server_records_the_bounded_patterns_and_both_labels(tracker, cypher, name, example):
    january, february = example
    tracker.snapshot(name, january)
    with recording(cypher) as record:
        tracker.snapshot(name, february)
    steps = tracker.explain(name).matching
    for step, bounds in zip(steps, ("{1,1}", "{1,6}", "{1,3}"), strict=True):
        assert f"]->{bounds}(" in step.cypher
        assert step.cypher in record
    (across,) = [text for text in record if f":{name}_latest|{name}_next" in text]
    assert ".identity <> " in across

    for part, size in (("delta_plus", 4), ("delta_minus", 4), ("delta_modified", 5)):
        with recording(cypher) as record:
            assert len(list(getattr(tracker.diff(name), part)())) == size
        assert any(f":{name}_previous|{name}_latest" in text for text in record)


@pytest.mark.parametrize("kind", oracle.SHAPES)
def test_the_patterns_leave_the_search_only_routes_to_find(tracker, name, tmp_path, monkeypatch, kind):
    _, web, pattern = matching_case(kind, 1)
    from_nearest, to_nearest, unreached = Search.from_nearest, Search.to_nearest, set()

    def downwards(search, edge, sources, targets):
        routes = from_nearest(search, edge, sources, targets)
        unreached.update(targets - routes.keys())
        return routes

    def upwards(search, edge, sources, targets):
        routes = to_nearest(search, edge, sources, targets)
        unreached.update(sources - routes.keys())
        return routes

    tracker.add(name, pattern.text())
    with monkeypatch.context() as patch:
        patch.setattr(Search, "from_nearest", downwards)
        patch.setattr(Search, "to_nearest", upwards)
        take(tracker, name, tmp_path, web)
    assert unreached == set()
    table, every = list(tracker.table(name)), oracle.matches(web, pattern)
    assert {pair for one in table for pair in one.bindings.items()} == {p for b, _ in every for p in b.items()}

    # Where the search stands in for a pattern, the table is the same.
    monkeypatch.setattr("graphstore.matching.patterns.has_pattern", lambda edge: False)
    again = web_table(StoredGraph(tracker._db, name, 1), parse(pattern.text()))
    assert {match.key for match in again.matches} == {
        key for (key,) in tracker._db.read("MATCH (t:Tuple {watch: $name}) RETURN t.key", name=name)
    }


def test_past_its_budget_a_pattern_runs_only_where_it_searches_once(tracker, cypher, name, monkeypatch, drugs, example):
    monkeypatch.setattr("graphstore.matching.patterns.PATTERN_BUDGET", 0)
    with recording(cypher) as record:
        tracker.snapshot(name, example[0])
    assert [step.cypher in record for step in tracker.explain(name).matching] == [True, False, False]
    assert list(tracker.table(name)) == list(tracker.table("drugs", 1))


def test_a_label_that_goes_during_a_comparison_does_not_change_the_delta(tracker, name, tmp_path, monkeypatch):
    rng, before, pattern = matching_case("chain", "delta 1")
    after = oracle.changed_web(rng, before)
    tracker.add(name, pattern.text())
    for number, web in enumerate((before, after)):
        take(tracker, name, tmp_path / str(number), web)
    expected, changed = deltas(tracker.diff(name, 1, 2)), labels.changed
    assert expected[0]

    def overtaken(*arguments):
        monkeypatch.undo()
        take(tracker, name, tmp_path / "third", after)
        return changed(*arguments)

    monkeypatch.setattr(labels, "changed", overtaken)
    assert deltas(tracker.diff(name, 1, 2)) == expected
    assert len(tracker.log(name)) == 3


def test_a_deep_lower_bound_is_searched_hop_by_hop_and_explained_so(tracker, cypher, name, tmp_path):
    _, web, pattern = matching_case("chain", 1)
    pattern.alternatives = [[("a", "b", None, 1, 100), ("b", "c", None, 2, 5)]]
    tracker.add(name, pattern.text())
    with recording(cypher) as record:
        take(tracker, name, tmp_path, web)
    assert all(step.cypher in record for step in tracker.explain(name).matching)
    assert any("{1,100}" in text for text in record) and not any("{2,5}" in text for text in record)
    # No shortest route among seven pages has more than six links.
    pattern.alternatives[0][0] = ("a", "b", None, 1, 6)
    assert shapes(tracker.table(name)) == oracle.nearest_table(web, pattern) != set()
