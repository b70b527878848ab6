"""Write a worker's scheduled backups beside its jobs, so that a long one holds up no watch."""

import logging
import threading
from datetime import datetime, timedelta

from webdelta.progress import CancelledError
from webdelta.storage.rotation import Rotation
from webdelta_errors import WebdeltaError

RETRY = timedelta(minutes=10)
LOOK_AGAIN = timedelta(seconds=15)  # if there was no watch to back up, or another worker was at it

log = logging.getLogger("webdelta")


class BackupThread:
    """Writes a worker's scheduled backups beside its jobs."""

    def __init__(self, rotation: Rotation) -> None:
        self._rotation = rotation
        self._thread: threading.Thread | None = None
        self._resting: tuple[datetime, datetime] | None = None  # from when, and until when
        self._ending = False

    def start_if_due(self, now: datetime) -> None:
        is_resting = self._resting is not None and self._resting[0] <= now < self._resting[1]
        if is_resting or (self._thread and self._thread.is_alive()):
            return
        if self._rotation.due(now, once=False):
            self._thread = threading.Thread(target=self._run, args=[now], daemon=True, name="webdelta-backup")
            self._thread.start()

    def end(self, seconds: float) -> None:
        """One that is under way is given up before its next watch."""
        self._ending = True
        if self._thread:
            self._thread.join(seconds)

    def _run(self, now: datetime) -> None:
        self._resting = now, now + RETRY
        try:
            self._rotation.run(now, False, self._go_on)
            self._resting = now, now + LOOK_AGAIN
        except CancelledError:
            log.info("The backup was given up. The next start writes it.")
        except WebdeltaError as error:
            log.warning("No backup was written. %s It is tried again in %d minutes.", error, RETRY.seconds // 60)

    def _go_on(self, *_: object) -> None:
        if self._ending:
            raise CancelledError
