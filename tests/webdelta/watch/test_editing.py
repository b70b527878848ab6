"""`edit`, `add --replace` and `snapshot --undo`, as their users meet them."""

import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from cypher.parser import parse
from tests.support.site import page
from webdelta import WebdeltaError


def settings_of(tracker, name):
    return parse(tracker.watch(name).query).settings


def test_edit_keeps_what_replace_drops(cli, tracker, name, hook):
    flags = ["--notify", f"{hook.destination}/Hunter2", "--ignore", "nav", "--every", "daily"]
    assert cli("add", name, "site.test/docs/", *flags)[0] == 0
    before = settings_of(tracker, name)
    status, out, _ = cli("edit", name, "--ignore", "footer", "--unset", "every", "--max-pages", "7")
    assert status == 0
    assert '+ COUPLING_QUERY::max_pages EQUALS "7"' in out
    after = settings_of(tracker, name)
    assert (after.notify, after.ignore, after.polling_frequency) == (before.notify, ("nav", "footer"), "")
    assert cli.json("edit", name, *flags[:4])["revision"] == 2

    secrets = set((tracker.server.home / "secrets").iterdir())
    for wrong, cause in [
        ([], "Name a setting"),
        (["--unset", "ignor"], "Did you mean ignore?"),
        (["--basic-auth", "u:new", "--ignore", "a["], "not a CSS selector"),
        (["--report", "z"], "no variable z"),
        (["--notify-where", "cost FELL"], "notify_where"),
    ]:
        status, _, err = cli("edit", name, *wrong)
        assert (status, cause in err) == (2, True), err
    assert "There is no watch" in cli("edit", f"{name}x", "--delay", "1")[2]
    assert tracker.watch(name).revision == 2
    assert set((tracker.server.home / "secrets").iterdir()) == secrets

    status, out, err = cli("add", name, "site.test/docs/", "--ignore", "nav", "--replace")
    assert status == 0
    assert (
        f'max_pages "7", ignore "footer", notify. To change some and keep the rest, run `webdelta edit {name}`' in err
    )
    assert "Hunter2" not in out + err


def test_edits_at_once_lose_none(tracker, name):
    tracker.add(name, "site.test")
    rules = [f".rule{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda rule: tracker.edit(name, ignore=rule), rules))
    assert sorted(settings_of(tracker, name).ignore) == rules
    assert tracker.watch(name).revision == 9


def test_a_hint_is_a_command_that_works_and_depth_follows(cli, site, watch):
    def publish(footer):
        site.pages = {path: page(path, f"Hello<footer>{footer}</footer>", ["/a", "/b"]) for path in ("/", "/b")}
        site.pages |= {"/a": page("A", f"Hello<footer>{footer}</footer>", ["/deep"]), "/deep": page("Deep")}

    publish("Ours")
    watch.start(depth=1)
    publish("It's\u200e $(not) `ours`")
    assert len(watch.run()) == 3
    (edit,) = cli.json("diff", watch.name)["site_wide"]
    assert edit["command"] == f"webdelta edit {watch.name} {edit['rule']}"
    assert f"to silence it: {edit['command']}\n" in cli("diff", watch.name)[1]
    assert watch.delta.report_data()["siteWide"][0]["command"] == edit["command"]
    assert cli(*shlex.split(edit["command"])[1:], "--depth", "2")[0] == 0
    publish("Ours")
    assert watch.run() == {}
    assert watch.delta.edited
    assert watch.pages() == ["/", "/a", "/b", "/deep"]


def test_undo_takes_back_only_the_snapshot_that_it_names(cli, tracker, site, watch):
    site.pages["/"] = page("Home")
    name = watch.name
    watch.start()
    for tag in ("a", "build", None):
        tracker.snapshot(name, tag=tag)
    for wrong, cause in [("3", "not the newest"), ("build", "not the newest"), ("9", "no snapshot 9"), ("", "its tag")]:
        status, _, err = cli("snapshot", name, "--undo", wrong)
        assert (status, cause in err) == (2, True), err
    with pytest.raises(WebdeltaError, match="its number or its tag"):
        tracker.undo(name, "2999-01-01")
    assert cli.json("snapshot", name, "--undo", "4")["number"] == 4
    assert cli.json("snapshot", "--undo", "build", name)["number"] == 3
    assert cli.json("snapshot", "--undo", name)["number"] == 2
    assert cli.json("snapshot", name, "--undo")["number"] == 1
    with pytest.raises(SystemExit):
        cli("snapshot", "--undo")


def test_a_space_before_a_colon_is_a_delta_with_a_rule_that_works(cli, site, watch, hook):
    def publish(note):
        site.pages = {path: page(path, note) for path in ("/a", "/b", "/c")} | {"/": page("Home", "", "abc")}

    publish("Note: closed")
    watch.start(notify=hook.destination, alert="all")
    publish("Note : closed")
    assert len(watch.run()) == 3
    assert "[-Note:-] {+Note :+}" in hook.told()[0]["message"]
    (edit,) = cli.json("diff", watch.name)["site_wide"]
    assert cli.json("diff", watch.name, *shlex.split(edit["rule"]))["pages"] == []
