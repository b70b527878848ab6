"""What a watch's pages list in one snapshot."""

from collections.abc import Iterator

from graphstore import items as stored
from graphstore.database import Database
from graphstore.matching.graph import StoredGraph
from graphstore.records import Item, Snapshot
from graphstore.tables import StoredTable
from webdelta.diff.contents import contents_of
from webdelta.diff.replay import TableLoader
from webdelta.watch.policy import QueryPolicy


def items_at(db: Database, watch: str, policy: QueryPolicy, snapshot: Snapshot) -> Iterator[Item]:
    """Each once, in the order of its list, and those of the start pages first.

    They are read from the pages' content, which has that order. Under the rules of today, it may list more than it did.
    """
    side = StoredTable(db, watch, snapshot.number)
    pages = set(side.relevant())
    if not TableLoader(db, watch, policy, snapshot.live).edited(snapshot):
        pages &= set(stored.listing_pages(db, watch, snapshot.number))
    found = {url: (page.title, page.listing) for url, page in contents_of(side, policy, pages) if page.listing.items}
    starts = {url for _, url in StoredGraph(db, watch, snapshot.number).starts} & found.keys()
    own = {found[url][1].name for url in starts}
    # A filter of a start page's list, such as its closed issues, has the same path and title.
    filtered = {(url.partition("?")[0], found[url][0]) for url in starts}

    def place(url: str) -> tuple[bool, str, bool, int, str]:
        listing = found[url][1]
        return listing.name not in own, listing.name, listing.is_later, len(url), url

    seen = set()
    for url in sorted(found, key=place):
        title, listing = found[url]
        if listing.name in own or (url.partition("?")[0], title) not in filtered:
            for record in listing.items:
                if (identity := (record.key, "" if record.url else listing.name)) not in seen:
                    seen.add(identity)
                    yield Item(record.key, record.title, record.url, record.fields, url)
