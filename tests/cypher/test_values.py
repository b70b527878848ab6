import pytest

from cypher.errors import QueryError
from cypher.filters import parse_where
from cypher.parser import parse
from cypher.values import read_number

QUERY = 'a[url] EQUALS "x.test" a<->p VALUE price = NUMBER p[".price"] VALUE stock = TEXT p[h2]'


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[(text, 1299) for text in ("$1,299.00", "1.299,00 €", "1 299", "1\xa0299 kr", "$1,299", "1.299 €", "1'299")],
        ("Now only 19,99 €", 19.99),
        ("0.125", 0.125),
        ("−5 °C", -5),
        ("$0", 0),
        ("₹1,29,900", 129900),
    ],
)
def test_numbers_as_shops_write_them(text, number):
    assert read_number(text) == (number, None)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *[(text, "missing") for text in ("", "Sold out", "Free")],
        *[(text, "ambiguous") for text in ("1,299", "1.299", "$10 – $20", "was 30, now 25", "1.2k", "1.2.3")],
    ],
)
def test_what_is_not_one_number_is_empty_with_a_reason(text, reason):
    found = read_number(text)
    assert found.value is None
    assert found.reason.startswith(reason)


def test_a_given_decimal_mark_settles_it():
    assert [read_number("1,299", mark).value for mark in ".,"] == [1299, 1.299]
    assert read_number("1,29", ".").value is None


def test_elements_must_agree():
    price = parse(QUERY).values[0]
    assert price.read(["$5", "5.00 USD"]).value == 5
    assert price.read(["$5", "$6"]).reason.startswith("ambiguous")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("prize FELL", "Choose from price, stock. Did you mean price?"),
        ('x[title] CONTAINS "a"', "Choose from a, p, page"),
        ("stock FELL", "stock is a text"),
        ('price CONTAINS "9"', "takes a number"),
        ("price WENT 20", "BELOW or ABOVE"),
        ('a[inserted] CONTAINS "x" AND price FELL', "about changes to a"),
        ("price FELL OR price ROSE", "joined by AND"),
    ],
)
def test_a_mistake_in_a_filter(where, message):
    query = parse(QUERY)
    with pytest.raises(QueryError) as caught:
        parse_where(where, query.variables, query.values)
    assert message in caught.value.problem


@pytest.mark.parametrize(
    ("text", "number"),
    [("0.125", "0.125"), ("0,125 kg", "0.125"), (".5", "0.5"), ("0.1", "0.1"), ("Low: −5 °C", "-5"), ("1'299", "1299")],
)
def test_a_predicate_reads_the_number_that_a_value_reads(text, number):
    query = parse(f'{QUERY} p["b"] EQUALS {number} p["b"] < 1300 p["b"] > {number}')
    assert query.values[0].read([text]).value == float(number)
    assert [predicate.holds([text]) for predicate in query.about("p")] == [True, True, False]


@pytest.mark.parametrize("text", ["1,299", "was 30, now 25", "1.2k", "Sold out"])
def test_what_is_no_value_is_neither_less_nor_more(text):
    assert not any(predicate.holds([text]) for predicate in parse(f'{QUERY} p["b"] < 9 p["b"] >= 9').about("p"))
