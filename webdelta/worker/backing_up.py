"""Write a worker's scheduled backups beside its jobs, so that a long one holds up no watch."""

import logging
import threading
from concurrent.futures import CancelledError
from datetime import datetime, timedelta

from webdelta.keeping.rotation import Rotation
from webdelta_errors import WebdeltaError

RETRY = timedelta(minutes=10)

log = logging.getLogger("webdelta")


class BackingUp:
    def __init__(self, rotation: Rotation) -> None:
        self._rotation = rotation
        self._thread: threading.Thread | None = None
        self._failed_at: datetime | None = None
        self._ending = False

    def start_if_due(self, now: datetime) -> None:
        if (self._thread and self._thread.is_alive()) or (self._failed_at and now < self._failed_at + RETRY):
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
        self._failed_at = now
        try:
            self._rotation.run(now, False, self._go_on)
            self._failed_at = None
        except CancelledError:
            log.info("The backup was given up. The next start writes it.")
        except WebdeltaError as error:
            log.warning("No backup was written. %s It is tried again in %d minutes.", error, RETRY.seconds // 60)

    def _go_on(self, *_: object) -> None:
        if self._ending:
            raise CancelledError
