"""A crawl only reads, and asks for no more than it needs."""

import calendar
import itertools
import random
import secrets
import shlex
import threading
import time
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.support.site import Reply, Site, page, redirect


def marked(title, text="", links=(), canonical="", robots=""):
    head = f'<link rel="canonical" href="{canonical}">' * bool(canonical)
    head += f'<meta name="robots" content="{robots}">' * bool(robots)
    return page(title, text, links).replace("<title>", head + "<title>")


def hinted(err, flag):
    """The arguments of the `edit` command that a hint prints."""
    commands = [shlex.split(part) for part in err.split("`") if part.startswith("webdelta edit")]
    return next(command[1:] for command in commands if flag in command)


@pytest.fixture
def cookies(site, tmp_path):
    file = tmp_path / "cookies.txt"
    file.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsitzung\tabc\n")
    return str(file)


def test_links_that_act_and_other_views_are_not_asked_for(site, watch, cli, cookies):
    left_out = [("/account/logout", "Log out"), ("/a?do=edit", "Edit this page"), ("/a?print=1", "Print")]
    kept = [("/a", "A"), ("/help/log-out", "How to log out")]
    site.pages |= {"/": page("Start", '<a rel="nofollow" href="/q/7">Ota pois</a>', left_out + kept), "*": page("A")}
    watch.edit(cookies=cookies)
    err = cli("snapshot", watch.name)[2]
    assert site.asked() == ["/", "/a", "/help/log-out"]
    assert "Left out 4 link(s): 2 that act, 1 to other views of a page, 1 marked nofollow" in err
    assert cli(*hinted(err, "--include"))[0] == 0
    assert watch.run() == {}
    assert "/a?print=1" in watch.pages()


def test_exclude_holds_for_links_and_redirects_and_is_no_change(site, watch, tracker):
    site.pages |= {"/": page("Start", links=["/a", "/tag/x", "/tag/keep", "/old"]), "*": page("Any")}
    site.pages["/old"] = redirect("/tag/y", 302)
    watch.start()
    site.asked()
    tracker.edit(watch.name, exclude="*/tag/*", include="/tag/keep")
    assert watch.run() == {"/old": "unknown"}
    assert site.asked() == ["/", "/a", "/old", "/tag/keep"]


@pytest.mark.parametrize("predicate", ['e[label] EQUALS "Older"', 'b[url] CONTAINS "rev="', 'e[url] ENDS WITH "=3"'])
def test_a_predicate_gets_the_link_that_it_asks_for(site, watch, predicate):
    site.pages |= {"/": page("Start", links=[("/a?rev=3", "Older"), ("/a?do=delete", "x")]), "*": page("A")}
    watch.start(query=f"{predicate}\na<e>b")
    assert site.asked() == ["/", "/a?rev=3"]


@pytest.mark.parametrize(
    ("ending", "view"),
    [
        ("?nakyma=tuloste", lambda name: marked(name, "plain", canonical=f"/{name}")),
        ("?nakyma=tuloste", lambda name: marked("Tuloste", name, robots="noindex")),
        ("/tuloste", lambda name: marked(f"{name} (tuloste)", canonical=f"/{name}")),
    ],
)
def test_a_view_in_any_language_is_told_by_what_it_says_of_itself(site, watch, ending, view):
    names = "abcdefgh"
    site.pages["/"] = page("Start", links=[f"/{name}" for name in names])
    for name in names:
        site.pages[f"/{name}"] = page(name, "text", [f"/{name}{ending}", f"/{name}?osa=hinnat", f"/{name}?page=2"])
        site.pages[f"/{name}{ending}"] = view(name)
        site.pages[f"/{name}?osa=hinnat"] = page(name, "prices")
        site.pages[f"/{name}?page=2"] = marked(name, "more", canonical=f"/{name}", robots="noindex")
    watch.start()
    assert sum(ending in path for path in site.asked()) == 2
    assert watch.pages() == sorted(path for path in site.pages if ending not in path)
    assert watch.run() == {}
    assert not any(ending in path for path in site.asked())


def test_signed_in_a_parameter_that_varies_many_pages_is_not_tried(site, watch, cookies):
    site.pages |= {"/": page("Start", links=["/a", "/b", "/c"])}
    site.pages["*"] = lambda request: page(request.path, links=[("?toiminto=muokkaa", "Muokkaa")])
    watch.start(cookies=cookies)
    assert site.asked() == ["/", "/a", "/b", "/c"]


def test_a_link_that_deletes_the_session_cookie_is_asked_for_once(site, watch, cookies):
    def members(request):
        return page(request.path, "secret" if "sitzung=abc" in request.headers.get("Cookie", "") else "public")

    site.pages |= {"/": page("Start", links=[("/x/1", "Hei hei"), "/a", "/b"]), "*": members}
    site.pages["/x/1"] = redirect("/", 302, **{"Set-Cookie": "sitzung=; Path=/; Max-Age=0"})
    watch.start(cookies=cookies, connections=1)
    site.asked()
    assert watch.run() == {}
    assert site.asked() == watch.pages() == ["/", "/a", "/b"]


def test_a_page_whose_link_turns_nofollow_is_still_watched(site, watch):
    site.pages |= {"/": page("Start", '<a href="/w?id=a">A</a>'), "/w?id=a": page("A")}
    watch.start()
    site.pages |= {"/": page("Start", '<a rel="nofollow" href="/w?id=a">A</a>'), "/w?id=a": page("A", "new")}
    assert watch.run() == {"/w?id=a": "modified content"}
    watch.edit(ignore="footer")
    assert watch.run() == {}


@pytest.mark.parametrize("lasts", ["a link", "a visit"])
def test_a_fresh_value_on_every_link(site, watch, cli, lasts):
    visit = itertools.count(710_000)

    def answer(request):
        given = dict(parse_qsl(urlsplit(request.path).query)).get("sid") or f"v{next(visit)}"
        links = [(f"/p{n}?sid={secrets.token_urlsafe(6) if lasts == 'a link' else given}", "Go") for n in range(10)]
        return page(urlsplit(request.path).path, "Text", links)

    site.pages["*"] = answer
    watch.edit()
    err = cli("snapshot", watch.name)[2] + cli("snapshot", watch.name)[2]
    assert watch.diff() == {}
    assert len(site.asked()) < 300
    assert len(watch.pages()) == 11
    assert cli(*hinted(err, "--ignore-param"))[0] == 0
    assert watch.run() == {}
    assert not watch.delta.edited


def shop(request):
    chosen = dict(parse_qsl(urlsplit(request.path).query))
    options = [(key, f"{key}{value}") for key in ("farbe", "size", "brand", "fit", "use", "age") for value in "vwxyz"]
    return page("Shop", str(chosen), [f"/shop?{urlencode(chosen | {key: value})}" for key, value in options])


def diary(request):
    numbers = [int(part) for part in request.path.split("/") if part.isdigit()] or [2026, 3]
    day = date(*[*numbers, 1][:3])
    steps = [day + timedelta(days) for days in (-365, -28, 31, 366)]
    days = [day.replace(day=n + 1) for n in range(calendar.monthrange(day.year, day.month)[1])]
    links = [(f"/shop/{d:%Y/%m}", "Turn") for d in steps] + [(f"/shop/{d:%Y/%m/%d}", str(d.day)) for d in days]
    return page(f"{day:%A %d %B %Y}" if len(numbers) == 3 else f"{day:%B %Y}", "No events", links)


@pytest.mark.parametrize("trap", [shop, diary])
def test_a_trap_is_stopped_and_named(site, watch, cli, trap):
    site.pages |= {"/": page("Start", links=["/shop", "/about"]), "/about": page("About"), "*": trap}
    watch.edit()
    err = cli("snapshot", watch.name)[2]
    first = site.asked()
    assert len(first) < 300
    assert "--max-pages" not in err
    assert watch.run() == {}
    assert sorted(site.asked()) == sorted(first)
    while "trap" in err:
        assert cli(*hinted(err, "--exclude"))[0] == 0
        err = cli("snapshot", watch.name)[2]
        assert watch.diff() == {}
    assert {"/", "/about", "/shop"} <= set(watch.pages())


def test_a_calendar_that_moves_on_removes_nothing(site, watch):
    def month(request):
        number = int(request.path.rpartition("=")[2].replace("-", ""))
        index = number // 100 * 12 + number % 100 - 1
        return page("Events", links=[(f"/c?m={n // 12}-{n % 12 + 1:02}", "Turn") for n in (index - 1, index + 1)])

    site.pages |= {"/": page("Start", links=[("/c?m=2026-03", "Events")]), "*": month}
    watch.start(depth=100)
    site.pages["/"] = page("Start", links=[("/c?m=2026-04", "Events")])
    assert watch.run() == {"/": "modified links"}


@pytest.mark.long
def test_a_paginated_archive_is_crawled_whole(site, watch, cli):
    def listing(request):
        number = int(request.path.rpartition("=")[2])
        near = {min(max(number + step, 1), 2000) for step in (-1, 1, 2, 3, 4, 10, 20, 40, 100, 200, 400, 800)}
        return page(f"Archive, page {number}", "", [f"/archive?page={n}" for n in sorted(near)])

    site.pages["*"] = listing
    watch.edit("/archive?page=1", depth=20)
    assert "trap" not in cli("snapshot", watch.name)[2]
    assert len(set(site.asked())) == 2000


@pytest.mark.parametrize(
    ("query", "settings"),
    [
        ("Expires=19{0}&Signature=s{0}&Key-Pair-Id=K1", {}),
        ("X-Amz-Date={0}&X-Amz-Signature={0}", {}),
        ("ticket={0}", {"ignore_param": "ticket"}),
    ],
)
def test_a_signed_link_is_asked_for_as_linked(site, watch, query, settings):
    def sign():
        linked = "/terms.txt?v=2&" + query.format(random.randrange(10**8))
        site.pages = {
            "/": page("Start", links=[(linked, "Terms")]),
            linked: Reply("Terms", type="text/plain"),
            "*": 403,
        }

    sign()
    assert watch.start(**settings).unknown == 0
    sign()
    assert watch.run() == {}
    assert watch.pages() == ["/", "/terms.txt?v=2"]


def test_robots_txt_on_another_host(site, watch):
    with Site() as other:
        other.pages["/rules.txt"] = Reply("User-agent: *\nDisallow: /a", type="text/plain")
        site.pages |= {"/": page("Start", links=["/a", "/b"]), "*": page("Any")}
        site.pages["/robots.txt"] = redirect(f"http://localhost:{other.port}/rules.txt")
        watch.start()
    assert site.asked() == ["/", "/b"]


class Crowd:
    """Counts the requests that a site has in hand at once, and notes when each came."""

    def __init__(self):
        self.lock = threading.Lock()
        self.now = self.most = 0
        self.times = []

    def __call__(self, request):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
            self.times.append(time.monotonic())
        time.sleep(0.02)
        with self.lock:
            self.now -= 1
        return page(request.path, links=[f"/p{n}" for n in range(self.pages)])


def together(tracker, names):
    threads = [threading.Thread(target=tracker.snapshot, args=[name]) for name in names]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@pytest.mark.parametrize(("settings", "pages"), [({}, 24), ({"delay": 0.1}, 2)])
def test_watches_of_one_host_share_its_limits(site, tracker, name, settings, pages):
    site.pages["*"] = crowd = Crowd()
    crowd.pages = pages
    names = [tracker.add(f"{name}-{n}", site.url + "/", **settings).name for n in range(4)]
    together(tracker, names)
    assert len(crowd.times) == 4 * (pages + 1)
    assert crowd.most <= 4
    # A lower bound on the whole, which a slow machine cannot break.
    assert crowd.times[-1] - crowd.times[0] >= settings.get("delay", 0) * (len(crowd.times) - 2)
