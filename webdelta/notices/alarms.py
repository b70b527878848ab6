"""The notices in which webdelta tells of its own failure to deliver a notice or to write a backup."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from graphstore.records import Notice
from webdelta.notices.content import notice_id, storable
from webdelta.text import clipped, safe

_ID = "alarm"


def undelivered(watch: str, service: str, cause: str, now: datetime) -> Notice:
    text = f"Another destination ({service}) does not take its notices, which are kept for it. {cause}"
    return _alarm(watch, "warning", f"{watch}: a notice could not be sent", text, now)


def delivered_again(watch: str, service: str, now: datetime) -> Notice:
    text = f"The other destination ({service}) takes its notices again."
    return _alarm(watch, "cleared", f"{watch}: notices are sent again", text, now)


def given_up(watch: str, parts: Sequence[Notice], cause: str, now: datetime) -> Notice:
    titles = clipped("; ".join(part.title for part in parts), 200)
    text = f"This notice failed twice, and is not sent again: {titles}. {cause}"
    return _alarm(watch, "warning", f"{watch}: a notice was given up", text, now)


def no_backup(watch: str, trouble: str, now: datetime) -> Notice:
    return _alarm(watch, "warning", "webdelta: no backup was written", trouble, now)


def backed_up_again(watch: str, now: datetime) -> Notice:
    return _alarm(watch, "cleared", "webdelta: backups work again", "A backup of all watches was written.", now)


def without_report(parts: Sequence[Notice]) -> list[Notice]:
    """The notices, with a last paragraph that says that the report is not attached."""
    return [*parts[:-1], replace(parts[-1], blocks=[*parts[-1].blocks, "The report could not be attached."])]


def is_alarm(notice: Notice) -> bool:
    return notice.id.startswith(f"{notice.watch}-{_ID}-")


def _alarm(watch: str, kind: str, title: str, text: str, now: datetime) -> Notice:
    """Several may be raised at one moment, and notices with one id would be sent as one."""
    return Notice(notice_id(watch, f"{_ID}-{secrets.token_hex(2)}", now), kind, title, [storable(safe(text))])
