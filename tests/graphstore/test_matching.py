"""The tables and deltas that Cypher yields, against the brute-force oracle."""

from itertools import product

import pytest

from tests.support import oracle
from tests.support.cases import matching_case, shape, shapes, take
from webdelta.taking.guide import QueryGuide

SEEDS = range(4)


@pytest.mark.parametrize(("kind", "seed"), list(product(oracle.SHAPES, SEEDS)))
def test_the_web_table_agrees_with_the_oracle(tracker, name, tmp_path, kind, seed):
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
@pytest.mark.parametrize("kind", ["deep fork", "low diamond", "triangle", "two starts", "or"])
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
    for watch in (name, f"{name}full"):
        tracker.add(watch, pattern.text())
    take(tracker, name, tmp_path, web)
    guided = QueryGuide.__init__

    def following_everything(guide, query):
        guided(guide, query)
        guide.moves = lambda states, holds: [("", 1, True)]

    monkeypatch.setattr(QueryGuide, "__init__", following_everything)
    take(tracker, f"{name}full", tmp_path, web)
    assert list(tracker.table(name)) == list(tracker.table(f"{name}full")) != []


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
    # Neighbours are compared from their Change nodes, and any others afresh.
    take(tracker, name, tmp_path / "again", after)
    assert tracker.diff(name, 1, 3).pages == delta.pages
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


@pytest.mark.parametrize(("kind", "seed"), list(product(("fork", "diamond", "or"), (1, 2))))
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
