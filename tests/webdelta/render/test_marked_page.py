"""What was deleted is shown as the element that it was, where it was."""

import random
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.marking import marked_up, words_without


def shown(old, new, **settings):
    """As a browser parses it, with [-deleted-] and {+inserted+} words."""
    body = LexborHTMLParser(marked_up(old, new, **settings)).body.inner_html.partition("</aside>\n")[2]
    for tag, mark in (("<del>", "[-"), ("</del>", "-]"), ("<ins>", "{+"), ("</ins>", "+}"), (' class="deleted"', "")):
        body = body.replace(tag, mark)
    return body.replace('<span id="edit"></span>', "")


def table(*rows, cell="{}"):
    written = ("".join(f"<td>{cell.format(text)}</td>" for text in row.split("|")) for row in rows)
    return f"<p>Before</p><table><tbody>{''.join(f'<tr>{row}</tr>' for row in written)}</tbody></table><p>After</p>"


def gone(markup):
    return re.sub(r"[^<>|]+(?=<|\||$)", r"[-\g<0>-]", markup)


ROWS = ["Kettle|25 EUR|yes", "Toaster|25 EUR|yes", "Iron|30 EUR|yes"]


@pytest.mark.parametrize("cell", ["{}", "<p>{}</p>"])
@pytest.mark.parametrize("place", range(3))
def test_a_deleted_row(place, cell):
    before, after = ROWS[:place], ROWS[place + 1 :]
    expected = table(*before, gone(ROWS[place]), *after, cell=cell)
    assert shown(table(*ROWS, cell=cell), table(*before, *after, cell=cell)) == expected


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (["Kettle|25 EUR|yes", "Fan|9 GBP|no", ROWS[2]], [ROWS[0], gone(ROWS[1]), "{+Fan+}|{+9 GBP+}|{+no+}", ROWS[2]]),
        (["Toaster|20 EUR|no", ROWS[2]], [gone(ROWS[0]), "Toaster|[-25-] {+20+} EUR|[-yes-] {+no+}", ROWS[2]]),
        (["Kettle||yes", *ROWS[1:]], ["Kettle|[-25 EUR-] |yes", *ROWS[1:]]),
        ([re.sub(r"\|.*\|", "|", row) for row in ROWS], [re.sub(r"\d+ EUR", r"[-\g<0>-]", row) for row in ROWS]),
    ],
    ids=["replaced", "beside an edited row", "an emptied cell", "a column"],
)
def test_other_edits_of_a_table(new, expected):
    assert shown(table(*ROWS), table(*new)) == table(*expected)


@pytest.mark.parametrize(
    ("before", "deleted", "after"),
    [
        ("<ul>", "<li>a</li>", "<li>b</li></ul>"),
        ("<ul><li>a</li>", "<li>b <b>c</b></li>", "</ul><ul><li>d</li></ul>"),
        ("<ul><li>a</li></ul><ul>", "<li>b</li><li>c</li>", "<li>d</li></ul>"),
        ("<ol><li>a<ol><li>b</li></ol></li>", "<li>c</li>", "</ol>"),
        ("<h2>A</h2><ul><li>a</li></ul>", "<h2>B</h2><p>b</p><ul><li>c</li></ul>", "<h2>C</h2><p>d</p>"),
        ("<section><h2>A</h2><p>Top</p></section>", "<section><h2>B</h2><p>Top</p></section>", "<p>End</p>"),
        ("", "<section><h2>Part</h2><p>a</p></section>", "<section><h2>Part</h2><p>b</p></section>"),
        ("<h1>A</h1>", table(*ROWS), ""),
        ("<dl><dt>a</dt><dd>b</dd>", "<dt>c</dt><dd>d</dd>", "</dl><p>e</p>"),
        ("<p>a", "<br>b", "</p><p>c</p>"),
    ],
)
def test_deleted_items_and_sections(before, deleted, after):
    expected = before + gone(deleted) + after
    assert shown(before + deleted + after, before + after).replace(" -]", "-] ") == expected.replace(" -]", "-] ")


def test_a_removed_page_keeps_its_markup_and_a_split_paragraph_is_no_change():
    assert shown(table(*ROWS), None) == gone(table(*ROWS))
    assert shown("<p>a b c d e f g h</p>", "<p>a b c d</p><p>e f g i</p>") == "<p>a b c d</p><p>e f g [-h-] {+i+}</p>"


def test_rules_leave_the_rest_of_the_page_alone():
    old, new = (f"<div><p>Far too many other words</p><ul>{items}</ul></div>" for items in ("<li>a</li>", "<li>b</li>"))
    assert shown(old, new, select="ul").count("Far") == 1
    assert f"<tr>{gone('<td>Toaster</td><td>25 EUR</td><td>yes</td>')}</tr>" in shown(
        table(*ROWS), table(ROWS[2], ROWS[0]), ignore_order=True
    )


def test_a_deleted_element_is_as_harmless_as_the_rest():
    hostile = '<li onclick=alert(1) lang="a>b">x<script>alert(1)</script><a href="javascript:alert(1)">&lt;y</a></li>'
    expected = '<ul><li lang="a&gt;b">[-x-]<a>[-&lt;y-]</a></li><li>z</li></ul>'
    assert shown(f"<ul>{hostile}<li>z</li></ul>", "<ul><li>z</li></ul>").replace("a>b", "a&gt;b") == expected


def test_both_versions_can_be_read_from_any_marked_page():
    chance = random.Random(1)
    shapes = ["<p>X</p>", "<ul><li>X<li>X</ul>", "<table><tr><td>X<td>X<tr><td>X<td>X</table>", "X<br>X", "<b>X</b> X"]

    def some(depth):
        if not depth or chance.random() < 0.3:
            return " ".join(chance.choices("abcdef", k=chance.randrange(4)))
        return re.sub("X", lambda _: some(depth - 1), chance.choice(shapes))

    for _ in range(150):
        parts = [some(2) for _ in range(4)]
        old, new = ("<hr>" + "<hr>".join(part if chance.random() < 0.7 else some(2) for part in parts) for _ in "ab")
        marked = marked_up(old, new)
        assert words_without("ins", marked) == words_without("ins", marked_up(old, old)), (old, new)
        assert words_without("del", marked) == words_without("del", marked_up(new, new)), (old, new)
