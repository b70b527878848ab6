"""Sort orders, filters, random pages and tool pages are not the site. What only looks like them is."""

import itertools
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.site import page, redirect

NAMES = ["leave", "travel", "hiring", "gifts", "parking", "pensions"]
PROSE = "<p>Each request is answered in writing, and is recorded in the register that the office keeps.</p>" * 12


def unlisted(title, text="", links=()):
    return '<meta name="robots" content="noindex">' + page(title, text, links)


def tracker(site, items):
    """A list over pages of 6, with a filter bar in Finnish. `items` says by name whether each is open."""

    def listing(request):
        chosen = dict(parse_qsl(urlsplit(request.path).query))
        names = [name for name, is_open in items.items() if is_open != (chosen.get("tila") == "suljettu")]
        names = [] if "tekijä" in chosen else sorted(names, reverse="järjestys" in chosen)
        offers = [("tila", "suljettu"), ("tekijä", "ann"), ("järjestys", "uusin"), ("järjestys", "z")]
        offers += [("page", n) for n in range(1, (len(names) + 11) // 6)] + [("sort", "a"), ("sort", "b")]
        shown = names[6 * int(chosen.get("page", 1)) - 6 :][:6]
        bar = " ".join(f'<a href="/?{urlencode(chosen | {key: value})}">{key}</a>' for key, value in offers[:4])
        bar += "".join(f'<a href="/?{urlencode(chosen | {key: value})}"><img></a>' for key, value in offers[4:])
        return page("Tasks", bar + ("" if shown else "<p>Ei tuloksia"), [(f"/item/{name}", name) for name in shown])

    site.pages = {"*": listing} | {f"/item/{name}": page(name, f"About {name}.") for name in items}


def test_filters_and_sort_orders_are_left_out_and_stay_so(site, watch):
    items = {f"task-{letter}": True for letter in "abcdefghij"}
    tracker(site, items)
    watch.start()
    assert len(site.asked()) < 25
    assert watch.pages() == ["/", "/?page=2", *(f"/item/{name}" for name in items)]
    assert watch.run() == {}
    assert len(site.asked()) == 12
    tracker(site, items | {"task-k": True})
    assert watch.run() == {"/?page=2": "modified content", "/item/task-k": "added new"}


def test_a_filter_that_shows_what_no_other_page_does_is_watched(site, watch):
    tracker(site, dict.fromkeys("abcdef", True) | {"done": False})
    watch.start()
    assert {"/?tila=suljettu", "/item/done"} <= set(watch.pages())
    assert watch.run() == watch.run(refetch=True) == {}


def test_tabs_years_and_variants_with_text_of_their_own_are_watched(site, watch):
    varied = {"/?tab=size": "30 cm", "/?year=2024": "Sold: 14", "/?colour=red": "$21", "/?colour=blue": "Sold out"}
    site.pages = {path: page("Kettle", text, list(varied)) for path, text in {"/": "Sold: 15", **varied}.items()}
    watch.start()
    assert watch.pages() == sorted(site.pages)


def wiki(site, robots=page):
    def generated(request):
        path = urlsplit(request.path).path
        return unlisted(path, f"Made for {request.path}", [f"{path}?n={n}&from={len(request.path)}" for n in (20, 50)])

    tools = ["/w/Tool:Recent", "/w/Tool:All", "/imprint"]
    site.pages = {"/": robots("Start", links=[f"/w/{name}" for name in NAMES] + tools), "*": generated}
    site.pages |= {f"/w/{name}": robots(name, "Text", [*tools, f"/w/Tool:Links/{name}"]) for name in NAMES}
    site.pages["/w/Tool:All"] = unlisted("Tools", links=[f"/w/Tool:List{n}" for n in range(30)])
    site.pages["/imprint"] = unlisted("Imprint", "Hill Road 4", tools)


def test_tool_pages_are_left_out_and_an_imprint_is_not(site, watch, cli):
    wiki(site)
    watch.edit()
    assert "to generated pages" in cli("snapshot", watch.name)[2]
    assert len(site.asked()) < 20
    assert watch.pages() == sorted(["/", "/imprint", *(f"/w/{name}" for name in NAMES)])
    assert watch.run() == {}
    assert not any("Tool:" in path for path in site.asked())
    assert watch.run(refetch=True) == {}
    assert len(watch.pages()) == 8
    watch.edit(include="*/Tool:Recent")
    assert watch.run() == {}
    assert "/w/Tool:Recent" in watch.pages()


def test_a_generator_that_only_leads_to_more_of_its_kind_is_stopped(site, watch):
    site.pages = {"/": page("Start", links=["/x", "/about"]), "/about": page("About")}
    site.pages["*"] = lambda request: unlisted(request.path, "", [f"{request.path}{step}" for step in ("/a1", "/b2")])
    watch.start()
    assert watch.pages() == ["/", "/about"]


def test_pages_that_ask_not_to_be_indexed_are_watched_if_they_are_or_lead_to_content(site, watch):
    site.pages = {
        "/": page("Start", links=["/legal/", "/tag/old", "/list", "/inner/"]),
        "/legal/": unlisted("Legal", links=["/legal/terms", "/legal/privacy"]),
        "/legal/terms": unlisted("Terms", "Short."),
        "/legal/privacy": unlisted("Privacy", "Short too."),
        "/tag/old": unlisted("Old", links=["/tag/older", "/tag/oldest", "/tag/first", "/post/1"]),
        "/list": unlisted("List", links=["/list?page=2"]),
        "/list?page=2": unlisted("List", links=["/post/2", "/post/3"]),
        "/inner/": unlisted("Inside", PROSE, ["/inner/a"]),
        "/inner/a": unlisted("A", PROSE, ["/inner/b", "/inner/c"]),
    }
    site.pages |= {path: unlisted(path) for path in ("/tag/older", "/tag/oldest", "/tag/first", "/inner/b", "/inner/c")}
    site.pages |= {f"/post/{n}": page(f"Post {n}") for n in (1, 2, 3)}
    watch.start()
    assert watch.pages() == sorted(site.pages)


def test_a_site_that_is_not_indexed_at_all_is_watched_whole(site, watch):
    site.pages = {"*": lambda request: unlisted(request.path, "", [f"{request.path.rstrip('/')}/{n}1" for n in "ab"])}
    watch.start(depth=3)
    assert len(watch.pages()) == 15


def test_a_random_page_is_no_change_and_a_moved_pointer_is(site, watch):
    targets, latest = itertools.cycle(["leave", "travel", "travel", "gifts"]), "leave"
    site.pages = {"/": page("Start", links=[*NAMES, "/satunnainen", "/latest"])}
    site.pages |= {f"/{name}": page(name, f"About {name}.") for name in NAMES}
    site.pages["/satunnainen"] = lambda request: redirect(f"/{next(targets)}", 302)
    site.pages["/latest"] = lambda request: redirect(f"/{latest}", 302)
    watch.start()
    assert watch.run() == watch.run(refetch=True) == watch.run() == {}
    latest = "gifts"
    assert watch.run() == {"/latest": "modified content"}


def test_new_articles_that_a_wiki_keeps_out_of_the_index_for_now_are_added(site, watch):
    site.pages = {"/": page("Start")}
    watch.start()
    new = {"/a": ["/b", "/a?version=1"], "/b": ["/c", "/d"], "/c": [], "/d": []}
    site.pages = {path: unlisted(path, "A few words on what is new here.", links) for path, links in new.items()}
    site.pages |= {"/": page("Start", links=["/a"]), "/a?version=1": site.pages["/a"] + "<p>Version 1"}
    assert watch.run() == {"/": "modified content"} | dict.fromkeys(new, "added new")
