"""Start pages that need a POST."""

import pytest

from tests.support.site import page, redirect
from webdelta import WebdeltaError


def test_only_the_start_page_is_posted_to(watch, site, monkeypatch):
    asked, found = [], "one"

    def answer(request):
        asked.append((request.command, request.path, request.body))
        return page("Results", found, ["/hit"]) if request.path == "/search" else page("Hit", links=["/search"])

    monkeypatch.setenv("WORD", "kettle")
    site.pages = {"/search": answer, "/hit": answer}
    watch.start("/search", body="q=env:WORD")
    assert set(asked) == {("POST", "/search", b"q=kettle"), ("GET", "/hit", b"")}
    found = "two"
    assert watch.run() == {"/search": "modified content"}


def test_the_answer_may_be_a_redirect(watch, site):
    site.pages = {"/search": redirect("/results", 303), "/results": lambda request: page("Results", request.command)}
    watch.start("/search", method="post")
    assert "GET" in watch.tracker.page(watch.name, f"{site.url}/search").text


@pytest.mark.parametrize("settings", [{"method": "DELETE"}, {"method": "GET", "body": "a=1"}])
def test_other_requests_are_refused(watch, settings):
    with pytest.raises(WebdeltaError, match="POST"):
        watch.edit(**settings)
