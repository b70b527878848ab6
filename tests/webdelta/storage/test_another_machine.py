"""A restore into a data folder that lacks the secrets and accounts of the one that made the backup."""

import gzip

import pytest

from tests.support.site import page
from webdelta import Tracker
from webdelta.web.accounts import Accounts

PASSWORD = "a long password"


@pytest.fixture
def old(watch, site, hook, server, monkeypatch, tmp_path):
    """A data folder with typed secrets and an account that has starred a change."""
    monkeypatch.setenv("NEO4J_URI", server[0])
    monkeypatch.setenv("NEO4J_PASSWORD", server[1])
    monkeypatch.setenv("WEBDELTA_HOME", str(tmp_path / "old"))
    Accounts(tmp_path / "old").add("ada", PASSWORD, "editor")
    with Tracker() as tracker:
        tracker.add(watch.name, site.url, notify=hook.destination, basic_auth="jo:Hunter2")
        for text in ("Old", "New"):
            site.pages["/"] = page("Home", text)
            tracker.snapshot(watch.name)
        tracker.mark(tracker.inbox(watches=[watch.name])[0].change.id, starred=True, reader="ada")
        hook.told()
        yield tracker


def test_what_is_missing_is_named_and_is_the_watchs_trouble(old, watch, cli, hook, monkeypatch, tmp_path):
    monkeypatch.setenv("ONLY_THERE", "1")
    old.edit(watch.name, header="X-Key: env:ONLY_THERE")
    old.backup(file := tmp_path / "backup", watch.name)
    assert b"Hunter2" not in gzip.decompress(file.read_bytes())
    assert b"argon2" not in gzip.decompress(file.read_bytes())
    monkeypatch.delenv("ONLY_THERE")
    monkeypatch.setenv("WEBDELTA_HOME", str(tmp_path / "new"))
    status, _, warnings = cli("restore", file, "--replace")
    assert status == 0
    trouble = next(line for line in cli("list")[1].splitlines() if line.startswith(f"Trouble with {watch.name}:"))
    for missing in ("the site's password (secret:", "a destination of notices (secret:"):
        assert missing in warnings
        assert missing in trouble
    assert "env:ONLY_THERE" in warnings
    assert "accounts are missing: ada" in warnings

    with Tracker() as new:
        new.edit(watch.name, ["notify", "header"], notify=hook.destination, basic_auth="jo:Hunter2")
        assert new.status(watch.name)[0].trouble is None


def test_one_backup_with_secrets_moves_everything(old, watch, cli, site, hook, monkeypatch, tmp_path):
    _, token = Accounts(tmp_path / "old").make_key("ada", "feed")
    file = tmp_path / "backup"
    assert cli("backup", file, "--watch", watch.name, "--with-secrets")[0] == 0
    old.remove(watch.name)
    monkeypatch.setenv("WEBDELTA_HOME", str(tmp_path / "new"))
    status, _, warnings = cli("restore", file)
    assert (status, "issing" in warnings) == (0, False)
    accounts = Accounts(tmp_path / "new")
    assert accounts.verify("ada", PASSWORD)
    assert accounts.holder(token, "feed")
    assert {one.stat().st_mode & 0o077 for one in (file, *(tmp_path / "new" / "secrets").iterdir())} == {0}
    site.pages["/"] = page("Home", "Newer")
    with Tracker() as new:
        new.snapshot(watch.name)
        assert len(new.inbox("starred", reader="ada")) == 1
    assert site.requests[-1][1]["Authorization"] == "Basic am86SHVudGVyMg=="
    assert hook.titles() == ["1 modified"]
