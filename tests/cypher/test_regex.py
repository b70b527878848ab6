"""Classes in a regular expression know every script."""

import re

import pytest

from crawler.records import Response
from cypher.errors import SettingError
from cypher.parser import parse
from cypher.regex import pattern_warnings, regex
from webdelta.watch.policy import QueryPolicy

SAMPLE = "aZ_5 éÇ ωΆ я 価 ٣ ५ \t\n\xa0\u202f\u3000 -.’«€😀]\\"


@pytest.mark.parametrize("name", "wWdDsS")
@pytest.mark.parametrize("form", [r"\{}", r"[\{}]", r"[^\{}]", r"[]\{}-]", r"[^\{}\d_]", r"\\{}", r"[\{}\w]"])
def test_a_class_means_what_it_means_to_python(name, form):
    pattern = form.format(name)
    for keep_case in (True, False):
        assert regex(pattern, keep_case).findall(SAMPLE) == re.findall(pattern, SAMPLE)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\w+", "हिन्दी"),
        (r"[\w-.]+", "été-1.a"),
        (r"[[:digit:]\w]+", "1é"),
        (r"\Q[\w\E\w", r"[\wé"),
        (r"\[\w\]", "[é]"),
        (r"[\w\W][\s\S]", "\U000e0fff" * 2),
        (r"\w{1000}", "a" * 1000),
    ],
)
def test_the_rest_of_the_syntax_is_kept(pattern, text):
    assert regex(pattern).fullmatch(text)


def test_a_mistake_is_told_as_it_was_written():
    with pytest.raises(SettingError, match=re.escape(r"missing ): (\w.")):
        regex(r"(\w")


def test_predicates_and_rules_read_french_and_greek():
    query = parse(r'a[url] EQUALS "x.test" a<->p p[title] MATCHES "^\w+ \w+$" ignore_text EQUALS "jour en \w+"')
    predicate = query.about("p")[0]
    assert [predicate.holds([title]) for title in ("Été chaud", "Καλή μέρα", "Été !")] == [True, True, False]
    response = Response("http://x.test/", 200, "<p>Mis à jour en février. Fin".encode(), "text/html")
    assert QueryPolicy(query).page(response.location, response).compared_text == "Mis à . Fin"


def test_what_stays_ascii_gets_a_warning_with_a_form_that_works():
    assert pattern_warnings([r"\w+\d", r"\\b", r"\Q\b\E", "a{1000}"]) == []
    edge, large = pattern_warnings([r"\bété\b", r"\w{1000}", r"\bété\b"])
    before, after = re.findall(r"\(\?:.*?\)", edge)
    found = [bool(regex(f"{before}été{after}").search(text)) for text in ("un été chaud", "été", "répétés")]
    assert found == [True, True, False]
    assert "write + or *" in large


def test_adding_and_editing_warn(watch, caplog):
    watch.edit(query=r'a<->p p[title] MATCHES "\bété"')
    assert r"In \bété," in caplog.text
    watch.tracker.edit(watch.name, ignore_text=r"μέρα\b")
    assert r"In μέρα\b," in caplog.text
