"""`NOT p<->s`, and `e[region]`."""

import pytest

from cypher.parser import parse
from tests.support.app import shop_page
from tests.support.site import page, redirect
from webdelta import QueryError

UNWARNED = 's[title] CONTAINS "side effects"\na<->p AND NOT p<->s'


def drugs(first, **others):
    pages = {"/": page("Drugs", links=["/one", "/two"]), "/one": page("One", links=first), "/two": page("Two")}
    return pages | {"/effects": page("Side effects")} | {f"/{path}": answer for path, answer in others.items()}


def test_the_answer_stays_while_a_page_that_could_decide_it_is_unknown(watch, site):
    site.pages = drugs(["/effects"])
    watch.start(query=UNWARNED)
    assert watch.pages() == ["/", "/two"]
    site.pages = drugs(["/effects"], effects=500)
    assert watch.run() == {"/effects": "unknown"}
    site.pages = drugs(["/new"], new=500)
    assert watch.run() == {"/new": "unknown"}
    assert [watch.path(one.bindings["p"]) for one in watch.tracker.table(watch.name, all=True)] == ["/two"]
    site.pages = drugs(["/new"], new=404)
    assert watch.run() == {"/one": "added matched"}
    site.pages = drugs(["/newer"], newer=500)
    assert watch.run() == {"/one": "modified content", "/newer": "unknown"}
    site.pages = drugs(["/newer"], newer=page("Its side effects"))
    assert watch.run() == {"/one": "removed unmatched"}


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("a<->s AND NOT a<-{1,2}>s", "no other connectivity can have it"),
        ("NOT a<->s AND s<->t", "no other connectivity can have it"),
        ("NOT (a<->s OR a<->t)", "NOT takes one"),
        ("NOT a<->s<->t", "NOT takes one"),
        ("NOT NOT a<->s", "NOT takes one"),
        ("a->p", "Did you mean a<->p?"),
        ("a --> p", "Did you mean a<->p?"),
        ("a<-p", "x<->y says that x links to y"),
        ('a<e>p e[region] EQUALS "mian"', "Did you mean main?"),
    ],
)
def test_mistakes(pattern, problem):
    with pytest.raises(QueryError) as raised:
        parse(f'a[url] EQUALS "x.test"\n{pattern}')
    assert problem in raised.value.problem


def test_not_goes_before_a_predicate_or_a_connectivity():
    query = parse('a[url] EQUALS "x.test" a<->p AND not (p<e{0,2}>s) AND NOT s[title] CONTAINS "x" e[rel] EQUALS "up"')
    assert (str(query.alternatives[0]), query.variables, query.links) == ("a<->p AND NOT p<e{0,2}>s", ["a", "p"], ["e"])


@pytest.mark.parametrize("rules", [{}, {"ignore": "main"}])
@pytest.mark.parametrize(
    ("region", "asked"), [("main", ["/both", "/old", "/text"]), ("template", ["/both", "/kettle"])]
)
def test_a_region_steers_the_crawl_whatever_is_compared(watch, site, rules, region, asked):
    text = '<p>See <a href="/old">this text</a>, and <a href="/both">Terms</a> too.</p>'
    site.pages = {
        "/": shop_page("Home", text).replace("/terms", "/both"),
        "/old": redirect("/text"),
        "*": page("Other"),
    }
    watch.start(query=f'e[region] EQUALS "{region}"\na<e>p', **rules)
    assert site.asked() == ["/", *asked]
    assert watch.bound("p") == [path for path in asked if path != "/old"]
