"""Pictures to paste, read back by the programs that they are for."""

import re
import subprocess
from xml.etree import ElementTree

import html5lib
import pytest
from markdown_it import MarkdownIt

from tests.support.site import page

HOSTILE = '"]; x [image="/a" \\N &lt; <img src=http://outside.test/x> ![a](http://outside.test/y) | ``` --> \x01'
SHOWN = '"]; x [image="/a" \\N &lt; <img src=http://outsi…'


def svg_texts(markup):
    root = ElementTree.fromstring(markup)
    assert not [element for element in root.iter() if re.search("image|script|foreignObject|}a$", element.tag)]
    return [element.text for element in root.iterfind(".//{*}text")]


def texts(cli, format, *command):
    out = cli(*command, "--format", format)[1]
    if format == "dot":
        out = subprocess.run(["dot", "-Tsvg"], input=out, capture_output=True, encoding="utf-8", check=True).stdout
    if format != "mermaid":
        return svg_texts(out)
    labels = re.findall(r'"([^"]*)"', out)
    assert all(re.fullmatch(r"(\w| |#\d+;|<br>)*", label) for label in labels)
    return [
        re.sub(r"#(\d+);", lambda code: chr(int(code[1])), line) for label in labels for line in label.split("<br>")
    ]


@pytest.mark.usefixtures("drugs")
@pytest.mark.parametrize("format", ["svg", "dot", "mermaid"])
def test_deltas_tables_and_queries_are_drawn(cli, format):
    delta = texts(cli, format, "diff", "drugs")
    assert [sum(text.startswith(mark) for text in delta) for mark in ("+ ", "− ", "~ ", "→ ")] == [12, 10, 9, 2]
    assert {"Heart Drug List", "Heart Disorder"} <= set(delta)
    assert sum(text.startswith("d: Side Effects") for text in texts(cli, format, "table", "drugs")) == 9
    assert {"1 to 6 links", '[title] CONTAINS "uses"'} <= set(texts(cli, format, "explain", "drugs"))


@pytest.mark.parametrize("query", ["", "a<->b AND b<->c AND a<e{1,2}>c OR a<->c\ne[rel] EQUALS 'next'"])
def test_queries_of_any_shape_are_drawn(tracker, query):
    drawn = svg_texts(tracker.explain(f'a[url] EQUALS "x.test"\n{query}').picture().svg())
    assert set("abc" if query else "a") <= set(drawn)


def test_hostile_text_stays_text(site, watch, cli):
    site.pages["/"] = page("Start")
    watch.start()
    site.pages |= {"/": page("Start", "Now open", [("/a)(b|", HOSTILE)]), "*": page(HOSTILE)}
    watch.run()
    for format in ("svg", "dot", "mermaid"):
        assert f"+ {SHOWN}" in texts(cli, format, "diff", watch.name)
    for command in ("diff", "table"):
        rendered = MarkdownIt("commonmark").enable("table").render(cli(command, watch.name, "--format", "markdown")[1])
        tree = html5lib.parse(rendered, namespaceHTMLElements=False)
        assert tree.find(".//img") is None
        assert {a.get("href") for a in tree.iter("a")} == {f"{site.url}/", f"{site.url}/a%29%28b%7C"}
        assert len({len(row) for row in tree.iter("tr")}) == 1


def test_the_cypher_format_draws_the_delta(cli, cypher, drugs):
    changed = {page.url for page in drugs.pages}
    for snapshots in (("1", "2"), ("2", "1")):
        rows = cypher(cli("diff", "drugs", *snapshots, "--format", "cypher")[1])
        assert {row[0]["url"] for row in rows} == changed | {"https://www.panacea.gov/heart/"}
