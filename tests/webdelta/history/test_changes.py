"""Change queries, a page's history, values and trends."""

from itertools import pairwise
from xml.etree import ElementTree

import feedparser
import pytest

from tests.support.site import page, redirect, write_mirror

SHOP = 'a[url] EQUALS "site.test"\np[title] NOT EQUALS "Shop"\na<->p\n'
PRICE = 'VALUE price = NUMBER p[".price"]\n'
MONTHS = [
    {"kettle": "$20.00", "pan": "$1,299.00", "mug": "$5"},
    {"kettle": "$18.00", "pan": "$1,299.00", "mug": "Sold out"},
    {"kettle": "$16.00", "pan": "$1,399.00", "mug": "$5", "cup": "$3"},
    {"kettle": "$16.00", "pan": "$1,399.00", "cup": "$3"},
]


@pytest.fixture(scope="module")
def shop(tracker, tmp_path_factory):
    """The VALUE is added after two snapshots, so half of its history is filled in."""
    tracker.add("shop", SHOP)
    for month, prices in enumerate(MONTHS, 1):
        pages = {f"/{n}.html": page(n, f'Our {n}. <b class="price">{price}</b>') for n, price in prices.items()}
        folder = write_mirror(tmp_path_factory.mktemp("shop"), pages | {"/": page("Shop", links=list(pages))})
        tracker.snapshot("shop", folder, at=f"2020-{month:02}-01")
        if month == 2:
            tracker.add("shop", SHOP + PRICE, replace=True)
    return "shop"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "2kettle 2mug 3Shop 3cup 3kettle 3mug 3pan 4Shop 4mug"),
        (["--since", "March 2020", "--until", "1 Mar 2020", "--variable", "p"], "3cup 3kettle 3mug 3pan"),
        (["--since", "30 days"], ""),
        (["--change", "Added,removed"], "3cup 4mug"),
        (["--reason", "gone"], "4mug"),
        (["--where", 'p[title] CONTAINS "MUG"'], "2mug 3mug 4mug"),
        (["--where", 'page[text] CONTAINS "sold out"'], "2mug"),
        (["--where", 'p[inserted] CONTAINS "sold"'], "2mug"),
        (["--where", 'p[deleted] CONTAINS "$5"'], "2mug 4mug"),
        (["--where", "p[changed.percent] > 50%"], "3cup 4mug"),
        (["--where", "p[changed.words] = 2"], "2kettle 3kettle 3pan"),
        (["--where", "price FELL"], "2kettle 3kettle"),
        (["--where", "price fell by more than 10%"], "3kettle"),
        (["--where", "price FELL BY 10%"], "2kettle 3kettle"),
        (["--where", "price ROSE BY 100"], "3pan"),
        (["--where", "price WENT BELOW 20"], "2kettle"),
        (["--where", "price < 6"], "3cup 3mug 4mug"),
    ],
)
def test_filters(cli, shop, flags, expected):
    found = cli.json("changes", shop, *flags)["changes"]
    assert found == sorted(found, key=lambda change: (change["snapshot"], -change["importance"]))
    assert sorted(f"{change['snapshot']}{change['title']}" for change in found) == expected.split()


def test_a_predicate_on_another_variable_holds_through_a_tuple(tracker, drugs):
    found = list(tracker.changes("drugs", variable="d", where='b[title] CONTAINS "cancer"'))
    expected = {page.url for page in drugs.pages if "d" in page.variables and "/cancer/" in page.url}
    assert {change.url for change in found} == expected != set()


def test_values_are_kept_with_every_snapshot_and_never_guessed(cli, shop):
    values = cli.json("trends", shop, "--value", "price")["values"]
    found = {name: [v["value"] for v in values if v["title"] == name] for name in ("kettle", "pan", "mug", "cup")}
    assert found == {"kettle": [20, 18, 16, 16], "pan": [1299, 1299, 1399, 1399], "mug": [5, None, 5], "cup": [3, 3]}
    assert [v["reason"] for v in values if v["value"] is None] == ['missing: no number in "Sold out"']
    assert "█▅▁▁" in cli("trends", shop, "--value", "price", "--page", "KETTLE")[1]
    chart = ElementTree.fromstring(cli("trends", shop, "--value", "price", "--format", "svg")[1])
    assert sum("series" in path.get("class") for path in chart.findall("{*}path")) == 4


def test_rates_and_the_most_volatile(cli, shop):
    trends = cli.json("trends", shop)
    assert (trends["rates"][0]["changes"], trends["rates"][0]["per_day"]) == (9, round(9 / 91, 3))
    assert [(page["title"], page["changes"]) for page in trends["pages"]][:2] == [("mug", 3), ("Shop", 2)]
    assert [(f["url"], f["changes"], f["pages"]) for f in trends["folders"]] == [("https://site.test/", 9, 5)]


def test_undo_and_a_new_definition_rewrite_the_values(site, watch, tracker):
    def prices():
        return [value["value"] for value in tracker.trends(watch.name).values()]

    site.pages["/"] = page("A", "<b>1</b> <i>7</i>")
    watch.start(query="VALUE n = NUMBER a[b]")
    site.pages["/"] = page("A", "<b>2</b> <i>8</i>")
    watch.run()
    assert prices() == [1, 2]
    watch.edit(query="VALUE n = NUMBER a[i]")
    assert prices() == [7, 8]
    tracker.undo(watch.name)
    site.pages["/"] = page("A", "<b>1</b> <i>7</i>")
    assert watch.run() == {}
    assert prices() == [7, 7]


@pytest.mark.long
def test_a_page_that_changes_every_time_has_the_values_of_each_change(site, watch, tracker):
    prices = [n // 2 for n in range(36)]
    watch.edit(query="VALUE n = NUMBER a[b]")
    for day, price in enumerate(prices):
        site.pages["/"] = page("A", f"Day {day}: <b>{price}</b>")
        tracker.snapshot(watch.name)
    found = [[(v["old"], v["new"]) for v in change.values] for change in tracker.changes(watch.name, where="n >= 0")]
    assert found == [[pair] for pair in pairwise(prices)]


def test_history_follows_a_move_and_show_gives_the_page_of_the_day(site, watch, cli):
    site.pages = {"/": page("Home", links=["/old"]), "/old": page("Terms", "first")}
    watch.edit()
    watch.run(at="2020-01-01")
    site.pages["/old"] = page("Terms", "second")
    watch.run(at="2020-02-01")
    site.pages |= {"/old": redirect("/new"), "/new": page("Terms", "third")}
    watch.run(at="2020-03-01")
    for path in ("/old", "/new"):
        found = [
            (c["snapshot"], c["change"], watch.path(c["url"])) for c in cli.json("history", watch.name, path)["changes"]
        ]
        assert found == [(2, "modified", "/old"), (3, "removed", "/old"), (3, "added", "/new")]
    assert "moved to" in cli("history", watch.name, "/old")[1]
    shown = [
        cli.json("show", watch.name, "/new", "--at", f"15 {month} 2020")["text"] for month in ("Jan", "Feb", "Mar")
    ]
    assert shown == [f"# Terms\n{text}" for text in ("first", "second", "third")]


def test_a_control_character_in_a_title_reaches_neither_the_feed_nor_the_terminal(site, watch, cli):
    site.pages["/"] = page("Home")
    watch.start()
    site.pages["/"] = page("<b>\x1b[31m\x08 \uffff", "changed")
    watch.run()
    feed = cli("changes", watch.name, "--format", "atom")[1]
    assert ElementTree.fromstring(feed).find(".//{*}a").text.startswith("<b>")
    assert [entry.title for entry in feedparser.parse(feed).entries] == [f"{watch.name}, snapshot 2: 1 modified"]
    for command in (["changes"], ["trends"], ["history", "/"], ["show", "/", "--at", "2"]):
        out = cli(command[0], watch.name, *command[1:])[1]
        assert "[31m" in out
        assert "\x1b" not in out
