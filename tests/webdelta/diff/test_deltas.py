"""Reasons, broken links, moves and site-wide edits."""

import random
import shlex

import pytest

from tests.support.site import page, redirect, write_mirror


def prose(seed, length=60):
    rng = random.Random(seed)
    return " ".join(f"w{rng.randrange(400)}" for _ in range(length))


def test_a_dropped_page_is_asked_for_once_more(site, watch):
    site.pages |= {
        "/": page("Start", links=["/a", "/b", "/c"]),
        "/a": page("A"),
        "/b": page("B"),
        "/c": page("C"),
    }
    watch.start()
    site.pages |= {"/": page("Start", links=["/c"]), "/b": 404}
    assert watch.run() == {"/": "modified content", "/a": "removed unmatched", "/b": "removed gone"}
    site.asked()
    assert watch.run() == {}
    assert site.asked() == ["/", "/c"]
    assert watch.diff(1, 3)["/b"] == "removed gone"


def test_a_rerouted_page_sets_no_exit_status(site, watch, cli):
    site.pages |= {
        "/": page("Start", links=["/x", "/y"]),
        "/x": page("X"),
        "/y": page("Y", links=["/goal"]),
        "/goal": page("Goal"),
    }
    watch.start(query='g[title] EQUALS "goal"\na<-{1,2}>g')
    site.pages["/x"] = page("X", links=["/goal"])
    assert watch.run() == {"/x": "added rerouted", "/y": "removed rerouted"}
    assert cli("diff", watch.name, "--exit-code")[0] == 0


def test_exit_status_follows_the_kinds_and_variables_asked_for(site, watch, cli):
    site.pages |= {"/": page("Start", links=["/a", "/b"]), "/a": page("A"), "/b": page("B")}
    watch.start(query="a<->p", report="p")
    site.pages |= {"/": page("Start", "page 2", ["/a", "/b"]), "/b": 500}
    watch.run()
    flags = [(), ("--exit-code",), ("--fail-on", "added,broken"), ("--fail-on", "unknown")]
    assert [cli("diff", watch.name, *flag)[0] for flag in flags] == [0, 0, 0, 1]
    site.pages["/a"] = 404
    watch.run()
    assert [cli("diff", watch.name, *flag)[0] for flag in flags] == [0, 1, 1, 1]


def test_newly_broken_links_are_listed_once_with_the_pages_that_hold_them(site, watch, cli):
    site.pages |= {
        "/": page("Start", links=["/a", "/b", "/never", "/hub"]),
        "/a": page("A", links=["/b"]),
        "/b": page("B"),
    }
    site.pages["/hub"] = page("Irrelevant", links=["/b"])
    watch.start(query='p[title] IN ("a", "b")\na<-{1,2}>p')
    site.pages |= {"/b": 410, "/a": page("A", links=["/b", "/never", "https://elsewhere.test/"])}
    watch.run()
    broken = [
        (watch.path(b["source"]), watch.path(b["target"]), b["status"])
        for b in cli.json("diff", watch.name)["broken_links"]
    ]
    assert broken == [("/", "/b", 410), ("/a", "/b", 410), ("/a", "/never", 404)]
    assert "/a → /never (404)" in cli("diff", watch.name)[1]
    watch.run()
    assert watch.delta.broken_links == []


def test_link_changes_include_targets_that_were_not_crawled(site, watch):
    site.pages["/"] = page("Start", links=[("https://x.test/1", "Go"), ("mailto:a@x.test", "Mail")])
    watch.start()
    site.pages["/"] = page("Start", links=[("https://x.test/2", "Go"), ("mailto:b@x.test", "Mail")])
    assert watch.run() == {"/": "modified links"}
    assert [(link.target, link.change, link.old_label, link.new_label) for link in watch.delta.links] == [
        ("https://x.test/1", "removed", "Go", None),
        ("https://x.test/2", "added", None, "Go"),
        ("mailto:a@x.test", "removed", "Mail", None),
        ("mailto:b@x.test", "added", None, "Mail"),
    ]


@pytest.mark.parametrize("start_links_to", ["/old", "/new"])
def test_a_move_by_redirect(site, watch, tracker, start_links_to):
    site.pages |= {"/": page("Start", links=[("/old", "Go")]), "/old": page("Old", "before")}
    watch.start()
    site.pages |= {
        "/": page("Start", links=[(start_links_to, "Go")]),
        "/old": redirect("/new"),
        "/new": page("Old", "after"),
    }
    assert watch.run()["/new"] == "added new"
    assert watch.moves() == {"/old": "/new"}
    assert [(edit.deleted, edit.inserted) for edit in tracker.show(watch.name, "/new").edits] == [("before", "after")]


def test_moves_across_a_redesign(site, watch, tmp_path):
    def version(folder, template, numbers, edited):
        pages = {
            f"/{folder}{n * 7 + len(folder)}": page(f"Topic {n} | {folder}", f"{template}</p><p>{prose(n)} {edited}")
            for n in numbers
        }
        return write_mirror(tmp_path / folder, pages | {"/": page("Start", links=list(pages))}, site.host)

    watch.edit()
    watch.run(version("old", prose("old menu", 300), range(45), ""))
    watch.run(version("shiny", prose("new menu", 200), range(5, 50), "with a new last sentence"))
    assert watch.moves() == {f"/old{n * 7 + 3}": f"/shiny{n * 7 + 5}" for n in range(5, 45)}


def test_pages_that_share_only_a_template_or_have_twins_are_not_paired(site, watch):
    def serve(**texts):
        site.pages = {
            f"/{name}": page(f"Product {name}", f"{prose('terms', 200)} {text}") for name, text in texts.items()
        }
        site.pages["/"] = page("Start", links=list(site.pages))

    serve(kept="x", a=prose(1, 8), b=prose(2))
    watch.start()
    serve(kept="x", c=prose(3, 8), d=prose(2), e=prose(2))
    assert len(watch.run()) == 6
    assert watch.moves() == {}


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        ("Copyright 2025 Shop", "Copyright 2026 Shop", "[-2025-] {+2026+} on 7 pages"),
        ("Call us today", "Call us (free) today", "{+(free)+} on 7 pages"),
        ("<a href=/1>One</a>", "<a href=/1>One</a> <a href=/sale>Sale</a>", 'link added: "Sale"'),
    ],
)
def test_a_site_wide_edit_is_told_once_with_a_rule_that_silences_it(site, watch, cli, before, after, told):
    def serve(footer, news):
        site.pages = {
            f"/{n}": page(f"Page {n}", f"{news if n == 2 else 'price 2025'}<footer>{footer}</footer>") for n in range(6)
        }
        site.pages["/"] = page("Start", f"<footer>{footer}</footer>", list(site.pages))

    serve(before, "in 2025")
    watch.start()
    serve(after, "in 2027")
    assert len(watch.run()) == 7
    text = cli("diff", watch.name)[1]
    assert text.count(told) == 1
    assert "Changed in nothing else (6)" in text
    assert text.index("{+2027+}") < text.index(told)
    rule = shlex.split(watch.delta.site_wide[0].rule)
    assert [watch.path(page["url"]) for page in cli.json("diff", watch.name, *rule)["pages"]] == ["/2"]


@pytest.mark.long
def test_a_thousand_changes_fold(site, watch, cli, tmp_path):
    sections = {f"/s{s}/": [f"/s{s}/p{n}" for n in range(100)] for s in range(10)}
    pages = {"/": page("Start", links=list(sections))} | {
        path: page(path, links=links) for path, links in sections.items()
    }
    watch.edit()
    for version in ("old", "new"):
        leaves = {path: page(path, prose(version + path, 5)) for links in sections.values() for path in links}
        watch.run(write_mirror(tmp_path / version, pages | leaves, site.host))
    lines = cli("diff", watch.name)[1].splitlines()
    assert "1,000 modified" in lines[1]
    assert len(lines) < 250
    assert max(map(len, lines)) < 160
    assert sum(" more (" in line for line in lines) == 10
    assert cli("diff", watch.name, "--all")[1].count("~ ") == 1000
