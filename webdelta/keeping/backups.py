"""Back up watches while they run, and restore them."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO

from cypher.errors import suggestion
from graphstore import ledger, transfer, watches
from graphstore.database import Database
from graphstore.errors import BusyError, NotFoundError
from graphstore.lease import Lease
from webdelta.files import replacing
from webdelta.keeping import backup_file
from webdelta.keeping.migration import migrate
from webdelta.progress import Progress
from webdelta_errors import WebdeltaError

log = logging.getLogger("webdelta")


def backup(db: Database, path: Path, names: Sequence[str], progress: Progress) -> list[str]:
    chosen = [watches.find(db, name) for name in dict.fromkeys(names)] or watches.all_watches(db)
    with replacing(path, private=True) as file:
        if not file.seekable():
            raise WebdeltaError(f"A backup goes to a file, and {path} is a pipe or a device.")
        backup_file.write_head(file)
        for done, watch in enumerate(chosen):
            progress("Backing up", done, len(chosen))
            _write_watch(db, file, watch.name)
        backup_file.write_end(file)
    ledger.record_backup(db, path.expanduser().absolute(), {watch.name: watch.published for watch in chosen})
    if typed := [watch.name for watch in chosen if "secret:" in watch.query]:
        log.warning("The backup lacks the secrets of %s. Copy `secrets` from the data folder too.", ", ".join(typed))
    return [watch.name for watch in chosen]


def restore(db: Database, path: Path, names: Sequence[str], replace: bool, progress: Progress) -> list[str]:
    """The whole file is read, and every name checked, before anything is written."""
    progress("Verifying", 0, None)
    held = list(dict.fromkeys(name for name, _ in backup_file.read(path)))
    for name in names:
        if name not in held:
            raise NotFoundError(f"{path} has no watch {name}.{suggestion(name, held)} It has {', '.join(held)}.")
    chosen = [name for name in held if name in names or not names]
    for name in chosen:
        transfer.check_free(db, name, replace)
    for name, items in groupby(backup_file.read(path), itemgetter(0)):
        if name in chosen:
            progress("Restoring", chosen.index(name), len(chosen))
            transfer.write(db, name, map(itemgetter(1), items), replace)
    migrate(db, progress)
    return chosen


def _write_watch(db: Database, file: IO[bytes], name: str) -> None:
    """If pruning keeps getting in the way, the last try holds the watch still."""
    start = file.tell()
    for last_try in (False, False, True):
        try:
            with _held(db, name) if last_try else nullcontext():
                backup_file.write_watch(file, name, transfer.read(db, name))
            return
        except BusyError:
            if last_try:
                raise
            file.seek(start)
            file.truncate()


@contextmanager
def _held(db: Database, name: str) -> Iterator[None]:
    with ExitStack() as stack:
        while True:
            try:
                stack.enter_context(Lease(db, name).held())
                break
            except BusyError:
                time.sleep(0.2)
        yield
