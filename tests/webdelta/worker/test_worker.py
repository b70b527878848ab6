import os
import subprocess
import threading
from datetime import UTC, datetime, timedelta

import psutil
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from graphstore.server.local import LocalServer
from tests.support.inbox import eventually
from tests.support.site import Site, page
from webdelta import Tracker
from webdelta.worker.child import Outcome
from webdelta.worker.scheduler import Worker


def hanging(site, arrived):
    def answer(request):
        arrived.set()
        site.closed.wait()

    return answer


@pytest.mark.long
def test_the_database_is_killed_in_the_middle_of_a_snapshot(name, site, hook, spawn, monkeypatch):
    """It comes first, while the server that all the tests share has no plans to lose."""
    in_docker = "NEO4J_URI" in os.environ
    monkeypatch.delenv("NEO4J_URI", raising=False)
    arrived, go_on = threading.Event(), threading.Event()

    def publish(text, last):
        # Enough for some batches to be written before the last page is asked for.
        site.pages = {f"/{n}": page(f"Page {n}", f"{text}{n}<!--{' ' * 700_000}-->", [f"/{n + 1}"]) for n in range(40)}
        site.pages |= {"/": page("Home", "", ["/0"]), "/40": last}

    with Tracker() as tracker:
        try:
            publish("old", page("Last"))
            tracker.add(name, site.url, depth=50, every="1 second", notify=hook.destination)
            tracker.snapshot(name)
            publish("newest", lambda request: (arrived.set(), go_on.wait(90), page("Last"))[2])
            worker = spawn("run")
            assert arrived.wait(90)
            half = f"MATCH (d:Document {{watch: '{name}', since: 2}}) RETURN count(d) AS n"
            eventually(lambda: next(tracker.cypher(half).rows)["n"])
            assert len(tracker.log(name)) == 1
            tracker.close()
            LocalServer(tracker.server.home).process.kill()
            go_on.set()

            eventually(lambda: hook.received, 240)
            worker.terminate()
            assert worker.wait(60) == 0
            assert "Cannot reach Neo4j" in worker.stderr.read()
            assert hook.titles() == ["40 modified"]
            assert [snapshot.modified for snapshot in tracker.log(name)[:2]] == [0, 40]
            assert tracker.check(name) == []
        finally:
            if in_docker:
                tracker.server.stop()


def test_once_takes_what_is_due_and_missed_runs_collapse(watch, site, cli, tracker):
    site.pages["/"] = page("Home")
    watch.edit(every="1 hour")
    tracker.add(f"{watch.name}-by-hand", site.url)
    tracker.add(f"{watch.name}-paused", site.url, every="1 hour")
    assert cli("pause", f"{watch.name}-paused")[0] == 0
    assert [cli("run", "--once")[0] for _ in range(2)] == [0, 0]
    assert site.asked() == ["/"]
    (first,) = tracker.status(watch.name)
    assert timedelta(minutes=59) < first.next_run - first.last_success <= timedelta(hours=1)

    def run(**ahead):
        Worker(tracker.server, 4, threading.Event(), lambda: datetime.now(UTC) + timedelta(**ahead)).run(once=True)
        return tracker.status(watch.name)[0]

    # Cron may come a moment early or late without shifting the beat.
    second = run(minutes=59, seconds=30)
    assert (second.published, second.next_run) == (2, first.next_run + timedelta(hours=1))
    assert [run(days=3).published for _ in range(2)] == [3, 3]
    assert cli("resume", f"{watch.name}-paused")[0] == 0
    assert tracker.status(f"{watch.name}-paused")[0].next_run


@pytest.mark.long
def test_a_slow_or_failing_watch_holds_up_no_other_and_sigterm_ends_it_cleanly(watch, site, tracker, spawn, cypher):
    arrived = threading.Event()
    with Site() as slow:
        slow.pages = {"/": page("Slow", "", ["/stuck"]), "/stuck": hanging(slow, arrived), "/broken": 500}
        tracker.add(f"{watch.name}-slow", slow.url, every="1 hour", timeout=600)
        tracker.add(f"{watch.name}-broken", f"{slow.url}/broken", every="1 hour")
        worker = spawn("run")
        assert arrived.wait(90)

        site.pages["/"] = page("Home")
        watch.edit(every="1 hour")
        eventually(lambda: tracker.log(watch.name))
        watch.edit(every="1 second")
        eventually(lambda: len(tracker.log(watch.name)) >= 3)
        eventually(lambda: tracker.status(f"{watch.name}-broken")[0].trouble)

        jobs = psutil.Process(worker.pid).children(recursive=True)
        worker.terminate()
        assert worker.wait(60) == 0
    assert not any(job.is_running() and job.status() != psutil.STATUS_ZOMBIE for job in jobs)
    assert "Traceback" not in worker.stderr.read()
    left = "MATCH (w:Watch {name: $name}) RETURN w.published, w.writing, w.lease, w.trouble"
    assert cypher(left, name=f"{watch.name}-slow") == [(0, None, None, None)]


@pytest.mark.long
def test_workers_share_the_watches_through_routing(name, site, tracker, spawn, server, monkeypatch):
    site.pages["*"] = page("Page")
    for n in range(5):
        tracker.add(f"{name}-{n}", f"{site.url}/{n}", every="1 day")
    monkeypatch.setenv("NEO4J_URI", server[0].replace("bolt:", "neo4j:"))
    monkeypatch.setenv("NEO4J_PASSWORD", server[1])
    workers = [spawn("run", "--once") for _ in range(3)]
    assert [worker.wait(120) for worker in workers] == [0, 0, 0]
    assert site.asked() == [f"/{n}" for n in range(5)]
    assert [len(tracker.log(f"{name}-{n}")) for n in range(5)] == [1] * 5


def test_a_job_that_is_killed_is_trouble_and_the_next_run_recovers(watch, site, hook, spawn, cli):
    arrived = threading.Event()
    site.pages["/"] = hanging(site, arrived)
    watch.edit(every="1 hour", notify=hook.destination)
    worker = spawn("run", "--once")
    assert arrived.wait(90)
    (job,) = psutil.Process(worker.pid).children()
    job.kill()
    assert worker.wait(60) == 2
    assert "out of memory" in watch.tracker.status(watch.name)[0].trouble
    site.pages["/"] = page("Home")
    assert cli("run", "--once")[0] == 0
    assert hook.titles() == ["cannot be checked", "works again"]


def test_a_job_that_misses_its_signal_does_not_keep_the_watch_after_its_worker_has_died(watch, site, spawn, tmp_path):
    """Python drops an interrupt that falls into a finaliser, and the job takes no second one."""
    deaf = """from webdelta.worker import child
child.STOP_TIMEOUT, child._interrupt = 0.2, lambda *_: 0
child.main(child._one_run)"""
    (tmp_path / "deaf.py").write_text(deaf)
    arrived = threading.Event()
    site.pages["/"] = hanging(site, arrived)
    watch.edit(every="1 hour", timeout=600)
    job = spawn(watch.order(), module="deaf", stdin=subprocess.PIPE, cwd=tmp_path)
    assert arrived.wait(90)
    assert watch.tracker.status(watch.name)[0].busy
    job.stdin.close()
    assert job.wait(30) == Outcome.STOPPED
    assert not watch.tracker.status(watch.name)[0].busy


def test_once_says_when_the_database_is_down(cli, site, monkeypatch):
    with Site() as closed:
        monkeypatch.setenv("NEO4J_URI", f"bolt://{closed.host}")
    status, _, err = cli("run", "--once")
    assert status == 2
    assert "Cannot reach Neo4j" in err


def test_serve_runs_the_scheduler_and_has_health_and_metrics(watch, site, spawn, monkeypatch):
    monkeypatch.setenv("WEBDELTA_TOKEN", token := "0123456789abcdef")
    site.pages["/"] = page("Home")
    watch.edit(every="1 hour")
    app = spawn("serve", "--run", "--port", 0)
    url = app.stdout.readline().split()[3]
    eventually(lambda: watch.tracker.log(watch.name))

    def get(path):
        return requests.get(url + path, auth=("", token), timeout=60)

    assert requests.get(f"{url}healthz", timeout=60).text == "ok"
    assert requests.get(f"{url}metrics", timeout=60).status_code == 401
    samples = [sample for family in text_string_to_metric_families(get("metrics").text) for sample in family.samples]
    found = {s.name: s.value for s in samples if s.labels in ({}, {"watch": watch.name})}
    (status,) = watch.tracker.status(watch.name)
    assert found["webdelta_next_run_timestamp_seconds"] == pytest.approx(status.next_run.timestamp(), abs=1)
    assert [found[f"webdelta_{name}"] for name in ("database_up", "snapshots", "trouble")] == [1, 1, 0]
    assert f'Next <time datetime="{status.next_run:%Y-%m-%d}' in get(f"watches/{watch.name}").text
    for setting in ('notify EQUALS "json://127.0.0.1/"', 'source EQUALS "/"'):
        query = {"query": f"{status.query}\n{setting}", "replace": True}
        assert (
            requests.put(f"{url}api/watches/{watch.name}", json=query, auth=("", token), timeout=60).status_code == 422
        )
    app.terminate()
    assert app.wait(60) == 0


def test_a_worker_that_lacks_a_secret_leaves_the_watch_to_one_that_has_it(watch, site, hook, tracker, monkeypatch):
    def run(**ahead):
        clock = lambda: datetime.now(UTC) + timedelta(**ahead)  # noqa: E731
        return Worker(tracker.server, 4, threading.Event(), clock).run(once=True)

    site.pages["/"] = page("Home")
    with monkeypatch.context() as having:
        having.setenv("SITE_KEY", "hunter22")
        watch.edit(every="1 hour", header="X-Key: env:SITE_KEY", notify=hook.destination)
    assert run() == run(minutes=4) == [watch.name]
    (status,) = tracker.status(watch.name)
    assert (status.failures, hook.told()) == (0, [])
    assert "SITE_KEY" in status.trouble
    with monkeypatch.context() as having:
        having.setenv("SITE_KEY", "hunter22")
        assert run(minutes=4) == []
    (status,) = tracker.status(watch.name)
    assert (status.published, status.trouble, hook.told()) == (1, None, [])

    # Now no worker has it.
    assert (run(hours=2), hook.told()) == ([watch.name], [])
    assert (run(hours=3), hook.titles()) == ([watch.name], ["cannot be checked"])
