"""JavaScript pages, in a real Chromium."""

from tests.support.site import Reply, Site, page

SCRIPT = "fetch('/data').then(r => r.json()).then(d => app.innerHTML = `<p>${d.price}</p><a href=/more>More</a>`)"


def shop(site, extra=""):
    site.pages["/"] = f"<title>Shop</title><div id=app></div><script src=/app.js></script>{extra}"
    site.pages |= {
        "/app.js": Reply(SCRIPT, type="text/javascript"),
        "/more": Reply("more", type="text/plain"),
    }
    site.pages["/data"] = Reply('{"price": 10}', type="application/json")


def test_an_empty_shell_gets_a_hint_and_rendering_it_is_no_change(site, watch, cli):
    shop(site)
    watch.edit()
    assert "--javascript" in cli("snapshot", watch.name)[2]
    watch.edit(javascript=True)
    assert watch.run() == {}
    assert watch.pages() == ["/", "/more"]


def test_rendered_changes_are_found_and_scripts_keep_to_the_scope(site, watch):
    with Site("127.0.0.2") as other:
        reach = f"fetch('{other.url}/f'); new WebSocket('ws://{other.host}/'); fetch('/away'); open('{other.url}/w')"
        shop(
            site,
            f"<script src={other.url}/x.js></script><img src={other.url}/i>"
            f"<iframe src={other.url}/></iframe><script>{reach}</script>",
        )
        site.pages["/away"] = Reply(status=302, headers={"Location": f"{other.url}/r"})
        watch.start(javascript=True)
        site.pages["/data"] = Reply('{"price": 12}', type="application/json")
        assert watch.run() == {"/": "modified content"}
        assert other.requests == []


def test_a_page_whose_data_fails_or_whose_script_never_ends_is_unknown(site, watch):
    shop(site)
    site.pages |= {
        "/start": Reply(f"{site.url}/\n{site.url}/loop\n{site.url}/fine", type="text/plain"),
        "/data": 500,
    }
    site.pages |= {"/loop": page("Loop", "<script>for (;;);</script>"), "/fine": page("Fine")}
    watch.start("/start", javascript=True, timeout=8)
    assert watch.pages() == ["/fine", "/start"]
    assert watch.reasons() == {
        "/": f"could not be rendered: {site.url}/data: HTTP 500",
        "/loop": "could not be rendered: timed out after 8 s",
    }
