"""A watch's graph, labels and notices do not depend on how many others there are."""

import re
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.site import page, redirect
from webdelta import Tracker
from webdelta.worker.scheduler import Worker

OTHERS = 599
EDITIONS = [
    {
        "/shop/": page("Shop", links=["kettle", "toaster"]),
        "/shop/kettle": page("Kettle", "It costs 20 euros."),
        "/shop/toaster": page("Toaster", "It costs 30 euros."),
    },
    {},
    {
        "/shop/": page("Shop", links=["kettle", "toaster", "mixer", "oven"]),
        "/shop/kettle": page("Kettle", "It costs 18 euros."),
        "/shop/toaster": 404,
        "/shop/mixer": redirect("/shop/blender"),
        "/shop/blender": page("Blender"),
        "/shop/oven": 500,
    },
]
# Times, and what is drawn at random.
VARYING = re.compile(r"stamp|touched|place|headers|last_success|.*_at")
NOTICE_ID = re.compile(r"-[0-9a-f]{8}$")


@pytest.fixture
def own(tracker, server, cypher, tmp_path, monkeypatch):
    """A data folder of its own, so that its watches can be deleted at one stroke and nothing misses them."""
    monkeypatch.setenv("NEO4J_URI", server[0])
    monkeypatch.setenv("NEO4J_PASSWORD", server[1])
    with Tracker(tmp_path) as own:
        yield own
    cypher("MATCH (n:Webdelta) WHERE n.watch STARTS WITH 'road' DETACH DELETE n")


@pytest.mark.long
def test_the_same_edits_alone_and_among_600(own, site, hook, cypher, tmp_path, monkeypatch):
    monkeypatch.setenv("ROAD_HOOK", hook.destination)

    def described(properties):
        return sorted((name, value) for name, value in properties.items() if not VARYING.fullmatch(name))

    def history():
        own.add("road", f"{site.url}/shop/", every="daily", notify="env:ROAD_HOOK")
        site.pages, found = {"*": page("Other")}, []
        for day, edition in enumerate(EDITIONS):
            site.pages |= edition
            worker = Worker(own.server, 16, threading.Event(), lambda day=day: datetime.now(UTC) + timedelta(day))
            assert worker.run(once=True) == []
            nodes = cypher("MATCH (n:Webdelta {watch: 'road'}) RETURN labels(n), properties(n)")
            links = cypher(
                "MATCH (a:Webdelta {watch: 'road'})-[r]->(b) RETURN [a.url, type(r), b.url, b.digest], properties(r)"
            )
            graph = Counter(repr((sorted(map(str, head)), described(rest))) for head, rest in nodes + links)
            told = [(notice["title"], NOTICE_ID.sub("", notice["message"])) for notice in hook.told()]
            found.append((graph, told))
        assert own.check("road") == []
        own.remove("road")
        return found

    alone = history()
    summary = "road: 1 new, 1 page added, 1 page removed, 1 page modified"
    assert [[title for title, _ in told] for _, told in alone] == [[], [], [summary]]
    assert sum("road_latest" in node for node in alone[-1][0]) == 3

    entries = (f"  road{n}: {{url: '{site.url}/{n}', depth: 0, every: daily}}\n" for n in range(OTHERS))
    (tmp_path / "others.yaml").write_text("watches:\n" + "".join(entries))
    own.apply(tmp_path / "others.yaml")
    for (graph, told), (expected_graph, expected_told) in zip(history(), alone, strict=True):
        assert (graph - expected_graph, expected_graph - graph) == ({}, {})
        assert told == expected_told
    taken = "MATCH (w:Watch) WHERE w.name STARTS WITH 'road' RETURN w.published, count(*)"
    assert cypher(taken) == [(len(EDITIONS), OTHERS)]
