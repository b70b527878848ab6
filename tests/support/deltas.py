"""A delta's records from two dictionaries of markup, with no database. Changed pages are found by brute force."""

from copy import deepcopy

from crawler.content.extracted import Content
from crawler.records import Response
from cypher.parser import parse
from cypher.rewrite import edited
from graphstore.records import Change
from tests.support.site import Reply
from webdelta.changes.build import Describer, Site
from webdelta.changes.pair import Pair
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

    def __init__(self, old, new, query=QUERY, again=None, spots=None, mattered=(), **settings):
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
        describer = Describer(list(self.pages.values()), self.site)
        for path, change in self.pages.items():
            describer.add(change, self.pairs[path])
        self.shared = describer.finish()

    @property
    def whys(self):
        """By path: `major`, or why it is not."""
        return {path: " ".join(change.why) or "major" for path, change in self.pages.items()}
