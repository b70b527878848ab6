"""Make the labelled edits of WCXB's pages, put banners into them, and score what is major. Needs no database.

It takes the sites that are set aside, or with `tuning` the others. The model of main content was trained on those.
"""

import re
import sys
from bisect import bisect_left
from collections import defaultdict
from itertools import cycle

import wcxb

from graphstore.records import Change
from webdelta.changes.build import Describer, Site
from webdelta.changes.pair import Pair

SENTENCES = [
    "Our offices stay shut until further notice",
    "Wegen eines Streiks fahren am Montag keine Busse.",
    "Приём документов приостановлен до пятницы",
    "台風のため明日は臨時休業いたします。",
    "تم تأجيل الامتحانات حتى إشعار آخر",
    "ปิดปรับปรุงระบบในวันเสาร์นี้",
]
BANNERS = {
    "an alert": (rb"<body[^>]*>", '<div role="alert">{}</div>'),
    "a plain block": (rb"<body[^>]*>", "<div>{}</div>"),
    "a paragraph in the header": (rb"<header[^>]*>", "<p>{}</p>"),
    "a paragraph in the footer": (rb"<footer[^>]*>", "<p>{}</p>"),
}


def judged(url, old, new):
    change = Change(url, new.title, "modified", "content", [])
    describer = Describer([change], Site("edits", {url}, {}))
    describer.add(change, Pair(url, old, new))
    describer.finish()
    return change


changes = defaultdict(list)
for page, sentence in zip(wcxb.pages(aside="tuning" not in sys.argv), cycle(SENTENCES)):
    body, url = page["body"], page["url"]
    edited = {edit["label"]: wcxb.edited(body, edit) for edit in page["edits"]}
    for kind, (start, markup) in BANNERS.items():
        if found := re.search(start, body):
            banner = markup.format(sentence).encode("ascii", "xmlcharrefreplace")
            edited[kind] = body[: found.end()] + banner + body[found.end() :]
    old = wcxb.read(url, body)
    for kind, markup in edited.items():
        new = wcxb.read(url, markup)
        if (new.title, new.lines) != (old.title, old.lines):  # or it is not shown
            changes[kind].append(judged(url, old, new))
for kind, found in sorted(changes.items()):
    major = sum(change.significance == "major" for change in found)
    print(f"{kind}: {major:,} of {len(found):,} are major ({major / len(found):.1%})")
template = sorted(change.importance for change in changes["template"])
above = sum(bisect_left(template, change.importance) for change in changes["main"])
print(f"a main edit outranks a template edit in {above / len(template) / len(changes['main']):.1%} of all pairs")
