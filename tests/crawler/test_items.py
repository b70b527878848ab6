import json

import pytest

from crawler.items.dates import date_in
from crawler.items.money import money_in
from crawler.items.stock import stock_in
from cypher.rewrite import edited
from tests.support.deltas import QUERY, SITE, content
from tests.support.lists import around, job, jobs, paged, product, shop, table
from tests.support.office import WRITERS
from tests.support.site import Reply


def listing(answer, path="/list", **settings):
    query = edited(QUERY, {name: [value] for name, value in settings.items()}, ()) if settings else QUERY
    return content(path, answer, query).listing


def found(answer, path="/list", **settings):
    return [(one.key.removeprefix(SITE), one.title, one.fields) for one in listing(answer, path, **settings).items]


def titles(answer, path="/list", **settings):
    return [title for _, title, _ in found(answer, path, **settings)]


def as_json(value):
    return Reply(json.dumps(value), type="application/json")


NAMES = ["Night nurse", "Ward clerk", "Porter"]


def test_a_card_has_its_link_as_key_and_its_parts_as_fields():
    assert found(jobs("Night nurse", ("Porter", "Bonn"))) == [
        ("/job/night-nurse", "Night nurse", {"place": "Berlin"}),
        ("/job/porter", "Porter", {"place": "Bonn"}),
    ]


@pytest.mark.parametrize(
    "record",
    [
        '<article><h3><a href="/j/{n}">{name}</a></h3><p>You work in shifts.</p><a href="/team">Team</a></article>',
        '<a class="tile" href="/j/{n}"><div class="tile-title">{name}</div><div>Full time, for one year</div></a>',
        '<div class="row"><div><b class="name">{name}</b></div><div><a href="/j/{n}">Details</a></div></div>',
        '<h3><a href="/j/{n}">{name}</a></h3><p>Full time</p>',
        '<job-card><a href="/j/{n}"><img src="x"></a><h3>{name}</h3></job-card>',
        '<li>12.03.2026: <a href="/j/{n}">{name}</a></li>',
        '<li><a href="/j/{n}">{name}</a></li>',
        '<dt><a href="/j/{n}">{name}</a></dt><dd>You will work in shifts.</dd>',
    ],
)
def test_records_are_found_in_any_markup(record):
    records = "".join(record.format(n=n, name=name) for n, name in enumerate(NAMES))
    tag = "ul" if record.startswith("<li") else "dl" if record.startswith("<dt") else "div"
    items = found(around(f"<{tag}>{records}</{tag}>"))
    assert [(key, title) for key, title, _ in items] == [(f"/j/{n}", name) for n, name in enumerate(NAMES)]


def test_the_rows_of_a_grid_are_one_list():
    cards = [product(f"Kettle {n}", "€20") for n in range(7)]
    rows = "".join(f'<div class="row">{"".join(cards[n : n + 3])}</div>' for n in (0, 3, 6))
    assert titles(around(rows)) == [f"Kettle {n}" for n in range(7)]


SENTENCE = "The kettle must be emptied before it is put away for the night."


@pytest.mark.parametrize(
    "body",
    [
        f"<p>{SENTENCE}</p>" * 5,
        "".join(
            f'<section class="part"><h2>Part {n}</h2><p>{SENTENCE} See <a href="/{n}">this</a>.</p></section>'
            for n in range(4)
        ),
        "<ol><li>Fill the kettle<li>Switch it on<li>Wait<li>Pour</ol>",
        "<ul>"
        + "".join(f'<li>You must read <a href="/{n}">rule {n}</a> before you begin to use it.' for n in range(4))
        + "</ul>",
        "<dl>" + "".join(f"<dt>Term {n}<dd>{SENTENCE}" for n in range(4)) + "</dl>",
        "<ul>" + "".join(f'<li><a href="/{n}">2.{n}. The next part</a>' for n in range(4)) + "</ul>",
        "<ul>" + "".join(f'<li><a href="#s{n}">Part {n} of it</a>' for n in range(4)) + "</ul>",
        f'<ul><li><a href="/a">Shoes</a><li><a href="/b">Bags</a><li><a href="/c">Hats</a></ul><p>{SENTENCE * 3}</p>',
    ],
    ids=["prose", "sections", "steps", "sentences", "glossary", "contents", "fragments", "menu"],
)
def test_prose_menus_and_steps_are_no_lists(body):
    assert found(around(body)) == []


@pytest.mark.parametrize(
    ("shown", "fields"),
    [
        ("<del>€24,90</del> <ins>€19,90</ins>", {"price": 19.9, "currency": "EUR"}),
        ('<span class="price-old">$30</span><span class="price-new">$24</span>', {"price": 24, "currency": "USD"}),
        ("$24<sup>99</sup>", {"price": 24.99, "currency": "USD"}),
        ("<span>1.299,00</span>&nbsp;<span>€</span>", {"price": 1299, "currency": "EUR"}),
        ("ab 12 800 円", {"price": 12800, "currency": "JPY", "text": "ab 12 800 円"}),
    ],
)
def test_the_price_is_the_one_to_pay(shown, fields):
    assert found(shop(*((name, shown) for name in ("One", "Two", "Three"))))[0][2] == fields | {"button": "Buy"}


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [("₹2,49,900", 249900, "INR"), ("CHF 1'200.50", 1200.5, "CHF"), ("49,- €", 49, "EUR"), ("$24.00 CAD", 24, "CAD")],
)
def test_money(text, amount, currency):
    assert money_in(text) == (amount, currency, True)


def test_a_shared_sign_goes_by_the_sites_country_and_millions_are_no_price():
    assert [money_in("$5", "shop.ca").currency, money_in("5 kr", "a.se").currency] == ["CAD", "SEK"]
    assert money_in("$1.5M") is None


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Ausverkauft", "OutOfStock"),
        ("Nicht auf Lager", "OutOfStock"),
        ("Auf Lager", "InStock"),
        ("3 in stock", "InStock"),
        ("Rupture de stock", "OutOfStock"),
        ("在庫切れです", "OutOfStock"),
        ("Email me when it is back in stock", ""),
        ("Livestock", ""),
        ("Available in three colours", ""),
    ],
)
def test_stock(text, state):
    assert stock_in(text) == state


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Closes 5 May 2026", "2026-05-05"),
        ("3. März 2026", "2026-03-03"),
        ("March 14, 2026", "2026-03-14"),
        ("03/14/2026", "2026-03-14"),
        ("04/03/2026", "04/03/2026"),
        ("12 apples 2026", ""),
    ],
)
def test_dates(text, day):
    assert date_in(text) == day


def test_a_table_has_its_columns_as_fields_and_no_running_number_as_key():
    markup = table(["#", "Firm", "Fee", "Until"], [1, "Acme", "€20", "1.2.2026"], [2, "Bolt", "€30", "3.4.2026"])
    own = {"#": "1", "Firm": "Acme", "Fee": "€20", "Until": "1.2.2026"}
    assert found(markup)[0] == ("Acme", "Acme", own | {"price": 20, "currency": "EUR", "date": "2026-02-01"})


def test_merged_cells_stand_in_each_of_their_rows():
    rows = (
        "<tr><th colspan=3>North<tr><td rowspan=2>Kiel<td>Acme<td>open<tr><td>Bolt<td>shut<tr><td>Ulm<td colspan=2>Cog"
    )
    assert [fields for _, _, fields in found(around(f"<table><tr><th>Town<th>Firm<th>State{rows}</table>"))] == [
        {"Town": "Kiel", "Firm": "Acme", "State": "open"},
        {"Town": "Kiel", "Firm": "Bolt", "State": "shut"},
        {"Town": "Ulm", "Firm": "Cog"},
    ]


def test_duplicate_and_missing_keys_are_made_distinct():
    rows = [[f"A{n}", f"Firm {n}"] for n in range(12)] + [["A1", "Twin"], ["", "Nameless"]]
    keys = [key for key, _, _ in found(table(["Ref", "Name"], *rows))]
    assert len(set(keys)) == 14
    assert {"A0", "A1 / Firm 1", "A1 / Twin", "Nameless"} <= set(keys)


def test_json_records():
    records = [
        {"id": n, "name": f"Kettle {n}", "price": 20 + n, "in_stock": n > 7, "maker": {"town": "Ulm"}} for n in (7, 9)
    ]
    fields = {
        "id": 7,
        "name": "Kettle 7",
        "price": 27,
        "in_stock": False,
        "maker.town": "Ulm",
        "availability": "OutOfStock",
    }
    assert found(as_json({"meta": {"count": 2}, "data": records}))[0] == ("7", "Kettle 7", fields)
    both = as_json({"a": records, "b": [{"name": "Other", "url": "/other"}]})
    assert titles(both, items="$.b") == titles(both, items="$.b[*]") == ["Other"]
    assert found(as_json({"name": "One", "tags": ["a", "b"], "maker": {"town": "Ulm"}})) == []


@pytest.mark.parametrize(
    "answer",
    [
        Reply("Stock list\nSKU;Name;Price\nK1;Kettle;24,90\nT2;Toaster;30\n", type="text/csv"),
        Reply(
            WRITERS["xlsx"]("Stock list", [["SKU", "Name", "Price"], ["K1", "Kettle", 24.9], ["T2", "Toaster", 30]]),
            type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        ),
    ],
    ids=["csv", "xlsx"],
)
def test_spreadsheets(answer):
    assert [(key, title, fields["price"]) for key, title, fields in found(answer)] == [
        ("K1", "Kettle", 24.9),
        ("T2", "Toaster", 30),
    ]


def test_a_feeds_entries():
    entries = "<item><title>One</title><link>/1</link><description>First</description></item>"
    entries += "<item><title>Two</title><guid isPermaLink='false'>b</guid></item>"
    feed = Reply(f"<rss><channel><title>News</title>{entries}</channel></rss>", type="application/rss+xml")
    assert found(feed) == [("/1", "One", {"text": "First"}), ("b", "Two", {})]


def test_a_schema_org_list_and_a_products_variants():
    def page(data):
        return around(f'<script type="application/ld+json">{json.dumps(data)}</script><p>Our range.</p>', "Kettle")

    offers = [
        {"name": size, "price": "20.00", "priceCurrency": "EUR", "availability": "InStock"} for size in ("S", "L")
    ]
    things = [{"item": {"name": name, "url": f"/{name}", "offers": offers[0]}} for name in ("a", "b")]
    fields = {"price": 20, "currency": "EUR", "availability": "InStock"}
    assert found(page({"@type": "ItemList", "itemListElement": things}))[0] == ("/a", "a", fields)
    assert found(page({"@type": "BreadcrumbList", "itemListElement": things})) == []
    assert found(page({"@type": "Product", "name": "Kettle", "offers": offers}))[1] == ("L", "Kettle: L", fields)


def test_the_setting_names_the_items_or_says_that_there_are_none():
    markup = jobs(*NAMES, more=f"<p class=note>{SENTENCE}</p>")
    assert titles(markup, items=".note") == [SENTENCE]
    assert titles(markup, items="none") == []


def test_rules_hold_for_items():
    markup = jobs(*NAMES)
    assert found(markup, ignore=".place")[0][2] == found(markup, ignore_text="Berlin")[0][2] == {}
    assert titles(markup, select="main li") == NAMES
    assert titles(markup, select="h1") == []


def test_each_item_knows_its_lines():
    page = content("/list", around(f"<p>Porter</p><ul>{job('Night nurse')}{job('Porter')}</ul>"))
    assert [[line.text for line in page.lines[slice(*one.lines)]] for one in page.listing.items] == [
        ["Night nurse", "Berlin"],
        ["Porter", "Berlin"],
    ]
    assert page.listing.items[1].lines[1] == len(page.lines) - 1


@pytest.mark.parametrize(
    "address", ["/jobs?page={}", "/jobs/page/{}/", "/jobs/{}", "/jobs-{}.html", "/jobs?q=&state=open&page={}"]
)
def test_the_pages_of_a_list_have_one_name_and_the_last_may_have_one_item(address):
    pages = paged([f"Job number {n}" for n in range(7)], 3, address)
    first, second, third = (listing(pages[path], path) for path in ("/jobs", address.format(2), address.format(3)))
    assert first.name == second.name == third.name
    assert [first.next, second.next, third.next] == [SITE + address.format(2), SITE + address.format(3), ""]
    assert [one.title for one in third.items] == ["Job number 6"]
