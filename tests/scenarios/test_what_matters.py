"""One record of a change, from the crawl to every output."""

import hashlib
import hmac
import itertools
import json
from collections import Counter

from crawler.content import page as page_module
from tests.support.inbox import Mailbox
from tests.support.site import Reply, page, redirect


def shop(site, price=20, year=2025, goods=("kettle",)):
    footer = f"<footer>© {year}</footer>"
    site.pages = {f"/{name}": page(name.title(), f'Only <b class="price">{price}</b> for a {name}.') for name in goods}
    site.pages |= {"/": page("Shop", links=[(f"/{name}", name.title()) for name in goods]) + footer}


def test_a_body_with_values_is_parsed_once_and_never_for_a_diff(site, watch, cli, hook, tmp_path, monkeypatch):
    parsed, extract = Counter(), page_module.extract_html

    def counting(markup, *arguments):
        parsed[markup] += 1
        return extract(markup, *arguments)

    query = "a<-{0,1}>p\nVALUE title = TEXT p[title]"
    shop(site, goods=["kettle", "pan"])
    watch.start(query=query, notify=hook.destination, notify_where='page[inserted] CONTAINS "18"')
    monkeypatch.setattr(page_module, "extract_html", counting)
    shop(site, 18, 2026, ["kettle", "cup"])
    # A second answer that is another body, so that it can be told from the first.
    serial = itertools.count()
    site.pages["/kettle"] = lambda request, markup=site.pages["/kettle"]: f"{markup}<!-- {next(serial)} -->"
    site.pages["/"] = lambda request, markup=site.pages["/"]: f"{markup}<!-- {next(serial)} -->"
    watch.tracker.snapshot(watch.name)
    assert len(hook.told()) == 1
    assert max(parsed.values()) == 1
    parsed.clear()
    for format in ("text", "json", "markdown", "html"):
        assert "18" in cli("diff", watch.name, "--format", format)[1]
    assert "{+18+}" in cli("show", watch.name, "/kettle")[1]
    assert parsed == {}


def test_every_output_has_the_same_record_and_it_outlives_the_pages(site, watch, cli, tracker, tmp_path):
    shop(site)
    watch.start()
    for price in (18, 17, 16):
        shop(site, price)
        watch.run()
    (stored,) = cli.json("diff", watch.name, 1, 2)["pages"]
    assert cli.json("diff", watch.name, 1, 2, "--ignore", "aside")["pages"] == [stored]
    tracker.prune(watch.name, 1)
    tracker.backup(tmp_path / "backup", watch.name)
    tracker.restore(tmp_path / "backup", replace=True)
    for listed in (cli.json("changes", watch.name), cli.json("history", watch.name, "/kettle")):
        assert stored.items() <= listed["changes"][0].items()
        assert len({change["id"] for change in listed["changes"]}) == 3
    assert [c.snapshot for c in tracker.changes(watch.name, where='page[deleted] CONTAINS "only 20"')] == [2]
    assert "Only [-20-] {+18+}" in cli("changes", watch.name, "--format", "atom")[1]
    unsearchable = ("changes", watch.name, "--where", 'page[text] CONTAINS "18"')
    assert cli.json(*unsearchable) == {"changes": [], "pruned": [1, 2, 3]}
    for command in (unsearchable, ("log", watch.name), ("history", watch.name, "/kettle")):
        assert "Snapshots 1 to 3 were pruned" in cli(*command)[1]


def test_an_earlier_change_whose_pages_are_pruned_is_major(site, watch, cli, cypher):
    watch.edit()
    for year in range(2020, 2025):
        shop(site, year=year)
        watch.tracker.snapshot(watch.name)
    watch.tracker.prune(watch.name, 1)
    as_format_1 = """MATCH (x:Webdelta {watch: $name})
        REMOVE x.format, x.site_wide, x.detail, x.id, x.significance, x.why, x.excerpt, x.inserted, x.deleted, x:Minor
        WITH count(x) AS done MATCH (s:Schema:Webdelta) SET s.version = 1"""
    cypher(as_format_1, name=watch.name)
    found = [(change["significance"], change["cut"]) for change in cli.json("changes", watch.name)["changes"]]
    assert found == [("major", True)] * 3 + [("minor", False)]
    assert cli.json("changes", watch.name, "--where", 'page[inserted] CONTAINS "2021"')["pruned"] == [2, 3, 4]


def test_a_cut_record_is_made_whole_from_the_bodies(site, watch, tracker):
    for shift in (0, 1):
        site.pages["/"] = page("Rates", "".join(f"<p>row {n} at {n + shift}" for n in range(2000)) + " end" * shift)
        watch.run() if shift else watch.start()
    assert watch.delta.pages[0].cut
    assert len(tracker.show(watch.name, "/").edits) == len(watch.delta.edits[site.url + "/"]) == 2000
    assert len(list(tracker.changes(watch.name, where='page[inserted] CONTAINS "end"'))) == 1


def test_a_fall_is_seen_across_a_missing_value(site, watch, cli):
    watch.edit("/kettle", query='VALUE price = NUMBER a[".price"]')
    for price in (20, "Sold out", "Gone", 15, "Sold out", 15):
        shop(site, price)
        watch.tracker.snapshot(watch.name)
    assert [change["snapshot"] for change in cli.json("changes", watch.name, "--where", "price FELL")["changes"]] == [4]
    assert "price 20 → 15" in cli("changes", watch.name)[1]


def test_the_status_of_a_url_that_nothing_leads_to_is_pruned(site, watch, tracker, cypher):
    site.pages |= {"/": page("Home", links=["/gone", "/broken", "/moved", "/old"]), "/new": page("New")}
    site.pages |= {"/moved": redirect("/new"), "/old": redirect("/new")}
    watch.start()
    site.pages["/"] = page("Home", links=["/broken", "/moved"])
    for _ in range(3):
        watch.run()
    tracker.prune(watch.name, 1)
    kept = cypher("MATCH (s:Status {watch: $name}) RETURN s.url ORDER BY s.url", name=watch.name)
    assert [watch.path(url) for (url,) in kept] == ["/broken", "/moved"]


def test_only_major_changes_alert_unless_all_are_asked_for(site, watch, cli, hook, cypher):
    def told(**state):
        shop(site, **state)
        watch.run()
        return (
            hook.titles(),
            cli("diff", watch.name, "--exit-code")[0],
            cli("diff", watch.name, "--fail-on", "major")[0],
        )

    shop(site)
    watch.start(notify=hook.destination, alert="all")
    assert told(year=2026) == (["1 modified"], 1, 0)
    assert "1 minor: 1 in the template" in cli("diff", watch.name)[1]
    assert "(minor: in the template)" in cli("show", watch.name, "/")[1]
    watch.tracker.edit(watch.name, unset="alert")
    assert told(year=2027) == ([], 0, 0)
    assert told(year=2027, goods=["kettle", "pan"]) == (["1 added"], 1, 1)
    assert [(s["major"], s["minor"]) for s in cli.json("log", watch.name)["snapshots"]] == [
        (0, 0),
        (0, 1),
        (0, 1),
        (1, 1),
    ]
    for flags in (["--significance", "major"], ["--where", 'significance EQUALS "major"']):
        (change,) = cli.json("changes", watch.name, *flags)["changes"]
        assert (change["title"], change["echoed_in"]) == ("Pan", [site.url + "/"])
    assert cypher("MATCH (c:Minor {watch: $name}) RETURN count(c)", name=watch.name) == [(3,)]


def test_a_major_site_wide_edit_alerts_though_each_page_is_minor(site, watch, cli, hook):
    for days in (30, 14):
        site.pages["*"] = page("Shop", f"Returns within {days} days.", ["/a", "/b"])
        watch.run() if days == 14 else watch.start(notify=hook.destination, alert="major")
    assert {change.significance for change in watch.delta.pages} == {"minor"}
    assert (hook.titles(), cli("diff", watch.name, "--exit-code")[0]) == (["1 site-wide edit"], 1)


def test_a_move_counts_once_and_a_webhook_gets_signed_data(site, watch, hook):
    bodies = []
    hook.pages["*"] = lambda request, receive=hook.pages["*"]: bodies.append(request.body) or receive(request)
    site.pages |= {"/": page("Home", links=["/old"]), "/old": page("Terms")}
    watch.start(notify=f"{hook.url}/hook?webdelta_key=s3cret&team=7")
    site.pages |= {"/old": redirect("/new"), "/new": page("Terms")}
    watch.run()
    (path, headers), notice = hook.requests[0], json.loads(bodies[0])
    assert (path, notice["title"]) == ("/hook?team=7", f"{watch.name}: 1 moved")
    assert {change["id"] for change in notice["changes"]} == {change.id for change in watch.delta.pages}
    assert headers["X-Webdelta-Signature"] == "sha256=" + hmac.new(b"s3cret", bodies[0], hashlib.sha256).hexdigest()


def test_mail_marks_the_words_and_chat_gets_markdown(site, watch, hook, tab):
    with Mailbox() as mailbox:
        shop(site)
        watch.start(notify=[mailbox.destination, f"mmost://{hook.host}/token"])
        shop(site, "&lt;i&gt;18", 2026)
        watch.run()
    (mail,) = mailbox.mails
    tab.set_content(mail.get_body(("html",)).get_content())
    assert (tab.inner_text("del"), tab.inner_text("ins"), tab.locator("i").count()) == ("20", "<i>18", 0)
    link = tab.get_by_text("See the change").get_attribute("href")
    assert [link] == [f"http://127.0.0.1:8470/changes/{page.id}" for page in watch.delta.pages if not page.why]
    assert "1 minor: 1 in the template." in tab.inner_text("body")
    assert "[-20-] {+<i>18+}" in mail.get_body(("plain",)).get_content()
    assert "~~20~~ **<\u200bi>18**" in hook.told()[0]["text"]


def test_a_counter_is_found_by_asking_again_once(site, watch):
    hits = itertools.count()
    site.pages["/"] = lambda request: page("Home", f"You are visitor {next(hits)} today.")
    watch.start()
    for _ in range(2):
        site.asked()
        watch.run()
        assert (watch.delta.pages[0].why, len(site.asked())) == (["volatile"], 2)


def test_a_page_does_not_depend_on_the_order_of_the_visit(site, watch):
    def with_trail(request):
        trail = request.headers.get("Cookie", "trail=").removeprefix("trail=")
        return Reply(
            page(request.path, f"Trail: {trail}", ["/a", "/b"]), headers={"Set-Cookie": f"trail={trail}{request.path}"}
        )

    site.pages["*"] = with_trail
    watch.start(connections=1)
    assert [headers["Cookie"] for _, headers in site.requests] == [None] * 4


def test_a_cookie_that_the_site_insists_on_is_sent(site, watch):
    site.pages["/"] = Reply(page("Home", links=["/a", "/b", "/c"]), headers={"Set-Cookie": "seen=1"})
    site.pages["*"] = lambda request: page(request.path) if request.headers["Cookie"] == "seen=1" else 403
    assert watch.start(connections=1).unknown == 0
    assert site.asked() == ["/", "/a", "/a", "/b", "/c"]
