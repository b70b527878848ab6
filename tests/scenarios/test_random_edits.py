"""Random edits of real pages, through every output. WEBDELTA_TEST_SEEDS=20 tries twenty times as many."""

import csv
import io
import json
import os
import random
import re
import shlex
import tarfile
from itertools import islice
from xml.etree import ElementTree

import pytest

from cypher.rewrite import edited as with_edit
from tests.support.deltas import QUERY, Described
from tests.support.marking import marked_up, words_without
from tests.support.mutations import edited
from tests.support.site import write_mirror
from webdelta.cli.arguments import parser
from webdelta.notices.chat import inert
from webdelta.records import PageDiff
from webdelta.render.text.page import page_lines
from webdelta.render.text.paint import Paint

SEEDS = range(int(os.environ.get("WEBDELTA_TEST_SEEDS", 1)))
TEMPLATE = '<p>Note: closed on 1 May, 9:00.</p><p><a href="/">Home</a> (version 2.1)</p><h2>Prix : 1 250,00 €</h2>'
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
COMMANDS = parser()


@pytest.fixture(scope="module")
def real_pages(shared, real_site):
    """The smaller pages of a manual, and terms of service in English and French: more of those with more seeds."""
    found = [path.read_bytes() for path in sorted(real_site("npm", "11.6.2").rglob("*.html"))]
    found = [markup for markup in found if len(markup) < 12_000][:12]
    for collection in ("demo", "dating"):
        with tarfile.open(shared / "real-pages" / f"{collection}.tar.xz", "r|xz") as archive:
            bodies = {archive.extractfile(one).read() for one in islice(archive, 10 * len(SEEDS)) if one.size < 80_000}
        found += sorted(bodies, key=lambda body: (len(body), body))[:3]
    return [markup.decode(errors="replace") for markup in found]


def some_pages(rng, real_pages):
    """Four pages under one template."""
    chosen = rng.sample(real_pages, 4)
    return {f"/{n}.html": re.sub(r"<body[^>]*>", rf"\g<0>{TEMPLATE}", one, count=1) for n, one in enumerate(chosen)}


def rule_of(command):
    """The settings that a hint gives, read as a shell and then as `webdelta` would."""
    assert not CONTROL.search(command)
    options = COMMANDS.parse_args(shlex.split(command)[1:])
    return with_edit(QUERY, {name: getattr(options, name) or [] for name in ("ignore", "ignore_text")}, ())


@pytest.mark.parametrize("seed", SEEDS)
def test_every_edit_can_be_worded(real_pages, seed):
    rng, hints = random.Random(seed), 0
    for _ in range(25):
        old = some_pages(rng, real_pages)
        old = edited(rng, old) if rng.random() < 0.5 else old
        found = Described(old, new := edited(rng, old))
        for change in found.pages.values():
            assert all(edit.deleted != edit.inserted for edit in change.edits)
            assert change.excerpt
            text = page_lines(PageDiff(change.url, change.title, change.edits, change.links), Paint(False))
            assert not CONTROL.search(inert("\n".join([*text, change.excerpt]), markdown=True))
        for edit in (edit for edit in found.shared if edit.command):
            assert rule_of(edit.command).meaning != QUERY.meaning
            hints += 1
        for path in list(found.pages)[:1]:
            marked = marked_up(old[path], new[path])
            assert words_without("del", marked) == words_without("del", marked_up(new[path], new[path]))
            assert re.search("<(ins|del)>", marked)
            assert "<script" not in marked
    assert hints


def well_formed(format, text):
    if format == "json":
        return json.loads(text)
    if format == "jsonl":
        return all(map(json.loads, text.splitlines()))
    if format in ("svg", "graphml", "atom"):
        return ElementTree.fromstring(text) is not None
    if format == "csv":
        return len({len(row) for row in csv.reader(io.StringIO(text))}) == 1 and not CONTROL.search(text)
    return text.lower().startswith("<!doctype html>") if format == "html" else text and not CONTROL.search(text)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_format_of_every_command(real_pages, seed, cli, tracker, name, hook, tmp_path, caplog):
    rng = random.Random(seed)
    pages = some_pages(rng, real_pages)
    home = {"/": "".join(f'<a href="{path}">{path}</a>' for path in pages)}
    tracker.add(name, f'{QUERY.text}\ne[url] MATCHES "site.test/\\d.html"'.replace("<-", "<e"), notify=hook.destination)
    tracker.snapshot(name, write_mirror(tmp_path / "0", pages | home))
    for number in range(1, 3):
        pages = edited(rng, pages)
        caplog.clear()
        taken = tracker.snapshot(name, write_mirror(tmp_path / str(number), pages | home))
        assert [record.message for record in caplog.records if record.levelname != "INFO"] == []
        delta = cli.json("diff", name)
        assert len(delta["pages"]) == taken.added + taken.removed + taken.modified
        told = [notice["message"] for notice in hook.told()]
        assert len(told) == bool(delta["pages"])
        assert all("https://site.test/" in text and not CONTROL.search(text) for text in told)
        assert all(rule_of(edit["command"]).meaning != QUERY.meaning for edit in delta["site_wide"] if edit["command"])

    url = rng.choice(sorted(pages))
    subcommands = COMMANDS._subparsers._group_actions[0].choices
    for words in (
        ["diff", name, 1, 3],
        ["show", name, url, 1, 3],
        ["changes", name],
        ["history", name, url],
        ["table", name],
        ["trends", name],
    ):
        (formats,) = (action.choices for action in subcommands[words[0]]._actions if action.dest == "format")
        for format in [one for one in formats if one != "raw"]:
            status, out, err = cli(*words, "--format", format)
            assert (status, err) == (0, ""), (words, format)
            assert well_formed(format, out), (words, format)
    assert cli("show", name, url, "--format", "raw", "--output", tmp_path / "raw")[0] == 0
    assert (tmp_path / "raw").read_bytes() == tracker.body(name, url) != b""
    tracker.remove(name)
