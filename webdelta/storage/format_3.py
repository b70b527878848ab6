"""The migration to storage format 3: statuses get a kind, links lose the lists that say nothing, labels have one rule,
versions and links get dates, changes get an importance and the text that search now looks in, and the watch keeps `all`
as its default for `alert`.

Bodies stay as they are, each compressed alone. A page's current version gets its extracted content from the next crawl.
"""

from functools import partial

from cypher.statements import statement
from graphstore import dates, labels, watches
from graphstore.batches import batches
from graphstore.changes import History, properties
from graphstore.database import Run
from graphstore.inbox_fields import folded, places_of, search_properties, search_text
from graphstore.lease import Lease
from graphstore.records import Snapshot
from webdelta.changes.importance import rank, weighed, weighed_link
from webdelta.progress import Progress
from webdelta.storage.status_kinds import kind_of

PAGES_AT_A_TIME = 200
_RANKED = ("importance", "signals", "detail")


def migrate(lease: Lease, progress: Progress) -> None:
    db, watch = lease.db, lease.watch
    statuses = db.rows(statement("format_3.statuses"), watch=watch)
    lease.write_rows("format_3.set", [[id, {"kind": kind_of(*said)}] for id, *said in statuses])
    pages = list(db.rows(statement("format_3.pages"), watch=watch))
    for done, batch in enumerate(batches(pages, PAGES_AT_A_TIME)):
        progress(f"Upgrading {watch}", done * PAGES_AT_A_TIME, len(pages))
        lease.write_rows("format_3.shorten_links", batch)
    dates.set_all(lease, partial(progress, f"Dating the links of {watch}"))
    lease.set(default_alert="all")
    for snapshot in watches.snapshots(db, watch):
        if snapshot.added or snapshot.removed or snapshot.modified:
            _rank_changes(lease, snapshot)
    newest = watches.find(db, watch).published

    def relabel(run: Run) -> None:
        run(statement("format_3.scheduled"), first=newest - labels.NUMBERED + 1)
        labels.reset(lease, run, newest, until_now=newest)

    lease.write(relabel)


def _rank_changes(lease: Lease, snapshot: Snapshot) -> None:
    """By the words of their edits alone."""
    changes = list(History(lease.db, lease.watch, [snapshot]).changes())
    for change in changes:
        change.edits, change.links = list(map(weighed, change.edits)), list(map(weighed_link, change.links))
        rank(change)
    ids = dict(lease.db.rows(statement("changes.nodes"), watch=lease.watch, n=snapshot.number))
    places = places_of(sorted(changes, key=lambda change: change.url))
    searched = dict(lease.db.rows(statement("format_3.searched"), watch=lease.watch, n=snapshot.number))
    texts = {
        c.url: search_text(c) + (f"\n{folded(searched[c.url])}" if c.cut else "") for c in changes if c.url in searched
    }
    words = {url: search_properties(text) for url, text in texts.items()}
    ranked = ((c.url, {name: properties(c)[name] for name in _RANKED} | words.get(c.url, {})) for c in changes)
    lease.write_rows("format_3.set", ([ids[url], found | {"place": places.get(url)}] for url, found in ranked))
