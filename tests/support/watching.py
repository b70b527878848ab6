"""One watch of one test site, with answers in paths rather than URLs."""

import json


class Watching:
    def __init__(self, tracker, name, site):
        self.tracker = tracker
        self.name = name
        self.site = site
        self.delta = None

    def start(self, path="/", query=None, **settings):
        """Add the watch and take its first snapshot. `query` goes on from the start variable `a`."""
        self.edit(path, query, **settings)
        return self.tracker.snapshot(self.name)

    def edit(self, path="/", query=None, **settings):
        url = self.site.url + path
        self.tracker.add(self.name, f'a[url] EQUALS "{url}"\n{query}' if query else url, replace=True, **settings)

    def run(self, *source, **options):
        """Take a snapshot, and give what it reports: {path: "added new"}, {path: "unknown"} and so on."""
        taken = self.tracker.snapshot(self.name, *source, **options)
        found = self.diff()
        counts = [
            sum(page.change == change for page in self.delta.pages) for change in ("added", "removed", "modified")
        ]
        assert [taken.added, taken.removed, taken.modified] == counts
        return found

    def order(self, *, once=False, only_notices=False):
        """The argument with which a worker starts this watch's job."""
        order = {"home": str(self.tracker.server.home), "name": self.name, "ahead": 0, "crash": ""}
        return json.dumps(order | {"once": once, "only_notices": only_notices})

    def diff(self, *snapshots, **rules):
        self.delta = self.tracker.diff(self.name, *snapshots, **rules)
        found = {self.path(page.url): "unknown" for page in self.delta.unknown}
        return found | {self.path(page.url): f"{page.change} {page.reason}" for page in self.delta.pages}

    def pages(self, snapshot=None):
        return sorted({self.path(url) for one in self.tracker.table(self.name, snapshot) for url in one.pages})

    def bound(self, variable):
        tuples = self.tracker.table(self.name)
        return sorted({self.path(one.bindings[variable]) for one in tuples if variable in one.bindings})

    def reasons(self):
        return {self.path(page.url): page.reason for page in self.tracker.diff(self.name).unknown}

    def moves(self):
        return {self.path(page.url): self.path(page.moved_to) for page in self.delta.pages if page.moved_to}

    def path(self, url):
        return url.removeprefix(self.site.url)
