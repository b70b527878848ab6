"""Editing a watch is not a change."""

import pytest

from tests.support.site import page, write_mirror


@pytest.fixture
def chain(site):
    site.pages |= {"/": page("Start", "<nav>menu</nav>", ["/1"])}
    site.pages |= {f"/{n}": page(f"Level {n}", "<nav>menu</nav> text", [f"/{n + 1}"] * (n < 4)) for n in range(1, 5)}


@pytest.mark.parametrize(
    "edit",
    [
        {"depth": 1},
        {"ignore": "nav"},
        {"select": "h1"},
        {"ignore_text": "menu"},
        {"identity": "bytes"},
        {"query": 'p[title] CONTAINS "2"\na<-{1,3}>p'},
    ],
)
@pytest.mark.usefixtures("chain")
def test_an_edit_and_its_reversal_report_nothing(watch, cli, edit):
    watch.start()
    watch.edit(**edit)
    assert watch.run() == {}
    assert "crosses an edit" in cli("diff", watch.name)[1]
    watch.edit()
    assert watch.run() == {}
    assert watch.run() == {}
    assert not watch.delta.edited


@pytest.mark.usefixtures("chain")
def test_a_deeper_watch_counts_a_baseline_but_still_reports_real_changes(site, watch):
    watch.start(depth=2)
    watch.edit(depth=4)
    site.pages |= {"/2": page("Level 2", "<nav>menu</nav> text", ["/3", "/fresh"]), "/fresh": page("Fresh")}
    assert watch.run() == {"/2": "modified content", "/fresh": "added new"}
    assert watch.delta.baseline == 2
    assert [(watch.path(link.target), link.change) for link in watch.delta.links] == [("/fresh", "added")]


@pytest.mark.usefixtures("chain")
def test_a_larger_budget_counts_a_baseline(watch):
    watch.start(max_pages=2)
    watch.edit(max_pages=100)
    assert watch.run() == {}
    assert watch.delta.baseline == 3


@pytest.mark.usefixtures("chain")
def test_a_page_that_is_unknown_after_an_edit_is_read_again_under_it(site, watch):
    watch.start()
    watch.edit(ignore="nav")
    good, site.pages["/1"] = site.pages["/1"], 500
    assert watch.run() == {"/1": "unknown"}
    site.pages["/1"] = good
    assert watch.run() == {}


def test_stored_markup_that_is_older_than_the_page_is_no_change(site, watch):
    site.pages["/"] = page("Start", "<b class=old>advert</b> text")
    watch.start()
    site.pages["/"] = page("Start", "<b class=ad>advert</b> text")
    watch.run()
    watch.edit(query='a["b.ad"] EXISTS', ignore=".ad")
    assert watch.run() == {}


def test_a_newly_ignored_parameter_merges_pages_and_keeps_their_real_changes(site, watch):
    def serve(token, text):
        site.pages |= {"/": page("Start", links=[(f"/a?t={token}", "A"), (f"/b?id=1&t={token}", "B")])}
        site.pages["*"] = lambda request: page(request.path[:2], text if request.path.startswith("/b") else "")

    serve(1, "old")
    watch.start()
    watch.edit(ignore_param="t")
    serve(2, "new")
    assert watch.run() == {"/b?id=1": "modified content"}
    assert watch.pages() == ["/", "/a", "/b?id=1"]
    watch.edit()
    assert watch.run() == {}
    assert watch.delta.baseline == 2


@pytest.mark.usefixtures("chain")
def test_a_setting_that_changes_no_meaning_is_no_edit(watch):
    watch.start()
    watch.edit(every="daily 08:00", connections=2)
    assert watch.run() == {}
    assert not watch.delta.edited


def test_going_from_a_mirror_to_the_live_site_removes_no_other_host(site, watch, tmp_path):
    site.pages["/"] = page("Start", links=["https://other.test/"])
    write_mirror(tmp_path, site.pages, site.host)
    write_mirror(tmp_path, {"/": page("Other")}, "other.test")
    watch.edit(whole_site=True)
    watch.run(tmp_path)
    assert watch.pages() == ["/", "https://other.test/"]
    assert [watch.run(), watch.run(tmp_path)] == [{}, {}]
