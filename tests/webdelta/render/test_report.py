"""The report, in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.site import page, write_mirror

HOSTILE = '</script><img src="http://outside.test/x" onerror=alert(1)><!--'

# The pairs of labels in the graph whose boxes overlap.
OVERLAPS = """() => {
  const boxes = [...document.querySelectorAll('.graph text')].filter((t) => t.textContent)
    .map((t) => [t.textContent, t.getBoundingClientRect()]);
  const across = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]) > 3;
  return boxes.flatMap(([text, a], i) => boxes.slice(0, i)
    .filter(([, b]) => across(a, b, 'left', 'right') && across(a, b, 'top', 'bottom')).map(([other]) => [text, other]));
}"""


@pytest.fixture
def report(cli, tab, tmp_path):
    def open_report(*arguments):
        assert cli("diff", *arguments, "--format", "html", "--output", tmp_path / "report.html")[0] == 0
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    return open_report


def node(tab, label):
    return tab.locator(".graph").get_by_role("button", name=label, exact=True)


@pytest.mark.usefixtures("drugs")
def test_the_drug_report_and_a_click_on_a_page(report):
    tab = report("drugs")
    expect(tab.locator(".count")).to_have_text(["+13 added", "−11 removed", "~9 modified", "→1 moved"])
    kinds = ("added", "removed", "modified", "moved", "unchanged")
    assert [tab.locator(f".node.{kind}").count() for kind in kinds] == [12, 10, 9, 2, 1]
    assert tab.evaluate(OVERLAPS) == []
    node(tab, "modified: Cancer Drug List").click()
    expect(tab.locator(".detail .route li")).to_have_text(["Panacea", "Cancer Drug List"])
    expect(tab.locator(".detail del, .detail ins")).to_have_text(["Cancer.", "Cancer, newly reviewed."])
    expect(tab.locator(".detail")).to_contain_text("modified (content)")


@pytest.mark.usefixtures("drugs")
def test_sides_tuples_search_and_filters(report):
    tab = report("drugs")
    listed = tab.locator(".pages li")
    for side, count, label in (
        ("Old", 20, "Heart Disease"),
        ("New", 22, "Heart Disorder"),
        ("Both", 33, "Heart Disease → Heart Disorder"),
    ):
        tab.get_by_role("button", name=side, exact=True).click()
        expect(listed).to_have_count(count)
        assert label in tab.locator(".label title").all_text_contents()
    tab.get_by_role("button", name="Delta+ 4").click()
    expect(node(tab, "added: Uses of Niacin")).to_contain_text("bound to k")
    tab.get_by_role("button", name="Delta-M 5").click()
    for _ in range(4):
        tab.get_by_role("button", name="Next").click()
    expect(tab.get_by_role("status")).to_have_text("Tuple 5 of 5")
    expect(node(tab, "removed: Clinical notes on Caverject")).to_be_visible()
    tab.get_by_role("button", name="Graph").click()
    tab.get_by_label("Variable").select_option("b")
    expect(listed).to_have_count(5)
    tab.locator(".count.removed").click()
    tab.get_by_label("Search pages").fill("PARK")
    expect(listed).to_have_text(["+Parkinson’s Disease Drug ListDrugs given for Parkinson’s Disease. Tolcaponeadded"])
    expect(tab.locator(".node")).to_have_count(2)


@pytest.mark.usefixtures("drugs")
def test_by_keyboard_on_a_phone_in_the_dark(report):
    tab = report("drugs")
    light = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    tab.set_viewport_size({"width": 380, "height": 700})
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") != light
    assert tab.evaluate("document.documentElement.scrollWidth") <= 380
    node(tab, "added: Viagra").press("Enter")
    expect(tab.locator(".detail h2")).to_be_in_viewport()
    tab.keyboard.press("Escape")
    expect(tab.locator(".detail")).to_be_hidden()
    expect(node(tab, "added: Viagra")).to_be_focused()


def test_a_large_delta_folds_by_folder_and_by_site_wide_edit(report, site, watch, tmp_path):
    paths = [f"/{folder}/{n}" for folder in ("news", "shop", "legal") for n in range(30)]
    watch.edit()
    for year in (2025, 2026):
        pages = {path: page(path, f"(c) {year} {'' if 'legal' in path else f'word{year}{path}'}") for path in paths}
        watch.run(write_mirror(tmp_path / str(year), pages | {"/": page("Start", links=paths)}, site.host))
    tab = report(watch.name)
    expect(tab.locator(".node.fold title")).to_have_text(
        [f"{site.host}/news/", f"{site.host}/shop/", "only 2025 → 2026"]
    )
    tab.locator(".node.fold", has_text="/shop/").click()
    expect(tab.locator(".node.modified")).to_have_count(30)
    expect(tab.locator(".graph :focus")).to_contain_text("/shop/")
    assert tab.evaluate(OVERLAPS) == []


def test_a_long_edit_unfolds_is_searched_and_leaves_no_scroll_behind(report, site, watch):
    site.pages |= {"/": page("Start", links=["/a", "/b"]), "/a": page("A"), "/b": page("B")}
    watch.start()
    for letter in "ab":
        site.pages[f"/{letter}"] = page(letter.upper(), " ".join(f"{letter}word{n}" for n in range(1500)))
    watch.run()
    tab = report(watch.name)
    tab.set_viewport_size({"width": 1280, "height": 400})
    panel = tab.locator(".detail")
    node(tab, "modified: A").click()
    expect(panel).not_to_contain_text("aword1499")
    panel.get_by_role("button", name="more characters").click()
    expect(panel.locator(".edit:focus")).to_contain_text("aword1499")
    assert panel.evaluate("(panel) => (panel.scrollTo(0, 200), panel.scrollTop)") == 200
    tab.locator(".pages").get_by_role("button", name="bword0").click()
    assert panel.evaluate("(panel) => panel.scrollTop") == 0
    tab.get_by_label("Search pages").fill("aword1499")
    expect(tab.locator(".pages li")).to_have_count(1)


def test_hostile_text_stays_text_and_an_empty_delta_says_what_to_do(report, site, watch):
    site.pages["/"] = page("Start", links=["/slow"])
    watch.start()
    expect(report(watch.name).locator(".empty")).to_contain_text("same snapshot")
    watch.run()
    expect(report(watch.name).locator(".empty")).to_contain_text(f"webdelta snapshot {watch.name}")
    site.pages |= {
        "/": page(HOSTILE, links=[("/a", HOSTILE), ("mailto:a@b.test", "mail"), "/down"]),
        "/a": page("A"),
        "/down": 500,
    }
    watch.run()
    tab = report(watch.name)
    expect(tab.locator(".node.unknown")).to_have_count(1)
    node(tab, f"modified: {HOSTILE}").click()
    expect(tab.locator(".detail h2")).to_have_text(f"~{HOSTILE}")
    assert tab.locator("img").count() == 0
    expect(tab.locator(".detail")).to_contain_text("mailto:a@b.test")
    addresses = [link.get_attribute("href") for link in tab.locator("a").all()]
    assert {address.startswith(site.url) for address in addresses} == {True}
