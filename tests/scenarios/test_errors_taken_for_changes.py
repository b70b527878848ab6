"""Outages, blocks and error pages are not changes."""

import itertools
import time

import pytest

from tests.support.site import Reply, page, redirect
from webdelta import WebdeltaError

LOGIN = page("Sign in", '<form><input name="user"><input type="password"></form>')


def tree(site):
    site.pages |= {"/": page("Start", links=["/list"]), "/list": page("List", links=["/a", "/b"])}
    site.pages |= {"/a": page("A", "text A"), "/b": page("B", "text B")}
    return dict(site.pages)


def flat(site, count):
    paths = [f"/p{i:02}" for i in range(count)]
    site.pages |= {
        "/": page("Start", links=paths),
        **{path: page(f"Page {path}", f"About {path[1:]}") for path in paths},
    }
    return paths


def test_a_list_that_times_out_keeps_what_lies_behind_it(site, watch):
    good = tree(site)
    watch.start(timeout=1.5)
    site.pages |= {"/list": lambda request: site.closed.wait(5) and None, "/b": page("B", "new text")}
    assert watch.run() == {"/list": "unknown", "/b": "modified content"}
    assert watch.reasons() == {"/list": "timed out after 1.5 s"}
    site.pages["/list"] = good["/list"]
    assert watch.run() == {}


def cut_off(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n<title>A</title>")


@pytest.mark.parametrize(
    "fault",
    [
        500,
        503,
        429,
        401,
        403,
        400,
        204,
        206,
        cut_off,
        lambda request: None,
        Reply(b""),
        redirect(""),
        Reply(b"x", headers={"Content-Encoding": "gzip"}),
    ],
)
def test_a_failure_between_two_equal_versions_is_no_change(site, watch, fault):
    good = tree(site)
    watch.start()
    site.pages["/a"] = fault
    assert watch.run() == {"/a": "unknown"}
    site.pages |= good
    assert watch.run() == {}


def test_retry_after_is_honoured(site, watch):
    good = tree(site)
    watch.start()
    times = []

    def limited(request):
        times.append(time.monotonic())
        return Reply(status=429, headers={"Retry-After": "1"}) if len(times) == 1 else good["/a"]

    site.pages["/a"] = limited
    assert watch.run() == {}
    assert times[1] - times[0] >= 1


def test_a_wait_past_the_limit_pauses_the_host(site, watch):
    tree(site)
    watch.start()
    site.asked()
    site.pages["/list"] = Reply(status=429, headers={"Retry-After": "3600"})
    assert watch.run() == dict.fromkeys(["/list", "/a", "/b"], "unknown")
    assert site.asked() == ["/", "/list"]


def test_an_empty_region_is_a_change_only_if_it_stays(site, watch):
    filled, empty = page("A", "<main>price 10</main>"), page("A", "<main></main>")
    site.pages |= {"/": page("Never had one", links=["/a"]), "/a": filled}
    assert watch.start(select="main").unknown == 0
    for version, report in [
        (empty, "unknown"),
        (filled, None),
        (empty, "unknown"),
        (empty, "modified content"),
        (empty, None),
    ]:
        site.pages["/a"] = version
        assert watch.run() == ({"/a": report} if report else {})


@pytest.mark.parametrize("status", [301, 302])
def test_a_page_that_starts_to_redirect_home_is_removed(site, watch, status):
    good = tree(site)
    watch.start()
    site.pages["/a"] = redirect("/", status)
    assert watch.run() == {"/a": "removed gone"}
    assert watch.moves() == {}
    assert watch.run() == {}
    site.pages |= good
    assert watch.run() == {"/a": "added matched"}


@pytest.mark.parametrize("status", [301, 302])
@pytest.mark.parametrize("target", ["/form?next={}", "/"])
def test_an_expired_login_is_no_mass_change(site, watch, target, status):
    good = tree(site)
    watch.start()
    site.pages |= {path: redirect(target.format(path), status) for path in ("/list", "/a", "/b")} | {"*": LOGIN}
    for _ in range(2):
        assert watch.run() == dict.fromkeys(["/list", "/a", "/b"], "unknown")
    site.pages |= good
    assert watch.run() == {}


@pytest.mark.parametrize("fault", [redirect("/form", 302), LOGIN])
def test_one_page_behind_a_new_login_is_unknown(site, watch, fault):
    tree(site)
    watch.start()
    site.pages |= {"/a": fault, "/form": LOGIN}
    assert watch.run() == {"/a": "unknown"}


def test_a_login_box_in_the_corner_and_a_status_notice_are_ordinary(site, watch):
    site.pages |= {"/": redirect("/en/", 302), "/status": page("All systems go")}
    site.pages["/en/"] = page("Forum", "topic " * 150 + '<input type="password">', ["/status"])
    watch.start()
    site.pages["/status"] = page("Down for maintenance")
    assert watch.run() == {"/status": "modified content"}


def test_a_soft_404_is_gone_and_an_article_about_it_is_not(site, watch):
    tree(site)
    watch.start()
    site.pages["/a"] = page("Page not found | Shop", "Sorry.")
    site.pages["/b"] = page("What to do about 404 Page not found errors", "Check the link.")
    assert watch.run() == {"/a": "removed gone", "/b": "modified content"}
    assert watch.run() == {}


@pytest.mark.parametrize("title", ["Just a moment...", "Einen Augenblick"])
def test_a_challenge_page_after_five_requests_is_no_mass_change(site, watch, title):
    paths = flat(site, 12)
    watch.start(connections=1)
    good, count = dict(site.pages), itertools.count()

    def guard(request):
        number = next(count)
        return good[request.path] if number < 5 else page(title, f"Ray 7f3a90c1{number:04} for {request.path}")

    site.pages = {"*": guard}
    found = watch.run()
    assert list(found.values()) == ["unknown"] * (len(paths) - 4)
    assert all(reason.startswith("blocked") for reason in watch.reasons().values())
    site.pages = good
    assert watch.run() == {}


@pytest.mark.parametrize("title", ["Just a moment...", "Einen Augenblick"])
def test_a_challenge_page_everywhere_makes_no_snapshot(site, watch, tracker, title):
    tree(site)
    watch.start()
    site.pages = {"*": page(title)}
    with pytest.raises(WebdeltaError, match="blocked"):
        watch.run()
    assert len(tracker.log(watch.name)) == 1


def test_a_challenge_in_the_first_snapshot_gives_a_baseline_later(site, watch):
    paths = flat(site, 5)
    good = dict(site.pages)
    site.pages |= dict.fromkeys(paths[2:], page("Attention required", "Verify you are human."))
    assert watch.start().unknown == 3
    site.pages = good
    assert watch.run() == {}
    assert watch.delta.baseline == 3


def test_a_few_pages_that_really_become_alike_are_changes(site, watch):
    paths = flat(site, 12)
    watch.start()
    site.pages |= dict.fromkeys(paths[1:4], page("Discontinued", "We no longer sell this."))
    assert watch.run() == dict.fromkeys(paths[1:4], "modified content")


@pytest.mark.parametrize("path", ["/a", "/"])
def test_a_page_that_goes_and_returns_is_told_once_each_way(site, watch, path):
    site.pages |= {"/": page("Start", links=["/a"] * (path == "/a")), "/a": page("A")}
    good = site.pages[path]
    watch.start()
    reports = []
    for answer in (404, 404, 410, good):
        site.pages[path] = answer
        reports.append(watch.run())
    assert reports == [{path: "removed gone"}, {}, {}, {path: "added matched"}]


def test_a_start_page_that_refuses_connections_is_an_error(site, watch, tracker, cli):
    tree(site)
    watch.start()
    site.__exit__()
    status, out, err = cli("snapshot", watch.name)
    assert (status, out) == (2, "")
    assert "connection refused" in err
    assert len(tracker.log(watch.name)) == 1


def test_a_redirect_still_leads_on_while_it_cannot_be_checked(site, watch):
    site.pages |= {"/": page("Start", links=["/old"]), "/old": redirect("/new"), "/new": page("New")}
    watch.start()
    site.pages["/old"] = 500
    assert watch.run() == {}
    assert watch.pages() == ["/", "/new"]


def test_what_lies_behind_a_page_that_was_never_readable_is_baseline(site, watch):
    good = tree(site)
    site.pages["/list"] = 500
    watch.start()
    site.pages |= good | {"/": page("Start", links=["/list", "/c"]), "/c": page("C")}
    assert watch.run() == {"/": "modified content", "/c": "added new"}
    assert watch.delta.baseline == 3
