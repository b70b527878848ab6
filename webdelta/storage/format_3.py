"""The migration to storage format 3: statuses get a kind, links lose the lists that say nothing, labels have one rule.

Bodies stay as they are, each compressed alone. A page's current version gets its extracted content from the next crawl.
"""

from cypher.statements import statement
from graphstore import labels, watches
from graphstore.batches import batches
from graphstore.database import Run
from graphstore.lease import Lease
from webdelta.progress import Progress
from webdelta.storage.status_kinds import kind_of

PAGES_AT_A_TIME = 200


def migrate(lease: Lease, progress: Progress) -> None:
    db, watch = lease.db, lease.watch
    statuses = db.rows(statement("format_3.statuses"), watch=watch)
    lease.write_rows("format_3.set_kinds", [[id, kind_of(*said)] for id, *said in statuses])
    pages = list(db.rows(statement("format_3.pages"), watch=watch))
    for done, batch in enumerate(batches(pages, PAGES_AT_A_TIME)):
        progress(f"Upgrading {watch}", done * PAGES_AT_A_TIME, len(pages))
        lease.write_rows("format_3.shorten_links", batch)
    newest = watches.find(db, watch).published

    def relabel(run: Run) -> None:
        run(statement("format_3.scheduled"), first=newest - labels.NUMBERED + 1)
        labels.reset(lease, run, newest, until_now=newest)

    lease.write(relabel)
