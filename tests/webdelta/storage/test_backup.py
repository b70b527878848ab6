"""Pruning, backups and the check, on a history in which pages come, go, change and fail."""

import gzip
import itertools
import random
import threading

import pytest

from graphstore.lease import Lease
from tests.support.site import page, redirect
from webdelta import Tracker, WebdeltaError

QUERY = 'a<-{0,4}>p\nVALUE price = NUMBER p["b"]'


def edit(site, seed):
    rng = random.Random(seed)
    site.pages["/"] = page("Home", "", [f"/{n}" for n in range(4)])
    for n in range(10):
        if seed == 0 or rng.random() < 0.4:
            whole = page(f"Page {n}", f"<b>{rng.randrange(50)}</b>", [f"/{rng.randrange(10)}" for _ in range(2)])
            site.pages[f"/{n}"] = rng.choice([whole] * 5 + [404, 500, redirect("/0")]) if n else whole


@pytest.fixture
def history(watch, site):
    """Seven snapshots, a day apart. The second is tagged."""
    watch.edit(query=QUERY)
    for number in range(1, 8):
        edit(site, number - 1)
        watch.tracker.snapshot(watch.name, at=f"2020-01-0{number}", tag="release" if number == 2 else None)
    return watch


def answers(cli, name, numbers):
    asked = [("table", name, n) for n in numbers] + [("diff", name, max(n - 1, 1), n) for n in numbers]
    return [cli.json(*command) for command in (*asked, ("changes", name), ("trends", name, "--value", "price"))]


def graph(cypher, name):
    nodes = cypher("MATCH (n {watch: $name}) WHERE NOT n:Watch RETURN labels(n), properties(n)", name=name)
    links = cypher("MATCH (a {watch: $name})-[r]->(b) RETURN a.url, type(r), properties(r), b.url, b.number", name=name)
    flat = [
        [sorted(p.items()) if isinstance(p, dict) else sorted(p) if isinstance(p, list) else p for p in row]
        for row in nodes + links
    ]
    return sorted(map(repr, flat))


def test_pruning_leaves_kept_tables_and_deltas_as_they_were(history, cli, cypher, site):
    name, count = history.name, "MATCH (n:Body {watch: $name}) RETURN count(n)"
    before, bodies = answers(cli, name, [2, 6, 7]), cypher(count, name=name)
    assert cli.json("prune", name, "--keep", 2) == {"pruned": [1, 3, 4, 5]}
    after = answers(cli, name, [2, 6, 7])
    for trends in (before, after):
        del trends[-1]["snapshots"]
    assert after == before
    assert cypher(count, name=name) < bodies
    assert [snapshot.number for snapshot in history.tracker.log(name)] == [2, 6, 7]
    assert "was pruned" in cli("table", name, 4)[2]

    assert history.tracker.prune(name, "30 days") == [6]
    assert answers(cli, name, [7])[:2] == [before[2], before[5]]
    assert "was pruned" in cli("snapshot", name, "--undo")[2]
    assert cli("check", "--watch", name)[:2] == (0, "No problems.\n")


def test_retention_keeps_the_store_from_growing(watch, site, cypher):
    watch.edit(keep=2)
    for number in range(1, 7):
        site.pages = {"/": page("Home", "", [f"/{number}"]), f"/{number}": page(f"Page {number}")}
        watch.tracker.snapshot(watch.name)
    assert [snapshot.number for snapshot in watch.tracker.log(watch.name)] == [5, 6]
    left = "MATCH (d:Document {watch: $name}) RETURN min(d.since), count(d)"
    assert cypher(left, name=watch.name) == [(4, 6)]
    assert watch.tracker.check(watch.name) == []


def test_a_backup_taken_during_a_snapshot_restores_to_the_same_graph_and_json(history, cli, cypher, site, tmp_path):
    name, tracker, file = history.name, history.tracker, tmp_path / "all.backup"
    tracker.prune(name, 5)
    before = answers(cli, name, range(2, 8)), graph(cypher, name)

    edit(site, 99)
    storing, go_on = threading.Event(), threading.Event()
    pausing = type(tracker)(progress=lambda task, *_: task == "Comparing" and (storing.set(), go_on.wait(60)))
    (taking := threading.Thread(target=pausing.snapshot, args=[name])).start()
    assert storing.wait(60)
    assert tracker.check(name) == []
    assert cli("backup", file, "--watch", name)[0] == 0
    go_on.set()
    taking.join()
    pausing.close()
    eighth = cli.json("diff", name)["pages"]

    status, _, err = cli("restore", file)
    assert (status, tracker.watch(name).published) == (2, 8)
    assert "--replace" in err
    assert cli("restore", file, "--replace")[0] == 0
    assert (answers(cli, name, range(2, 8)), graph(cypher, name)) == before
    assert tracker.check(name) == []
    tracker.snapshot(name)
    assert cli.json("diff", name)["pages"] == eighth


def test_a_restore_that_is_cut_short_anywhere_leaves_the_old_watch_or_the_restored(
    watch, site, cypher, tmp_path, monkeypatch
):
    tracker, name, file = watch.tracker, watch.name, tmp_path / "backup"
    site.pages = {"/": page("Home", "", ["/a"]), "/a": page("A")}
    watch.start()
    tracker.backup(file, name)
    restored = 1, graph(cypher, name)
    site.pages["/a"] = page("B")
    watch.run()
    old = 2, graph(cypher, name)

    write, seen = Lease.write, []
    for allowed in itertools.count():
        writes = itertools.count()

        def until_killed(*arguments, writes=writes, allowed=allowed):
            if next(writes) >= allowed:
                raise KeyboardInterrupt
            write(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Lease, "write", until_killed)
            tracker.restore(file, replace=True)
        seen.append((tracker.watch(name).published, graph(cypher, name)))
        assert seen[-1] in (old, restored)
        assert tracker.check(name) == []
        if seen[-1] == restored:
            break
    assert len(seen) > 3
    assert watch.run() == {"/a": "modified content"}
    assert cypher("MATCH (n) WHERE n.watch STARTS WITH $aside RETURN count(n)", aside=f"{name} ") == [(0,)]


def test_a_truncated_or_foreign_backup_changes_nothing(watch, site, cypher, tmp_path):
    edit(site, 0)
    watch.start()
    file = tmp_path / "backup"
    watch.tracker.backup(file, watch.name)
    whole, before = file.read_bytes(), graph(cypher, watch.name)
    text = gzip.decompress(whole)
    damaged = {whole[:size]: "cut off" for size in (len(whole) // 2, len(whole) - 1, whole.rindex(b"\x1f\x8b\x08"))}
    damaged[whole[:500] + bytes(20) + whole[520:]] = "damaged"
    for old, new in ((b'"Page"]', b'"Admin"]'), (b'{"watch":"w', b'{"watch":"`w'), (b'"url":', b'"unique":')):
        damaged[gzip.compress(text.replace(old, new))] = "damaged"
    damaged |= dict.fromkeys([b"", b"Dear diary", gzip.compress(b"[1]\n"), gzip.compress(bytes(10**8))], "not a backup")
    damaged[gzip.compress(text.replace(b'"storage":', b'"storage":9'))] = "newer"
    for content, cause in damaged.items():
        file.write_bytes(content)
        with pytest.raises(WebdeltaError, match=cause):
            watch.tracker.restore(file, replace=True)
    assert graph(cypher, watch.name) == before


DAMAGE = {
    "MATCH (b:Body {watch: $w}) WITH b LIMIT 1 SET b.digest = 'other'": "does not match its digest",
    "MATCH (:Document {watch: $w, since: 2})-[:HAS_BODY]->(b) DETACH DELETE b": "lacks its page, body",
    "MATCH (d:Document {watch: $w, until: 2}) REMOVE d.until": "Intervals overlap",
    "MATCH (:Page {watch: $w})-[l:LINKS_TO]->() SET l.until = 1": "empty or missing interval",
    "MATCH (d:Document {watch: $w}) REMOVE d:$($w + '_latest')": "_latest is wrong",
    "MATCH (t:Tuple {watch: $w}) WITH t LIMIT 1 DELETE t": "of its 2 tuples",
    "MATCH (s:Snapshot {watch: $w, number: 1}) DETACH DELETE s": "Snapshot 1 is missing",
    "CREATE (:Webdelta:Status {watch: $w, since: 3})": "never published",
}


def test_the_check_finds_damage(watch, site, cli, cypher, tmp_path):
    site.pages = {"/": page("Home", "", ["/a"]), "/a": page("A")}
    watch.start()
    site.pages["/a"] = page("B")
    watch.run()
    watch.tracker.backup(tmp_path / "backup", watch.name)
    for damage, problem in DAMAGE.items():
        cypher(damage, w=watch.name)
        status, out, _ = cli("check", "--watch", watch.name)
        assert status == 2
        assert problem in out
        watch.tracker.restore(tmp_path / "backup", replace=True)
    assert watch.tracker.check(watch.name) == []


def test_a_delta_can_be_read_after_a_restore_has_failed(drugs, tmp_path):
    with Tracker() as tracker:
        delta, unread = tracker.diff("drugs"), tracker.diff("drugs")
        with pytest.raises(WebdeltaError, match="No such file"):
            tracker.restore(tmp_path / "missing")
        assert delta.pages == drugs.pages
    with pytest.raises(WebdeltaError, match="closed"):
        unread.json()
