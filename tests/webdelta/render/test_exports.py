"""What other programs read."""

import csv
import io
import json
from contextlib import redirect_stdout

import networkx
import py2neo
import pytest

from tests.support.site import Reply, page, redirect


@pytest.mark.usefixtures("drugs")
@pytest.mark.parametrize(
    ("command", "listing", "column"),
    [
        ("table drugs", "tuples", "d"),
        ("join drugs", "tuples", "new.k"),
        ("diff drugs", "pages", "reason"),
        ("changes drugs", "changes", "taken_at"),
        ("history drugs /cancer/", "changes", "change"),
        ("trends drugs", "snapshots", "pages"),
        ("log drugs", "snapshots", "number"),
        ("list", "watches", "name"),
        ("algebra project(drugs,b)", "tuples", "b"),
        ("cypher RETURN(1)", "rows", "(1)"),
    ],
)
def test_every_listing_as_csv_and_json_lines(cli, command, listing, column):
    expected = cli.json(*command.split())[listing]
    assert list(map(json.loads, cli(*command.split(), "--format", "jsonl")[1].splitlines())) == expected != []
    rows = list(csv.DictReader(io.StringIO(cli(*command.split(), "--format", "csv")[1])))
    assert [bool(row[column]) for row in rows] == [True] * len(expected)


def test_hostile_titles_stay_text(site, watch, cli):
    titles = ["=SUM(1)", "+1", "-1", "@x", 'a,"b"', "</data>&\x07"]
    site.pages["/"] = page("Home")
    watch.start()
    site.pages = {f"/{i}": page(title) for i, title in enumerate(titles)}
    site.pages["/"] = page("Home", links=list(site.pages))
    watch.run()
    rows = csv.DictReader(io.StringIO(cli("changes", watch.name, "--change", "added", "--format", "csv")[1]))
    assert [row["title"] for row in rows] == ["'=SUM(1)", "'+1", "'-1", "'@x", 'a,"b"', "</data>&\ufffd"]
    assert cli("cypher", "RETURN -1 AS `=n`", "--format", "csv")[1] == "'=n\n-1\n"
    graph = networkx.parse_graphml(cli("diff", watch.name, "--format", "graphml")[1])
    assert graph.nodes[f"{site.url}/5"]["title"] == "</data>&\ufffd"


def test_graphs_for_networkx_and_py2neo(cli, tracker, drugs, tmp_path):
    changes = {page.url: page.change for page in drugs.pages}
    cli("diff", "drugs", "--format", "graphml", "--output", tmp_path / "delta.graphml")
    for graph in (networkx.read_graphml(tmp_path / "delta.graphml"), drugs.graph().networkx()):
        assert {url: change for url, change in graph.nodes(data="change") if change != "unchanged"} == changes
        assert networkx.is_weakly_connected(graph)
    subgraph = drugs.graph().py2neo()
    assert isinstance(subgraph, py2neo.Subgraph)
    assert {n["url"]: n["change"] for n in subgraph.nodes if not n.has_label("Unchanged")} == changes
    assert {(r.start_node["url"], r.end_node["url"]) for r in subgraph.relationships} == set(graph.edges)

    table = networkx.parse_graphml(cli("table", "drugs", "--format", "graphml")[1])
    links = {(link.source, link.target, link.label) for one in tracker.table("drugs") for link in one.links}
    assert set(table.edges(data="label")) == links


def test_tables_deltas_and_trends_draw_themselves(tracker, drugs):
    for one in (drugs, tracker.table("drugs").project("b")):
        assert "Cancer Drug List" in one._repr_html_()
    assert tracker.trends("drugs")._repr_html_().startswith("<svg")


@pytest.mark.parametrize("file", ["site.warc", "site.warc.gz"])
def test_an_exported_warc_imports_as_the_same_snapshot(site, watch, tracker, cli, tmp_path, file):
    site.pages = {
        "/": page("Home", links=["/moved", "/borrowed", "/gone", "/d/index.html", "/data.json", "/ü?q=1"]),
        "/moved": redirect("/here"),
        "/here": Reply(page("Café").encode("latin-1"), type="text/html; charset=latin-1"),
        "/borrowed": redirect("/else/where", 302),
        "/else/where": page("Elsewhere", links=["near"]),
        "/else/near": page("Near"),
        "/d/index.html": page("Folder"),
        "/data.json": Reply('{"a": 1}', type="application/json"),
        "/%C3%BC?q=1": page("Umlaut"),
    }
    assert watch.start().pages == 7
    assert cli("export", watch.name, "--output", tmp_path / file)[0] == 0
    assert watch.run(tmp_path / file) == {}
    tracker.add(f"{watch.name}-copy", f"{site.url}/")
    tracker.snapshot(f"{watch.name}-copy", tmp_path / file)
    assert list(tracker.table(f"{watch.name}-copy")) == list(tracker.table(watch.name, 1))


def test_a_csv_file_with_accents_tells_excel_its_encoding(cli, tmp_path):
    file = tmp_path / "rows.csv"
    for word, mark in (("café", "\ufeff"), ("cafe", "")):
        command = ["cypher", f"UNWIND ['tea', '{word}'] AS drink RETURN drink", "--format", "csv"]
        assert cli(*command)[1] == f"drink\ntea\n{word}\n"
        cli(*command, "--output", file)
        assert file.read_text("utf-8") == f"{mark}drink\ntea\n{word}\n"
        for mode in "wa":
            with file.open(mode, encoding="utf-8") as redirected, redirect_stdout(redirected):
                cli(*command)
        assert file.read_text("utf-8") == mark + f"drink\ntea\n{word}\n" * 2
