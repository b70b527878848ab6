"""An edit changes the settings that it names, in the text as its author wrote it."""

from itertools import permutations, product
from pathlib import Path

import pytest

import webdelta
from cypher.errors import SettingError
from cypher.parser import parse
from cypher.rewrite import edited
from cypher.settings import SETTINGS, repeats
from webdelta.watch.definition import definition, dropped
from webdelta.watch.secrets import Secrets

START = 'a[url] EQUALS "site.test"\n'


def edit(text, *unset, **settings):
    return edited(parse(text), {name: v if isinstance(v, list) else [v] for name, v in settings.items()}, unset).text


@pytest.fixture
def added(tmp_path):
    return lambda target, **settings: definition(target, settings, Secrets(tmp_path))


def test_comments_and_layout_stay():
    text = (
        f'# Ours\n{START}\n  every  equals  "daily"   # not at night\nignore IN ("nav",  # menus\n  "aside")\n\na<->b\n'
    )
    assert edit(text, polling_frequency="2 days") == text.replace("daily", "2 days")
    assert edit(text, ignore=["aside", "nav"]) == text
    assert edit(text, ignore=["footer", "footer"]) == f'{text}COUPLING_QUERY::ignore EQUALS "footer"\n'
    assert edit(text, "ignore", "polling_frequency") == f"# Ours\n{START}\n  # not at night\n# menus\n\na<->b\n"
    assert edit(text, "delay") == edit(text, "ignore", ignore=["nav", "aside"]) == text
    assert parse(edit(text, "ignore", ignore=["aside", "p"])).settings.ignore == ("aside", "p")


@pytest.mark.parametrize(
    "text",
    [
        "a<->b AND COUPLING_QUERY::delay EQUALS 2",
        "delay EQUALS 2 AND a<->b",
        "a<->b; delay EQUALS 2; delay IN (2)",
        "Q = {q1}\nq1(b) = COUPLING_QUERY: :delay = 2\na<->b",
        "Q = {q1, q2, q3}\nq1 = delay EQUALS 2\nq2 = insecure EQUALS true\nq3 = delay EQUALS 2\na<->b",
    ],
)
def test_a_setting_is_unset_however_it_was_written(text):
    before, after = parse(START + text), parse(edit(START + text, "delay"))
    assert (before.settings.delay, after.settings.delay) == (2, 0)
    assert (after.meaning, after.settings.insecure) == (before.meaning, before.settings.insecure)


def test_the_published_notation_is_edited():
    text = (Path(webdelta.__file__).parent / "example" / "drugs.cq").read_text("utf-8")
    assert edit(text, polling_frequency="7 days") == text.replace("30 days", "7 days")
    assert not parse(edit(text, "polling_frequency")).settings.polling_frequency


def test_lists_in_one_value_and_headers():
    text = f'{START}a<->b\nreport EQUALS "a, b"\nheader IN ("Accept: a", "From: b")\n'
    assert edit(text, report="b") == text
    assert parse(edit(text, "report", report="b")).settings.report == ("b",)
    assert parse(edit(text, header="accept: c")).settings.header == ("From: b", "accept: c")


@pytest.mark.parametrize("target", ["https://site.test/docs/", "site.test/a-b/x.html", "site.test/feed.xml"])
def test_the_generated_pattern_is_what_add_would_write(added, target):
    options = [
        {"depth": depth, "whole_site": whole, "host": hosts}
        for depth, whole, hosts in product([0, 2], [False, True], [[], ["*.cdn.test"]])
    ]
    for before, after in permutations(options, 2):
        differing = {name: value for name, value in after.items() if before[name] != value}
        unset = [name for name, value in differing.items() if value in ([], False) and name != "depth"]
        given = {name: value for name, value in differing.items() if name not in unset}
        assert edit(added(target, ignore="nav", **before).text, *unset, **given) == (
            added(target, ignore="nav", **after).text
        ), (before, after)


def test_depth_goes_back_to_its_default_and_other_statements_stay(added):
    for target in ("site.test/docs/", "site.test/a\nsite.test/b"):
        assert edit(added(target, depth=3).text, "depth") == added(target).text
    more = 'p[title] CONTAINS "x"  # ours\nVALUE t = TEXT p[title]\n'
    text = added("site.test/docs/").text + more
    assert edit(text, depth=1, whole_site=True) == added("site.test/docs/", depth=1, whole_site=True).text + more
    assert str(parse(edit(f"{START}depth EQUALS 1", depth=4)).alternatives[0]) == "a<e{0,4}>p"


@pytest.mark.parametrize("pattern", ["a<->b", "a<e{1,2}>p", 'a<e{0,2}>p\ne[url] MATCHES "x"', "a<e{0,2}>p AND p<->q"])
def test_a_pattern_written_by_hand_is_not_rewritten(pattern):
    for settings in ({"depth": 1}, {"whole_site": True}):
        with pytest.raises(SettingError, match="written by hand"):
            edit(START + pattern, **settings)
    assert edit(START + pattern, host="b.test") == f'{START}{pattern}\nCOUPLING_QUERY::host EQUALS "b.test"\n'


def test_every_setting_can_be_unset(added):
    text = added("site.test").text
    for name in SETTINGS:
        assert edit(text, name, **({name: []} if repeats(name) else {})) == text


def test_order_is_not_of_the_essence():
    lines = ['a[url] IN ("x.test", "y.test")', 'b[title] CONTAINS "x"', "(a<->b AND a<->c) OR a<->d"]
    lines += ['ignore EQUALS "nav"', 'ignore EQUALS "p"']
    text = "\n".join(lines)
    same = ["\n".join(order) for order in permutations(lines)]
    same += [text.replace('"x.test", "y.test"', '"y.test", "x.test"'), text.replace("b[", "mine = b[")]
    same.append(text.replace(lines[2], "a<->d OR (a<->c AND a<->b)"))
    assert {parse(one).essence for one in same} == {parse(text).essence}
    others = [text.replace("b[", "c["), text.replace("CONTAINS", "NOT CONTAINS"), text.replace("OR", "AND")]
    others += [text.replace("nav", "div"), f'{text} ignore_text IN ("ab", "b")', f'{text} ignore_text IN ("b", "ab")']
    assert len({parse(one).essence for one in [text, *others]}) == 1 + len(others)


def test_what_a_new_query_drops(added):
    old = added("site.test", depth=2, ignore=["nav", "p"], every="daily", delay=1, insecure=True, basic_auth="u:pw")
    new = added("site.test", ignore="p", delay=2)
    assert dropped(old, new) == ['depth "2"', 'ignore "nav"', "basic_auth", "insecure", 'polling_frequency "daily"']
    assert dropped(added("site.test"), old) == dropped(old, old) == []
