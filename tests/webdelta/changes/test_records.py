"""What a change holds once it is settled: its significance, its excerpt, its bounds, and the rule that is offered."""

import shlex

import pytest

from cypher.filters import parse_where
from cypher.parser import parse
from graphstore.records import Edit
from tests.support.deltas import QUERY, Described
from tests.support.site import page
from webdelta.changes.build import ROOM
from webdelta.changes.filters import edits_hold


def one(old, new, **options):
    return Described({"/": page("A", old)}, {"/": page("A", new)}, **options).pages["/"]


def everywhere(old, new, count=4, **options):
    return Described(
        *({f"/{n}": page(f"Page {n}", f"About {'x' * n}.<p>{text}") for n in range(count)} for text in (old, new)),
        **options,
    )


def test_the_excerpt_is_the_edit_that_says_most():
    change = one(
        "We accept them.<p>Other text.<p>The fee is 10 euros a month.",
        "We accept these.<p>Other text.<p>The fee is 12 euros a month.",
    )
    assert change.excerpt == "The fee is [-10-] {+12+} euros a month. (+1 more)"


def test_a_date_of_revision_is_not_the_excerpt():
    markup = "We will {} spend it.<p>Other text.<p>Last modified: 2026/12/27 {}".format
    change = one(markup("", "07:21 by 127.0.0.1"), markup("not", "07:23 (external edit)"))
    assert change.excerpt == "We will {+not+} spend it. (+1 more)"


def test_a_lost_block_says_less_than_a_not():
    change = one(
        "We will spend it.<p>Other text.<p>Leave a comment in the box below.", "We will not spend it.<p>Other text."
    )
    assert change.excerpt == "We will {+not+} spend it. (+1 more)"


def test_a_page_stores_only_so_much_and_says_so():
    old, new = (
        "<nav>" + "".join(f"<p>item {n} at {n + k} of it" for n in range(3000)) + f"</nav><p>Fee {k}" for k in (1, 2)
    )
    change = one(old, new, minor="nav")
    assert (change.cut, change.edit_count) == (True, 3001)
    assert len(repr(change.edits)) < 2 * ROOM
    assert change.edits[-1] == Edit(("A",), "Fee", "1", "2", "")
    assert not one("a", "b").cut


@pytest.mark.parametrize(
    ("old", "new", "where", "found"),
    [
        ("In stock", "Out of stock", 'page[inserted] CONTAINS "out of stock"', True),
        ("In stock", "Out of stock", 'page[deleted] CONTAINS "in stock"', True),
        ("Lots of items", "Out of stock", 'page[inserted] CONTAINS "out of stock"', True),
        ("In stock", "Out of stock", 'page[inserted] CONTAINS "stock"', False),
        ("It was a recall", "It was a (recall).", 'page[inserted] CONTAINS "recall"', False),
        ("It was a recall", "It was a recall.", r'page[inserted] MATCHES "recal+"', False),
        ("Take 5 mg", "Take 50 mg", r'page[inserted] MATCHES "\d+ mg"', True),
        ("Take 5 mg", "Take 50 mg", 'page[inserted] NOT CONTAINS "50 mg"', False),
        ("Take 5 mg", "Take 50 mg", "page[inserted] > 10", True),
    ],
)
def test_searching_the_edits(old, new, where, found):
    assert edits_hold(one(old, new), parse_where(where, [], []).edits) == found


@pytest.mark.parametrize(
    ("settings", "in_footer", "in_text"),
    [
        ({}, "minor", "major"),
        ({"major": "footer"}, "major", "major"),
        ({"minor": "b"}, "minor", "minor"),
        ({"select": "footer, b"}, "major", "major"),
    ],
)
def test_a_rule_overrules_either_way(settings, in_footer, in_text):
    markup = "Our offer: <b>{}</b><footer>Call {}</footer>".format
    assert one(markup(1, 1), markup(1, 2), **settings).significance == in_footer
    assert one(markup(1, 1), markup(2, 1), **settings).significance == in_text


def test_a_watched_value_matters_wherever_it_stands():
    query = parse(f"{QUERY.text}\nVALUE phone = TEXT p[footer]")
    assert one("Hello<footer>Call 1</footer>", "Hello<footer>Call 2</footer>", query=query).significance == "major"


def test_a_site_wide_edit_has_a_significance_of_its_own():
    found = everywhere("Returns within 30 days.", "Returns within 14 days.")
    assert (set(found.whys.values()), [edit.significance for edit in found.shared]) == ({"site-wide"}, ["major"])
    (edit,) = everywhere("<footer>© 2025 Us</footer>", "<footer>© 2026 Us</footer>").shared
    assert (edit.significance, edit.why, len(edit.pages)) == ("minor", ["template"], 4)
    assert everywhere("Within 30 days.", "Within 14 days.", count=2).shared == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Out of stock", "In of stock"),
        ("Environmental justice is funded", "is funded"),
        ("Open in May", "Open in June"),
        ("Fee 10", "Fee 12"),
    ],
)
def test_no_rule_is_offered_for_words_that_matter(old, new):
    assert [(edit.rule, edit.command) for edit in everywhere(old, new).shared] == [("", "")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Signed Out now", "Signed In now"),
        ("See also", "See~also"),
        ("1)", "1 *)"),
        ("a b", "a -- b"),
        ("-- a", "-- b"),
        ("$(1)", "'2'"),
    ],
)
def test_a_rule_silences_its_edit_and_no_other(old, new):
    sides = [f"<footer>{text}</footer>" for text in (old, new)]
    flag, pattern = shlex.split(everywhere(*sides).shared[0].rule)
    assert (flag, everywhere(*sides, ignore_text=pattern).pages) == ("--ignore-text", {})
    assert one("Out of stock 1", "In of stock 2", ignore_text=pattern).changed_words == 4


def test_no_rule_is_offered_that_would_have_hidden_a_major_change():
    assert everywhere("Version 4.2.1", "Version 4.2.2").shared[0].rule == r"--ignore-text '4\.2\.\d+'"
    mattered = [Edit((), "Needs at least", "4.2.0", "4.2.1", "")]
    assert everywhere("Version 4.2.1", "Version 4.2.2", mattered=mattered).shared[0].rule == ""
