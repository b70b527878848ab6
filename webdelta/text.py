"""Text from the web, made safe and short; and numbers and times in words."""

import re
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime, time, timedelta, tzinfo
from html import escape

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u2028\u2029]")

ZONE: ContextVar[tzinfo] = ContextVar("zone", default=UTC)
"""The time zone of whoever reads. The app sets it for each request."""


def safe(text: str) -> str:
    """The text without control characters, which could drive a terminal or reverse the text around them."""
    return _CONTROL.sub("\ufffd", text)


def xml_text(text: str) -> str:
    """The text escaped for XML, without the characters that XML cannot hold at all."""
    return escape(re.sub("[\ufffe\uffff]", "", safe(text)))


def clipped(text: str, width: int, keep_end: bool = False) -> str:
    if len(text) <= width:
        return text
    return f"…{text[-width + 1 :]}" if keep_end else f"{text[: width - 1]}…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def figure(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return "none" if value is None else clipped(value, 40)
    return f"{value:,.8f}".rstrip("0").removesuffix(".")


def when(moment: datetime) -> str:
    return f"{as_seen(moment):%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def as_seen(moment: datetime) -> datetime:
    """In the reader's zone. Midnight in UTC is a date with no time of day, and that is the same date everywhere."""
    is_date = moment.utcoffset() == timedelta() and moment.time() == time.min
    return moment.replace(tzinfo=ZONE.get()) if is_date else moment.astimezone(ZONE.get())


def caught(fetched_at: datetime | None, taken_at: datetime, lead: str = "") -> str:
    """When a page was captured, in words. It is empty if that is about the time of its snapshot."""
    differs = fetched_at and abs(fetched_at - taken_at) >= timedelta(minutes=10)
    return f"{lead}captured {when(fetched_at)}" if fetched_at and differs else ""


def columns(rows: Iterable[Iterable[object]]) -> list[str]:
    cells = [[safe(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells]
