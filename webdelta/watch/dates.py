"""Dates as people type them. One with no time zone is in the reader's: UTC, except in the app."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from cypher.schedule import parse_period
from webdelta.text import ZONE
from webdelta_errors import WebdeltaError

When = str | date

_EXAMPLES = 'Write 2000-01-15, "15 Jan 2000 08:00", "March 2000", yesterday, "this year" or "30 days".'
_NAMED = {"today": "this day", "yesterday": "last day"}


class NoDateError(WebdeltaError):
    """The text is no date at all, as opposed to one that is ambiguous."""


def moment(value: When, end: bool = False) -> datetime:
    """The first instant of the day, month or year that is named, or with `end` the last."""
    if not isinstance(value, str):
        value = value if isinstance(value, datetime) else datetime.combine(value, time.max if end else time.min)
        return value.replace(tzinfo=value.tzinfo or ZONE.get()).astimezone(UTC)
    text, now = " ".join(value.split()), datetime.now(ZONE.get())
    try:
        words = text.lower()
        if named := re.fullmatch("(this|last) (day|week|month|quarter|year)", _NAMED.get(words, words)):
            later = -1 if named[1] == "last" else 0
            if end:
                return _calendar(now, named[2], later + 1) - timedelta(microseconds=1)
            return _calendar(now, named[2], later)
        if words == "now":
            return now.astimezone(UTC)
        if period := parse_period(re.sub(r"^(?:last|past) | ago$", "", words)):
            return now.astimezone(UTC) - period
        return moment(_written(text, now, end))
    except (ValueError, OverflowError):
        raise NoDateError(f'"{value[:100]}" is not a date. {_EXAMPLES}') from None


def span(since: When | None, until: When | None) -> tuple[datetime | None, datetime | None]:
    start, end = (None if value is None else moment(value, end) for value, end in ((since, False), (until, True)))
    if start and end and end < start:
        first, last = start.astimezone(ZONE.get()), end.astimezone(ZONE.get())
        raise WebdeltaError(
            f"The start of the period ({first:%Y-%m-%d %H:%M}) is after its end ({last:%Y-%m-%d %H:%M})."
        )
    return start, end


def _calendar(now: datetime, unit: str, later: int) -> datetime:
    from dateutil.relativedelta import relativedelta

    day = now.date()
    first = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": day.replace(month=1, day=1)}
    first["quarter"] = day.replace(month=day.month - (day.month - 1) % 3, day=1)
    step: dict[str, Any] = {"months": 3 * later} if unit == "quarter" else {f"{unit}s": later}
    return moment(first.get(unit, day) + relativedelta(**step))


def _written(text: str, now: datetime, end: bool) -> datetime:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int | None:
        # dateutil would drop a name that it does not know, and takes the sign in UTC+2 the POSIX way.
        if (name and offset is None) or re.search(r"(?i)(UTC|GMT) ?[+-]\d", text):
            raise WebdeltaError(f'Write the time zone in "{text[:100]}" as an offset, such as +02:00.')
        return offset

    def read(default: datetime, dayfirst: bool = False) -> datetime:
        return parser.parse(text[:100], default=default, dayfirst=dayfirst, tzinfos=zone)

    first, last = datetime(now.year, 1, 1), datetime(now.year, 12, 31, 23, 59, 59, 999999)
    # A year with no month gives those two; a day or a time with no month is too little to go by.
    low, high = read(first), read(last)
    if low.month != high.month and not re.fullmatch(r"\d{4}", text):
        raise ValueError(text)
    if not re.match(r"\d{4}", text) and (other := read(first, dayfirst=True)) != low:
        raise WebdeltaError(f'"{text}" could be {other:%Y-%m-%d} or {low:%Y-%m-%d}. Write the one that you mean.')
    return high if end else low
