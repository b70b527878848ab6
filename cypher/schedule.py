"""How often a watch runs: `30 days`, `daily 08:00`, `monday 08:00 Europe/Berlin`."""

import re
from dataclasses import dataclass
from datetime import time, timedelta

from cypher.errors import SettingError, suggestion

_DAY = 86400
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY}
_UNITS |= {"month": 30 * _DAY, "year": 365 * _DAY}
_SHORT = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}
_SHORT |= {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True)
class Schedule:
    period: timedelta
    at: time | None = None
    weekday: int | None = None
    zone: str | None = None


def parse_period(text: str) -> timedelta | None:
    found = re.fullmatch(r"(?:every\s+)?(\d{1,5})?\s*([a-z]+?)s?", text.strip().lower())
    unit = found and _UNITS.get(_SHORT.get(found[2], found[2]))
    return timedelta(seconds=int(found[1] or 1) * unit) or None if found and unit else None


def parse_schedule(text: str) -> Schedule:
    if period := parse_period(text):
        return Schedule(period)
    found = re.fullmatch(r"(\w+)\s+(?:at\s+)?([01]?\d|2[0-3]):([0-5]\d)(?:\s+(\S+))?", text.strip())
    day = found[1].lower() if found else ""
    if not found or day not in ("daily", *_WEEKDAYS):
        raise SettingError(
            f'"{text}" is not a schedule. Write "30 days", "daily 08:00" or "monday 08:00 Europe/Berlin".'
        )
    at, zone = time(int(found[2]), int(found[3])), found[4]
    if zone:
        from zoneinfo import available_timezones

        if zone not in (zones := available_timezones()):
            raise SettingError(f"There is no time zone {zone}.{suggestion(zone, zones)}")
    if day == "daily":
        return Schedule(timedelta(days=1), at, None, zone)
    return Schedule(timedelta(weeks=1), at, _WEEKDAYS.index(day), zone)
