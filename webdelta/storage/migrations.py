"""Bring stored data up to this release's format, in numbered steps that can each be cut short and run again.

Each step is the `migrate` of a module that is named for the format that it leads to. It is imported when needed.
"""

import logging
import time
from contextlib import suppress
from importlib import import_module

from graphstore import backup, cleanup, schema
from graphstore.database import Database
from graphstore.errors import BusyError, NotFoundError
from graphstore.lease import Lease
from webdelta.progress import Progress

log = logging.getLogger("webdelta")


def migrate(db: Database, progress: Progress) -> None:
    """Each watch is upgraded under its lease, so two processes share the work and never do the same.

    A restore that was cut short in its last steps is finished first.
    """
    while swaps := backup.unfinished(db):
        progress("Finishing a restore", 0, None)
        with suppress(BusyError, NotFoundError), Lease(db, swaps[0]).held() as lease:
            backup.finish(lease)
            continue
        time.sleep(0.5)
    told = False
    while behind := schema.behind(db):
        if not told:
            log.info("Upgrading %d watch(es) to storage format %d. It can be interrupted.", len(behind), schema.VERSION)
            told = True
        for watch in behind:
            with suppress(BusyError, NotFoundError), Lease(db, watch).held() as lease:
                cleanup.recover(lease, progress)
                for number in range(schema.format_of(db, watch) + 1, schema.VERSION + 1):
                    import_module(f"webdelta.storage.format_{number}").migrate(lease, progress)
                    lease.set(format=number)
        if schema.behind(db):
            time.sleep(0.5)
    schema.all_migrated(db)
