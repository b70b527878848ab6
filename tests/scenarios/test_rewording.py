"""Stored messages are only shown. With all of them reworded, a watch asks for, finds and tells the same."""

import re

import pytest

from tests.support.site import Reply, page, redirect
from webdelta import WebdeltaError

MESSAGES = {"Status": "reason", "Value": "reason", "Watch": "trouble", "Notice": "error", "Change": "failure"}
CHALLENGE = page("Just a moment...", "Checking your browser.")


def reword(cypher, watch):
    """Give how many messages were reworded."""
    own = "MATCH (x:{}) WHERE $name IN [x.watch, x.name] AND x.{} IS NOT NULL SET {} RETURN count(x)"
    statements = [own.format(label, text, f"x.{text} = 'anders gesagt'") for label, text in MESSAGES.items()]
    statements.append(own.format("Watch", "warnings", "x.warnings = [text IN x.warnings | 'anders gesagt']"))
    return sum(cypher(statement, name=watch.name)[0][0] for statement in statements)


def pages_named(notice):
    """The notice of a recovery only quotes the stored trouble."""
    return [] if notice["kind"] == "recovered" else re.findall(r"http://\S+", notice["message"])


def soft_errors(watch, hook, tmp_path):
    site = watch.site
    paths = ["/blocked", "/empty", "/missing", "/broken", "/gone", "/home", "/shop", "/private", "/view"]
    site.pages = {path: page(path, f"All about {path}, at some length. <b>5</b>") for path in paths}
    site.pages |= {"/": page("Start", links=paths), "/robots.txt": Reply("User-agent: *\nDisallow: /private")}
    site.pages["/view"] = site.pages["/view?tapa=b"] = page("View", links=["/view?tapa=b"])
    healthy = dict(site.pages)
    watch.start(query='a<-{0,2}>p VALUE price = NUMBER p["b"]', notify=hook.destination)
    yield
    site.pages |= {"/blocked": CHALLENGE, "/empty": Reply(""), "/missing": page("Page not found"), "/broken": 500}
    site.pages |= {"/gone": 410, "/home": redirect("/", 302), "/shop": page("Shop", "Sold out")}
    for _ in range(4):
        watch.run()
        yield
    site.pages = healthy
    watch.run()
    yield


def sign_out_link_and_budget(watch, hook, tmp_path):
    def members(request):
        return page(request.path, "secret" if "sitzung=abc" in request.headers.get("Cookie", "") else "public")

    site, cookies = watch.site, tmp_path / "cookies.txt"
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsitzung\tabc\n")
    site.pages = {"/": page("Start", links=[("/x/1", "Hei hei"), "/a", "/b", "/c", "/d", "/e"]), "*": members}
    site.pages["/x/1"] = redirect("/", 302, **{"Set-Cookie": "sitzung=; Path=/; Max-Age=0"})
    watch.start(cookies=str(cookies), connections=1, max_pages=4, notify=hook.destination)
    yield
    for _ in range(3):
        watch.run()
        yield


def outage(watch, hook, tmp_path):
    watch.site.pages = {"/": page("Start")}
    watch.start(notify=hook.destination)
    watch.site.pages = {"/": 500}
    for _ in range(2):
        with pytest.raises(WebdeltaError):
            watch.run()
        yield
    watch.site.pages = {"/": page("Start", "Back again")}
    watch.run()
    yield


@pytest.mark.parametrize(
    ("story", "kinds"),
    [
        (soft_errors, "blocked disallowed empty_body http_error not_found redirects_home soft_404 view"),
        (sign_out_link_and_budget, "ends_session over_budget"),
        (outage, ""),
    ],
)
def test_reworded_messages_change_nothing(watch, hook, cypher, tmp_path, story, kinds):
    def observed():
        stored = "MATCH (x:Status {watch: $name}) RETURN x.url, x.since, x.until, x.kind ORDER BY x.url, x.since"
        notices = [(one["kind"], one["title"], pages_named(one)) for one in hook.told()]
        return {
            "requests": watch.site.asked(),
            "delta": watch.diff() if watch.tracker.status(watch.name)[0].published > 1 else {},
            "notices": notices,
            "statuses": cypher(stored, name=watch.name),
        }

    plain = [observed() for _ in story(watch, hook, tmp_path)]
    watch.tracker.remove(watch.name)
    reworded, count = [], 0
    for _ in story(watch, hook, tmp_path):
        reworded.append(observed())
        count += reword(cypher, watch)
    assert reworded == plain
    assert count and any(step["notices"] for step in plain)
    assert {kind for *_, kind in plain[-1]["statuses"]} >= set(kinds.split())
