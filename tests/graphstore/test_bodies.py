"""Bodies are compressed against their site or an earlier version, and stay readable whatever is done to the watch."""

import random

import pytest

from tests.support.site import page, write_mirror
from webdelta import WebdeltaError

PAGES = 12
LONGEST = "MATCH chain = (:Body {watch: $name})-[:BASED_ON*]->() RETURN max(length(chain))"


def prose(seed, words):
    rng = random.Random(seed)
    return " ".join(f"{rng.getrandbits(24):x}" for _ in range(words))


def edition(number):
    """All pages share a footer. One is edited in each edition, and one is written anew."""
    texts = {f"/{n}": prose(n, 300) for n in range(PAGES)} | {"/0": prose(f"anew {number}", 3000)}
    texts["/1"] += f" Edition {number}."
    pages = {path: page(path, f"{text}<footer>{prose('footer', 200)}</footer>") for path, text in texts.items()}
    return pages | {"/": page("Start", links=sorted(pages))}


@pytest.fixture
def history(tracker, name, tmp_path):
    tracker.add(name, "site.test")
    for number in range(1, 6):
        tracker.snapshot(name, write_mirror(tmp_path / str(number), edition(number)), at=f"2020-0{number}-01")

    def assert_whole(editions):
        for snapshot, number in editions.items():
            for path in ("/0", "/1", "/7"):
                assert tracker.body(name, path, snapshot) == edition(number)[path].encode()
        assert tracker.check(name) == []

    return assert_whole


def test_an_edit_costs_little_and_chains_stay_short(history, cypher, name):
    history({number: number for number in range(1, 6)})
    sizes = """MATCH (d:Document {watch: $name})-[:HAS_BODY|HAS_CONTENT]->(b) WHERE d.url ENDS WITH $path
        RETURN d.since, b.data"""
    edited = [len(data) for since, data in cypher(sizes, name=name, path="/1") if since > 1]
    assert len(edited) == 8 and max(edited) < 100
    assert cypher(LONGEST, name=name) == [(2,)]
    rewritten = "MATCH (d:Document {watch: $name, since: 5})-->(:Body)-->() WHERE d.url ENDS WITH '/0' RETURN d"
    assert cypher(rewritten, name=name) == []


def test_pruning_keeps_the_bases_that_are_needed_and_no_others(history, tracker, cypher, name, tmp_path):
    tracker.prune(name, 1)
    history({5: 5})
    orphans = "MATCH (b:Body {watch: $name}) WHERE NOT (b)<--(:Document) RETURN b.digest STARTS WITH 'sample', count(*)"
    assert dict(cypher(orphans, name=name)) == {True: 2, False: 2}  # for bodies and for content; /1 as it first was
    for number in (6, 7):
        tracker.snapshot(
            name, write_mirror(tmp_path / str(number), {"/": page("Start", prose(f"start {number}", 300))})
        )
    tracker.prune(name, 1)
    assert cypher(orphans, name=name) == []


def test_a_backup_and_a_backfill_keep_every_body(history, tracker, cypher, name, tmp_path):
    tracker.backup(tmp_path / "backup", name)
    tracker.restore(tmp_path / "backup", replace=True)
    history({1: 1, 5: 5})
    # In this past, what was a base of later versions is itself at the end of a chain.
    past = [write_mirror(tmp_path / date, edition(n)) for date, n in (("2019-01-01", 9), ("2019-06-01", 1))]
    tracker.backfill(name, past)
    history({1: 9, 2: 1, 3: 1, 4: 2, 7: 5})
    assert cypher(LONGEST, name=name) == [(2,)]


def test_the_check_names_a_page_whose_base_is_damaged(history, tracker, cypher, name):
    cypher(
        "MATCH (d:Document {watch: $name, since: 1})-[:HAS_BODY]->(b) WHERE d.url ENDS WITH '/1' SET b.data = $data",
        name=name,
        data=b"damaged",
    )
    assert {problem.problem for problem in tracker.check(name)} == {
        "A body of https://site.test/1 does not match its digest."
    }
    with pytest.raises(WebdeltaError, match="damaged"):
        tracker.body(name, "/1", 5)
