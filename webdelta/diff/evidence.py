"""What the store knows of a changed page besides its two versions: its past, and the rest of its site."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from zlib import crc32

from crawler.content.extracted import Content, unpack
from crawler.urls import host_of
from graphstore import changes as stored
from graphstore import learnt, watches
from graphstore.database import Database
from graphstore.records import Change, Snapshot
from graphstore.tables import StoredTable
from webdelta.changes import repeats
from webdelta.changes.past import RECALLED, Past
from webdelta.changes.repeats import Repeats
from webdelta.diff.contents import Contents

SAMPLE = 8  # pages of a host
PAGES_AT_A_TIME = 100


def past_of(db: Database, watch: str, old: Snapshot, new: Snapshot, changes: Sequence[Change]) -> Past:
    """It is read in batches, as the pages are asked for in their order."""
    urls = [change.url for change in changes if change.change == "modified"]
    numbers = {url: number for number, url in enumerate(urls)}
    loaded: dict[str, list[Change]] = {}

    def changes_of(url: str) -> list[Change]:
        if url not in loaded and old.number > 1:
            batch = urls[numbers[url] :][:PAGES_AT_A_TIME]
            loaded.clear()
            loaded.update(stored.latest_of_pages(db, watch, batch, old.number, RECALLED))
        return loaded.get(url, [])

    return Past(old, new, cache(lambda: watches.snapshots(db, watch, 1, 1)[0].taken_at), changes_of)


class SiteSamples:
    """Reads a few pages of each host that is asked about: the watch's own, or else those of other watches."""

    def __init__(self, new: StoredTable, contents: Contents, pages: set[str], changes: Sequence[Change]) -> None:
        self._new = new
        self._contents = contents
        self._pages = pages
        self._changes = {change.url: change.change for change in changes}
        self._of_host = cache(self._sample)

    def repeats(self, url: str) -> Repeats:
        own = self._by_host[host_of(url)]
        if len(own) >= repeats.MIN_PAGES:
            return self._of_host(host_of(url))
        others = self._contents.keep(True, [one for one in own if one != url]) | self._of_other_watches(url)
        return repeats.on_host(list(others.values())) if len(others) >= len(own) else Repeats()

    def _sample(self, host: str) -> Repeats:
        """The same pages every time."""
        urls = sorted(self._by_host[host], key=lambda url: crc32(url.encode()))[:SAMPLE]
        new = self._contents.keep(True, urls)
        old = new | self._contents.keep(False, [url for url in urls if url in self._changes])
        return repeats.in_watch(list(old.values()), list(new.values()))

    def _of_other_watches(self, url: str) -> dict[str, Content]:
        found: dict[str, Content] = {}
        db, watch = self._new.db, self._new.watch
        for name, number, urls in learnt.pages_on_host(db, watch, host_of(url), SAMPLE):
            wanted = [one for one in urls if one != url and host_of(one) == host_of(url)][: SAMPLE - len(found)]
            packed = StoredTable(db, name, number).contents(wanted)
            found |= {one: content for one, data in packed.items() if (content := unpack(data))}
        return found

    @cached_property
    def _by_host(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for url in self._pages:
            if self._changes.get(url) != "added":
                found[host_of(url)].append(url)
        return found
