"""Changes inside a page."""

import html5lib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.content.text import Line
from tests.support.site import page
from webdelta.changes import word_diff
from webdelta.changes.word_diff import WordDiff

lines = st.lists(
    st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=5).map(lambda words: Line(" ".join(words))),
    max_size=12,
)


@pytest.mark.parametrize("exact", [word_diff.EXACT, 4])
@given(old=lines, new=lines)
def test_the_edits_turn_the_old_words_into_the_new(monkeypatch, exact, old, new):
    monkeypatch.setattr(word_diff, "EXACT", exact)
    wording = WordDiff(old, new)
    words = list(wording.old.words)
    for start, end, new_start, new_end in reversed(wording.spans):
        words[start:end] = wording.new.words[new_start:new_end]
    assert words == wording.new.words
    assert len(wording.edits()) == len(wording.spans)


def test_fifty_thousand_changed_lines_are_told_word_by_word():
    old, new = ([Line(f"row {n} costs {n + shift} now") for n in range(50_000)] for shift in (0, 1))
    assert [(edit.deleted, edit.inserted) for edit in WordDiff(old, new).edits()] == [
        (str(n), str(n + 1)) for n in range(50_000)
    ]


@pytest.fixture
def edited(site, watch):
    hostile = '<script>alert(1)</script><img src=/pixel alt="a &lt;pill&gt;" onerror=alert(1)>'
    hostile += '<a href="javascript:alert(1)">x</a>'
    site.pages["/"] = page(
        "Leaflet",
        f"<h2>Use</h2>Take <b>on</b>e pill daily.<h3>Risks</h3>None known.<p>Gone soon.</p><h2>End</h2>{hostile}",
        ["/a"],
    )
    watch.start(depth=0)
    site.pages["/"] = page(
        "Leaflet 2",
        f"<h2>Use</h2>Take <b>tw</b>o pill daily.<h3>Risks</h3>None known. &lt;Yet&gt;<h2>End</h2>{hostile}",
        [("/a", "A")],
    )
    watch.run()


@pytest.mark.usefixtures("edited")
def test_show_gives_words_under_their_headings(watch, cli):
    diff = cli.json("show", watch.name, watch.site.host)
    assert [(edit["headings"], edit["deleted"], edit["inserted"]) for edit in diff["edits"]] == [
        (["(title)"], "", "2"),
        (["Leaflet 2"], "", "2"),
        (["Leaflet 2", "Use"], "one", "two"),
        (["Leaflet 2", "Use", "Risks"], "Gone soon.", "<Yet>"),
        (["Leaflet 2", "End"], "/a", "A"),
    ]
    text = cli("show", watch.name, "/", 1, 2)[1]
    assert "Leaflet 2 › Use\n  Take [-one-] {+two+} pill daily.\n" in text
    assert 'link relabelled: "/a" → "A"' in text
    assert cli.json("diff", watch.name)["pages"][0]["excerpt"] == "Leaflet {+2+} (+4 more)"


@pytest.mark.usefixtures("edited")
def test_the_marked_page_keeps_its_markup_and_loses_what_could_run(watch, cli):
    markup = cli("show", watch.name, "/", "--format", "html")[1]
    assert "<h2>Use</h2>Take <b><del>one</del> <ins>tw</ins></b><ins>o</ins> pill daily." in markup
    assert "None known. <ins>&lt;Yet&gt;</ins><p><del>Gone soon.</del></p><h2>End" in markup
    elements = list(html5lib.parse(markup, namespaceHTMLElements=False).find("body").iter())
    assert not {element.tag for element in elements} & {"script", "img", "pill"}
    assert {value for element in elements for value in element.attrib.values()} == {
        "edit",
        "webdelta",
        f"{watch.site.url}/a",
        "noreferrer",
    }
