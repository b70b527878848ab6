"""Terms, phrases, dated paragraphs and the map."""

import io

import networkx
import requests
from playwright.sync_api import expect

from tests.support.app import HOSTILE, press, shop_page
from tests.support.site import write_mirror
from webdelta.render.pictures.sections import MOST_NODES, folded


def test_from_a_term_to_its_pages_and_to_the_change_that_made_it(app, tab, sound, name, changed):
    tab.goto(f"{app}/watches/{name}/terms")
    sound()
    tab.get_by_role("link", name="returns are not refunded").click()
    expect(tab.locator(".rows")).to_contain_text("Returns are not refunded within a month.")
    expect(tab.locator(".chart svg")).to_be_visible()
    sound()
    tab.get_by_role("link", name="Terms", exact=True).click()
    tab.get_by_role("link", name="Since when").first.click()
    sound()
    tab.locator(".dated", has_text="Returns").get_by_role("link").click()
    expect(tab).to_have_url(f"{app}/changes/{changed['/terms'].id}")
    expect(tab.get_by_role("button", name="Unread")).to_have_attribute("aria-pressed", "false")


def test_the_map_steps_through_the_dates_and_is_a_graph(app, tab, sound, tracker, cli, name, tmp_path):
    tracker.add(name, "https://site.test/")
    for day, cited in (("2024-01-01", "kettle"), ("2024-02-01", "pot")):
        pages = {"/": shop_page("Home", f'<p>We like the <a href="/shop/{cited}">{cited}</a>.'), "/terms": "Terms"}
        pages[f"/shop/{cited}"] = shop_page(HOSTILE if cited == "pot" else "Kettle", f"<p>{f'{cited} ' * 9}")
        tracker.snapshot(name, write_mirror(tmp_path / day, pages))
    tab.goto(f"{app}/watches/{name}/map")
    expect(tab.locator("#summary")).to_have_text("3 pages, 1 modified, 1 removed, 1 added")
    expect(tab.locator(".lines path")).to_have_count(2)
    sound()
    press(tab, "Earlier")
    expect(tab.locator("#summary")).to_have_text("3 pages")
    tab.get_by_role("link", name="Kettle").locator("circle").click()
    expect(tab.locator(".dated").last).to_contain_text("or earlier")

    graph = networkx.read_graphml(io.BytesIO(requests.get(f"{app}/api/watches/{name}/map?format=graphml").content))
    assert graph.nodes["https://site.test/shop/pot"]["change"] == "added"
    assert set(graph.edges) == set(tracker.site_map(name).graph().networkx().edges)
    assert list(networkx.parse_graphml(cli("table", name, 1, "--map")[1]).edges) == [
        ("https://site.test/", "https://site.test/shop/kettle")
    ]


def test_any_site_is_folded_to_fit_and_every_section_opens():
    names = [f"{kind}-{n}.html" for kind in ("sql", "app") for n in range(400)] + [f"deep/a/{n}" for n in range(300)]
    pending = [sorted(f"https://site.test/{name}" for name in ["", *names])]
    while pending:
        sections = folded(pages := pending.pop())
        assert 1 < len(sections) <= MOST_NODES
        assert sorted(url for one in sections for url in one.pages) == pages
        opened = [one for one in sections if one.pages[1:]]
        assert all(one.pages == [url for url in pages if url.startswith(one.prefix)] for one in opened)
        pending += [one.pages for one in opened]
