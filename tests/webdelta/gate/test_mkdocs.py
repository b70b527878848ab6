"""The gate on what MkDocs builds."""

import shutil
import subprocess
import sys

import pytest

from tests.support.site import Site
from webdelta import Tracker

BASE = "https://docs.example.com/manual/"
SOURCE = {
    "mkdocs.yml": f"site_name: Manual\nsite_url: {BASE}\nsite_description: All about it\nextra_css: [extra.css]\n"
    "theme: {name: mkdocs, custom_dir: theme}\nplugins: [search, {redirects: {redirect_maps: {start.md: setup.md}}}]\n",
    "theme/main.html": '{% extends "base.html" %}{% block extrahead %}{{ page.meta.head if page }}{% endblock %}',
    "docs/index.md": "# Home\n\nSee [ports](setup.md#ports), and [what never was](nowhere.html).\n\n![Logo](logo.svg)",
    "docs/setup.md": "# Setup\n\n## Ports\n\nIt listens on 80.",
    "docs/faq.md": "# Questions\n\nNone so far.",
    "docs/logo.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    "docs/extra.css": "h1 { color: teal }",
}


def built(folder, edits=None):
    for name, text in (SOURCE | (edits or {})).items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q"], cwd=folder, check=True)
    return folder / "site"


def problems(old, new, **options):
    return {(one.kind, one.url.removeprefix(BASE)) for one in Tracker().gate(old, new, **options).problems}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return built(tmp_path_factory.mktemp("released"))


def test_nothing_after_an_ordinary_edit_or_on_the_same_source(released, tmp_path):
    assert problems(released, built(tmp_path / "same")) == set()
    edits = {
        "docs/setup.md": "# Installing\n\n## Ports\n\nIt listens on 443.\n\n## Files\n\nSee [more](more.md#more).",
        "docs/more.md": "# More",
        "docs/faq.md": None,
        "docs/help/faq.md": SOURCE["docs/faq.md"],
        "mkdocs.yml": SOURCE["mkdocs.yml"].replace("{start.md", "{faq.md: help/faq.md, start.md"),
    }
    assert problems(released, built(tmp_path / "edited", edits)) == set()


def test_faults_planted_in_the_source(released, tmp_path):
    edits = {
        "docs/faq.md": None,
        "docs/logo.svg": None,
        "docs/setup.md": '---\nhead: <meta name="robots" content="noindex">\n---\n## Sockets\n\n[Next](nxet.html)',
        "mkdocs.yml": SOURCE["mkdocs.yml"].replace("site_description: All about it\n", ""),
    }
    new = built(tmp_path, edits)
    expected = {
        ("gone", "faq/"),
        ("asset", ""),
        ("anchor", ""),
        ("description", ""),
        ("broken", "setup/"),
        ("noindex", "setup/"),
        ("h1", "setup/"),
    }
    assert problems(released, new) == expected
    with Site() as live:
        live.folder = released
        found = Tracker(tmp_path / "home").gate(live.url, new).problems
    assert {(one.kind, one.url.removeprefix(BASE)) for one in found} == expected


@pytest.mark.parametrize(
    ("file", "before", "after", "expected"),
    [
        ("faq/index.html", "<title>Questions - Manual", "<title>", ("title", "faq/")),
        ("faq/index.html", f'href="{BASE}faq/"', 'href="https://staging.example.com/faq/"', ("canonical", "faq/")),
        ("start/index.html", "../setup/", "../install/", ("redirect", "start/")),
        ("faq/index.html", "extra.css", "extra.min.css", ("asset", "faq/")),
        ("faq/index.html", "search/main.js", "search/app.js", ("asset", "faq/")),
        ("extra.css", "color: teal", "background: url(paper.png)", ("asset", "extra.css")),
    ],
)
def test_faults_planted_in_the_build(released, tmp_path, file, before, after, expected):
    new = shutil.copytree(released, tmp_path / "site")
    (new / file).write_text((new / file).read_text().replace(before, after))
    assert problems(released, new) == {expected}
