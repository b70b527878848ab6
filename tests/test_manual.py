"""The manual's examples run, its links resolve, and it names every command, flag and setting."""

import os
import re
import shlex
import subprocess
import sys
from glob import glob
from itertools import chain
from pathlib import Path

import pytest

import webdelta
from cypher.parser import parse
from cypher.settings import SETTINGS
from graphstore.server.guide import cookbook
from tests.crawler.test_formats import pdf
from tests.support.site import Reply, page
from webdelta.cli.arguments import parser
from webdelta.importers.watch_file import entries
from webdelta.watch.secrets import Secrets
from webdelta.web.query_editor import recipes

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text("utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
}
MANUAL = "\n".join(PAGES.values())
OWN_WATCH = "watch: 'kettles'"  # a statement on it needs the examples before it
RUNNABLE = {path.name: text for path, text in PAGES.items() if re.search("```(console|python)", text)}


def blocks(text):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)


def examples(language, without=""):
    found = [(path.name, block) for path, text in PAGES.items() for kind, block in blocks(text) if kind == language]
    found = [(name, block) for name, block in found if not without or without not in block]
    assert found
    return pytest.mark.parametrize("block", [block for _, block in found], ids=[name for name, _ in found])


@pytest.mark.parametrize("text", RUNNABLE.values(), ids=RUNNABLE)
def test_a_pages_examples_run_in_order(cli, cypher, site, drugs, tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    site.pages["*"] = page("Docs")
    for language, block in blocks(text.replace("https://example.com", site.url)):
        if language == "python":
            assert "assert " in block
            exec(block, {})
        elif language == "cq" and (named := re.match(r"# (\w+\.cq)\n", block)):
            Path(named[1]).write_text(block)
        elif language == "cypher" and OWN_WATCH in block:
            assert cypher(block)
        elif language == "console":
            for example in re.split(r"(?m)^\$ webdelta ", block)[1:]:
                prints_what_is_shown(cli, *example.split("\n", 1))
    if "(prices.svg)" in text:
        assert (ROOT / "docs" / "prices.svg").read_text("utf-8") == Path("kettles.svg").read_text("utf-8")


def prints_what_is_shown(cli, command, shown):
    """`…` stands for any text."""
    words = (glob(word) if word.endswith("/*") else [word] for word in shlex.split(command, comments=True))
    status, out, err = cli(*chain.from_iterable(words))
    assert status == 0, err
    assert re.fullmatch(".*".join(map(re.escape, shown.strip().split("…"))) or ".*", out.strip(), re.DOTALL), out


def test_the_gate_recipe(tmp_path):
    recipe = next(block for _, block in blocks(PAGES[ROOT / "docs" / "gate.md"]) if "git worktree" in block)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(script):
        return subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)

    (tmp_path / "docs").mkdir()
    files = {"mkdocs.yml": "site_name: Manual", "docs/index.md": "# Home", "docs/setup.md": "# Setup"}
    for name, text in (files | {"accepted.txt": "# None yet"}).items():
        (tmp_path / name).write_text(text)
    commit = "git add . && git -c user.name=ci -c user.email=ci@example.com commit -qm Manual"
    assert run(f"git init -q && {commit} && git update-ref refs/remotes/origin/main HEAD").returncode == 0
    (tmp_path / "docs" / "setup.md").unlink()
    done = run(recipe)
    assert done.returncode == 1, done.stderr
    assert "/setup/" in (tmp_path / "gate.xml").read_text()


RECIPE_SITE = {
    "/": page("Home", links=["/news/", ("/members/", "Log in")]),
    "/news/": page("News", links=["/news/kettle"]),
    "/news/kettle": page("Kettle recall"),
    "/members/": page("Recall drafts"),
    "/council/": page("Council", links=["/files/may.pdf", "/news/"]),
    "/files/may.pdf": Reply(pdf("Minutes of May"), type="application/pdf"),
    "/jobs/": page("Jobs", links=["/job/cook", ("/jobs/more", "Next"), "/news/"]),
    "/jobs/more": page("More jobs", links=["/job/clerk"]),
    "/job/cook": page("Cook"),
    "/job/clerk": page("Clerk"),
    "/shop/": page("Shop", links=["/shop/kitchen"]),
    "/shop/kitchen": page("Kitchen", links=["/shop/kettle"]),
    "/shop/kettle": page("Kettle", '<span class="price">$40</span>'),
    "/drugs/": page("Drugs", links=["/drugs/niacin", "/drugs/hirudin"]),
    "/drugs/niacin": page("Niacin", links=["/drugs/uses", "/drugs/effects"]),
    "/drugs/hirudin": page("Hirudin", links=["/drugs/uses"]),
    "/drugs/uses": page("Uses"),
    # A link to Hirudin is no link from it.
    "/drugs/effects": page("Side effects", links=["/drugs/hirudin"]),
}


@pytest.mark.parametrize(
    ("file", "variable", "paths"),
    [
        ("recalls.cq", "recall", {"/news/kettle"}),
        ("minutes.cq", "file", {"/files/may.pdf"}),
        ("jobs.cq", "job", {"/job/cook", "/job/clerk"}),
        ("products.cq", "product", {"/shop/kettle"}),
        ("medicines.cq", "drug", {"/drugs/niacin"}),
    ],
)
def test_a_query_recipe_finds_what_it_promises(tracker, name, site, file, variable, paths):
    (recipe,) = (block for _, block in blocks(PAGES[ROOT / "docs" / "query.md"]) if block.startswith(f"# {file}\n"))
    site.pages.update(RECIPE_SITE)
    tracker.add(name, recipe.replace("https://example.com", site.url))
    tracker.snapshot(name)
    assert {one.bindings[variable].removeprefix(site.url) for one in tracker.table(name)} == paths


@examples("cq")
def test_queries_parse(block):
    assert parse(block).alternatives


@examples("yaml")
def test_watch_files_are_read(block, tmp_path):
    assert entries(block, Secrets(tmp_path), lambda *_: None)


@examples("cypher", without=OWN_WATCH)
@pytest.mark.usefixtures("drugs")
def test_cypher_finds_something(cypher, block):
    assert cypher(block)


def test_every_command_flag_setting_and_public_name_is_documented():
    commands = parser()._subparsers._group_actions[0].choices
    flags = {
        flag
        for sub in commands.values()
        for action in sub._actions
        if action.dest not in SETTINGS
        for flag in action.option_strings
    }
    methods = [name for kind in (webdelta.Tracker, webdelta.Delta) for name in dir(kind) if name[0] != "_"]
    shown = " ".join(re.findall(r"(?s)```.*?```|`[^`\n]+`", MANUAL))
    assert flags - {"-h"} - set(re.findall(r"--[a-z-]+", shown)) == set()
    assert set(commands) - set(re.findall(r"(?:`|webdelta )([a-z-]+)", shown)) == set()
    assert set(SETTINGS) - set(re.findall(r"`(\w+)`", MANUAL)) == set()
    python = PAGES[ROOT / "docs" / "python.md"]
    assert {*webdelta.__all__, *methods} - set(re.findall(r"`(\w+)[`(]", python)) == set()


def prose(text):
    return re.sub(r"(?ms)^```.*?^```", "", text)


def links(path):
    """Each relative link of a page, as its file and its anchor."""
    text = re.sub(r"`[^`\n]+`", "", prose(PAGES[path]))
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        yield (path.parent / target).resolve() if target else path, anchor


def anchors(path):
    """As GitHub derives them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(PAGES[path]))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_and_anchors_resolve(path):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(path)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert PAGES.keys() - {file for file, _ in links(readme)} == {readme}


def test_the_editors_recipes_and_browsers_guide_are_the_manuals():
    assert [text in PAGES[ROOT / "docs" / "query.md"] for text in recipes().values()] == [True] * 5
    statements = [text.replace("$watch", "'drugs'") for text in cookbook().values()]
    assert [text for text in statements if text not in PAGES[ROOT / "docs" / "reports.md"]] == []
