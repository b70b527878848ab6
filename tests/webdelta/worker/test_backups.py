"""Backups that the worker writes on a schedule."""

import os
import threading
from datetime import UTC, datetime, timedelta

import pytest

from graphstore import watches
from graphstore.records import WatchInfo
from tests.support.inbox import eventually
from tests.support.site import page
from webdelta import WebdeltaError
from webdelta.progress import no_progress
from webdelta.storage.rotation import Rotation


@pytest.fixture(autouse=True)
def one_watch(watch, site, monkeypatch):
    """A backup of all that the other tests have left would be slow."""
    site.pages["/"] = page("Home")
    watch.start()
    monkeypatch.setattr(watches, "all_watches", lambda db: [watches.find(db, watch.name)])


def test_backups_are_written_when_due_and_only_the_oldest_of_its_own_go(watch, tracker, cli, tmp_path):
    folder = tmp_path / "sauvegardes [é] 100%d"
    assert [cli("run", "--once", "--backup", folder)[0] for _ in range(2)] == [0, 0]
    (first,) = folder.iterdir()
    foreign = [folder / name for name in ("mine.backup", "webdelta-00000000-20200101T000000Z.backup")]
    abandoned = folder / f".{first.name}.0a0a.part"
    for file in (*foreign, abandoned):
        file.touch()
        os.utime(file, (0, 0))

    rotation, counts = Rotation(tracker.server, folder, "1 day", 2), []
    for hours in (12, 23.9, 30, 48):
        rotation.run(datetime.now(UTC) + timedelta(hours=hours), True, no_progress)
        counts.append((first.exists(), len(list(folder.glob("*.backup"))) - len(foreign)))
    assert counts == [(True, 1), (True, 2), (True, 2), (False, 2)]
    assert all(file.exists() for file in foreign) and not abandoned.exists()
    assert tracker.restore(max(set(folder.iterdir()) - set(foreign)), replace=True) == [watch.name]


def test_a_running_worker_writes_them(tracker, tmp_path):
    stop = threading.Event()
    worker = threading.Thread(target=tracker.run, kwargs={"stop": stop, "backup": tmp_path, "backup_every": "hourly"})
    worker.start()
    try:
        (file,) = eventually(lambda: list(tmp_path.glob("*.backup")))
    finally:
        stop.set()
        worker.join()
    assert list(tmp_path.iterdir()) == [file]


def test_no_backup_is_deleted_while_snapshots_are_missing(watch, tracker, cypher, tmp_path):
    rotation, now = Rotation(tracker.server, tmp_path, None, 1), datetime.now(UTC)
    rotation.run(now, False, no_progress)
    (good,) = tmp_path.iterdir()
    cypher("MATCH (w:Watch {name: $name}) SET w.published = 0", name=watch.name)
    rotation.run(now + timedelta(days=1), False, no_progress)
    assert len(list(tmp_path.iterdir())) == 2
    assert str(good) in tracker.check(watch.name)[0].problem
    tracker.restore(good, replace=True)


def test_bad_flags_are_refused_before_anything_runs(cli, tmp_path):
    (file := tmp_path / "file").touch()
    refusals = {
        ("--backup-keep", 3): "use --backup.",
        ("--backup", tmp_path, "--backup-keep", 0): "from 1 up",
        ("--backup", tmp_path, "--backup-every", "often"): "not a schedule",
        ("--backup", file): "cannot be made",
    }
    for flags, cause in refusals.items():
        status, _, err = cli("run", "--once", *flags)
        assert status == 2
        assert cause in err


def test_a_failed_backup_is_trouble_and_one_notice_until_one_is_written(watch, tracker, hook, tmp_path):
    tracker.edit(watch.name, notify=hook.destination)
    folder, now = tmp_path / "unplugged", datetime.now(UTC)
    rotation = Rotation(tracker.server, folder, None, None)
    folder.rmdir()
    for _ in range(2):
        with pytest.raises(WebdeltaError):
            rotation.run(now, False, no_progress)
    trouble = tracker.status(watch.name)[0].trouble
    tracker.snapshot(watch.name)
    folder.mkdir()
    rotation.run(now, False, no_progress)
    tracker.snapshot(watch.name)
    assert "backup failed" in trouble
    assert [(one["title"], one["type"]) for one in hook.told()] == [
        ("webdelta: no backup was written", "warning"),
        ("webdelta: backups work again", "success"),
    ]
    assert tracker.status(watch.name)[0].trouble is None


def test_a_watch_that_is_removed_meanwhile_does_not_cost_the_others_their_backup(watch, tracker, monkeypatch, tmp_path):
    removed = WatchInfo("w-removed", "a[url] EQUALS 'site.test'", 1, 0, "major")
    monkeypatch.setattr(watches, "all_watches", lambda db: [removed, watches.find(db, watch.name)])
    assert tracker.backup(tmp_path / "backup") == [watch.name]
    assert tracker.restore(tmp_path / "backup", replace=True) == [watch.name]
