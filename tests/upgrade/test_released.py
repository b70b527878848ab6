"""The two promises: what a release stored opens whole, and what it offered keeps working. `make.py` records one."""

import gzip
import json
import random
import shutil
from email.message import Message
from pathlib import Path
from types import SimpleNamespace

import pytest

from graphstore import schema
from graphstore.lease import Lease
from tests.upgrade import dump, history, surface, team
from webdelta import Tracker
from webdelta.cli.arguments import parser
from webdelta.web.accounts import Accounts

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def shop(tracker, site, hook, monkeypatch):
    for name, value in history.environment(site, hook).items():
        monkeypatch.setenv(name, value)
    yield
    for watch in tracker.watches():
        if watch.name in (*history.WATCHES, *team.WATCHES):
            tracker.remove(watch.name)


def lines(release, kind):
    found = (release / f"{kind}.txt").read_text("utf-8").splitlines()
    assert found
    return set(found)


def storage_format(release):
    return json.loads(gzip.decompress((release / "watches.backup").read_bytes()).partition(b"\n")[0])["storage"]


def as_far_as(expected, found):
    """`found`, without the fields that later releases added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {name: as_far_as(expected[name], inner) for name, inner in found.items() if name in expected}
    if isinstance(expected, list) and isinstance(found, list):
        return [*map(as_far_as, expected, found), *found[len(expected) :]]
    return found


def in_url_order(answer):
    """Changes now come in the order of their importance."""
    lists = [name for name in ("pages", "changes") if name in answer and isinstance(answer[name], list)]
    ordered = {name: sorted(answer[name], key=lambda one: (one.get("snapshot"), one["url"])) for name in lists}
    return answer | ordered if ordered else answer


def exit_code_of_a_minor_change(tracker, site, cli, year):
    reply = history.shop(5)[f"{history.SHOP}/"](SimpleNamespace(headers=Message()))
    site.pages[f"{history.SHOP}/"] = f"{reply.body}<nav>Since {year}</nav>"
    taken = tracker.snapshot("old-shop")
    assert (taken.major, taken.minor) == (0, 1)
    return cli("diff", "old-shop", "--exit-code")[0]


def interrupt_the_migration(monkeypatch):
    """Ten times, just before a transaction or just after it. benchmarks/upgrade.py kills a process instead."""
    rng, write = random.Random(1), Lease.write
    for _ in range(10):
        steps = iter(range(rng.randrange(4)))

        def failing(*arguments, steps=steps):
            next(steps, None) is not None or pytest.fail("interrupted")
            write(*arguments)
            next(steps, None) is not None or pytest.fail("interrupted")

        with monkeypatch.context() as patch, pytest.raises(pytest.fail.Exception), Tracker() as tracker:
            patch.setattr(Lease, "write", failing)
            tracker.watches()


@pytest.mark.usefixtures("shop")
@pytest.mark.parametrize("form", ["backup", "dump"])
def test_its_data_opens_whole_and_the_upgrade_is_no_change(
    release, form, cli, cypher, site, hook, tmp_path, monkeypatch
):
    if form == "backup":
        assert cli.json("restore", release / "watches.backup") == {"watches": history.WATCHES}
    else:
        dump.load(cypher, release / "watches.jsonl.gz")
        if storage_format(release) < schema.VERSION:
            interrupt_the_migration(monkeypatch)
    answers = history.answers(cli.json)
    for question, expected in json.loads((release / "answers.json").read_text("utf-8")).items():
        if question.endswith("old-shop 2 4"):
            # Across an edit both sides are read again, this release's way. That may alter tuples, but no change.
            expected = {"pages": expected["pages"]} if "pages" in expected else {}
        for edit in expected["site_wide"] if question.startswith("diff") and "watch" in expected else ():
            del edit["rule"]  # advice, which a release may improve
        expected, found = in_url_order(expected), in_url_order(answers[question])
        assert as_far_as(expected, found) == expected, question
    assert lines(release, "graph") - set(surface.graph_names(cypher)) == set()

    changes = cli.json("changes", "old-shop")["changes"]
    assert len({change["id"] for change in changes}) == len(changes)
    excerpts = [change["excerpt"] for change in changes if change["change"] == "modified"]
    assert all(excerpts)
    assert any("$40" in excerpt and "$39" in excerpt for excerpt in excerpts), excerpts
    assert {change["significance"] for change in changes} == {"major", "minor"}
    assert all((change["importance"] >= 20) == (change["significance"] == "major") for change in changes)
    assert any("price" in change["signals"] for change in changes)
    assert "alert: all" in cli("list", "--format", "yaml")[1]

    site.pages = history.shop(5)
    with Tracker() as upgraded:
        assert upgraded.check(history.WATCHES) == []
        # The first crawl is answered with 304s, and the second reads every page anew.
        for refetch in (False, True):
            taken = upgraded.snapshot("old-shop", refetch=refetch)
            delta = upgraded.diff("old-shop")
            assert (delta.pages, delta.broken_links) == ([], [])
            assert {page.url for page in delta.unknown} <= {page["url"] for page in answers["diff old-shop"]["unknown"]}
            assert (taken.added, taken.removed, taken.modified) == (0, 0, 0)
        assert upgraded.items("old-shop", since=taken.number - 2) == []
        (queued,) = hook.told()
        assert "Kettle: modified" in queued["message"]
        assert "Notice old-shop-5-" in queued["message"]
        upgraded.snapshot("old-manual", history.manual(tmp_path, 2))
        assert upgraded.diff("old-manual").pages == []
        assert [exit_code_of_a_minor_change(upgraded, site, cli, year) for year in (2031, 2032)] == [1, 1]
        upgraded.edit("old-shop", alert="major")
        assert exit_code_of_a_minor_change(upgraded, site, cli, 2033) == 0
        assert upgraded.check(history.WATCHES) == []


@pytest.mark.usefixtures("shop")
@pytest.mark.parametrize("form", ["backup", "dump"])
@pytest.mark.parametrize("release", [one for one in RELEASES if (one / "team.json").exists()], ids=lambda one: one.name)
def test_its_marks_accounts_secrets_screenshots_and_backfill_open_whole(release, form, tracker, cypher, site):
    accounts = Accounts(release / "home")
    assert accounts.roles() == {name: role for name, (role, _) in team.ACCOUNTS.items()}
    assert all(accounts.verify(name, password) for name, (_, password) in team.ACCOUNTS.items())

    shutil.copytree(release / "home" / "secrets", tracker.server.home / "secrets", dirs_exist_ok=True)
    if form == "backup":
        tracker.restore(release / "team.backup")
    else:
        dump.load(cypher, release / "team.jsonl.gz")
    expected = json.loads((release / "team.json").read_text("utf-8"))
    site.pages = team.club(25)
    with Tracker() as upgraded:
        assert team.answers(upgraded) == expected
        taken = upgraded.snapshot("old-club")
        assert (taken.pages, taken.added, taken.removed, taken.modified, taken.unknown) == (1, 0, 0, 0, 0)
        assert upgraded.check(team.WATCHES) == []


@pytest.mark.usefixtures("shop")
def test_its_json_fields_graph_names_and_python_names_are_kept(tracker, cli, cypher, site, hook, tmp_path):
    fields = surface.json_fields(cli.json, site, hook, tmp_path)
    kept = {"json": fields, "graph": set(surface.graph_names(cypher)), "python": set(surface.python_names(tracker))}
    for release in RELEASES:
        for kind, names in kept.items():
            assert lines(release, kind) - names == set(), release.name


def test_every_earlier_storage_format_is_recorded():
    assert set(map(storage_format, RELEASES)) >= set(range(1, schema.VERSION))


def test_its_command_lines_settings_and_routes_are_kept(release):
    commands = parser()
    for line in lines(release, "commands"):
        assert commands.parse_args(line.split()).command == line.split()[0]
    assert lines(release, "settings") - surface.settings() == set()
    assert lines(release, "routes") - set(surface.routes()) == set()
