"""Real sites in two versions, crawled live. The OpenJDK pair is checked in benchmarks/large_site.py."""

import json
import shlex

import pytest
from warcio.archiveiterator import ArchiveIterator


def expected(shared, project, old, new):
    listed = json.loads((shared / "sites" / f"{project}-{old}-{new}.json").read_text())

    def paths(*keys):
        return {
            f"/{path}".removesuffix("index.html") if path == "index.html" else f"/{path}"
            for key in keys
            for path in listed[key]
        }

    return listed, paths


def crawl(site, watch, real_site, project, old, new, start):
    site.folder = real_site(project, old)
    watch.start(f"/{start}", whole_site=True)
    site.folder = real_site(project, new)
    return watch.run()


def of_kind(found, change):
    return {path for path, report in found.items() if report.startswith(change)}


@pytest.mark.parametrize(
    "pair",
    [
        ("npm", "11.6.1", "11.6.2"),
        ("npm", "10.9.2", "11.6.2"),
        pytest.param(("postgresql", "15.18", "15.20"), marks=pytest.mark.long),
    ],
    ids=" ".join,
)
def test_the_listed_changes_with_and_without_the_ignore_rule(shared, site, watch, real_site, pair):
    listed, paths = expected(shared, *pair)
    found = crawl(site, watch, real_site, *pair, listed["old_start"])
    assert (watch.delta.old.pages, watch.delta.new.pages) == (listed["old_pages"], listed["new_pages"])
    assert watch.moves() == ({"/commands/npm-run-script.html": "/commands/npm-run.html"} if listed["removed"] else {})
    ruled = watch.diff(ignore_text=listed["ignore"])
    for report in (found, ruled):
        assert (of_kind(report, "added"), of_kind(report, "removed"), of_kind(report, "unknown")) == (
            paths("added"),
            paths("removed"),
            set(),
        )
    assert of_kind(found, "modified") == paths("text_changed", "title_changed", "link_targets_changed")
    assert of_kind(ruled, "modified") == paths("text_changed_after_ignore", "link_targets_changed")


def test_the_npm_delta_leads_with_its_real_edits_and_tells_the_version_once(shared, site, watch, real_site, cli):
    listed, paths = expected(shared, "npm", "11.6.1", "11.6.2")
    crawl(site, watch, real_site, "npm", "11.6.1", "11.6.2", listed["old_start"])
    tree, _, rest = cli("diff", watch.name)[1].partition("Site-wide edits")
    shown = {watch.path(line.split("  ")[-2]) for line in tree.splitlines() if "~ " in line}
    assert shown == paths("text_changed_after_ignore")
    assert shown == {watch.path(page.url) for page in watch.delta.pages if page.significance == "major"}
    assert "11.6.1" not in tree
    assert rest.count("[-") == 1
    assert "[-11.6.1-] {+11.6.2+} on 60 pages" in rest
    assert "Changed in nothing else (43)" in rest
    assert len(cli.json("diff", watch.name)["pages"]) == 60

    rule = shlex.split(watch.delta.site_wide[0].rule)
    assert {watch.path(page["url"]) for page in cli.json("diff", watch.name, *rule)["pages"]} == shown


def test_a_root_folder_gives_what_the_live_site_gave(site, watch, real_site):
    """The npm pages also have broken links that lack only their `.html`."""
    site.folder = real_site("npm", "11.6.2")
    watch.edit("/commands/npm.html", whole_site=True)
    watch.run(site.folder, base_url=site.url)
    assert (watch.run(), watch.delta.old.pages) == ({}, 60)


def test_the_npm_archives(shared, tracker, name):
    folder = shared / "suites/archives/npm"
    with (folder / "npm-10.9.2.warc.gz").open("rb") as file:
        start = next(r.rec_headers["WARC-Target-URI"] for r in ArchiveIterator(file) if r.rec_type == "response")
    tracker.add(name, start, whole_site=True)
    files = [
        "npm-10.9.2.warc.gz",
        "npm-10.9.2.wacz",
        "npm-10.9.2-revisit.warc.gz",
        "npm-11.6.2.wacz",
        "npm-11.6.2.warc.gz",
    ]
    taken = [tracker.snapshot(name, folder / file, at=f"2025-01-0{day}") for day, file in enumerate(files, 1)]
    same = (60, 0, 0, 0, 0)
    assert [(s.pages, s.added, s.removed, s.modified, s.unknown) for s in taken] == [
        same,
        same,
        same,
        (60, 1, 1, 59, 0),
        same,
    ]
