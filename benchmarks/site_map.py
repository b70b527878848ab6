"""How long the map of the OpenJDK API takes to open in Chromium, with the changes between two releases."""

import time
from statistics import median

from app import served
from harness import bench
from playwright.sync_api import sync_playwright

from crawler.browser.renderer import chromium_path

BASE = "https://docs.test/"


def opening(browser, url):
    """Seconds until its lines are drawn, in a tab that has nothing cached."""
    with browser.new_context() as context:
        tab, began = context.new_page(), time.perf_counter()
        tab.goto(url)
        tab.locator(".lines path").first.wait_for(state="attached")
        return time.perf_counter() - began, tab.locator("#summary").inner_text()


with bench() as b:
    b.webdelta("add", "jdk", BASE)
    for release in ("17.0.19", "17.0.21"):
        b.webdelta("snapshot", "jdk", "--from", b.site("openjdk", release), "--base-url", BASE)
    with (
        served() as app,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium_path()) as browser,
    ):
        (first, summary), *later = (opening(browser, f"{app}/watches/jdk/map") for _ in range(4))
    b.report(f"the map of {summary}: the first time", first, "s", 3)
    b.report("  the median of three more", median(seconds for seconds, _ in later), "s", 3)
