"""Send what is queued. A notice leaves the queue only after it was sent, so a crash can repeat it."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta

from cypher.schedule import parse_schedule
from cypher.settings import Settings
from graphstore import watches
from graphstore.errors import DatabaseUnreachableError
from graphstore.lease import Lease
from graphstore.notices import LONGEST_PAUSE, Backlog, Message, Queue
from graphstore.records import Notice
from webdelta.diff.compare import between
from webdelta.history.reports import report_file
from webdelta.notices import alarms
from webdelta.notices.content import as_wanted
from webdelta.notices.outcomes import DeliveryError, Failure
from webdelta.storage import receipts
from webdelta.watch.address_keys import without_plain_keys
from webdelta.watch.schedule import settings_of
from webdelta.watch.secrets import Secrets
from webdelta.worker.requirements import lack
from webdelta.worker.reviews import with_paragraph
from webdelta_errors import WebdeltaError, diagnostic

FIRST_PAUSE = timedelta(seconds=30)
PASSING_FAILURES = 2  # failures that are taken for a passing outage

log = logging.getLogger("webdelta")


def deliver(lease: Lease, settings: Settings, secrets: Secrets, now: datetime, patient: bool) -> None:
    """Each destination gets its notices in order, and one that fails holds up no other."""
    _Delivery(lease, settings, secrets, now).run(patient)


class _Delivery:
    """One pass over a watch's queue."""

    def __init__(self, lease: Lease, settings: Settings, secrets: Secrets, now: datetime) -> None:
        self._lease = lease
        self._settings = settings
        self._secrets = secrets
        self._now = now
        self._queue = Queue(lease, now, parse_schedule(settings.digest).after(now) if settings.digest else now)
        self._alarmed: set[str] = set()  # the destinations for which this pass has queued something

    def run(self, patient: bool) -> None:
        backlogs = self._queue.backlogs(patient)
        if any(one.is_misdated or one.destination not in self._settings.notify for one in backlogs):
            self._queue.bring_forward()
            self._forward_strays()
            backlogs = self._queue.backlogs(patient)
        for backlog in backlogs:
            if backlog.is_due and backlog.destination in self._settings.notify:
                self._drain(backlog)
        for backlog in self._queue.backlogs(patient=True) if self._alarmed else ():
            if backlog.destination in self._alarmed and not backlog.is_failing:
                self._drain(backlog)

    def _forward_strays(self) -> None:
        """A notice whose destination was taken out goes to those that were added after it was queued."""
        present = self._settings.notify
        for stray in self._queue.strays(present):
            addressed = stray.addressed or (settings_of(stray.query).notify if stray.query else ())
            heirs = [named for named in present if named not in addressed]
            if not heirs and not stray.checked_since:
                # Its new address may be given in a second edit.
                self._queue.hold(stray)
                continue
            self._queue.forward(stray, addressed, heirs)
            if not heirs:
                log.warning(
                    "%s no longer has the destination %s, so its notices are dropped.",
                    self._lease.watch,
                    stray.destination,
                )

    def _drain(self, backlog: Backlog) -> None:
        queue, named = self._queue, backlog.destination
        passed: list[str] = []
        is_reported, delivered = backlog.is_reported, False
        while message := queue.next(named, passed):
            error = self._send(message)
            if error is None:
                receipts.record(self._secrets.home, message.stamps)
                queue.remove(message)
                if backlog.is_failing or message.parts[0].digest:
                    queue.release(message)
                delivered = True
                continue
            is_final = error.failure in (Failure.REFUSED, Failure.UNCONFIRMED)
            if is_final and message.is_last_try:
                self._give_up(message, error)
                continue
            is_lasting = message.parts[0].attempts >= PASSING_FAILURES
            self._keep(message, error, is_final)
            if not is_reported and (is_final or is_lasting or message.is_old):
                is_reported = self._report(named, error)
            if error.failure == Failure.UNEXPLAINED and is_lasting and not passed:
                # The fault may be in this one message, so the next is tried.
                passed.append(message.parts[0].id)
            elif error.failure != Failure.REFUSED:
                break
        if backlog.is_reported and delivered and named in (working := self._working()):
            others = [one for one in working if one != named]
            self._alarm(alarms.delivered_again(self._lease.watch, self._service(named), self._now), others)

    def _keep(self, message: Message, error: DeliveryError, is_final: bool) -> None:
        """What would fail again, or arrive twice, is set aside until its destination has taken something else."""
        if is_final:
            self._queue.set_aside(message, error)
        if error.failure != Failure.REFUSED:
            pause = min(FIRST_PAUSE * 2 ** min(message.parts[0].attempts, 10), LONGEST_PAUSE)
            # Another worker may have the secret, and need not wait.
            until = self._now if lack(self._secrets, message.destination) else self._now + pause
            self._queue.postpone(message, until, error)
        log.warning("A notice of %s stays queued for %s. %s", self._lease.watch, message.destination, error)

    def _give_up(self, message: Message, error: DeliveryError) -> None:
        watch = self._lease.watch
        log.warning("A notice of %s for %s was given up. %s", watch, message.destination, error)
        # An alarm about an alarm could go on for ever.
        if not alarms.is_alarm(message.parts[0]):
            self._alarm(alarms.given_up(watch, message.parts, str(error), self._now), list(self._settings.notify))
        self._queue.remove(message)

    def _report(self, named: str, error: DeliveryError) -> bool:
        """Tell the destinations that work, and say whether there was one."""
        if others := [one for one in self._working() if one != named]:
            self._alarm(alarms.undelivered(self._lease.watch, self._service(named), str(error), self._now), others)
            self._queue.mark_reported(named)
        return bool(others)

    def _working(self) -> list[str]:
        failing = {backlog.destination for backlog in self._queue.backlogs(patient=True) if backlog.is_failing}
        return [named for named in self._settings.notify if named not in failing]

    def _alarm(self, notice: Notice, destinations: list[str]) -> None:
        self._queue.add(notice, destinations)
        self._alarmed.update(destinations)

    def _service(self, named: str) -> str:
        from webdelta.notices import destinations

        return destinations.service_of(named, self._secrets)

    def _send(self, message: Message) -> DeliveryError | None:
        """If the message itself may be what fails, it goes out in ever plainer forms."""
        from webdelta.notices import destinations  # Apprise is slow to import

        if missing := lack(self._secrets, message.destination):
            return DeliveryError(missing, Failure.DOWN)
        worded = with_paragraph(self._lease, self._worded(message), self._secrets)
        parts, report = self._with_report(message.destination, worded)
        tries: list[tuple[destinations.Form, str | None]] = [(destinations.Form.FULL, report)] if report else []
        tries += [(form, None) for form in destinations.Form]
        for form, attached in tries:
            try:
                destinations.send(message.destination, self._secrets, parts[0].watch, parts, attached, form)
                return None
            except DeliveryError as error:
                failed = error
                is_suspect = error.failure == Failure.UNEXPLAINED and parts[0].attempts >= PASSING_FAILURES
                if error.failure != Failure.REFUSED and not is_suspect:
                    break
            except WebdeltaError as error:
                return DeliveryError(diagnostic(error), Failure.DOWN)
            except Exception as error:
                fault = type(error).__name__  # its text may hold the secret
                log.warning("Could not put together a notice of %s (%s).", self._lease.watch, fault)
                cause = f"Sending failed with {fault}, which is a bug in webdelta or Apprise."
                failed = DeliveryError(cause, Failure.UNEXPLAINED)
            if attached:
                parts = alarms.without_report(parts)
        return failed

    def _worded(self, message: Message) -> list[Notice]:
        """As each notice's watch wants it now. A stored watch may have a key written out in its address."""
        queries = {watch: watches.find(self._lease.db, watch).query for watch in message.places}
        parts = []
        for part in message.parts:
            query = queries[part.watch]
            blocks = [without_plain_keys(block, query) for block in part.blocks]
            parts.append(
                as_wanted(replace(part, blocks=blocks, data=without_plain_keys(part.data, query)), settings_of(query))
            )
        return parts

    def _with_report(self, named: str, parts: list[Notice]) -> tuple[list[Notice], str | None]:
        from webdelta.notices import destinations

        db, watch = self._lease.db, self._lease.watch
        is_wanted = self._settings.attach_report and all(part.watch == watch for part in parts)
        if not is_wanted or not parts[0].snapshot or not destinations.takes_report(named, self._secrets):
            return parts, None
        try:
            old, *taken = watches.snapshots(db, watch, parts[0].snapshot - 1, parts[-1].snapshot)
            if not any(snapshot.pruned for snapshot in taken):
                report = report_file(between(db, watch, old, taken[-1]))
                return parts, without_plain_keys(report, watches.find(db, watch).query)
        except DatabaseUnreachableError:
            raise
        except Exception as error:
            log.warning("Could not write the report for a notice of %s (%s).", watch, type(error).__name__)
        return alarms.without_report(parts), None
