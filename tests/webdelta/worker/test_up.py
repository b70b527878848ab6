"""`webdelta up`, from a new watch to a notice whose link opens the change, and to a backup."""

import re
import shutil
import sys

import pytest
import requests
from playwright.sync_api import expect

from tests.support.app import commanded, shop
from tests.support.inbox import eventually
from webdelta.storage import backup_file


@pytest.mark.long
def test_up_sends_a_notice_whose_link_opens_the_change_and_offers_a_backup(tab, site, hook, tracker, name, tmp_path):
    site.pages = shop()
    tracker.add("w-earlier", site.url)
    shutil.rmtree(tracker.server.home / "backups", ignore_errors=True)
    browser = f"{sys.executable} -c \"import sys; open(r'{tmp_path / 'opened'}', 'w').write(sys.argv[1])\" %s"
    with commanded("up", BROWSER=browser) as app:
        eventually(lambda: [file.read_text() for file in tmp_path.glob("opened")] == [f"{app}/"])
        settings = {"every": "1 second", "notify": hook.destination}
        assert requests.post(f"{app}/api/watches", json={"url": site.url, "name": name, "settings": settings}).ok
        eventually(lambda: tracker.watch(name).published)
        site.pages = shop(refunds="are not")
        (notice,) = eventually(hook.told)
        assert tracker.attended()
        tab.goto(re.search(rf"{app}/changes/\w+", notice["message"])[0])
        expect(tab.locator(".part ins")).to_have_text("not")
        (listed,) = eventually(lambda: requests.get(f"{app}/api/backups").json())
        assert requests.get(f"{app}/api/backups/accounts.json").status_code == 404
        tab.get_by_role("link", name="Setup").click()
        tab.get_by_role("link", name="Backups").click()
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Download").click()
        assert download.value.suggested_filename == listed["name"]
        assert "w-earlier" in {watch for watch, _ in backup_file.read(download.value.path())}
    assert not tracker.attended()
