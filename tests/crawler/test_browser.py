"""JavaScript pages, in a real Chromium."""

import pytest

from tests.support.site import Reply, Site, page
from webdelta import WebdeltaError

SCRIPT = "fetch('/data').then(r => r.json()).then(d => app.innerHTML = `<p>${d.price}</p><a href=/more>More</a>`)"


def shop(site, extra=""):
    site.pages["/"] = f"<title>Shop</title><div id=app></div><script src=/app.js></script>{extra}"
    site.pages |= {
        "/app.js": Reply(SCRIPT, type="text/javascript"),
        "/more": Reply("more", type="text/plain"),
    }
    site.pages["/data"] = Reply('{"price": 10}', type="application/json")


@pytest.mark.long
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


@pytest.mark.long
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


@pytest.mark.long
def test_shadow_roots_routes_and_what_loads_on_scrolling(site, watch):
    def app(word):
        return f"""<title>App</title><a href="#/pricing">Pricing</a><div id=host></div><main id=view></main>
        <div style="height: 4000px"></div><footer id=end>.</footer><script>
        host.attachShadow({{mode: "closed"}}).innerHTML = "<p>Shadow {word}";
        if (location.hash) view.textContent = "Route {word}";
        new IntersectionObserver(([seen]) => seen.isIntersecting && (end.textContent = "Late {word}")).observe(end);
        </script>"""

    site.pages["/"] = app("one")
    watch.start(javascript=True)
    assert watch.pages() == ["/", "/#/pricing"]
    text = watch.tracker.page(watch.name, "/#/pricing").text
    assert all(f"{part} one" in text for part in ("Shadow", "Route", "Late"))
    assert "Route" not in watch.tracker.page(watch.name, "/").text


@pytest.mark.long
def test_steps(site, watch):
    site.pages["/"] = """<input id=q><button id=go>Find</button><p id=out><script>
    go.onclick = () => setTimeout(() => out.innerHTML = `<b class=hit>No ${q.value} left</b>`, 700)</script>"""
    watch.start(steps="fill #q with kettle; click #go; wait .hit")
    assert "No kettle left" in watch.tracker.page(watch.name, "/").text
    site.pages["/"] = page("Rebuilt", "There is no form any more.")
    watch.edit(steps="fill #q with kettle; click #go; wait .hit", timeout=6)
    with pytest.raises(WebdeltaError, match="step 1"):
        watch.run()


@pytest.mark.long
def test_screenshots_are_kept_with_versions_and_a_visual_change_has_a_threshold(site, watch, cypher, tmp_path):
    def banner(height):
        return page("Shop", f'<div style="background: red; height: {height}px"></div>')

    def kept():
        return cypher("MATCH (:Document {watch: $name})-[:HAS_SCREENSHOT]->(b) RETURN count(b)", name=watch.name)[0][0]

    site.pages["/"] = banner(100)
    watch.start(visual=5)
    site.pages["/"] = banner(110)
    assert (watch.run(), kept()) == ({}, 1)
    site.pages["/"] = banner(300)
    assert (watch.run(), kept()) == ({"/": "modified visual"}, 2)
    before, after = shots = watch.delta.screenshots("/")
    assert before != after
    assert shots != watch.delta.screenshots("/", marked=False)
    assert watch.delta.report().count("data:image/") >= 2
    watch.tracker.backup(tmp_path / "all", watch.name)
    watch.tracker.restore(tmp_path / "all", replace=True)
    assert watch.tracker.diff(watch.name).screenshots("/") == shots
    watch.run()
    watch.tracker.prune(watch.name, 1)
    assert (kept(), watch.tracker.check(watch.name)) == (1, [])
