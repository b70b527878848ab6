"""Seeded mutations of real pages, until 1,000 have changed the text that Chromium shows. Which does webdelta miss?

Chromium runs no script and applies no style sheet, so what it shows comes from the markup alone.
"""

import random
import re
import sys
import tarfile
from collections import Counter

from harness import SHARED
from playwright.sync_api import sync_playwright

from crawler.browser.renderer import chromium_path
from crawler.records import Response
from cypher.parser import parse
from webdelta.watch.policy import QueryPolicy

WANTED = 1000
URL = "https://site.test/page"
ARCHIVES = (
    "sites/npm-11.6.2",
    "sites/postgresql-15.20",
    "sites/openjdk-17.0.21",
    "real-pages/dating",
    "real-pages/demo",
)
GUIDE = QueryPolicy(parse(f'a[url] EQUALS "{URL}"'))
SHOWN = """() => {
  for (const sheet of document.styleSheets) sheet.disabled = true;
  const roots = [...document.querySelectorAll("*")].flatMap((one) => [...(one.shadowRoot?.children ?? [])]);
  return [document.title, ...[document.body, ...roots].map((one) => one.innerText)].join(" ");
}"""
WRAPPERS = """
    <b>{}</b> | <button>{}</button> | <select><option>{}</select> | <svg><text>{}</text></svg>
    | <math><mi>{}</mi></math>
    | <ruby>a<rt>{}</rt></ruby> | <details><summary>{}</summary></details> | <details open>{}</details> | <xmp>{}</xmp>
    | <dialog open>{}</dialog> | <noscript>{}</noscript> | <object>{}</object> | <table>{}<tr></table> | <x-y>{}</x-y>
    | <span aria-hidden=true>{}</span> | <span hidden style="display:inline">{}</span> | <canvas>{}</canvas>
    | <span style="visibility:hidden"><i style="visibility:visible">{}</i></span> | <label>{}</label> | <del>{}</del>
    | <span><template shadowrootmode=open><p>{}</p></template></span>
    | <span style="display:none;display:block">{}</span>
    | <span style="float:none">{}</span> | <marquee>{}</marquee> | <time>{}</time> | <slot>{}</slot> | <nav>{}</nav>
"""
WORD = r"(?<=[> ])[^\W\d_]{3,}(?=[^<>]*<)"
START = r"<(?:p|div|span|li|td|tr|a|h[1-4]|section|ul|dd|code|pre)(?=[ >])"
ELEMENT = r"<(p|li|td|a|h[1-4]|b|code|span)\b[^<>]*>[^<>]+</\1>"
KINDS = {
    "another word": (WORD, lambda found, rng: "zebra"),
    "a word less": (WORD, lambda found, rng: ""),
    "capitals": (WORD, lambda found, rng: found.swapcase()),
    "an accent": (WORD, lambda found, rng: f"{found}\u0301"),
    "a word split": (WORD, lambda found, rng: found[0] + rng.choice([" ", "<br>", "&nbsp;"]) + found[1:]),
    "a digit": (r"\d(?=[^<>]*<)", lambda found, rng: str((int(found) + 1) % 10)),
    "punctuation": (r"[.,;](?=[^<>]*<)", lambda found, rng: rng.choice("!?-")),
    "text in an element": (WORD, lambda found, rng: f"{found} {rng.choice(WRAPPERS.split('|')).format('zebra')}"),
    "an element less": (
        ELEMENT,
        lambda found, rng: rng.choice(["", f"<!--{found}-->", f"<template>{found}</template>"]),
    ),
    "an element twice": (ELEMENT, lambda found, rng: found * 2),
    "hidden": (START, lambda found, rng: f"{found} hidden"),
    "hidden by style": (
        START,
        lambda found, rng: f'{found} style="{rng.choice(["display:none", "visibility:hidden"])}"',
    ),
    "uncovered": (r"\shidden(?=[\s=>])|display:\s*none", lambda found, rng: " shown"),
}


def real_pages(rng):
    for name in ARCHIVES:
        with tarfile.open(SHARED / f"{name}.tar.xz") as archive:
            files = [one for one in archive if one.name.endswith(".html") and 1000 < one.size < 200_000]
            for file in sorted(rng.sample(files, 25), key=lambda one: one.offset):
                yield archive.extractfile(file).read().decode(errors="replace")


def identity(markup):
    return GUIDE.read(URL, Response(URL, 200, markup.encode(), "text/html; charset=utf-8")).identity


def shown(tab, markup):
    tab.set_content(markup, wait_until="domcontentloaded")
    return " ".join(tab.evaluate(SHOWN).split())


rng, counted, missed = random.Random(16), Counter(), Counter()
with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path()) as browser:
    tab = browser.new_page(java_script_enabled=False)
    tab.route("**/*", lambda route: route.abort())
    # Without what Chromium would only wait for, or leave the page for.
    pages = [re.sub(r"(?is)<link\b[^>]*>|<meta[^>]*refresh[^>]*>|<img\b[^>]*>", "", one) for one in real_pages(rng)]
    before = {markup: (shown(tab, markup), identity(markup)) for markup in pages}
    while counted.total() < WANTED:
        markup, (kind, (pattern, mutate)) = rng.choice(pages), rng.choice(list(KINDS.items()))
        if places := list(re.finditer(pattern, markup)):
            place = rng.choice(places)
            mutant = markup[: place.start()] + (new := mutate(place[0], rng)) + markup[place.end() :]
            if shown(tab, mutant) != before[markup][0]:
                counted[kind] += 1
                if identity(mutant) == before[markup][1]:
                    missed[kind] += 1
                    print(
                        f"missed: {markup[place.start() - 80 : place.start()]!r} {new!r} {markup[place.end() :][:80]!r}"
                    )
for kind, count in counted.items():
    print(f"{kind:<20}{missed[kind]} missed of {count}")
print(f"{missed.total()} missed of {counted.total()}, on {len(pages)} pages")
sys.exit(bool(missed))
