"""Whatever a watch could not check, read or compare, its user hears of: once, and once more when it has passed."""

import json

import pytest

from crawler import parser_pool
from crawler.records import Status
from tests.support.site import Reply, page
from webdelta.changes import build


def trouble(watch):
    return watch.tracker.status(watch.name)[0].trouble


def test_listed_pages_that_stay_unknown(tracker, name, site, hook, tmp_path):
    pages = {path: page(path) for path in ("/a", "/b", "/c")}
    site.pages = dict(pages)
    (tmp_path / "urls.txt").write_text("\n".join(site.url + path for path in pages))
    tracker.add(name, tmp_path / "urls.txt", depth=0, notify=hook.destination, keep=1)

    def told_in(*answers):
        for answer in answers:
            site.pages = pages | answer
            tracker.snapshot(name)
        return hook.told()

    assert told_in({}, {"/b": 500}, {"/b": 500}, {}) == []
    (warning,) = told_in({"/b": 500, "/c": 403}, *[{"/b": 501, "/c": 403}] * 4)
    assert warning["kind"] == "warning"
    for text in (warning["message"], tracker.status(name)[0].trouble):
        assert f"{site.url}/b (HTTP 501" in text and f"{site.url}/c (HTTP 403" in text
    (cleared,) = told_in({}, {})
    assert (cleared["kind"], f"{site.url}/b" in cleared["message"]) == ("cleared", True)
    assert tracker.status(name)[0].trouble is None


def test_a_second_page_that_stays_unknown_is_told_and_what_a_site_withholds_is_not(watch, site, hook):
    site.pages = {"/": page("Home", "", ["/a", "/admin", "/dead", "/private"]), "/a": page("A"), "/admin": 403}
    site.pages |= {"/dead": 500, "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain")}
    watch.start(notify=hook.destination)
    for number in range(2, 6):
        site.pages["/a"] = 500 if number >= 3 else site.pages["/a"]
        watch.run()
    first, second = (notice["message"] for notice in hook.told())
    assert ("/dead" in first, "/a " in first, "/dead" in second, "/a " in second) == (True, False, False, True)
    assert "/admin" not in trouble(watch) and "/private" not in trouble(watch)


def test_a_listed_page_that_was_never_there(tracker, name, site, hook):
    site.pages["/a"] = page("A")
    tracker.add(name, f'a[url] IN ("{site.url}/a", "{site.url}/mistyped")', notify=hook.destination)
    for _ in range(4):
        tracker.snapshot(name)
    (told,) = hook.told()
    assert "/mistyped (HTTP 404)" in told["message"]


def test_an_xml_element_that_is_renamed(watch, site):
    site.pages["/"] = Reply("<item><inStock>3</inStock></item>", type="application/xml")
    watch.start()
    site.pages["/"] = Reply("<item><ordered>3</ordered></item>", type="application/xml")
    watch.run()
    (change,) = watch.delta.pages
    assert (change.significance, change.excerpt) == ("major", "[-/item/inStock-] {+/item/ordered+} 3")


def test_the_page_budget(watch, site, hook):
    site.pages = {"/": page("Home", "", ["/a", "/b", "/c"]), "*": page("Page")}
    watch.start(max_pages=2, notify=hook.destination)
    watch.run()
    assert (hook.titles(), "leaves 2 pages unchecked" in trouble(watch)) == (["needs attention"], True)


@pytest.mark.parametrize(
    ("markup", "rules", "cause"),
    [
        (page("Shop", "Kettles"), {"select_text": "Sold out"}, "the rules leave nothing"),
        (page("Shop", "Kettles", ["https://other.test/"]), {"ignore_text": ".+"}, "the rules leave nothing"),
        (page("Shop", "Kettles"), {"select": ".price"}, "the rules leave nothing"),
        ("<title>Shop</title><div id=root></div><script src=app.js></script>", {}, "until its JavaScript runs"),
        ("<title>Shop</title><iframe src=https://other.test/></iframe>", {}, "in frames"),
        ("<div class=consent><p>Nous utilisons des cookies.<p><button>Accepter</button></div>", {}, "a consent wall"),
    ],
)
def test_a_watch_that_compares_nothing(watch, site, hook, caplog, markup, rules, cause):
    site.pages["/"] = markup
    watch.start(notify=hook.destination, **rules)
    assert cause in caplog.text
    watch.run()
    assert (hook.titles(), cause in trouble(watch)) == (["needs attention"], True)
    site.pages["/"] = page("Shop", "<b class=price>Sold out</b>")
    watch.edit(notify=hook.destination)
    watch.run()
    assert (hook.titles()[0], trouble(watch)) == ("a warning has passed", None)


def test_rules_may_leave_nothing_of_a_page_that_only_leads_to_others(watch, site):
    site.pages = {"/": page("Shop", "Welcome", ["/kettle"]), "/kettle": page("Kettle", "<b class=price>20</b>")}
    watch.start(select=".price")
    assert trouble(watch) is None


def test_a_value_that_a_filter_needs_and_that_can_no_longer_be_read(watch, site, hook):
    site.pages["/"] = page("Kettle", "<b class=price>$20</b>")
    watch.start(query='a<-{0,0}>p VALUE price = NUMBER p[".price"]', notify=hook.destination, notify_where="price FELL")
    site.pages["/"] = page("Kettle", "<b class=amount>$15</b>")
    for _ in range(4):
        watch.run()
    (told,) = hook.told()
    assert "price can no longer be read" in told["message"] and "no such element" in trouble(watch)


def test_a_newly_linked_page_that_fails_at_first_is_added_when_it_is_read(watch, site, hook):
    site.pages = {"/": page("Home", "", ["/old"]), "/old": 500, "/behind": page("Behind")}
    watch.start(notify=hook.destination)
    site.pages |= {"/": page("Home", "", ["/old", "/new"]), "/new": 500}
    assert watch.run() == {"/": "modified content", "/old": "unknown", "/new": "unknown"}
    site.pages |= {"/new": 501, "/old": page("Old", "", ["/older"]), "/older": 500}
    assert watch.run() == {"/new": "unknown", "/older": "unknown"}
    site.pages |= {"/new": page("New", "", ["/behind"]), "/older": page("Older")}
    assert watch.run() == {"/new": "added new", "/behind": "added new"}
    assert (watch.delta.baseline, hook.titles()[-1]) == (1, "2 added")
    assert watch.diff(2, 4) == {"/new": "added new", "/behind": "added new"}


def register(status, size=10):
    rows = [{"id": n, "status": status if n == size - 2 else "sold"} for n in range(size)]
    return Reply(json.dumps(rows), type="application/json")


@pytest.mark.long
def test_one_word_of_twelve_megabytes_of_json(watch, site, hook):
    site.pages["/"] = register("sold", 360_000)
    watch.start(notify=hook.destination, notify_where='page[inserted] CONTAINS "RECALLED"')
    site.pages["/"] = register("RECALLED", 360_000)
    watch.run()
    (told,) = hook.told()
    assert '{+"RECALLED"+}' in told["message"]


def test_edits_that_take_too_long_are_told_as_such_and_pass_a_filter(watch, site, hook, cli, monkeypatch):
    site.pages["/"] = register("sold")
    monkeypatch.setattr("webdelta.watch.policy.MAX_CONTENT", 0)  # as for a page whose content is too large to store
    watch.start(notify=hook.destination, notify_where='page[inserted] CONTAINS "RECALLED"')
    site.pages["/"] = register("RECALLED")
    crawled = parser_pool.ParserPool.__init__
    too_slow = Status("unknown", "unreadable", reason="could not be read in time")

    def without_time_for_edits(self, read, *seconds):
        crawled(self, read, *seconds)
        if read.__name__ == "content":
            monkeypatch.setattr(self, "read", lambda pages: [too_slow] * len(pages))

    with monkeypatch.context() as busy:
        busy.setattr(parser_pool.ParserPool, "__init__", without_time_for_edits)
        watch.run()
        (told,) = hook.told()
        for text in (told["message"], cli("show", watch.name, "/")[1], watch.tracker.inbox(limit=1)[0].change.excerpt):
            assert "The edits could not be worked out: the page could not be read in time" in text
        assert "could not be worked out" in trouble(watch)
    assert '{+"RECALLED"+}' in cli("show", watch.name, "/")[1]
    watch.run()
    assert (trouble(watch), hook.told()) == (None, [])


def test_a_bug_in_the_edits_of_one_page_costs_no_other_page_and_is_told(watch, site, hook, faults, monkeypatch):
    site.pages = {"/": page("Home", "one", ["/a"]), "/a": page("A", "one")}
    watch.start(notify=hook.destination, alert="major")
    site.pages = {"/": page("Home", "two", ["/a"]), "/a": page("A", "three")}
    judged_edits = build.judged_edits
    monkeypatch.setattr(
        build, "judged_edits", lambda pair, *rest: 1 / 0 if "/a" in pair.url else judged_edits(pair, *rest)
    )
    watch.run()
    (told,) = hook.told()
    assert "{+two+}" in told["message"] and "a bug in webdelta (ZeroDivisionError)" in told["message"]
    assert (len(faults), "/a" in trouble(watch)) == (1, True)
    faults.clear()


def test_a_live_number_on_one_page_hides_no_later_change(watch, site, hook):
    def shop(*prices):
        site.pages = {f"/{n}": page(f"Pot {'x' * n}", f"Price: ${one} incl. VAT") for n, one in enumerate(prices)}
        site.pages["/"] = page("Shop", "", list(site.pages))

    shop(10, 20, 30)
    watch.start(notify=hook.destination, alert="major")
    answers = iter([11, 12])
    site.pages["/0"] = lambda request: page("Pot ", f"Price: ${next(answers)} incl. VAT")
    watch.run()
    shop(8, 17, 26)
    watch.run()
    assert [change.significance for change in watch.delta.pages] == ["major"] * 3
    assert hook.titles()[-1] == "3 modified"


def test_a_banner_on_every_page_reaches_a_watch_of_major_changes(watch, site, hook):
    def school(banner):
        frame = f"<header>{banner}<nav><a href=/>Home</a> <a href=/a>Meals</a> <a href=/b>Buses</a></nav></header>"
        site.pages = {path: f"{frame}<main>{page(path, f'All about {path}.')}</main>" for path in ("/", "/a", "/b")}

    school("")
    watch.start(notify=hook.destination, alert="major")
    school('<div role="alert">All schools are closed on Tuesday</div>')
    watch.run()
    (told,) = hook.told()
    assert "All schools are closed on Tuesday" in told["message"]
