"""XPath and JSONPath, wherever a CSS selector goes."""

import json

import pytest

from cypher.errors import SettingError
from cypher.selectors import selector
from tests.support.deltas import Described
from tests.support.site import Reply

HTML = "<h1>Kettle</h1><dl><dt>Price</dt><dd>{}</dd><dt>Viewers</dt><dd>{}</dd></dl>"
XML = '<shop xmlns="urn:shop"><item price="{}">Kettle</item><viewers>{}</viewers></shop>'
JSON = '{{"items": [{{"name": "Kettle", "price": {}}}], "viewers": {}}}'


@pytest.mark.parametrize(
    ("body", "type", "rule"),
    [
        (HTML, "text/html", {"select": "//dt[.='Price']/following-sibling::dd[1]"}),
        (HTML, "text/html", {"select": "xpath:(//dd)[1]/text()"}),
        (HTML, "text/html", {"select": "(//dl | //ul)/dd[1]"}),
        (HTML, "text/html", {"ignore": "//dd[last()]"}),
        (XML, "text/xml", {"select": "//item/@price"}),
        (XML, "text/xml", {"ignore": "/shop/viewers"}),
        (JSON, "application/json", {"select": "$.items[?@.name == 'Kettle'].price"}),
        (JSON, "application/json", {"ignore": "$..viewers"}),
    ],
)
def test_a_rule_keeps_the_price_and_drops_the_count(body, type, rule):
    def changed(price, viewers):
        old, new = Reply(body.format(30, 1), type=type), Reply(body.format(price, viewers), type=type)
        return [
            (edit.deleted, edit.inserted)
            for page in Described({"/": old}, {"/": new}, **rule).pages.values()
            for edit in page.edits
        ]

    assert changed(30, 2) == []
    ((deleted, inserted),) = changed(24, 2)
    assert (deleted.count("30"), inserted.count("24")) == (1, 1)


def test_a_json_diff_names_the_path():
    old, new = (Reply(json.dumps({"a b": [{"price": 1}, {"price": n}]}), type="application/json") for n in (30, 24))
    (edit,) = Described({"/": old}, {"/": new}).pages["/"].edits
    assert edit.headings == ('$["a b"][1].price',)


@pytest.mark.parametrize("bad", ["//div[@id=", "//div[nothing()]", "$.items[", "$.items[?@.a ===1]"])
def test_a_bad_one_is_refused_with_its_position(bad):
    with pytest.raises(SettingError, match=r"position \d+"):
        selector(bad)
