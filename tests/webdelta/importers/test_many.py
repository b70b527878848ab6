"""Importing, applying and asking, for many watches at once."""

import json

import pytest

from tests.support.site import page


@pytest.fixture
def file(tmp_path):
    def written(text):
        (tmp_path / "watches.yaml").write_text(text)
        return tmp_path / "watches.yaml"

    return written


def test_an_import_names_what_it_leaves_and_adds_nothing_twice(cli, tracker, name, site, file, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE", "hunter2")
    jobs = file(f"""
name: "W one\\nignore EQUALS \\"body\\""
url: {site.url}/#1
headers: {{X-Key: "env:PRIVATE"}}
filter: [css: "p >>", shellpipe: touch {tmp_path}/ran]
---
name: W two
url: {site.url}/#2
enabled: no
---
command: touch {tmp_path}/ran
""")
    before = tracker.watches()
    assert "2 to be added, 1 left out" in cli("import", jobs, "--dry-run")[1]
    assert tracker.watches() == before
    one, two, shell = cli.json("import", jobs, "--group", "Mine")["watches"]
    assert ["runs no command" in one["notes"][0], "not a CSS selector" in one["notes"][1]] == [True, True]
    assert (two["name"], shell["action"], (tmp_path / "ran").exists()) == ("w-two", "refused", False)
    assert [(s.paused, s.group) for s in tracker.status("w-two")] == [(True, "Mine")]
    site.pages["/"] = page("Home", "", ["/further"])
    assert tracker.snapshot(one["name"]).pages == 1
    assert site.requests[-1][1]["X-Key"] == "env:PRIVATE"
    tracker.edit("w-two", every="weekly")
    assert [step["action"] for step in cli.json("import", jobs)["watches"]] == ["same", "same", "refused"]


def test_the_file_of_all_watches_round_trips(cli, tracker, name, file, drugs):
    tracker.add(
        "w-a", "https://a.test/docs/", depth=2, ignore=["#ad", "nav"], header="Authorization: hunter2", title="no"
    )
    tracker.add("w-b", "https://b.test/\nhttps://c.test/", every="*/5 9-17 * * 1-5", javascript=True)
    tracker.add("w-c", '# Mine\na[url] EQUALS "c.test"\na<->p\nVALUE price = NUMBER p["b"]\n')
    tracker.pause("w-b")
    text, before = cli("list", "--format", "yaml")[1], {one.name: one.query for one in tracker.watches()}
    assert "hunter2" not in text
    assert "url: https://a.test/docs/" in text
    assert {step["action"] for step in cli.json("apply", file(text), "--prune")["watches"]} == {"same"}
    for watch in ("w-b", "w-c"):
        tracker.remove(watch)
    cli("apply", file(text))
    assert cli("list", "--format", "yaml")[1] == text
    assert tracker.watch("w-c").query == before["w-c"]


def test_defaults_a_plan_and_removal(cli, tracker, name, file):
    tracker.add("w-old", "old.test")
    text = "defaults:\n  every: daily\nwatches:\n  w-a: a.test\n  w-b:\n    url: b.test\n    every: null\n"
    assert "not in the file" in cli("apply", file(text))[1]
    assert [bool(tracker.status(watch)[0].next_run) for watch in ("w-a", "w-b", "w-old")] == [True, False, False]
    out = cli("apply", file(text.replace("daily", "weekly")), "--dry-run", "--prune")[1]
    assert all(
        part in out for part in ("edit    w-a", '+ COUPLING_QUERY::polling_frequency EQUALS "weekly"', "remove  w-old")
    )
    assert tracker.watch("w-a").revision == tracker.watch("w-old").revision == 1


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("url: b.test\n    evry: daily", "Line 5: There is no setting evry. Did you mean every"),
        ("url: b.test\n    select: #price", "Line 5: select has no value"),
        ("url: b.test\n    ignore:\n      - nav\n      - 'p >>'", "Line 7: ignore: "),
        ("url: b.test\n    basic_auth: ada:hunter2", "Line 5: basic_auth: A secret does not belong"),
        ('query: |\n      a[url] EQUALS "b.test"\n      a[titel] CONTAINS "x"', "Line 6: "),
        ("url: ftp://b.test", "Line 4: Only http"),
        ("title: B", "Line 3: w-b needs either"),
    ],
)
def test_a_mistake_has_its_line_and_nothing_is_applied(cli, tracker, name, file, mistake, cause):
    status, _, err = cli("apply", file(f"watches:\n  w-a: a.test\n  w-b:\n    {mistake}\n"))
    assert (status, cause in err, "hunter2" in err) == (2, True, False), err
    assert "w-a" not in [one.name for one in tracker.watches()]


def test_changes_and_feeds_of_a_group(cli, tracker, name, site):
    groups = {"w-a": "Shops", "w-b": "Shops", "w-c": "News"}
    for price in (1, 2):
        site.pages["/"] = page("Shop", f"<b>{price}</b>")
        for watch, group in groups.items():
            value = '\nVALUE cost = NUMBER a["b"]' * (watch == "w-b")
            tracker.add(watch, f'a[url] EQUALS "{site.url}"\na<-{{0,0}}>p{value}', replace=True, group=group)
            tracker.snapshot(watch)

    def watches(*asked):
        return [change["watch"] for change in cli.json("changes", *asked)["changes"]]

    assert watches("--group", "shops") == watches("w-a", "w-b") == ["w-a", "w-b"]
    assert set(watches("--since", "today")) >= groups.keys()
    assert watches("--where", "cost ROSE") == ["w-b"]
    assert cli("changes", "--group", "Shops", "--format", "atom")[1].count("<entry>") == 2
    assert "Did you mean Shops" in cli("changes", "--group", "Shps")[2]
    assert json.loads(cli("changes", "w-c", "--format", "jsonl")[1])["watch"] == "w-c"
