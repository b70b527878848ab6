"""Send what is queued. A notice leaves the queue only after it was sent, so a crash can repeat it."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from cypher.settings import Settings
from graphstore import watches
from graphstore.errors import DatabaseError
from graphstore.lease import Lease
from graphstore.notices import Queue
from graphstore.records import Notice
from webdelta.history.comparing import between
from webdelta.history.reports import report_file
from webdelta.notices.composing import UNWORDED
from webdelta.watch.secrets import Secrets
from webdelta.worker.needs import lack
from webdelta_errors import WebdeltaError

FIRST_PAUSE = timedelta(seconds=30)
LONGEST_PAUSE = timedelta(hours=1)

log = logging.getLogger("webdelta")


def deliver(lease: Lease, settings: Settings, secrets: Secrets, now: datetime, patient: bool) -> None:
    """Each destination gets its notices in order, and one that fails holds up no other."""
    queue, watch = Queue(lease), lease.watch
    for named in queue.destinations(now, patient):
        if named not in settings.notify:
            log.warning("%s no longer has the destination %s, so its notices are dropped.", watch, named)
            queue.drop(named)
            continue
        while parts := queue.next(named, now):
            is_own = all(part.watch == watch for part in parts)
            with_report = settings.attach_report and is_own and parts[0].snapshot and _kept(lease, parts)
            try:
                _send(lease, named, secrets, parts, bool(with_report))
            except DatabaseError:
                raise
            except WebdeltaError as error:
                pause = min(FIRST_PAUSE * 2 ** min(parts[0].attempts, 10), LONGEST_PAUSE)
                # Another worker may have the secret, and need not wait.
                queue.postpone(named, parts, now if lack(secrets, named) else now + pause, str(error))
                log.warning("A notice of %s stays queued for %s. %s", watch, named, error)
                break
            queue.remove(named, parts)


def _send(lease: Lease, named: str, secrets: Secrets, parts: list[Notice], with_report: bool) -> None:
    """A notice that cannot be put together goes out plainer, or it would hold up the queue for ever."""
    from webdelta.notices import destinations  # Apprise is slow to import

    plain = [replace(part, blocks=[UNWORDED], more=0, data="") for part in parts]
    fault = ""
    for told, report in [(parts, partial(_report, lease, parts))] * with_report + [(parts, None), (plain, None)]:
        try:
            destinations.send(named, secrets, parts[0].watch, told, report)
            return
        except WebdeltaError:
            raise
        except Exception as error:
            fault = type(error).__name__  # its text may hold the secret
            log.warning("Could not put together a notice of %s (%s).", lease.watch, fault)
    raise WebdeltaError(f"Sending failed with {fault}, which is a bug in webdelta or Apprise.")


def _kept(lease: Lease, parts: list[Notice]) -> bool:
    found = watches.snapshots(lease.db, lease.watch, parts[0].snapshot or 0, parts[-1].snapshot)
    return not any(snapshot.pruned for snapshot in found)


def _report(lease: Lease, parts: list[Notice]) -> str:
    old, *_, new = watches.snapshots(lease.db, lease.watch, (parts[0].snapshot or 0) - 1, parts[-1].snapshot)
    return report_file(between(lease.db, lease.watch, old, new))
