"""Score what is called major on the labelled terms and privacy pages. Needs no database.

About a third of all URLs, chosen by a hash of the URL, is scored apart: tune on the others, and look at these last.
"""

import argparse
import hashlib
import json
import tarfile
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from crawler.content.page import ContentRules, Page
from crawler.records import Response
from crawler.urls import Urls
from webdelta.changes.significance import whys
from webdelta.changes.word_diff import WordDiff

PAGES = Path(__file__).resolve().parents[2] / "shared" / "real-pages"
URLS = Urls()


def group_of(url):
    return "aside" if hashlib.sha256(url.encode()).digest()[0] % 3 == 0 else "tuning"


def read(url, body, with_regions=True):
    page = Page(url, Response(url, 200, body, "text/html"), URLS, ContentRules(), with_regions)
    return page.compared_title, page.compared_lines, page.regions if with_regions else page.compared_links


def major_parts(old, new):
    found = [f"title: {old[0]} -> {new[0]}"] if old[0] != new[0] else []
    word_diff = WordDiff(old[1], new[1])
    verdict = whys(word_diff, old[2], new[2])
    for edit, why in zip(word_diff.edits(), verdict.edits, strict=True):
        if not why:
            found.append(f"{edit.before[-30:]} [-{edit.deleted[:70]}-] [+{edit.inserted[:70]}+]")
    return found + [f"link: {target[:120]}" for target, why in verdict.links.items() if not why]


def versions(collection, groups, seconds):
    """By URL and date. Bodies that repeat are read once."""
    found, seen = defaultdict(dict), {}
    with tarfile.open(PAGES / f"{collection}.tar.xz", "r|xz") as archive:
        for member in archive:
            if not member.name.endswith(".html"):
                continue
            _, date, address = member.name.split("/", 2)
            if group_of(url := f"https://{address}") in groups:
                body = archive.extractfile(member).read()
                if (key := (url, hashlib.sha256(body).digest())) not in seen:
                    for with_regions in (False, True):
                        start = time.process_time()
                        seen[key] = read(url, body, with_regions)
                        seconds[with_regions] += time.process_time() - start
                found[url][date] = seen[key]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=["tuning", "aside"], help="tuning, aside, or both")
    parser.add_argument("--errors", action="store_true", help="list each wrong verdict")
    parser.add_argument("--collections", nargs="+", default=["dating", "demo"], help="dating, demo or genai-eu")
    arguments = parser.parse_args()
    total, major, seconds = Counter(), Counter(), Counter()
    for collection in arguments.collections:
        labels = json.loads((PAGES / f"{collection}.json").read_text())
        for url, by_date in versions(collection, arguments.groups, seconds).items():
            for before, date in pairwise(sorted(by_date)):
                if (label := labels[url].get(date)) in ("real", "quiet"):
                    parts = major_parts(by_date[before], by_date[date])
                    total[group_of(url), label] += 1
                    major[group_of(url), label] += bool(parts)
                    if arguments.errors and bool(parts) != (label == "real"):
                        print(label, url, date, *parts[:4], sep="\n    ")
    for group in arguments.groups:
        real, quiet = (f"{major[group, label]} of {total[group, label]}" for label in ("real", "quiet"))
        print(f"{group}: major are {real} real changes, and {quiet} quiet ones")
    print(f"reading took {seconds[False]:.1f} s of CPU without places, and {seconds[True]:.1f} s with them")


if __name__ == "__main__":
    main()
