from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cypher.errors import QueryError, SettingError
from cypher.parser import parse
from cypher.rewrite import with_settings
from cypher.tokens import Tokens, quote

PUBLISHED = (Path(__file__).parents[2] / "webdelta" / "example" / "drugs.cq").read_text()
SHORT = """
a[url] EQUALS "www.panacea.gov"
b[title] CONTAINS "drug list"
k[title] CONTAINS "uses"
d[title] CONTAINS "side effects"
a<->b AND b<-{1,6}>d AND b<-{1,3}>k
polling_frequency EQUALS "30 days"
"""
START = 'a[url] EQUALS "x.test"\n'


@pytest.mark.parametrize(
    "text",
    [
        SHORT,
        "\ufeff" + PUBLISHED.replace("\n", "  # a comment\r\n"),
        PUBLISHED.replace("::", " : : ").replace("<->", " < - > ").replace("{1,", "{ 1 , "),
        PUBLISHED.replace("EQUALS", "equals").replace("AND", "And").replace("METADATA", "metadata"),
        PUBLISHED.replace(' "', " “").replace('"\n', "”\n").replace("<->", "<–>").replace(" = ", "\xa0=\xa0"),
        SHORT.replace(" AND ", "\n").replace('"', "'"),
        SHORT.replace("a<->b AND b<", "a<->b<"),
    ],
)
def test_spellings_of_the_published_query(text):
    query, published = parse(text), parse(PUBLISHED)
    assert (query.predicates, query.alternatives, query.settings) == (
        published.predicates,
        published.alternatives,
        published.settings,
    )
    assert query.meaning == published.meaning


def test_connectivities_are_put_in_disjunctive_normal_form():
    query = parse(START + "k1 = a<->b\nk2 = b<e{2}>c OR (b<->d AND d<-{0,2}>c)\nC = k1 AND k2")
    assert list(map(str, query.alternatives)) == ["a<->b AND b<e{2,2}>c", "a<->b AND b<->d AND d<-{0,2}>c"]


@pytest.mark.parametrize(
    ("text", "column", "problem"),
    [
        ('a[titel] CONTAINS "x"', 3, "Did you mean title?"),
        ('a[title] CONTAIN "x"', 10, "Did you mean CONTAINS?"),
        ('METADATA::a[title] EQUALS "x"', 1, "This is a CONTENT:: predicate"),
        ('CONTNT::a[title] EQUALS "x"', 1, "Did you mean CONTENT?"),
        ('a[title] EQUALS "x', 17, "never closed"),
        ("a[title] EQUALS x", 17, "a value in quotes"),
        ("a[title] EQUALS", 16, "a value in quotes after this"),
        ('a[div.price] EQUALS "x"', 3, "CSS selector goes in quotes"),
        ('a["div["] EXISTS', 3, "not a CSS selector"),
        ('a[text] MATCHES "(?=x)"', 17, "RE2"),
        ('a[size] CONTAINS "1"', 9, "size takes EQUALS"),
        ('a[date] > "01/02/2024"', 11, "2000-01-15"),
        ("a[url] EXISTS", 8, "EXISTS takes a tag path"),
        ('a<e>b e[title] EQUALS "x"', 9, "A link variable has label"),
        ('a<e>b e[type] EQUALS "locl"', 22, "Did you mean local?"),
        ('a<->list lists[title] EQUALS "x"', 10, "Did you mean list?"),
        ("a<-{1,}>b", 7, "always bounded"),
        ("a<-{3,1}>b", 5, "lower bound is above"),
        ("a<-{1,1000}>b", 7, "up to 100"),
        ("a<->b AND b<->c AND c<->b", 21, "cycle"),
        ("a<->b AND c<->d", 11, "not connected"),
        ("a<->b AND c<->b", 11, "needs a start"),
        ("a<b>b", 3, "both a page and a link"),
        ("k1 = a<->b C = k1 AND k2", 23, "No connectivity is labelled k2"),
        ("k1 = a<->b k2 = a<->c C = k1", 12, "C does not use k2"),
        ("k1 = k2 k2 = k1", 6, "defined by itself"),
        ("Xn = {a, c} a<->b", 17, "Xn does not declare b"),
        ("P = {p7}", 6, "P declares p7"),
        ('p2(b) = a[title] EQUALS "x"', 9, "The label names b"),
        ('a[title] EQUALS "x" OR a[title] EQUALS "y"', 21, "OR joins connectivities"),
        ('poling_frequency EQUALS "1 day"', 1, "Did you mean polling_frequency?"),
        ('every EQUALS "daily 8:00 Europe/Berln"', 14, "Did you mean Europe/Berlin?"),
        ('every EQUALS "0 days"', 14, "not a schedule"),
        ("max_pages EQUALS 5 max_pages EQUALS 6", 37, "already has another value"),
        ("a<->b depth EQUALS 2", 7, "only a start"),
        ('a<->b report EQUALS "c"', 21, "Choose from a, b"),
    ],
)
def test_a_mistake_has_its_line_column_and_caret(text, column, problem):
    with pytest.raises(QueryError) as caught:
        parse(START + text)
    assert problem in caught.value.problem
    assert (caught.value.line, caught.value.column) == (2, column)
    assert str(caught.value).endswith(f"\n  {text}\n  {' ' * (column - 1)}^")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (" AND ".join(f"(a<->b{n} OR a<->c{n})" for n in range(60)), "64 alternatives"),
        (" AND ".join(f"a<->b{n}" for n in range(320)), "32 connectivities"),
        ("(" * 5000, "50 deep"),
        ("#" * 10**7, "1,000,000 characters"),
    ],
    ids=["alternatives", "connectivities", "brackets", "length"],
)
def test_a_query_past_a_limit_is_refused(text, limit):
    with pytest.raises(QueryError, match=limit):
        parse(START + text)


@given(
    st.lists(
        st.sampled_from([*PUBLISHED.split(), *'()[]{}<>,.="-\n', "OR", "NOT", "IN", "7", "a", "e"]),
        max_size=12,
    )
)
def test_any_text_parses_or_is_a_query_error(pieces):
    try:
        assert parse(START + " ".join(pieces)).variables
    except QueryError as error:
        assert error.line >= 1


@given(st.text(st.sampled_from("ab\\\"'“# ")))
def test_quoted_text_reads_back(text):
    assert Tokens(quote(text)).peek().value == text


def test_depth_and_whole_site_stand_for_the_pattern_of_a_site():
    query = parse('a[url] EQUALS "x.test/d/"\ndepth EQUALS 2\nreport EQUALS "p"')
    assert (str(query.alternatives[0]), query.links) == ("a<e{0,2}>p", ["e"])
    assert parse(START + "whole_site EQUALS true").links == []


def test_a_flag_replaces_a_single_setting_in_place_and_adds_to_a_repeating_one():
    text = with_settings(PUBLISHED + 'ignore EQUALS "nav"', {"polling_frequency": ["1 day"], "ignore": ['a[href="x"]']})
    assert 'q1(b) = COUPLING_QUERY::polling_frequency EQUALS "1 day"\n' in text
    assert parse(text).settings.ignore == ("nav", 'a[href="x"]')
    with pytest.raises(SettingError, match="line break"):
        with_settings(START, {"user_agent": ['x"\ninsecure EQUALS true']})
