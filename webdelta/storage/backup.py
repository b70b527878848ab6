"""Back up watches while they run, and restore them."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO

from cypher.errors import suggestion
from graphstore import backup as stored
from graphstore import ledger, watches
from graphstore.backup import Node
from graphstore.database import Database
from graphstore.errors import BusyError, NotFoundError
from graphstore.lease import Lease
from webdelta.files import replacing
from webdelta.progress import Progress
from webdelta.storage import backup_file, backup_trouble, data_folder, receipts
from webdelta.storage.migrations import migrate
from webdelta_errors import WebdeltaError

log = logging.getLogger("webdelta")


def backup(
    db: Database, home: Path, path: Path, names: Sequence[str], progress: Progress, with_secrets: bool = False
) -> list[str]:
    chosen = [watches.find(db, name) for name in dict.fromkeys(names)] or watches.all_watches(db)
    written = {}
    with replacing(path, private=True) as file:
        if not file.seekable():
            raise WebdeltaError(f"A backup goes to a file, and {path} is a pipe or a device.")
        backup_file.write_head(file, data_folder.gather(home, chosen, with_secrets))
        for done, watch in enumerate(chosen):
            tell = partial(progress, "Backing up", done, len(chosen))
            tell()
            try:
                _write_watch(db, file, watch.name, tell)
                written[watch.name] = watch.published
            except NotFoundError:
                # One that was removed meanwhile must not cost the others their backup.
                if names:
                    raise
        backup_file.write_end(file)
    ledger.record_backup(db, path.expanduser().absolute(), written)
    if not names:
        backup_trouble.clear(db)
    return list(written)


def restore(db: Database, home: Path, path: Path, names: Sequence[str], replace: bool, progress: Progress) -> list[str]:
    """The whole file is read, and every name checked, before anything is written."""
    progress("Verifying", 0, None)
    held = {name: _about_notices(items) for name, items in groupby(backup_file.read(path), itemgetter(0))}
    for name in names:
        if name not in held:
            raise NotFoundError(f"{path} has no watch {name}.{suggestion(name, held)} It has {', '.join(held)}.")
    chosen = [name for name in held if name in names or not names]
    for name in chosen:
        stored.check_free(db, name, replace)
    stamps = {node.properties.get("stamp", "") for nodes in held.values() for node in nodes if "Notice" in node.labels}
    delivered = receipts.among(home, stamps - {""})
    brought = backup_file.read_belongings(path)
    data_folder.bring_in(home, brought)
    for name, items in groupby(backup_file.read(path), itemgetter(0)):
        if name in chosen:
            progress("Restoring", chosen.index(name), len(chosen))
            sent = stored.sent_since(db, name, held[name], delivered)
            stored.write(db, name, stored.without_notices(map(itemgetter(1), items), sent), replace)
    migrate(db, progress)
    for warning in data_folder.missing(home, brought, [watches.find(db, name) for name in chosen]):
        log.warning("%s", warning)
    return chosen


def _about_notices(items: Iterable[tuple[str, backup_file.Item]]) -> list[Node]:
    """One watch's queued notices and, if it has any, its snapshots."""
    nodes = [item for _, item in items if isinstance(item, Node) and {"Notice", "Snapshot"}.intersection(item.labels)]
    return nodes if any("Notice" in node.labels for node in nodes) else []


def _write_watch(db: Database, file: IO[bytes], name: str, waiting: Callable[[], None]) -> None:
    """If pruning keeps getting in the way, the last try holds the watch still. A failure leaves nothing of it."""
    start = file.tell()
    for last_try in (False, False, True):
        try:
            with _held(db, name, waiting) if last_try else nullcontext():
                backup_file.write_watch(file, name, stored.read(db, name))
            return
        except (BusyError, NotFoundError) as error:
            file.seek(start)
            file.truncate()
            if last_try or isinstance(error, NotFoundError):
                raise


@contextmanager
def _held(db: Database, name: str, waiting: Callable[[], None]) -> Iterator[None]:
    with ExitStack() as stack:
        while True:
            try:
                stack.enter_context(Lease(db, name).held())
                break
            except BusyError:
                waiting()
                time.sleep(0.2)
        yield
