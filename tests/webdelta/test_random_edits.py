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

from crawler.records import Response
from cypher.parser import parse
from cypher.site_editing import edited as with_edit
from tests.support.mutations import edited
from tests.support.site import write_mirror
from webdelta.cli.arguments import parser
from webdelta.comparing.pages import PageDiff, PagePair
from webdelta.comparing.site_wide import site_wide
from webdelta.notices.chat import inert
from webdelta.output.marked_page import marked_page
from webdelta.output.page_text import excerpt, page_lines
from webdelta.output.terminal import Paint
from webdelta.taking.guide import QueryGuide

SEEDS = range(int(os.environ.get("WEBDELTA_TEST_SEEDS", 1)))
QUERY = parse('a[url] EQUALS "site.test"\na<-{0,1}>p')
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


def pairs(query, old, new):
    guide = QueryGuide(query)
    for path in old:
        url = f"https://site.test{path}"
        responses = (Response(url, 200, side[path].encode(), "text/html; charset=utf-8") for side in (old, new))
        yield PagePair(url, *(guide.page(url, response) for response in responses))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_edit_can_be_worded(real_pages, seed):
    rng, hints = random.Random(seed), 0
    for _ in range(40):
        old = some_pages(rng, real_pages)
        old = edited(rng, old) if rng.random() < 0.5 else old
        compared = list(pairs(QUERY, old, edited(rng, old)))
        edits = {pair.url: pair.edits() for pair in compared}
        for pair in compared:
            before, after = ((page.compared_title, page.compared_text) for page in (pair.old, pair.new))
            assert bool(edits[pair.url]) == (before != after)
            assert all(edit.deleted != edit.inserted for edit in edits[pair.url])
            text = page_lines(PageDiff(pair.url, pair.new.title, edits[pair.url], []), Paint(False))
            assert not CONTROL.search(inert("\n".join([*text, excerpt(edits[pair.url])]), markdown=True))
        for edit in site_wide(edits, [], len(old), None, "w"):
            assert edit.old != edit.new
            assert rule_of(edit.command).settings.ignore_text
            hints += 1
        one = rng.choice(compared)
        marked = marked_page(one, [])
        assert bool(re.search("<(ins|del)>", marked)) == bool(edits[one.url])
        assert "<script" not in marked
    assert hints


@pytest.mark.parametrize(
    ("old", "new"),
    [("Note: closed", "Note : closed"), ("See also", "See~also"), ("1)", "1 *)"), ("a b", "a -- b"), ("$(1)", "'2'")],
)
def test_a_hint_silences_its_edit(old, new):
    sides = [{f"/{n}": f"<p>Page {n}<p>{text}" for n in range(3)} for text in (old, new)]
    (edit,) = site_wide({pair.url: pair.edits() for pair in pairs(QUERY, *sides)}, [], 3, None, "w")
    assert [pair.edits() for pair in pairs(rule_of(edit.command), *sides)] == [[], [], []]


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
        for edit in delta["site_wide"]:
            assert rule_of(edit["command"]).meaning != QUERY.meaning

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
        for format in formats:
            status, out, err = cli(*words, "--format", format)
            assert (status, err) == (0, ""), (words, format)
            assert well_formed(format, out), (words, format)
    tracker.remove(name)
