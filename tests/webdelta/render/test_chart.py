"""Which lines a chart draws, and what it calls them."""

from datetime import UTC, datetime
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from graphstore.records import Series
from webdelta.render.pictures.chart import MAX_LINES, trend_chart
from webdelta.render.pictures.labels import told_apart


def legend(prices):
    snapshots = [SimpleNamespace(number=n, taken_at=datetime(2026, 1, n, tzinfo=UTC)) for n in range(1, 6)]
    series = [
        Series(
            "shop",
            "price",
            f"https://shop.test/{n}",
            title,
            [(i, i + 1, float(p), None) for i, p in enumerate(each, 1)],
        )
        for n, (title, each) in enumerate(prices.items())
    ]
    chart = trend_chart(SimpleNamespace(asked=["price"], snapshots={"shop": snapshots}, series=lambda: series))
    return [text.text for text in ElementTree.fromstring(chart).iterfind(".//{*}text")][-min(len(prices), MAX_LINES) :]


def test_the_largest_fall_is_drawn_among_pages_that_change_more_often_or_rise_further():
    restless = {f"Restless {n}": [10, 11, 10, 11, 10] for n in range(20)}
    rising = {f"Rising {n}": [10, 10, 10, 10, 500] for n in range(20)}
    assert "Kettle" in legend(restless | rising | {"Kettle": [90, 90, 90, 90, 40]})


@pytest.mark.parametrize(
    ("pattern", "own"),
    [
        ("The Very Large Online Department Store - Kitchen and Dining - {}", ("Kettle", "Toaster")),
        (
            "Stainless steel electric kettle with a temperature dial, {} litres, and a filter against scale",
            ("1.7", "2.5"),
        ),
        ("大型百貨店のオンラインショップ" * 4 + "{}", ("鍋", "皿")),
    ],
)
def test_long_titles_keep_what_tells_them_apart(pattern, own):
    shown = legend({pattern.format(one): [1, 2, 3, 4, 5] for one in own})
    assert [sum(one in label for label in shown) for one in own] == [1, 1]
    assert max(map(len, shown)) <= 50


def test_equal_labels_are_numbered():
    assert told_apart(["Mug", "Cup", "Mug"], 50) == ["Mug (1)", "Cup", "Mug (2)"]
