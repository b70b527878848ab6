"""Import real pages with no rule, as a user would. Score what is called major, and follow the largest changes.

Those must be found by a word near their end, and reach a webhook.
"""

import hashlib
import json
import tarfile
from collections import Counter

from harness import SHARED, SITES, bench

from tests.support.inbox import Hook
from webdelta import Tracker

PAGES = SHARED / "real-pages"
LARGEST = 5  # changes of each watch


def imported(b, hook, name, folders, *flags):
    b.webdelta("edit", name, "--notify", hook.destination)
    b.webdelta("snapshot", name, "--each", "--from", *folders, *flags)
    taken = json.loads(b.webdelta("log", name, "--format", "json").out)["snapshots"]
    b.report(f"{name}: snapshots", len(taken), "", least=len(folders))
    told = {change["id"] for notice in hook.told() for change in notice["changes"]}
    with Tracker() as tracker:
        changes = list(tracker.changes(name, significance="major"))
        modified = (change for change in changes if change.change == "modified")
        largest = sorted(modified, key=lambda change: change.changed_words)[-LARGEST:]
        found = 0
        for change in largest:
            last = tracker.show(name, change.url, change.snapshot - 1, change.snapshot).edits[-1]
            word = max((last.inserted or last.deleted).split()[-20:], key=len)[:200]
            entries = tracker.inbox("all", watches=[name], search=word, limit=1000)
            found += change.id in {entry.change.id for entry in entries}
    words = f"{name}: of its {LARGEST} largest changes, of up to {largest[-1].changed_words:,} words,"
    b.report(f"{words} found by their end", found, "", least=LARGEST)
    b.report(f"{words} told to a webhook", sum(change.id in told for change in largest), "", least=LARGEST)
    return changes


def is_aside(collection, url):
    """Nothing is tuned on these pages."""
    return collection == "genai-eu" and hashlib.sha256(url.encode()).digest()[0] % 3 == 0


def score(b, hook):
    total, major, alerting = Counter(), Counter(), 0
    for name in ("dating", "demo", "genai-eu"):
        with tarfile.open(PAGES / f"{name}.tar.xz") as archive:
            archive.extractall(b.folder, filter="data")
        b.webdelta("add", name, PAGES / f"{name}.txt", "--depth", 0)
        changes = imported(b, hook, name, sorted((b.folder / name).iterdir()))
        called = {(change.url, f"{change.taken_at:%Y-%m-%d}") for change in changes}
        for url, labels in json.loads((PAGES / f"{name}.json").read_text()).items():
            for date, label in labels.items():
                for key in (label, f"{label} aside") if is_aside(name, url) else (label,):
                    total[key] += 1
                    major[key] += (url, date) in called
                if label == "real" and (url, date) not in called:
                    print(f"  missed: {url} {date}")
        taken = json.loads(b.webdelta("log", name, "--format", "json").out)["snapshots"]
        alerting += sum(snapshot["major_site_wide"] for snapshot in taken)
    b.report(f"real changes called major, of {total['real']}", major["real"], "", least=total["real"])
    b.report(f"quiet captures called major, of {total['quiet']:,}", major["quiet"], "", limit=23)
    b.report("major site-wide edits besides", alerting, "")
    for key in ("real aside", "quiet aside"):
        b.report(f"{key}: called major, of {total[key]}", major[key], "")


def ranks_in_last_release(b, name, pages):
    listed = [page["url"] for page in json.loads(b.webdelta("diff", name, "--format", "json").out)["pages"]]
    for page in pages:
        rank = next(rank for rank, url in enumerate(listed, 1) if f"/{page}" in url)
        b.report(f"{name}: the rank of {page}, of {len(listed)}", rank, "", limit=16)


with bench() as b, Hook() as hook:
    score(b, hook)
    with tarfile.open(SITES / "wcag.tar.xz") as archive:
        archive.extractall(b.folder, filter="data")
    for part in ("understanding", "techniques"):
        b.webdelta("add", part, f"https://wcag.example/{part}/")
        dates = sorted(folder.parent for folder in b.folder.glob(f"wcag/*/{part}"))
        imported(b, hook, part, dates, "--base-url", "https://wcag.example/")
    ranks_in_last_release(b, "techniques", ["C41", "C42"])
