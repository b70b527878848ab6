"""How often a watch runs: `30 days`, `daily 08:00`, `monday 08:00 Europe/Berlin`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

from cypher.errors import SettingError, suggestion

_DAY = 86400
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY}
_UNITS |= {"month": 30 * _DAY, "year": 365 * _DAY}
_SHORT = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}
_SHORT |= {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


LONGEST = timedelta(days=3650)


@dataclass(frozen=True)
class Schedule:
    """A time of day with no zone is the machine's local time."""

    period: timedelta
    at: time | None = None
    weekday: int | None = None
    zone: str | None = None

    def after(self, moment: datetime) -> datetime:
        """When the run that follows one at `moment` is due."""
        zone = ZoneInfo(self.zone) if self.zone else None
        if self.at is None:
            whole_days = zone and not self.period % timedelta(days=1)
            return (moment.astimezone(zone if whole_days else UTC) + self.period).astimezone(UTC)
        # A time that the clocks skip comes an hour later, and of one that they repeat only the first counts.
        days = (moment.astimezone(zone).date() + timedelta(days=n) for n in range(9))
        times = (datetime.combine(day, self.at, zone) for day in days if self.weekday in (None, day.weekday()))
        return next(due for due in (datetime.fromtimestamp(t.timestamp(), UTC) for t in times) if due > moment)


def parse_period(text: str) -> timedelta | None:
    found = re.fullmatch(r"(?:every\s+)?(\d{1,5})?\s*([a-z]+?)s?", text.strip().lower())
    unit = found and _UNITS.get(_SHORT.get(found[2], found[2]))
    return timedelta(seconds=int(found[1] or 1) * unit) or None if found and unit else None


def parse_schedule(text: str) -> Schedule:
    text = " ".join(text.split())
    zoned = re.fullmatch(r"(.+?) (?:in )?(\S+/\S+|UTC)", text, re.IGNORECASE)
    if period := parse_period(zoned[1] if zoned else text):
        if period > LONGEST:
            raise SettingError(f'"{text}" is longer than ten years.')
        return Schedule(period, zone=zoned and _zone(zoned[2]))
    found = re.fullmatch(r"(?i)(?:every )?(\w+?)s? (?:at )?([01]?\d|2[0-3]):([0-5]\d)(?: (?:in )?(\S+))?", text)
    day = found[1].lower() if found else ""
    if not found or day not in ("daily", "day", *_WEEKDAYS):
        raise SettingError(
            f'"{text[:100]}" is not a schedule. Write "30 days", "daily 08:00" or "monday 08:00 Europe/Berlin".'
        )
    at, zone = time(int(found[2]), int(found[3])), found[4] and _zone(found[4])
    if day in _WEEKDAYS:
        return Schedule(timedelta(weeks=1), at, _WEEKDAYS.index(day), zone)
    return Schedule(timedelta(days=1), at, None, zone)


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        raise SettingError(f"There is no time zone {name[:100]}.{suggestion(name, zones.values())}")
    return zones[name.lower()]
