"""The record outside the database names what the database has lost, and nothing that was taken out on purpose."""

import shutil

import pytest

from tests.support.site import page
from webdelta import Tracker


@pytest.fixture
def other(server, tmp_path, monkeypatch):
    """Another machine that shares the server. Commands run in a data folder of the test's own."""
    monkeypatch.setenv("NEO4J_URI", server[0])
    monkeypatch.setenv("NEO4J_PASSWORD", server[1])
    monkeypatch.setenv("WEBDELTA_HOME", str(tmp_path / "home"))
    with Tracker(tmp_path / "other") as tracker:
        yield tracker


@pytest.fixture
def take(other, name, site, cli):
    site.pages["/"] = page("Home")
    cli("add", name, site.url)

    def take(times):
        assert [cli("snapshot", name)[0] for _ in range(times)] == [0] * times

    return take


@pytest.fixture
def lose(other, name, cypher):
    """Leave the database as a log that is cut short does: as it was earlier, with no trace of the rest."""

    def lose(snapshots):
        for _ in range(snapshots):
            other.undo(name)
        cypher("MATCH (w:Watch {name: $name}) REMOVE w.undone", name=name)

    return lose


def test_lost_snapshots_are_named_with_their_backup_until_it_is_restored(take, lose, name, cli, tmp_path):
    take(3)
    cli("backup", tmp_path / "good.backup", "--watch", name)
    lose(2)
    loss, remedy = f"Snapshots 2 to 3 of {name} are missing", f"restore {tmp_path / 'good.backup'} --watch {name}"
    assert loss in cli("list")[2]

    # Neither a snapshot that takes one of the numbers nor a backup of the damage hides it.
    take(1)
    cli("backup", tmp_path / "late.backup", "--watch", name)
    status, out, _ = cli("check", "--watch", name)
    assert status == 2
    assert loss in out and remedy in out

    assert cli("restore", tmp_path / "good.backup", "--replace")[0] == 0
    assert cli("check", "--watch", name) == (0, "No problems.\n", "")


def test_a_lost_watch_is_named_and_the_loss_can_be_accepted(take, name, cli, cypher, tmp_path):
    take(1)
    cypher("MATCH (n {watch: $name}) DETACH DELETE n", name=name)
    status, out, _ = cli("check", "--watch", name)
    assert status == 2
    assert f"The watch {name} (snapshot 1) is missing" in out
    (file,) = tmp_path.glob("home/published/*/missing.sqlite")
    assert f"delete {file}" in out
    file.unlink()
    assert cli("list")[2] == ""


def test_what_another_machine_does_on_purpose_is_no_loss(take, other, name, site, cli, tmp_path):
    take(1)
    other.backup(tmp_path / "backup", name)
    deeds = [
        lambda: (other.undo(name), other.undo(name), other.snapshot(name)),
        lambda: other.prune(name, 1),
        lambda: other.restore(tmp_path / "backup", replace=True),
        lambda: (other.remove(name), other.restore(tmp_path / "backup")),
        lambda: (other.remove(name), other.add(name, site.url)),
    ]
    for deed in deeds:
        take(1)
        deed()
        assert cli("check", "--watch", name) == (0, "No problems.\n", "")
    other.remove(name)
    assert cli("list")[2] == ""


def test_snapshots_from_before_the_record_are_taken_into_it(take, lose, other, name, cli, cypher, tmp_path):
    take(3)
    cypher("MATCH (s:Snapshot {watch: $name}) SET s.taken_at = datetime({year: 2000 + s.number})", name=name)
    cypher("MATCH (s:Snapshot {watch: $name}) REMOVE s.stamp", name=name)
    for folder in tmp_path.glob("*/published"):
        shutil.rmtree(folder)
    take(1)
    other.undo(name)
    other.undo(name)
    assert cli("check", "--watch", name) == (0, "No problems.\n", "")
    lose(1)
    assert f"Snapshot 2 of {name} is missing" in cli("list")[2]


def test_a_damaged_record_is_told_and_costs_no_snapshot(take, name, cli, tmp_path):
    (file,) = tmp_path.glob("home/published/*/published.sqlite")
    file.write_text("damaged" * 100)
    status, _, err = cli("snapshot", name)
    assert status == 0
    assert "Cannot keep the record of published snapshots" in err
