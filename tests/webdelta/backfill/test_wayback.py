"""The Wayback Machine's ways, as a backfill's crawl meets them. No database is needed."""

from datetime import UTC, datetime
from itertools import pairwise

import pytest

from crawler.walk import NoPrevious, crawl
from tests.support.site import page, redirect
from webdelta import WebdeltaError
from webdelta.backfill.sources import BackfillRequest, origin
from webdelta.watch.definition import site_definition
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets

SITE = "https://site.test"
RECENT = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def newest(wayback, tmp_path):
    """Crawl the archive's newest date. Gives each page's title, or else where it leads or why it is unknown."""

    def run(*starts, **options):
        secrets = Secrets(tmp_path)
        policy = QueryPolicy(site_definition(list(starts or [f"{SITE}/"]), {}, secrets))
        with origin(BackfillRequest([wayback.address], **options), "w", policy, secrets, []) as found:
            with (
                found.moments[-1].open(policy, NoPrevious(), None) as source,
                crawl(source, policy, NoPrevious()) as walk,
            ):
                visits = list(walk.visits())
            found.finish()
        told = {one.url: one.status.redirects_to or one.status.reason for one in visits if one.status}
        told |= {one.url: one.parsed.summary.title for one in visits if one.parsed}
        return {url.removeprefix(SITE): what.removeprefix(SITE) for url, what in told.items()}

    return run


@pytest.mark.parametrize(
    ("linked", "real"), [("/about", "/about/"), ("/about/", "/about"), ("/About/", "/about/"), ("/a?x=1", "/a/?x=1")]
)
@pytest.mark.parametrize("same_second", [False, True])
def test_a_redirect_between_addresses_under_one_key_is_followed(wayback, newest, linked, real, same_second):
    pages = {"/": page("Home", links=[linked]), real: page("About", links=["/team"]), "/team": page("Team")}
    wayback.capture("2020-01-01", pages)
    wayback.captures["20200101120001" if same_second else "20200101115959", SITE + linked] = redirect(real)
    assert newest() == {"/": "Home", linked: real, real: "About", "/team": "Team"}


def test_a_folder_is_found_without_the_redirect_to_it(wayback, newest):
    wayback.capture("2020-01-01", {"/": page("Home", links=["/about", "/News"]), "/about/": page("About"), "/news": ""})
    assert newest() == {"/": "Home", "/about": "/about/", "/about/": "About", "/News": "no capture in this period"}


@pytest.mark.parametrize("answer", ["nearest", 404, 503])
def test_a_capture_that_cannot_be_played_is_had_from_a_copy(wayback, newest, answer):
    for day in range(1, 5):
        wayback.capture(f"2020-01-0{day}", {"/": page("New")})
    wayback.capture("2020-01-05", {"/": page("Old")})
    wayback.capture("2020-01-06", {"/": page("New")})
    wayback.unplayable = dict.fromkeys(["20200106120000", "20200104120000"], answer)
    assert newest() == {"/": "New"}


def test_captures_that_keep_failing_cost_one_more_run_and_are_named(wayback, newest, caplog):
    wayback.capture("2020-01-01", {"/": page("Home", links="abc"), **{f"/{name}": page(name) for name in "abc"}})
    wayback.unplayable = dict.fromkeys(["20200101120001", "20200101120002"], 503)
    with pytest.raises(WebdeltaError, match="HTTP 503"):
        newest()
    lost = "the archive lists a capture that it cannot give"
    assert newest() == {"/": "Home", "/a": lost, "/b": lost, "/c": "c"}
    assert "could not play 2 captures" in caplog.text


@pytest.mark.parametrize("answered", ["limit=100&", "matchType=exact"])
def test_a_listing_that_times_out_is_asked_for_in_smaller_pages_and_then_by_page(wayback, newest, caplog, answered):
    wayback.capture("2020-06-01", {"/": page("Home", links=["/a"]), "/a": page("A")})
    wayback.trouble = lambda request: "=prefix" in request.path and answered not in f"{request.path}&" and 504
    assert newest(since=RECENT) == {"/": "Home", "/a": "A"}
    assert ("looked up by itself" in caplog.text) == (answered == "matchType=exact")


def test_pages_past_the_end_of_a_listing_that_stopped_early_are_looked_up(wayback, newest):
    for year in range(2010, 2016):
        wayback.capture(f"{year}-01-01", {"/b": page("B")})
    wayback.capture("2020-06-01", {"/c": page("C"), "/": page("Home", links=["/c"])})
    wayback.most_read = 5
    assert newest(since=RECENT) == {"/": "Home", "/c": "C"}


@pytest.mark.parametrize("stamp", ["20000012170449", "20000800241623", "20190230120000", "29990101000000"])
def test_a_row_with_no_valid_date_is_skipped(wayback, newest, caplog, stamp):
    wayback.capture("2020-01-01", {"/": page("Home")})
    wayback.captures[stamp, f"{SITE}/old"] = redirect("/")
    assert newest() == {"/": "Home"}
    assert f"no valid date, such as {stamp}" in caplog.text


def test_a_mail_address_in_the_index_is_no_capture_of_the_home_page(wayback, newest):
    wayback.capture("2020-01-01", {"/": page("Home")})
    wayback.capture("2020-02-01", {"/": 404}, "http://mailto:ann@site.test")
    assert newest() == {"/": "Home"}


def test_the_index_is_asked_within_its_limit_and_left_alone_for_a_minute_after_a_429(wayback, newest):
    wayback.capture("2020-01-01", {"/": page("Home"), **{f"/{n}": "" for n in range(40)}})
    wayback.most_rows = 1
    wayback.trouble = lambda request: len(wayback.times) == 35 and 429
    assert newest() == {"/": "Home"}
    times = [time for time, path in wayback.times if path.startswith("/cdx")]
    assert min(later - earlier for earlier, later in pairwise(times)) > 60 / 30
    assert times[35] - times[34] >= 60


@pytest.mark.parametrize("base", ["", "//web.archive.org", "https://web.archive.org"])
def test_a_played_redirect_leads_to_the_site(wayback, newest, base):
    wayback.capture("2020-01-01", {"/": page("Home", links=["/old"]), "/old": redirect("/new"), "/new": page("New")})
    wayback.location_base = base
    assert newest() == {"/": "Home", "/old": "/new", "/new": "New"}


@pytest.mark.parametrize("where", ["index", "replay"])
def test_an_excluded_site_is_unknown(wayback, newest, where):
    wayback.capture("2020-01-01", {"/": page("Home")})
    wayback.capture("2020-01-01", {"/": page("Other")}, "https://other.test")
    wayback.excluded["site.test"] = where
    found = newest(f"{SITE}/", "https://other.test/")
    assert found == {"/": "the site is excluded from the archive", "https://other.test/": "Other"}
