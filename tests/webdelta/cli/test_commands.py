"""Bad input gets one message that names the cause, and loses nothing."""

import json
import subprocess
import sys
from inspect import signature
from pkgutil import resolve_name

import pytest

from cypher.settings import SETTINGS
from tests.support.site import page, write_mirror
from webdelta.cli.arguments import parser
from webdelta.cli.help import COMMAND_GROUPS, MAIN_COMMANDS, SETTING_GROUPS


@pytest.mark.usefixtures("drugs")
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("diff drug", "no watch drug. Did you mean drugs?"),
        ("snapshot nothing", "no watch nothing"),
        ("remove nothing", "no watch nothing"),
        ("table drugs 3", "no snapshot 3"),
        ("table drugs 1999-01-01", "no snapshot 1999-01-01"),
        ("diff drugs 01/02/2000 2", "could be 2000-02-01 or 2000-01-02"),
        ("diff drugs --ignore a[", "not a CSS selector"),
        ("show drugs /nowhere", "has the page /nowhere"),
        ("add drugs site.test", "webdelta edit drugs"),
        ("add Drugs site.test", "cannot name a watch"),
        ("add other missing.cq", "Cannot read missing.cq"),
        ("add other site.test --depth -1", "depth: Expected a whole number"),
        ("add other site.test --identity byte", "Did you mean bytes?"),
        ("add other site.test --every often", "not a schedule"),
        ("add other site.test --cookies missing.txt", "there is no file"),
        ("snapshot drugs --from missing", "no folder or archive missing"),
        ("snapshot drugs --from .", "https://www.panacea.gov/ is not in ."),
        ("snapshot drugs --from . --at 2000-01-01", "dates only go forward"),
        ("snapshot drugs --from . --at 2999-01-01", "in the future"),
        ("snapshot drugs --from . --at 32/1/2000", "is not a date"),
        ("changes drugs --since 1/2/2000", "could be 2000-02-01 or 2000-01-02"),
        ("changes drugs --since 2001 --until 2000", "is after its end"),
        ("changes drugs --variable x", "no variable x. Choose from a, b, d, k"),
        ("changes drugs --change edited", "Choose from added, removed, modified, moved"),
        ("trends drugs --value price", "no value price. The query has none"),
        ("history drugs /nowhere", "never seen the page /nowhere"),
        ("show drugs /diabetes/ --at 2000-03-01", "Snapshot 2 (2000-02-15) does not have"),
        ("algebra project(drugs,x)", "no variable x. Choose from"),
        ("snapshot drugs --from . --tag 12", "cannot be a tag"),
        ("snapshot drugs --base-url site.test", "use --from"),
        ("snapshot drugs --undo --from .", "no other flag"),
        ("diff drugs --output missing/out.txt", "No such file or directory"),
    ],
)
def test_bad_input(cli, tracker, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    before = tracker.watches()
    status, out, err = cli(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert tracker.watches() == before


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (
            'b[title] CONTAINS "z"\nb[size] > 1\na<->b',
            'no page that was reached satisfies b[title] CONTAINS "z".',
        ),
        ('b[title] EQUALS "start"\na<->b', "no pages are linked as a<->b asks"),
    ],
)
def test_a_query_that_matches_nothing_says_which_part_found_no_page(site, watch, cli, query, cause):
    site.pages |= {"/": page("Start", links=["/a"]), "/a": page("A")}
    watch.edit(query=query)
    for _ in range(2):
        status, _, err = cli("snapshot", watch.name)
        assert status == 0
        assert cause in err
    assert cli.json("table", watch.name)["tuples"] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_query_file_as_editors_save_it(cli, tmp_path, encoding):
    (file := tmp_path / "q.cq").write_bytes(
        "a[url] EQUALS “site.test”\r\na[title] CONTAINS “café crème”\r\n".encode(encoding)
    )
    assert cli.json("explain", file)["predicates"]["p2"] == 'a[title] CONTAINS "café crème"'


def test_snapshots_are_named_by_number_date_or_tag(cli, name, tmp_path):
    cli("add", name, "site.test", "--every", "30 days")
    assert "has no snapshot yet" in cli("diff", name)[2]
    for day in (1, 3, 5):
        mirror = write_mirror(tmp_path, {"/": page("Start", day)})
        assert (
            cli.json("snapshot", name, "--from", mirror, "--at", f"2020-01-0{day} 12:00", "--tag", f"v{day}")["tag"]
            == f"v{day}"
        )
        if day == 1:
            assert cli("diff", name, "--exit-code")[0] == 0
            assert cli.json("diff", name)["pages"] == []
    for references, numbers in [
        ((), [2, 3]),
        (("v1",), [1, 3]),
        (("2020-01-02", "2020-01-03"), [1, 2]),
        (("1", "v3"), [1, 2]),
    ]:
        delta = cli.json("diff", name, *references)
        assert [delta["old"]["number"], delta["new"]["number"]] == numbers
    assert cli("diff", name, "--format", "json", "--output", tmp_path / "out.json")[1] == ""
    assert json.loads((tmp_path / "out.json").read_text())["new"]["taken_at"] == "2020-01-05T12:00:00+00:00"
    assert [name, "3", "30", "days"] in [line.split()[:4] for line in cli("list")[1].splitlines()]
    assert "Took back snapshot 3" in cli("snapshot", name, "--undo")[1]


def test_help_lists_each_command_once_and_each_has_its_function():
    commands = parser()._subparsers._group_actions[0].choices
    assert sorted(" ".join([MAIN_COMMANDS, *COMMAND_GROUPS.values()]).split()) == sorted(commands)
    for command in commands.values():
        assert list(signature(resolve_name(command.get_default("run"))).parameters) == ["tracker", "options", "out"]


def test_each_setting_is_in_one_group_of_flags():
    assert sorted(" ".join(SETTING_GROUPS.values()).split()) == sorted(SETTINGS)


def test_help_loads_no_heavy_library():
    code = "import sys, webdelta.cli; webdelta.cli.parser()\n"
    code += "print(sorted({'neo4j', 'requests', 'selectolax'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
