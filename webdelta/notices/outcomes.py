"""Why a notice was not delivered, judged by status codes and exception types.

Apprise reports a failure only in words. So the two calls through which its services reach the network are wrapped, to
note what came back. Outside `observed` they do just what they did.
"""

import smtplib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from typing import Any

import requests

from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import Remedy

_REFUSALS = (400, 413, 414, 422, 431)
_OUTAGES = (401, 404, 408, 410, 429, 502, 503, 504)
_MAIL_TOO_LARGE = 552


class Failure(Enum):
    """The kinds of failure, each of which calls for another remedy."""

    DOWN = auto()  # nothing would get through now
    REFUSED = auto()  # this message will never be taken as it is
    UNCONFIRMED = auto()  # it may have arrived
    UNEXPLAINED = auto()  # the destination or the message may be at fault


class DeliveryError(WebdeltaError):
    """A notice that a destination did not take."""

    def __init__(self, cause: str, failure: Failure, *remedies: Remedy) -> None:
        super().__init__(cause, *remedies)
        self.failure = failure


Outcomes = list[Failure | None]  # of each exchange; None for one that went well

_outcomes: ContextVar[Outcomes] = ContextVar("outcomes")
_send_request = requests.Session.send
_send_mail = smtplib.SMTP.sendmail


@contextmanager
def observed() -> Iterator[Outcomes]:
    """Collect the outcomes in this context, which Apprise copies to its threads."""
    outcomes: Outcomes = []
    token = _outcomes.set(outcomes)
    try:
        yield outcomes
    finally:
        _outcomes.reset(token)


def failure_of(outcomes: Outcomes, targets: int) -> Failure:
    """The kind of failure of a call that Apprise says has failed."""
    failures = [outcome for outcome in outcomes if outcome]
    reached_some = targets > 1 and 0 < len(failures) < len(outcomes)
    if reached_some or Failure.UNCONFIRMED in failures:
        return Failure.UNCONFIRMED
    return failures[-1] if failures else Failure.UNEXPLAINED


def _of_status(status: int) -> Failure | None:
    if status < 300:
        return None
    if status in _REFUSALS:
        return Failure.REFUSED
    return Failure.DOWN if status < 400 or status in _OUTAGES else Failure.UNEXPLAINED


def _observed_request(session: requests.Session, request: requests.PreparedRequest, **options: Any) -> Any:
    outcomes, began = _outcomes.get([]), time.monotonic()
    try:
        response = _send_request(session, request, **options)
    except requests.Timeout as error:
        # A TLS handshake that stalls is a ReadTimeout too, but ends at the time limit for connecting.
        limit = options.get("timeout")
        waited_out = not isinstance(limit, tuple) or time.monotonic() - began >= limit[1]
        was_sent = isinstance(error, requests.ReadTimeout) and waited_out
        outcomes.append(Failure.UNCONFIRMED if was_sent else Failure.DOWN)
        raise
    except requests.RequestException:
        # A server may hang up on a request that it finds too large.
        outcomes.append(Failure.UNEXPLAINED)
        raise
    outcomes.append(_of_status(response.status_code))
    return response


def _observed_mail(connection: smtplib.SMTP, *arguments: Any, **options: Any) -> Any:
    outcomes = _outcomes.get([])
    try:
        refused_recipients = _send_mail(connection, *arguments, **options)
    except smtplib.SMTPResponseException as error:
        is_about_content = isinstance(error, smtplib.SMTPDataError) or error.smtp_code == _MAIL_TOO_LARGE
        outcomes.append(Failure.REFUSED if is_about_content and error.smtp_code >= 500 else Failure.DOWN)
        raise
    except OSError as error:
        timed_out = isinstance(error.__context__, TimeoutError)
        outcomes.append(Failure.UNCONFIRMED if timed_out else Failure.DOWN)
        raise
    outcomes.append(Failure.UNCONFIRMED if refused_recipients else None)
    return refused_recipients


requests.Session.send = _observed_request  # type: ignore[method-assign, assignment]
smtplib.SMTP.sendmail = _observed_mail  # type: ignore[method-assign, assignment]
