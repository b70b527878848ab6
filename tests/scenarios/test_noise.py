"""What differs on every request is no change, and what a rule covers is none either."""

import secrets

import pytest

from tests.support.site import Reply, page


@pytest.mark.parametrize("ending", [";jsessionid={}", "?PHPSESSID={}", "?utm_source={}&utm_medium=x", "?sid={}", "#{}"])
def test_fresh_session_and_tracking_values(site, watch, ending):
    site.pages["/"] = lambda request: page("Start", links=[("/a" + ending.format(secrets.token_hex(16)), "A")])
    site.pages["/a"] = page("A")
    watch.start()
    assert watch.run() == {}
    assert watch.pages() == ["/", "/a"]


def test_a_protected_mail_address_is_no_change_and_is_not_crawled(site, watch):
    site.pages["/"] = lambda r: page("Start", links=[(f"/cdn-cgi/l/email-protection#{secrets.token_hex()}", "mail")])
    watch.start()
    assert watch.run() == {}
    assert site.asked() == ["/", "/"]


def test_markup_that_does_not_show_is_no_change_and_is_not_stored(site, watch, cypher):
    def noisy(text):
        fresh = secrets.token_hex()
        return page(
            "Start",
            f'<script nonce="{fresh}">var t = "{fresh}"</script><style>#a{fresh} {{}}</style><!-- {fresh} -->'
            f'<input type="hidden" value="{fresh}"><span hidden>{fresh}</span>'
            f'<i style="display: none">{fresh}</i>{text}',
        )

    site.pages["/"] = noisy("one long line, here")
    watch.start()
    site.pages["/"] = noisy("one\n   lo&shy;ng&nbsp;<b>line</b>,</p><div>here</div>")
    assert watch.run() == {}
    assert cypher("MATCH (d:Document {watch: $name}) RETURN count(d)", name=watch.name) == [(1,)]


def test_a_list_in_a_new_order(site, watch, tracker):
    site.pages |= {"/": page("Start", links=["/a", "/b", "/c"]), "*": lambda request: page(request.path)}
    watch.start()
    site.pages["/"] = page("Start", links=["/c", "/a", "/b"])
    assert watch.run() == {"/": "modified content"}
    assert watch.delta.links == []
    watch.edit(ignore_order=True)
    site.pages["/"] = page("Start", links=["/b", "/c", "/a"])
    assert watch.run() == {}
    site.pages["/"] = page("Start", "news", links=["/a", "/c", "/b"])
    assert watch.run() == {"/": "modified content"}
    assert [(edit.deleted, edit.inserted) for edit in tracker.show(watch.name, "/").edits] == [("", "news")]


def test_history_has_every_flip(site, watch, tracker):
    site.pages["/"] = page("Start", "A")
    watch.start()
    for text in "BAB":
        site.pages["/"] = page("Start", text)
        watch.run()
    assert [snapshot.modified for snapshot in tracker.log(watch.name)] == [0, 1, 1, 1]
    assert watch.diff(1, 3) == {}


@pytest.mark.parametrize(
    ("rule", "edited"),
    [
        ({"ignore": ".ad"}, "<b class=ad>{}</b>"),
        ({"ignore_text": r"at \d+"}, "at {}"),
        ({"select": "main"}, "{}"),
    ],
)
def test_what_a_rule_covers_is_absent_from_the_delta_and_the_page_diff(site, watch, tracker, rule, edited):
    def version(noise, text):
        noise = noise if "ignore_text" in rule else f"{noise} <a href=/{noise}></a>"
        return page("Start", f"{edited.format(noise)}<main>{text}</main>")

    site.pages["/"] = version(1, "old")
    watch.start(depth=0, **rule)
    site.pages["/"] = version(2, "old")
    assert watch.run() == {}
    site.pages["/"] = version(3, "new")
    assert watch.run() == {"/": "modified content"}
    diff = tracker.show(watch.name, "/")
    assert ([(edit.deleted, edit.inserted) for edit in diff.edits], diff.links, watch.delta.links) == (
        [("old", "new")],
        [],
        [],
    )


def test_rules_do_not_decide_what_is_followed(site, watch):
    site.pages |= {"/": page("Start", "<main>x</main><nav><a href=/a>a</a></nav>"), "/a": page("A")}
    watch.start(select="main", ignore="nav")
    assert watch.pages() == ["/", "/a"]


def test_a_text_rule_stops_at_the_end_of_its_block(site, watch):
    site.pages["/"] = page("Start", "Updated Monday</p><p>one")
    watch.start(ignore_text="Updated .*")
    site.pages["/"] = page("Start", "Updated Friday</p><p>two")
    assert watch.run() == {"/": "modified content"}


def test_a_rule_can_be_tried_without_saving_it(site, watch, tracker, cypher):
    site.pages |= {"/": page("Start", "build 1", ["/a"]), "/a": page("A", "build 1")}
    watch.start()
    site.pages |= {"/": page("Start", "build 2", ["/a"]), "/a": page("A", "build 2 and news")}
    both = watch.run()
    count = "MATCH (n {watch: $name}) RETURN count(n)"
    nodes = cypher(count, name=watch.name)
    assert watch.diff(ignore_text=r"build \d") == {"/a": "modified content"}
    assert not watch.delta.edited
    assert watch.diff(select="h1") == watch.diff(ignore=["p"]) == {}
    assert (watch.diff(), cypher(count, name=watch.name)) == (both, nodes)


@pytest.mark.parametrize(
    ("identity", "markup", "date", "report"),
    [
        ("content", "<!-- new -->", "2001", {}),
        ("bytes", "<!-- new -->", "2000", {"/": "modified bytes"}),
        ("bytes", "", "2001", {}),
        ("last-modified", "", "2001", {"/": "modified last-modified"}),
        ("last-modified", "new words", "2000", {}),
        ("last-modified", "new words", None, {"/": "modified content"}),
    ],
)
def test_identities(site, watch, identity, markup, date, report):
    def dated(text, year):
        return Reply(page("Start", text), headers={"Last-Modified": date and f"Mon, 03 Jan {year} 00:00:00 GMT"})

    site.pages["/"] = dated("", "2000")
    watch.start(identity=identity)
    site.pages["/"] = dated(markup, date)
    assert watch.run() == report
