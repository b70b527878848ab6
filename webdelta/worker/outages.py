"""Tell of what keeps a worker from checking watches at all. No notice can be queued then, so these go out directly."""

import logging
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from graphstore.records import Notice, State
from webdelta.notices.content import about_state
from webdelta.watch.schedule import settings_of
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

LASTING = timedelta(minutes=5)  # a restart of the database takes less
RETRY = timedelta(minutes=10)
ALL = "webdelta"  # in place of a watch's name

log = logging.getLogger("webdelta")


@dataclass
class _Outage:
    tell_at: datetime
    untold: set[str]  # destinations
    told: set[str]


class Outages:
    """Those of one watch, or of `ALL`. Each destination hears once that one has lasted, and once that it is over."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._open: dict[str, _Outage] = {}
        self._sending: threading.Thread | None = None

    def goes_on(self, name: str, cause: str, watches: Iterable[State], now: datetime) -> None:
        """The `watches` of its first call say whom to tell."""
        if name not in self._open:
            destinations = {named for watch in watches for named in settings_of(watch.query).notify}
            self._open[name] = _Outage(now + LASTING, destinations, set())
        outage = self._open[name]
        if outage.untold and outage.tell_at <= now:
            outage.tell_at = now + RETRY
            subject = "No watch is being checked." if name == ALL else "Its runs cannot be recorded."
            self._start(name, about_state(name, "broke", f"{subject} {cause}", now), outage.untold, outage.told)

    def is_over(self, name: str, now: datetime) -> None:
        if outage := self._open.pop(name, None):
            self._start(name, about_state(name, "recovered", "Checks go on again.", now), outage.told, set())

    def wait(self, seconds: float) -> None:
        if self._sending:
            self._sending.join(seconds)

    def _start(self, name: str, notice: Notice, waiting: set[str], reached: set[str]) -> None:
        """Beside the worker, and after what is being sent already."""
        earlier = self._sending

        def send() -> None:
            if earlier:
                earlier.join()
            for named in sorted(waiting):
                if self._send(name, notice, named):
                    waiting.discard(named)
                    reached.add(named)

        self._sending = threading.Thread(target=send, daemon=True, name="webdelta-outage")
        self._sending.start()

    def _send(self, name: str, notice: Notice, named: str) -> bool:
        from webdelta.notices import destinations  # Apprise is slow to import

        try:
            destinations.send(named, self._secrets, name, [notice], None)
        except WebdeltaError as error:
            log.warning("The notice of an outage could not be sent to %s. %s", named, error)
            return False
        return True
