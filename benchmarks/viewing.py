"""A report of 10,000 changed pages, and the web app on the PostgreSQL manual."""

import random
import time

from app import measure, served
from harness import bench
from playwright.sync_api import sync_playwright

from crawler.browser.renderer import chromium_path
from tests.support.site import page, write_mirror


def version(b, name):
    """100 folders of 100 pages, each of 300 words in 10 paragraphs, of which one is rewritten."""
    folders = {f"/f{f}/": [f"/f{f}/p{p}.html" for p in range(100)] for f in range(100)}
    pages = {"/": page("Start", links=list(folders))} | {
        path: page(path, links=links) for path, links in folders.items()
    }
    for path in (path for links in folders.values() for path in links):
        seeds = [f"{path} {n} {name if n == 4 else ''}" for n in range(10)]
        texts = (" ".join(f"w{word}" for word in random.Random(seed).choices(range(5000), k=30)) for seed in seeds)
        pages[path] = page(f"Page {path}", "</p><p>".join(texts), ["/"])
    return write_mirror(b.folder / name, pages)


def large_report(b):
    b.webdelta("add", "large", "site.test")
    for name in ("old", "new"):
        out = b.webdelta("snapshot", "large", "--from", version(b, name)).out
    assert "10,000 modified" in out, out
    file = b.folder / "report.html"
    b.report(
        "report of 10,000 changed pages: written in",
        b.webdelta("diff", "large", "--format", "html", "--output", file).seconds,
        "s",
        20,
    )
    b.report("  its size", file.stat().st_size / 1e6, "MB", 20)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path()) as browser:
        tab = browser.new_page()
        began = time.perf_counter()
        tab.goto(file.as_uri())
        tab.locator(".pages button").first.click()
        tab.locator(".detail ins").first.wait_for()
        b.report("  from opening it to a page's diff", time.perf_counter() - began, "s", 3)


def app(b):
    b.webdelta("add", "pg", "https://docs.test/")
    for number in ("15.18", "15.20"):
        b.webdelta("snapshot", "pg", "--from", b.site("postgresql", number), "--base-url", "https://docs.test/")
    pages = ["", "/edit", "/query", "/delta", "/versions?url=/limits.html", "/marked?url=/limits.html"]
    with served() as url:
        measure(b, url, ["/", *(f"/watches/pg{end}" for end in pages), "/api/watches/pg/view"])


with bench() as b:
    large_report(b)
    app(b)
