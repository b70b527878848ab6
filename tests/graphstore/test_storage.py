"""The stored graph: what a snapshot writes, and what survives crashes and rivals."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing

import pytest

from graphstore import processes, snapshots
from graphstore.errors import BusyError
from graphstore.lease import Lease
from tests.support.site import Reply, page, redirect
from webdelta import Tracker, WebdeltaError


@pytest.fixture
def graph(cypher, name):
    """Everything stored for the watch, as counted tuples. Validators and the lease are only bookkeeping."""

    def read():
        nodes = cypher(
            "MATCH (n {watch: $name}) WHERE NOT n:Validator AND NOT n:Watch RETURN labels(n), properties(n)",
            name=name,
        )
        links = cypher("MATCH (a {watch: $name})-[r]->(b) RETURN [a.url, type(r), b.url], properties(r)", name=name)
        return Counter(repr((sorted(map(str, head)), sorted(properties.items()))) for head, properties in nodes + links)

    return read


def first_version(site):
    site.pages = {
        "/": page("Start", links=["/a", "/b", "/old"]),
        "/a": page("A", links=["/b"]),
        "/b": page("B"),
    }
    site.pages["/old"] = page("Old")


def second_version(site):
    site.pages |= {
        "/a": page("A", "edited", ["/c", "/x"]),
        "/b": 404,
        "/c": page("C"),
        "/x": 500,
        "/old": redirect("/a"),
    }


def test_an_unchanged_snapshot_writes_only_its_own_node(site, watch, cypher):
    first_version(site)
    watch.start()
    count = "MATCH (n {watch: $name}) RETURN count(n), sum(COUNT { (n)-[:LINKS_TO]->() })"
    [(nodes, links)] = cypher(count, name=watch.name)
    site.pages["/b"] = Reply(page("B") + "<!-- rebuilt -->", headers={"ETag": '"2"'})
    watch.run()
    assert cypher(count, name=watch.name) == [(nodes + 1, links)]


def test_versions_links_and_statuses_have_intervals(site, watch, cypher):
    first_version(site)
    watch.start()
    second_version(site)
    watch.run()

    def rows(pattern, fields):
        found = cypher(f"MATCH (p:Page {{watch: $name}}){pattern} RETURN p.url, {fields}", name=watch.name)
        return {tuple(watch.path(value) if isinstance(value, str) else value for value in row) for row in found}

    assert rows("-[:HAS_VERSION]->(d:Document)-[:HAS_BODY]->(:Body)", "d.since, d.until, p.first_seen") == {
        ("/", 1, None, 1), ("/a", 1, 2, 1), ("/a", 2, None, 1), ("/b", 1, 2, 1), ("/old", 1, 2, 1), ("/c", 2, None, 2),
    }  # fmt: skip
    assert rows("-[l:LINKS_TO]->(t)", "t.url, size(coalesce(l.labels, [l.label])), l.since, l.until") == {
        ("/", "/a", 1, 1, 2), ("/", "/old", 1, 1, 2), ("/", "/a", 2, 2, None), ("/", "/b", 1, 1, None),
        ("/a", "/b", 1, 1, 2), ("/a", "/c", 1, 2, None), ("/a", "/x", 1, 2, None),
    }  # fmt: skip
    assert rows("-[:HAS_STATUS]->(s:Status)", "s.state, s.code, s.redirects_to") == {
        ("/b", "gone", 404, None), ("/x", "unknown", 500, None), ("/old", "redirected", 301, "/a"),
    }  # fmt: skip
    assert cypher("MATCH (n) WHERE NOT n:Webdelta OR n.watch IS NULL RETURN count(n)") == [(0,)]


def test_a_link_keeps_only_the_lists_that_say_something(site, watch, cypher):
    links = [("/one", "One"), ("/two", ""), ("/two", "Two"), ("/old", "Moved")]
    site.pages = {"/": page("Start", links=links), "/old": redirect("/new"), "*": page("Any")}
    watch.start()
    found = cypher(
        "MATCH (:Page {watch: $name})-[l:LINKS_TO]->(t) RETURN t.url, [l.label, l.labels, l.hrefs, l.fragments]",
        name=watch.name,
    )
    assert {watch.path(url): properties for url, properties in found} == {
        "/one": ["One", None, None, None],
        "/two": ["Two", ["", "Two"], None, None],
        "/new": ["Moved", None, [f"{site.url}/old"], None],
    }


def test_only_the_newest_snapshots_keep_labels_and_older_ones_still_compare(site, watch, cypher, graph):
    site.pages["/"] = page("Start", "1")
    watch.start()
    for number in range(2, 6):
        site.pages["/"] = page("Start", number)
        watch.run()
    labelled = cypher(
        "MATCH (d:Document {watch: $name}) UNWIND labels(d) AS label RETURN label, d.since", name=watch.name
    )
    assert {label.partition("_")[2]: since for label, since in labelled if "_" in label} == {
        "3": 3,
        "4": 4,
        "5": 5,
        "previous": 4,
        "latest": 5,
    }
    before = graph()
    assert watch.diff(1, 2) == watch.diff(5, 1) == {"/": "modified content"}
    assert graph() == before


def test_undo_leaves_the_graph_as_it_was(site, watch, tracker, graph):
    first_version(site)
    for _ in range(4):
        watch.start()
    before = graph()
    second_version(site)
    report = watch.run(tag="v2")
    assert tracker.undo(watch.name).tag == "v2"
    assert graph() == before
    assert watch.run(tag="v2") == report


KILLED_AT_PUBLISH = """
import os, sys, graphstore.labels, webdelta
graphstore.labels.publish = lambda *arguments, **options: os._exit(9)
webdelta.Tracker().snapshot(sys.argv[1])
"""


def test_a_killed_writer_shows_nothing_and_the_next_cleans_up(site, watch, tracker, graph, cli):
    first_version(site)
    watch.start()
    before, table = graph(), list(tracker.table(watch.name))
    second_version(site)
    assert subprocess.run([sys.executable, "-c", KILLED_AT_PUBLISH, watch.name], check=False).returncode == 9
    assert graph() != before
    assert (len(tracker.log(watch.name)), list(tracker.table(watch.name))) == (1, table)
    first_version(site)
    assert f"Clearing up an unfinished snapshot of {watch.name}" in cli("snapshot", watch.name)[2]
    assert watch.diff() == {}
    tracker.undo(watch.name)
    assert graph() == before


def test_ctrl_c_leaves_the_clearing_up_to_the_next_writer(site, watch, tracker, graph, spawn):
    first_version(site)
    watch.start()
    before = graph()
    second_version(site)
    site.pages["/c"] = lambda request: (command.send_signal(signal.SIGINT), site.closed.wait(), 500)[-1]
    command = spawn("snapshot", watch.name, interruptible=True, text=False)
    assert command.communicate(timeout=60)[1] == b"webdelta: interrupted. Nothing half done was kept.\n"
    assert command.returncode == 2
    first_version(site)
    assert watch.run() == {}
    tracker.undo(watch.name)
    assert graph() == before


def test_an_interruption_just_after_publishing_loses_nothing(site, watch, monkeypatch):
    first_version(site)
    publish = snapshots.publish
    monkeypatch.setattr(snapshots, "publish", lambda *arguments: (publish(*arguments), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        watch.start()
    assert watch.pages() == ["/", "/a", "/b", "/old"]


def test_of_two_writers_one_runs_and_the_other_says_so(site, watch, tracker):
    entered, go_on = threading.Event(), threading.Event()
    site.pages["/"] = lambda request: (entered.set(), go_on.wait(20), page("Start"))[-1]
    watch.edit()
    first = threading.Thread(target=tracker.snapshot, args=[watch.name])
    first.start()
    entered.wait(20)
    for attempt in (tracker.snapshot, tracker.remove):
        with pytest.raises(BusyError, match="already writing"):
            attempt(watch.name)
    go_on.set()
    first.join()
    assert len(tracker.log(watch.name)) == 1


def test_a_live_lease_of_another_container_with_this_host_name_is_not_taken(site, watch, tracker, cypher, monkeypatch):
    first_version(site)
    watch.edit()
    readlink = os.readlink
    with closing(tracker.server.connect()) as db, monkeypatch.context() as elsewhere:
        elsewhere.setattr(os, "readlink", lambda path: "pid:[1]" if path == "/proc/self/ns/pid" else readlink(path))
        elsewhere.setattr("uuid.getnode", lambda: 1)
        elsewhere.setattr("graphstore.lease.machine", processes.machine.__wrapped__)
        Lease(db, watch.name).acquire()
    # Its process ids mean nothing here.
    cypher("MATCH (w:Watch {name: $name}) SET w.lease_process = '4000000:1.0'", name=watch.name)
    with pytest.raises(BusyError, match=socket.gethostname()):
        tracker.snapshot(watch.name)
    cypher("MATCH (w:Watch {name: $name}) SET w.lease_until = datetime() - duration('PT1S')", name=watch.name)
    assert tracker.snapshot(watch.name).number == 1


def test_a_stalled_writer_cannot_harm_its_successor(site, watch, tracker, cypher):
    first_version(site)
    watch.edit()
    db = tracker.server.connect()
    with Lease(db, watch.name).held() as stalled:
        cypher("MATCH (w:Watch {name: $name}) SET w.lease_until = datetime() - duration('PT1S')", name=watch.name)
        tracker.snapshot(watch.name)
        with pytest.raises(BusyError, match="taken over"):
            stalled.set(published=0)
    db.close()
    assert len(tracker.log(watch.name)) == 1


def test_a_writer_that_stalls_inside_a_transaction_loses_its_lock(site, watch, tracker, monkeypatch):
    first_version(site)
    watch.edit()
    db = tracker.server.connect()
    with monkeypatch.context() as patch:
        patch.setattr("graphstore.lease.SECONDS", 1)
        stalled = Lease(db, watch.name)
        stalled.acquire()

        def stall(run):
            patch.undo()
            tracker.snapshot(watch.name)  # it waits for the lock that this transaction holds
            run("MATCH (w:Watch {name: $watch}) SET w.published = 0")

        with pytest.raises(WebdeltaError, match="terminated"):
            stalled.write(stall)
    db.close()
    assert len(tracker.log(watch.name)) == 1


def test_an_interrupt_does_not_wait_for_the_database(watch, tracker, cypher):
    watch.edit()
    db, touch = tracker.server.connect(), f"MATCH (w:Watch {{name: '{watch.name}'}}) SET w.mark = $mark"

    def holding_the_lock(run):
        run(touch, mark="held")
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with pytest.raises(KeyboardInterrupt):
            db.write(lambda waiting: waiting(touch, mark="interrupted"))

    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        db.write(holding_the_lock, seconds=30)
    finally:
        signal.signal(signal.SIGALRM, before)
        db.close()
    assert cypher("MATCH (w:Watch {name: $name}) RETURN w.mark", name=watch.name) == [("held",)]


def test_labels_move_along_with_snapshots_that_write_nothing(site, watch, tracker, cypher):
    first_version(site)
    watch.start()
    pages = [tracker.snapshot(watch.name).pages for _ in range(4)]
    found = cypher("MATCH (d:Document {watch: $name}) UNWIND labels(d) AS l RETURN l, count(*)", name=watch.name)
    marked = {label: count for label, count in found if label.startswith(watch.name)}
    assert marked == {f"{watch.name}_{suffix}": pages[0] for suffix in (3, 4, 5, "latest", "previous")}
    assert pages == [tracker.log(watch.name)[0].pages] * 4
    tracker.undo(watch.name)
    assert tracker.check(watch.name) == []


def test_remove_touches_only_its_own_watch(site, watch, tracker, cypher):
    first_version(site)
    tracker.add(f"{watch.name}-twin", site.url)
    tracker.snapshot(f"{watch.name}-twin")
    cypher("CREATE (:Page:Document:Watch:Foreign {watch: $name, name: $name, since: 1})", name=watch.name)
    try:
        total = cypher("MATCH (n) RETURN count(n)")
        watch.start()
        tracker.remove(watch.name)
        assert cypher("MATCH (n) RETURN count(n)") == total
    finally:
        cypher("MATCH (n:Foreign) DELETE n")


def test_a_name_that_would_share_labels_is_refused(tracker, name):
    tracker.add(f"{name}-x", "site.test")
    with pytest.raises(WebdeltaError, match=f"same Neo4j labels as {name}-x"):
        tracker.add(f"{name}_x", "site.test", replace=True)


@pytest.mark.usefixtures("tracker")
def test_a_newer_storage_format_is_refused_untouched(cypher):
    cypher("MATCH (s:Schema) SET s.version = s.version + 1")
    try:
        total = cypher("MATCH (n) RETURN count(n)")
        with Tracker() as other, pytest.raises(WebdeltaError, match="Upgrade webdelta"):
            other.add("newer", "site.test")
        assert cypher("MATCH (n) RETURN count(n)") == total
    finally:
        cypher("MATCH (s:Schema) SET s.version = s.version - 1")


def test_a_batch_whose_commit_went_through_is_not_written_twice(watch, tracker, cypher, monkeypatch):
    watch.edit()
    db = tracker.server.connect()
    write = db.write
    with Lease(db, watch.name).held() as lease:
        monkeypatch.setattr(db, "write", lambda *work: (write(*work), write(*work))[0])
        lease.write_parts("snapshots.tuples", [{}], n=1)
    db.close()
    assert cypher("MATCH (t:Tuple {watch: $name}) RETURN count(t)", name=watch.name) == [(1,)]
