"""The drug-site example gives the published tables."""

import json
from collections import Counter
from pathlib import Path

import pytest

EXPECTED = json.loads(Path(__file__).with_name("panacea_expected.json").read_text())
SITE = "https://www.panacea.gov"

pytestmark = pytest.mark.usefixtures("drugs")


def pages(tuples):
    return sorted(one["pages"] for one in tuples)


def pairs(tuples):
    return sorted([pair["old"]["pages"], pair["new"]["pages"]] for pair in tuples)


def test_web_tables(cli):
    assert pages(cli.json("table", "drugs", "1")["tuples"]) == sorted(EXPECTED["old_table"])
    assert pages(cli.json("table", "drugs")["tuples"]) == sorted(EXPECTED["new_table"])


def test_joins(cli):
    assert pairs(cli.json("join", "drugs")["tuples"]) == sorted(EXPECTED["join"])
    left, right = (cli.json("join", "drugs", "--kind", kind)["tuples"] for kind in ("left", "right"))
    assert pages(pair["old"] for pair in left if pair["new"] is None) == sorted(EXPECTED["left_outer"])
    assert pages(pair["new"] for pair in right if pair["old"] is None) == sorted(EXPECTED["right_outer"])


def test_deltas_and_reasons(cli):
    delta = cli.json("diff", "drugs", "2000-01-15", "2000-02-15")
    assert pages(delta["delta_plus"]) == sorted(EXPECTED["delta_plus"])
    assert pages(delta["delta_minus"]) == sorted(EXPECTED["delta_minus"])
    assert pairs(delta["delta_modified"]) == sorted(EXPECTED["delta_modified"])
    for change in ("added", "removed", "modified"):
        assert sorted(page["url"] for page in delta["pages"] if page["change"] == change) == EXPECTED[f"{change}_pages"]
    for reason, urls in EXPECTED["removed_reasons"].items():
        assert sorted(page["url"] for page in delta["pages"] if page["reason"] == reason) == urls
    by_url = {page["url"].removeprefix(SITE): page for page in delta["pages"]}
    assert (by_url["/heart/niacin/"]["reason"], by_url["/heart/niacin/"]["variables"]) == ("matched", [])
    assert (by_url["/parkinsons/"]["reason"], by_url["/parkinsons/"]["variables"]) == ("new", ["b"])
    relabelled = {"change": "relabelled", "old_label": "Heart Disease", "new_label": "Heart Disorder"}
    assert {"source": f"{SITE}/", "target": f"{SITE}/heart/", **relabelled} in delta["links"]


def test_log(cli):
    counts = ("number", "added", "removed", "modified", "unknown")
    assert [[s[name] for name in counts] for s in cli.json("log", "drugs")["snapshots"]] == [
        [1, 0, 0, 0, 0],
        [2, 13, 11, 9, 0],
    ]


def test_a_plain_driver_finds_the_modified_pages_across_two_labels(cypher):
    for old, new in (("drugs_1", "drugs_2"), ("drugs_previous", "drugs_latest")):
        rows = cypher(
            f"MATCH (old:{old})<-[:HAS_VERSION]-(:Page)-[:HAS_VERSION]->(new:{new}) "
            "WHERE old.identity <> new.identity RETURN new.url ORDER BY new.url"
        )
        assert [url for (url,) in rows] == EXPECTED["modified_pages"]


def test_change_nodes_hold_the_delta_as_a_graph(cypher):
    rows = cypher("MATCH (:Watch {name: 'drugs'})-[:HAS_SNAPSHOT]->({number: 2})-[:FOUND]->(c:Change) RETURN labels(c)")
    kinds = Counter(label for (labels,) in rows for label in set(labels) - {"Change", "Webdelta"})
    assert kinds == {"Added": 13, "Removed": 11, "Modified": 9, "Unchanged": 1, "Major": 31, "Minor": 2}
    assert cypher(
        "MATCH (:Modified {watch: 'drugs'})-[l:LEADS_TO]->(c:Added {url: $url})-[:NEW]->(d:Document) "
        "RETURN l.label, d.title",
        url=f"{SITE}/impotence/viagra/",
    ) == [("Viagra", "Viagra")]


def test_the_explained_cypher_returns_the_matched_pages(cli, cypher, tracker):
    bound = {pair for one in tracker.table("drugs") for pair in one.bindings.items()}
    text = cli("explain", "drugs")[1]
    assert "a<->b AND b<-{1,6}>d AND b<-{1,3}>k" in text
    assert set(cypher(text[text.index("MATCH") :])) == bound
    sent = [line for step in cli.json("explain", "drugs")["matching"] for line in step["cypher"].splitlines()]
    assert sent and all(line in text for line in sent)
    query_file = Path(__file__).parents[2] / "webdelta" / "example" / "drugs.cq"
    assert set(cypher(cli("explain", query_file, "--format", "cypher")[1])) == bound


def test_the_demo_can_be_run_again(cli, tracker):
    status, out, err = cli("demo")
    assert status == 0
    assert "13 added, 11 removed, 9 modified" in out
    assert "├─ - Diabetes Drug List  /diabetes/  (gone)\n│  ├─ - Side Effects of Albuterol" in out
    assert "Try next" in err
    assert len(tracker.log("drugs")) == 2
