"""`webdelta up`, from an empty app to a notice whose link opens the change."""

import re
import sys

import requests
from playwright.sync_api import expect

from tests.support.app import commanded, shop
from tests.support.inbox import eventually


def test_a_scheduled_run_sends_a_notice_whose_link_opens_the_change(tab, site, hook, tracker, name, tmp_path):
    site.pages = shop()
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
    assert not tracker.attended()
