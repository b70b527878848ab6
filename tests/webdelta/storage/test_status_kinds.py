"""The statuses that earlier releases stored as sentences get the kinds that a crawl gives now."""

import pytest

from crawler import fetch, soft_errors, walk
from crawler.linkfilter import filter
from webdelta.storage.status_kinds import kind_of


@pytest.mark.parametrize(
    ("stored", "status"),
    [
        ("it ends the session", filter.ENDS_SESSION),
        ("another view of a page", filter.A_VIEW),
        ("one of URLs without end", filter.IN_A_TRAP),
        ("page budget: raise max_pages to reach it", walk.OVER_BUDGET),
        ("the session has lapsed: sign in again", soft_errors.LAPSED),
        ("blocked: a challenge or sign-in page stands in its place", soft_errors.BLOCKED),
        ("blocked: it redirects to a sign-in form, or to where most pages do", soft_errors.SENT_AWAY),
        ("the selected region is empty", soft_errors.EMPTY_REGION),
        ("has lost its text, and asks not to be indexed", fetch.WITHDRAWN),
        ("empty body", fetch._EMPTY),
        ("says that it is not found", fetch._NOT_FOUND),
        ("blocked: the archive caught a challenge in its place", fetch._TURNED_AWAY),
    ],
)
def test_a_status_that_the_next_crawl_decides_on(stored, status):
    assert kind_of(status.state, status.code or None, stored) == status.kind


@pytest.mark.parametrize(
    ("state", "code", "reason", "kind"),
    [
        ("redirected", 301, None, "moved"),
        ("gone", 404, None, "not_found"),
        ("gone", 410, None, "not_found"),
        ("gone", 302, "redirects to the home page", "redirects_home"),
        ("unknown", 302, "redirects to the home page", "redirects_home"),
        ("unknown", 503, "HTTP 503 Service Unavailable", "http_error"),
        ("unknown", None, "disallowed by robots.txt", "disallowed"),
        ("unknown", None, "redirects to cdn.test, which is out of scope", "out_of_scope"),
        ("unknown", None, "redirects to a link that acts, or that is excluded", "unsafe_redirect"),
        ("unknown", None, "redirects to something that is not a web address", "bad_redirect"),
        ("unknown", None, "host paused: robots.txt answers 503", "robots_unavailable"),
        ("unknown", None, "host paused: 5 requests in a row failed", "host_paused"),
        ("unknown", None, "timed out after 30 s", "timeout"),
        ("unknown", None, "could not be rendered: timed out after 30 s", "render_failed"),
        ("unknown", None, "could not be read within 30 s and 2 GiB", "unreadable"),
        ("unknown", None, "has more than 100,000 links", "too_large"),
        ("unknown", None, "has more than 4 content codings", "bad_encoding"),
        ("unknown", None, "its file is behind a symbolic link, which is not followed", "file_unreadable"),
        ("unknown", None, "Signing in at https://site.test/login failed: the site asks again.", "sign_in_failed"),
        ("unknown", None, "a sentence of no release", "other"),
        ("left_out", None, None, "other"),
    ],
)
def test_any_other_status(state, code, reason, kind):
    assert kind_of(state, code, reason) == kind
