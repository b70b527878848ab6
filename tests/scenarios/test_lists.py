"""From a list on a site to its items in changes, filters, feeds and the graph."""

import csv
import json

import feedparser
import pytest

from tests.support.inbox import Mailbox
from tests.support.lists import around, jobs, paged, shop, slug, table
from tests.support.site import Reply, write_mirror
from webdelta.render.items import item_line

NAMES = ["Night nurse", "Ward clerk", "Head porter", "Lab assistant", "Site manager", "Fire warden", "Desk officer"]
KETTLES = [
    ("Steel kettle", "€24"),
    ("Glass kettle", "€30"),
    ("Travel kettle", "€15", "Sold out"),
    ("Big kettle", "€50"),
]


def news(watch):
    """Take a snapshot. By path, the lines of each major change's items."""
    watch.run()
    assert all(page.significance == "major" for page in watch.delta.pages if page.items)
    major = (page for page in watch.delta.pages if page.significance == "major")
    return {watch.path(page.url): [item_line(item) for item in page.items] for page in major}


def start(watch, first, path="/jobs", **settings):
    watch.site.pages = first if isinstance(first, dict) else {path: first}
    watch.start(path, **{"depth": 0} | settings)


def then(watch, markup, path="/jobs"):
    watch.site.pages = markup if isinstance(markup, dict) else {path: markup}
    return news(watch)


def test_new_gone_and_changed_items_are_told_by_name_everywhere(watch, cli, hook):
    start(watch, jobs(*NAMES[:5]), notify=hook.destination)
    now = jobs("Fire warden", "Desk officer", NAMES[4], NAMES[0], ("Head porter", "Bonn"), NAMES[3])
    lines = [
        "new: Fire warden (place Berlin)",
        "new: Desk officer (place Berlin)",
        "gone: Ward clerk (no longer listed)",
        "changed: Head porter (place Berlin → Bonn)",
    ]
    assert then(watch, now) == {"/jobs": lines}
    (change,) = cli.json("changes", watch.name)["changes"]
    url = f"{watch.site.url}/job/head-porter"
    assert change["items"][3] == {
        "key": url,
        "title": "Head porter",
        "url": url,
        "listed_on": f"{watch.site.url}/jobs",
        "change": "modified",
        "fields": {"place": "Bonn"},
        "old_fields": {"place": "Berlin"},
    }
    (notice,) = hook.received
    assert notice["title"] == "w: 2 new, 1 gone, 1 changed"
    for text in (cli("diff", watch.name)[1], cli("changes", watch.name)[1], notice["message"]):
        assert all(part in text for part in ("2 new, 1 gone, 1 changed", *lines, url))
    entries = feedparser.parse(cli("changes", watch.name, "--format", "atom")[1]).entries
    assert [(one.title, watch.path(one.link)) for one in entries] == [
        ("Fire warden", "/job/fire-warden"),
        ("Desk officer", "/job/desk-officer"),
        ("Ward clerk (gone)", "/job/ward-clerk"),
        ("Head porter (changed)", "/job/head-porter"),
    ]
    assert len({one.id for one in entries}) == 4
    assert watch.tracker.check(watch.name) == []


def test_an_edit_beside_the_items_is_told_too_and_another_order_is_minor(watch, cli):
    start(watch, jobs(*NAMES[:4], more="<p>Apply within 14 days of the advertisement.</p>"))
    assert then(watch, jobs(*NAMES[:5], more="<p>Apply within 15 days of the advertisement.</p>"))["/jobs"]
    assert "[-14-] {+15+}" in cli("diff", watch.name)[1]
    assert then(watch, jobs(*NAMES[4::-1], more="<p>Apply within 15 days of the advertisement.</p>")) == {}


@pytest.mark.parametrize("address", ["/jobs?page={}", "/jobs/page/{}/"])
def test_moving_between_the_pages_of_a_list_is_nothing(watch, address):
    start(watch, paged(NAMES[1:], 3, address), depth=3)
    assert then(watch, paged(NAMES, 3, address)) == {"/jobs": ["new: Night nurse (place Berlin)"]}
    assert [item.title for item in watch.tracker.items(watch.name)] == NAMES
    rest = [name for name in NAMES if name != "Site manager"]
    assert then(watch, paged(rest, 3, address)) == {address.format(2): ["gone: Site manager (no longer listed)"]}


def test_an_item_that_crosses_the_end_of_the_only_watched_page_has_not_come_or_gone(watch):
    start(watch, paged(NAMES[1:], 3))
    assert then(watch, paged(NAMES, 3)) == {"/jobs": ["new: Night nurse (place Berlin)"]}
    assert then(watch, paged(NAMES[:1] + NAMES[2:], 3)) == {"/jobs": ["gone: Ward clerk (no longer listed)"]}


def test_an_item_on_a_page_that_could_not_be_read_neither_goes_nor_comes(watch):
    start(watch, paged(NAMES[1:6], 3), depth=1)
    assert then(watch, paged(NAMES[:6], 3) | {"/jobs?page=2": 500}) == {"/jobs": ["new: Night nurse (place Berlin)"]}
    assert then(watch, paged(NAMES[:6], 3)) == {}


def test_old_entries_leave_a_feed_untold(watch):
    def feed(names):
        entries = "".join(f"<item><title>{name}</title><link>/job/{slug(name)}</link></item>" for name in names)
        return Reply(f"<rss><channel><title>Jobs</title>{entries}</channel></rss>", type="application/rss+xml")

    start(watch, feed(NAMES[2:6]))
    assert then(watch, feed(NAMES[:4])) == {"/jobs": ["new: Night nurse", "new: Ward clerk"]}


def test_an_item_and_its_own_page_are_one_piece_of_news(watch):
    def site(*listed, closed=()):
        own = {
            f"/job/{slug(name)}": around(
                f"<p>{'Closed' if name in closed else 'Open'}</p><p>A post as {name}.</p>", name
            )
            for name in (*listed, *closed)
        }
        return {"/jobs": jobs(*listed)} | own

    start(watch, site(*NAMES[:4]), depth=1)
    assert then(watch, site(NAMES[4], NAMES[0], *NAMES[2:4], closed=[NAMES[1]])) == {
        "/job/site-manager": ["new: Site manager (place Berlin)"],
        "/job/ward-clerk": ["gone: Ward clerk (no longer listed; Open → Closed)"],
    }


def test_a_list_that_is_empty_for_one_run_gives_no_mass_change(watch):
    start(watch, jobs(*NAMES[:5]))
    assert then(watch, around("<p>There is nothing to show just now.</p>")) == {"/jobs": []}
    assert then(watch, jobs(*NAMES[1:6])) == {
        "/jobs": ["new: Fire warden (place Berlin)", "gone: Night nurse (no longer listed)"]
    }


def test_a_list_that_grows_from_one_item_has_only_its_new_ones_added(watch):
    start(watch, jobs(NAMES[0]))
    assert then(watch, jobs(*NAMES[:2])) == {"/jobs": ["new: Ward clerk (place Berlin)"]}


def test_a_redesign_with_the_same_items_changes_none_and_hides_no_edit(watch):
    start(watch, jobs(*NAMES[:5]))
    rows = [[f'<a href="/job/{slug(name)}">{name}</a>', "Berlin", "Full time"] for name in NAMES[:6]]
    assert then(watch, table(["Post", "Town", "Hours"], *rows)) == {
        "/jobs": ["new: Fire warden (Town Berlin; Hours Full time)"]
    }
    moved = [[f'<a href="/v2/{n}">{name}</a>', "Berlin", "Full time"] for n, name in enumerate(NAMES[:6])]
    assert then(watch, table(["Post", "Town", "Hours"], *moved)) == {"/jobs": []}


def test_rows_with_duplicate_missing_and_running_keys(watch):
    def register(*rows):
        return table(["#", "Ref", "Firm", "State"], *([n, *row] for n, row in enumerate(rows, 1)))

    rows = [[f"A{n}", f"Firm {name}", "open"] for n, name in enumerate(NAMES)]
    start(watch, register(*rows))
    rows[3][2] = "shut"
    now = register(["A1", "Firm twin", "open"], ["", "Firm nameless", "open"], *rows)
    assert [line.partition(" (")[0] for line in then(watch, now)["/jobs"]] == [
        "new: Firm twin",
        "new: Firm nameless",
        "changed: Firm Lab assistant",
    ]


def test_filters_choose_items(watch, cli):
    start(watch, shop(*KETTLES))
    now = [
        ("Steel kettle", "€19"),
        ("Glass kettle", "€33"),
        ("Travel kettle", "€15"),
        ("Copper jug", "€80"),
        KETTLES[3],
    ]
    assert then(watch, shop(*now))["/jobs"] == [
        "new: Copper jug (80 EUR)",
        "changed: Steel kettle (price 24 EUR → 19 EUR)",
        "changed: Glass kettle (price 30 EUR → 33 EUR)",
        "changed: Travel kettle (out of stock → in stock)",
    ]
    for where, titles in {
        'item[change] EQUALS "added"': ["Copper jug"],
        'item[title] CONTAINS "GLASS"': ["Glass kettle"],
        "price FELL": ["Steel kettle"],
        "item[price] ROSE BY 10%": ["Glass kettle"],
        "price FELL BY 50%": [],
        "BACK IN STOCK": ["Travel kettle"],
        'price < 20 AND item[title] CONTAINS "steel"': ["Steel kettle"],
    }.items():
        assert [
            item.title for change in watch.tracker.changes(watch.name, where=where) for item in change.items
        ] == titles
        assert [item.title for item in watch.tracker.items(watch.name, since=1, where=where)] == titles


def test_a_notice_has_only_the_items_that_pass(watch, hook):
    start(watch, shop(*KETTLES), notify=hook.destination, notify_where="price FELL")
    then(watch, shop(("Steel kettle", "€29"), *KETTLES[1:]))
    then(watch, shop(("Steel kettle", "€19"), ("Glass kettle", "€33"), *KETTLES[2:]))
    (notice,) = hook.received
    assert "Steel kettle" in notice["message"]
    assert "Glass" not in notice["message"]


def test_the_command_lists_items_as_of_a_date_or_since_one(watch, cli, tmp_path):
    watch.tracker.add(watch.name, "https://site.test/", depth=0)
    for day, kettles in enumerate(
        (KETTLES[:3], [("=Steel kettle", "€19", "", "/product/steel-kettle"), *KETTLES[1:]]), 1
    ):
        watch.tracker.snapshot(
            watch.name, write_mirror(tmp_path / str(day), {"/": shop(*kettles)}), at=f"2026-03-0{day}"
        )

    def rows(*flags):
        return list(csv.DictReader(cli("items", watch.name, *flags, "--format", "csv")[1].splitlines()))

    assert [(row["title"], row["price"], row["availability"]) for row in rows("2026-03-01")] == [
        ("Steel kettle", "24.0", ""),
        ("Glass kettle", "30.0", ""),
        ("Travel kettle", "15.0", "OutOfStock"),
    ]
    assert [(row["change"], row["title"], row["old_fields.price"]) for row in rows("--since", "2020-01-01")] == [
        ("added", "Big kettle", ""),
        ("modified", "'=Steel kettle", "24.0"),
    ]
    assert [one["title"] for one in cli.json("items", watch.name, "--where", "price > 40")["items"]] == ["Big kettle"]
    assert cli("items", watch.name)[1].splitlines()[-1] == "4 items."
    assert "about items" in cli("items", watch.name, "--where", 'page[title] EQUALS "x"')[2]


def test_an_items_price_is_one_series_across_a_change_of_address(watch):
    start(watch, shop(*KETTLES))
    then(watch, shop(("Steel kettle", "€22"), *KETTLES[1:]))
    assert then(watch, shop(("Steel kettle", "€19", "", "/p/1"), *KETTLES[1:]))["/jobs"][0].startswith(
        "changed: Steel kettle (price 22 EUR → 19 EUR"
    )
    watch.tracker.prune(watch.name, 1)
    values = watch.tracker.trends(watch.name, value="price", page="steel").values()
    assert [(watch.path(one["url"]), one["value"]) for one in values] == [("/p/1", 24), ("/p/1", 22), ("/p/1", 19)]


def test_stock_is_read_from_the_words_of_a_products_own_page(watch):
    def page(stock):
        return around(f"<p>24,90 €</p><p>{stock}</p><h2>Ähnliche Artikel</h2><p>Auf Lager</p>", "Wasserkocher")

    start(watch, page("Ausverkauft"))
    then(watch, page("Auf Lager"))
    (change,) = watch.tracker.changes(watch.name, where="BACK IN STOCK")
    assert {"name": "availability", "old": "OutOfStock", "new": "InStock"} in change.values


def test_a_change_that_only_a_schema_org_list_shows_is_told(watch):
    def page(price):
        things = [{"name": name, "url": f"/{name}", "offers": {"price": price}} for name in ("one", "two")]
        data = json.dumps({"@type": "ItemList", "itemListElement": [things[0], things[1] | {"offers": {"price": 5}}]})
        return around(f'<script type="application/ld+json">{data}</script><p>Our range is shown here.</p>')

    start(watch, page(20))
    assert then(watch, page(18)) == {"/jobs": ["changed: one (price 20 → 18)"]}


def test_naming_the_items_is_no_change_and_what_changes_meanwhile_is_told(watch):
    def notes(*texts):
        return around("".join(f"<p class=note>{text} is what the board has decided upon.</p>" for text in texts))

    start(watch, notes("Rest", "Work"))
    assert watch.tracker.items(watch.name) == []
    watch.tracker.edit(watch.name, items=".note")
    assert len(watch.tracker.items(watch.name)) == 2
    assert then(watch, notes("Rest", "Work", "Play")) == {"/jobs": ["new: Play is what the board has decided upon."]}


def test_items_are_in_the_graph_and_outlast_undo_backup_and_backfill(watch, cypher, tmp_path):
    def graph():
        text = """MATCH (p:Page {watch: $watch})-[:LISTS]->(i:Item)-[:ABOUT]->(own:Page) WHERE i.listed_on = p.url
            AND own.url = i.url RETURN i.title, i.since, i.until ORDER BY i.title, i.since"""
        return cypher(text, watch=watch.name)

    tracker, name = watch.tracker, watch.name
    tracker.add(name, "https://site.test/", depth=0)
    versions = {"2026-01-01": NAMES[:2], "2026-02-01": NAMES[1:3], "2026-03-01": [("Ward clerk", "Bonn"), NAMES[2]]}
    folders = {day: write_mirror(tmp_path / "past" / day, {"/": jobs(*names)}) for day, names in versions.items()}
    for day in ("2026-02-01", "2026-03-01"):
        tracker.snapshot(name, folders[day], at=day)
    stored = [("Head porter", 1, None), ("Ward clerk", 1, 2), ("Ward clerk", 2, None)]
    assert graph() == stored
    tracker.snapshot(name, folders["2026-01-01"], at="2026-04-01")
    tracker.undo(name)
    tracker.backup(tmp_path / "backup.gz", [name])
    tracker.restore(tmp_path / "backup.gz", replace=True)
    assert graph() == stored
    tracker.backfill(name, folders["2026-01-01"])
    assert graph() == [("Head porter", 2, None), ("Night nurse", 1, 2), ("Ward clerk", 1, 3), ("Ward clerk", 3, None)]
    assert [[item.change for item in change.items] for change in tracker.changes(name)] == [
        ["added", "removed"],
        ["modified"],
    ]
    assert tracker.check(name) == []


def test_a_snapshot_of_a_release_without_items_has_only_the_real_ones_added(watch, cypher):
    start(watch, jobs(*NAMES[:4]))
    cypher("MATCH (i:Item {watch: $watch}) DETACH DELETE i", watch=watch.name)
    cypher("MATCH (s:Snapshot {watch: $watch}) SET s.reading = 3", watch=watch.name)
    assert [item.title for item in watch.tracker.items(watch.name)] == NAMES[:4]
    assert then(watch, jobs(*NAMES[:5])) == {"/jobs": ["new: Site manager (place Berlin)"]}
    assert then(watch, jobs(*NAMES[1:5])) == {"/jobs": ["gone: Night nurse (no longer listed)"]}


def test_text_of_an_item_stays_text_in_mail(watch):
    with Mailbox() as mailbox:
        start(watch, jobs(*NAMES[:3]), notify=mailbox.destination)
        then(watch, jobs(*NAMES[:3], "<b>Chef</b>"))
    markup = mailbox.mails[0].get_body(["html"]).get_content()
    assert "new: &lt;b&gt;Chef&lt;/b&gt; (place Berlin)</a>" in markup
