"""Earlier snapshots, from a web archive, git and files."""

import os
import random
import subprocess
from datetime import UTC, datetime
from functools import partial

import pytest

from crawler.archives.wayback import crawl_ends
from crawler.archives.writer import write_warc
from crawler.records import Response
from tests.support.site import Reply, page, redirect, write_mirror
from webdelta import WebdeltaError

SITE = "https://site.test"


def shop(**prices):
    goods = {f"/{name}.html": page(name, f"It costs <b>{price}</b> euros.") for name, price in prices.items()}
    return {"/": page("Shop", "Welcome", goods), **goods}


def told(tracker, name):
    return [
        (f"{one.taken_at:%Y-%m}", one.url.removeprefix(SITE), one.change, one.reason, one.excerpt, one.values)
        for one in sorted(tracker.changes(name), key=lambda change: (change.snapshot, change.url))
    ]


@pytest.fixture
def backfill(tracker, name, wayback):
    tracker.add(name, f"{SITE}/", header="Authorization: Bearer hunter2")
    return lambda **options: tracker.backfill(name, wayback.address, delay=0, **options)


def test_what_an_archive_lacks_or_was_refused_is_unknown(tracker, name, wayback, backfill, cli):
    pages = shop(mug=5, pot=12, pan=20, late=1, lid=2)
    wall = page("Just a moment...", "Checking your browser.")
    wayback.capture("2020-01-01", {path: pages[path] for path in pages if path != "/late.html"} | {"/lid.html": wall})
    wayback.capture("2020-02-01", {"/mug.html": shop(mug=6)["/mug.html"], "/pot.html": 503, "/pan.html": wall})
    wayback.capture("2020-02-01", {"/": redirect(f"{SITE}/")}, "http://site.test")
    wayback.capture("2020-03-01", pages | {"/pan.html": 404})
    plan = backfill(dry_run=True)
    assert (len(plan.dates), tracker.log(name), wayback.fetched) == (3, [], [])
    done = backfill()
    assert [one.unknown for one in done.snapshots] == [2, 5, 0]
    assert [change[:4] for change in told(tracker, name)] == [
        ("2020-02", "/mug.html", "modified", "content"),
        ("2020-03", "/mug.html", "modified", "content"),
        ("2020-03", "/pan.html", "removed", "gone"),
    ]
    assert len(wayback.fetched) == len(set(wayback.fetched))
    assert sum("id_/" in path for path, _ in wayback.requests) == plan.requests
    assert not any("Authorization" in headers for _, headers in wayback.requests)
    pot = tracker.page(name, "/pot.html")
    assert (pot.fetched_at, pot.status) == (datetime(2020, 1, 1, 12, 0, 2, tzinfo=UTC), 200)
    assert ("Server", "Origin") in pot.headers
    assert "captured 2020-01-01" in cli("show", name, "/pot.html", "--at", 3)[1]
    assert (tracker.unread().get(name), tracker.check(name), backfill().snapshots) == (None, [], [])


def test_an_archive_that_throttles_fails_or_garbles_its_index(tracker, name, wayback, backfill):
    wayback.capture("2020-01-01", shop(mug=5, pot=12))
    wayback.capture("2020-02-01", shop(mug=6, pot=12))
    wayback.trouble = lambda request: "resumeKey" in request.path and Reply('[["urlkey"],["a", ', type="text/plain")
    with pytest.raises(WebdeltaError, match="broken page of its index"):
        backfill()
    for answer, cause in ((Reply(status=429, headers={"Retry-After": "3600"}), "wait of 3,600 s"), (503, "HTTP 503")):
        wayback.trouble = lambda request, answer=answer: "20200201" in request.path and "id_" in request.path and answer
        with pytest.raises(WebdeltaError, match=cause):
            backfill()
    assert (tracker.log(name), len(wayback.fetched)) == ([], 3)
    refusals = iter([Reply(status=429, headers={"Retry-After": "1"})])
    wayback.trouble = lambda request: next(refusals, None)
    done = backfill()
    assert (done.requests, len(wayback.fetched), done.snapshots[1].modified) == (1, 4, 1)


@pytest.mark.parametrize("where", ["index", "replay"])
def test_an_excluded_site_is_named_and_nothing_is_stored(tracker, name, wayback, backfill, where):
    wayback.capture("2020-01-01", shop(mug=5))
    wayback.excluded["site.test"] = where
    with pytest.raises(WebdeltaError, match="is excluded from the archive"):
        backfill()
    assert tracker.log(name) == []


@pytest.mark.parametrize("seed", range(2))
def test_a_history_filled_in_is_the_history_imported_in_order(tracker, name, tmp_path, cypher, seed):
    rng, folders = random.Random(seed), []
    for month in range(1, 8):
        prices = {good: rng.randrange(2) for good in ("mug", "pot", "pan", "lid") if rng.random() < 0.8}
        folders.append(write_mirror(tmp_path / f"2020-{month:02}-01", shop(**prices)))
    query = 'a[url] EQUALS "site.test"\na<->p\nVALUE price = NUMBER p["b"]'
    for watch in (name, f"{name}-whole"):
        tracker.add(watch, query)
    tracker.each(f"{name}-whole", folders)
    tracker.each(name, [folders[n] for n in ((2, 3, 5), (0, 3, 4))[seed]])
    ids = {change.id: change.url for change in tracker.changes(name)}
    done = tracker.backfill(name, tmp_path)
    assert done.renumbered == ({1: 3, 2: 4, 3: 6}, {2: 4, 3: 5})[seed]
    # A snapshot that never knew a page did not ask whether it was gone.
    assert str(told(tracker, name)).replace("unmatched", "gone") == str(told(tracker, f"{name}-whole"))
    assert tracker.log(name) == tracker.log(f"{name}-whole")
    assert ids.items() <= {change.id: change.url for change in tracker.changes(name)}.items()
    for number in range(1, 8):
        assert list(tracker.table(name, number)) == list(tracker.table(f"{name}-whole", number))
    assert tracker.check(name) == []
    assert cypher("MATCH (n:Webdelta) WHERE n.watch =~ 'Past_.*|.*[(].*' RETURN count(n)") == [(0,)]


def test_marks_tags_and_queued_notices_outlast_it_and_nobody_is_told(watch, site, tracker, hook, tmp_path):
    site.pages = shop(mug=5)
    watch.edit(notify=hook.destination)
    tracker.snapshot(watch.name, at="2021-01-01", tag="first")
    site.pages, hook.status = shop(mug=7, pot=1), 500
    watch.run()
    ids = {watch.path(change.url): change.id for change in watch.delta.pages}
    tracker.mark(ids["/mug.html"], read=True, starred=True, note="Too dear")
    before = tracker.unread()[watch.name], tracker.status(watch.name)[0].notices
    for date, pages in {"2020-01-01": shop(mug=4), "2022-01-01": shop(mug=7), "2099-01-01": shop(mug=9)}.items():
        write_mirror(tmp_path / date, pages)
    done = tracker.backfill(watch.name, dated(tmp_path), base_url=site.url)
    assert [one.reason for one in done.skipped] == ["it is later than the newest crawl"]
    assert [one.tag for one in tracker.log(watch.name)] == [None, "first", None, None]
    entry = tracker.entry(ids["/mug.html"])
    assert (entry.change.taken_at.year, entry.starred, entry.unread, entry.notes[0].text) == (2022, 1, 0, "Too dear")
    assert (tracker.unread()[watch.name], tracker.status(watch.name)[0].notices) == before
    hook.status = 200
    assert (watch.run(), len(hook.told()), tracker.check(watch.name)) == ({}, 1, [])


@pytest.mark.parametrize(("step", "snapshots"), [("begin", 1), ("show", 2)])
def test_cut_short_at_its_last_steps(tracker, name, tmp_path, monkeypatch, cypher, step, snapshots):
    def killed(*_):
        raise KeyboardInterrupt

    folders = [write_mirror(tmp_path / f"202{n}-01-01", shop(mug=n)) for n in range(3)]
    tracker.add(name, SITE)
    tracker.each(name, folders[1])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"graphstore.backup.{step}", killed)
        tracker.backfill(name, folders[0])
    assert (len(tracker.log(name)), tracker.check(name)) == (snapshots, [])
    tracker.each(name, folders[2])
    assert cypher("MATCH (n:Webdelta) WHERE n.watch =~ 'Past_.*|.*[(].*' RETURN count(n)") == [(0,)]


def dated(folder):
    """Each mirror's one site, as a dated root folder."""
    return [(path / "site.test").rename(folder / f"site-{path.name}") for path in sorted(folder.iterdir())]


def test_a_change_that_the_archive_cannot_place_stays_as_it_was(tracker, name, wayback, backfill, tmp_path):
    tracker.each(
        name, [write_mirror(tmp_path / d, p) for d, p in (("2020-01-01", shop(a=1)), ("2020-03-01", shop(a=1, b=2)))]
    )
    added = next(tracker.changes(name, change="added"))
    wayback.capture("2020-02-01", {"/": shop(a=1, b=2)["/"]})
    backfill()
    assert (tracker.entry(added.id).change.snapshot, tracker.log(name)[-1].added) == (3, 1)
    assert [one.id for one in tracker.diff(name).pages] == [added.id]


def run_git(folder, *arguments, date="2020-01-01"):
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{date}T00:00:00Z")
    command = ["git", "-C", folder, "-c", "user.name=ci", "-c", "user.email=ci@example.com", *arguments]
    return subprocess.run(command, env=os.environ | dates, check=True, capture_output=True, text=True).stdout.strip()


def test_commits_and_tags_of_a_repository(tracker, name, tmp_path, cli):
    git = partial(run_git, tmp_path)
    git("init", "-q")
    for month, prices in enumerate([{"mug": 5, "pot": 1}, {"mug": 6, "pot": 1}, {"mug": 6}], 1):
        git("rm", "-rq", "--ignore-unmatch", "docs")
        write_mirror(tmp_path, shop(**prices), "docs")
        git("add", ".")
        git("commit", "-qm", "Build", date=f"2020-0{month}-01")
        if month != 2:
            git("tag", f"v{month}")
    tracker.add(name, SITE)
    asked = ("backfill", name, "--from", tmp_path / "docs", "--base-url", SITE)
    assert [one["tag"] for one in cli.json(*asked, "--tags")["snapshots"]] == ["v1", "v3"]
    status, out, err = cli(*asked)
    assert (status, "snapshot 2 is now 3" in out, "expects 0 requests" in err) == (0, True, True)
    assert [change[:3] for change in told(tracker, name)] == [
        ("2020-02", "/mug.html", "modified"),
        ("2020-03", "/", "modified"),
        ("2020-03", "/pot.html", "removed"),
    ]
    assert "git cannot read" in cli(*asked, "--branch", "missing")[2]
    commits = git("log", "--reverse", "--format=%H").split()
    assert [one["commit"] for one in cli.json("log", name)["snapshots"]] == commits
    assert commits[0][:12] in cli("log", name)[1]


@pytest.mark.parametrize(("remote", "unknown"), [("none", 1), ("gone", 1), ("there", 0)])
def test_a_repository_that_lacks_some_contents(tracker, name, tmp_path, remote, unknown):
    pages = shop(mug=5, pot=1) | {"/film.mp4": b"\0" * 9999}
    pages["/"] += '<a href="film.mp4">Film</a>'
    pages["/pot.html"] += " " * 9999
    folder = write_mirror(tmp_path, pages, "origin") / "origin"
    for command in ("init -q", "add .", "commit -qm Build", "config uploadpack.allowFilter true"):
        run_git(folder, *command.split())
    if remote == "none":
        for id in run_git(folder, "rev-parse", "HEAD:film.mp4", "HEAD:pot.html").split():
            (folder / ".git/objects" / id[:2] / id[2:]).unlink()
    else:
        run_git(tmp_path, "clone", "--no-checkout", "--filter=blob:limit=5k", folder.as_uri(), "partial")
        if remote == "gone":
            folder.rename(tmp_path / "elsewhere")
        folder = tmp_path / "partial"
    tracker.add(name, SITE)
    (snapshot,) = tracker.backfill(name, folder, base_url=SITE).snapshots
    assert (snapshot.pages, snapshot.unknown) == (3 - unknown, unknown)
    assert snapshot.commit == run_git(folder, "rev-parse", "HEAD")


def test_one_warc_with_many_dates(tracker, name, tmp_path):
    times = {price: datetime(2020, price, 1, tzinfo=UTC) for price in range(1, 7)}
    responses = [
        Response(SITE + path, 200, markup.encode(), "text/html", fetched_at=time.timestamp())
        for price, time in times.items()
        for path, markup in shop(mug=price).items()
    ]
    with (tmp_path / "all.warc").open("wb") as file:
        list(write_warc(file, responses, times[6], packed=False))
    tracker.add(name, SITE)
    done = tracker.backfill(name, tmp_path / "all.warc", since="Feb 2020", every="2 months")
    assert [one.taken_at.month for one in done.snapshots] == [2, 4, 6]
    assert [change[4] for change in told(tracker, name)] == [
        "It costs [-2-] {+4+} euros.",
        "It costs [-4-] {+6+} euros.",
    ]


def test_crawls_that_follow_each_other_closely_are_told_apart():
    def at(second):
        return datetime.fromtimestamp(second, UTC)

    crawls = [(0, "/", "a"), (1, "/x", "b"), (2, "/y", "c"), (3, "/", "a"), (4, "/x", "b"), (5, "/y", "new")]
    assert crawl_ends((at(second), *rest) for second, *rest in [*crawls, (9000, "/x", "b")]) == [at(2), at(5), at(9000)]
