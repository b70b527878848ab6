"""A delta's records from two dictionaries of markup, with no database. Changed pages are found by brute force."""

from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from crawler.content.extracted import Content
from crawler.records import Response
from cypher.parser import parse
from cypher.rewrite import edited
from graphstore.records import Change, Snapshot
from tests.support.site import Reply
from webdelta.changes.build import Describer, Site
from webdelta.changes.pair import Pair
from webdelta.changes.past import RECALLED, Past
from webdelta.watch.policy import QueryPolicy

SITE = "https://site.test"
QUERY = parse('a[url] EQUALS "site.test"\na<-{0,1}>p')


def content(path, answer, query=QUERY):
    if answer is None:
        return Content()
    answer = answer if isinstance(answer, Reply) else Reply(answer)
    body = answer.body.encode() if isinstance(answer.body, str) else answer.body
    response = Response(SITE + path, 200, body, answer.type)
    return QueryPolicy(query).content(SITE + path, response)


class Described:
    """`pages` by path, and `shared`. `again` is what the site answers when it is asked once more."""

    def __init__(self, old, new, query=QUERY, again=None, spots=None, mattered=(), past=None, lessons=(), **settings):
        query = edited(query, {name: [value] for name, value in settings.items()}, ()) if settings else query
        self.pairs, self.pages, self.asked = {}, {}, []
        for path in sorted(old.keys() | new.keys()):
            pair = Pair(SITE + path, content(path, old.get(path), query), content(path, new.get(path), query))
            kind = "added" if path not in old else "removed" if path not in new else "modified"
            if (
                len(
                    {
                        (c.title, " ".join(line.text for line in c.lines), frozenset(c.links))
                        for c in (pair.old, pair.new)
                    }
                )
                > 1
            ):
                self.pairs[path], self.pages[path] = pair, Change(pair.url, pair.new.title, kind, "content", ["p"])

        def ask_again(change, known):
            self.asked.append(path := change.url.removeprefix(SITE))
            return content(path, again[path], query)

        self.site = Site("w", {SITE + path for path in new}, {}, spots=deepcopy(spots or {}), mattered=lambda: mattered)
        self.site.ask_again = ask_again if again else None
        self.site.past, self.site.lessons = past, lessons
        describer = Describer(list(self.pages.values()), self.site)
        for path, change in self.pages.items():
            describer.add(change, self.pairs[path])
        self.shared = describer.finish()

    @property
    def whys(self):
        """By path: `major`, or why it is not."""
        return {path: " ".join(change.why) or "major" for path, change in self.pages.items()}


def one_after_another(versions, first=datetime(2026, 3, 2, 9, tzinfo=UTC), step=timedelta(days=1), **options):
    """The changes of one page that is captured once in each of these versions, with None where it is the same."""
    taken = [Snapshot(n + 1, first + n * step, 1, "again" in options) for n in range(len(versions))]
    changes = []
    for (old, new), (before, now) in zip(pairwise(versions), pairwise(taken), strict=True):
        earlier = [change for change in reversed(changes) if change][:RECALLED]
        past = Past(before, now, lambda: first, lambda url, earlier=earlier: earlier)
        change = Described({"/": old}, {"/": new}, past=past, **options).pages.get("/")
        changes.append(change and replace(change, snapshot=now.number, taken_at=now.taken_at))
    return changes
