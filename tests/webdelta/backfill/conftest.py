import pytest

from tests.support.wayback import Wayback


@pytest.fixture
def wayback(monkeypatch):
    """An archive whose clock the backfill waits by, so that no test really does."""
    with Wayback() as archive:
        monkeypatch.setattr("crawler.archives.wayback_client.time", archive.clock)
        yield archive
