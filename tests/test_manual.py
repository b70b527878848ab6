"""The manual's examples run, and it names every command, flag and setting."""

import re
import shlex
from pathlib import Path

import pytest

import webdelta
from cypher.parser import parse
from cypher.settings import SETTINGS
from tests.support.site import page
from webdelta.cli.arguments import parser

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
MANUAL = "\n".join(PAGES.values())


def examples(language):
    found = [
        (path.name, block)
        for path, text in PAGES.items()
        for block in re.findall(f"(?ms)^```{language}\n(.*?)^```", text)
    ]
    assert found
    return pytest.mark.parametrize("block", [block for _, block in found], ids=[name for name, _ in found])


@pytest.fixture
def own_site(site, drugs, tmp_path, monkeypatch):
    """Point an example at the test's site."""
    monkeypatch.chdir(tmp_path)
    site.pages["*"] = page("Docs")
    return lambda text: text.replace("https://example.com", site.url)


@examples("console")
def test_commands_print_what_is_shown(cli, own_site, block):
    """`…` stands for any text."""
    for example in re.split(r"(?m)^\$ webdelta ", own_site(block))[1:]:
        command, _, shown = example.partition("\n")
        status, out, err = cli(*shlex.split(command, comments=True))
        assert status == 0, err
        assert re.fullmatch(".*".join(map(re.escape, shown.strip().split("…"))) or ".*", out.strip(), re.DOTALL), out


@examples("cq")
def test_queries_parse(block):
    assert parse(block).alternatives


@examples("cypher")
@pytest.mark.usefixtures("drugs")
def test_cypher_finds_something(cypher, block):
    assert cypher(block)


@examples("python")
def test_python_runs(own_site, block):
    assert "assert " in block
    exec(own_site(block), {})


def test_every_command_flag_setting_and_public_name_is_documented():
    commands = parser()._subparsers._group_actions[0].choices
    flags = {
        flag
        for sub in commands.values()
        for action in sub._actions
        if action.dest not in SETTINGS
        for flag in action.option_strings
    }
    methods = [name for kind in (webdelta.Tracker, webdelta.Delta) for name in vars(kind) if name[0] != "_"]
    names = [*(f"`{name}" for name in (*commands, *SETTINGS, *webdelta.__all__, *methods)), *(flags - {"-h"})]
    assert [name for name in names if name not in MANUAL] == []


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, heading in re.findall(r"\]\(([^)#]+)(?:#([^)]+))?\)", text):
            file = (path.parent / target).resolve()
            assert file.exists(), target
            assert not heading or f"# {heading.replace('-', ' ')}\n" in PAGES[file].lower(), heading
