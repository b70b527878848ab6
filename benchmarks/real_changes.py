"""The real changes of the terms pages in `../shared/real-pages`, worked out with no database."""

import json
import tarfile

from harness import SHARED

from crawler.records import Response
from cypher.parser import parse
from graphstore.records import Change
from webdelta.changes.edits import judged_edits
from webdelta.changes.pair import Pair
from webdelta.watch.policy import QueryPolicy

PAGES = SHARED / "real-pages"


def real_changes(collection):
    """By URL and date."""
    labels = json.loads((PAGES / f"{collection}.json").read_text())
    with tarfile.open(PAGES / f"{collection}.tar.xz") as archive:
        captures = {one.name: archive.extractfile(one).read() for one in archive if one.isfile()}
    for url, dates in labels.items():
        policy, path = QueryPolicy(parse(f'a[url] EQUALS "{url}"')), url.partition("://")[2]
        own = {name.split("/")[1]: body for name, body in captures.items() if name.endswith(f"/{path}")}
        for date in (date for date, label in dates.items() if label == "real"):
            bodies = own[max(earlier for earlier in own if earlier < date)], own[date]
            old, new = (policy.content(url, Response(url, 200, body, "text/html; charset=utf-8")) for body in bodies)
            edits, links, _ = judged_edits(Pair(url, old, new))
            change = Change(url, new.title, "modified", "content", [], edits=edits, links=links, cut=False)
            change.id = f"{url} {date}"
            yield (url, date), change
