"""How often a watch runs: `30 days`, `daily 08:00`, `hourly mon-fri 9-17 Europe/Berlin`, a cron line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import islice, pairwise
from zoneinfo import ZoneInfo, available_timezones

from cypher.errors import SettingError, suggestion

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = "|".join(f"{day[:3]}(?:{day[3:]})?" for day in WEEKDAYS)
_DAYS = rf"(?:{_WEEKDAY})(?: ?(?:-|–|to|,) ?(?:{_WEEKDAY}))*"
_TIME = r"((?:2[0-4]|[01]?\d)(?::[0-5]\d)?(?: ?[ap]m)?)"
_HOURS = re.compile(
    rf"(?:(?:on|during|in) )?(?P<days>{_DAYS})?,? ?(?:(?:from |between )?{_TIME} ?(?:-|–|to|and) ?{_TIME})?"
    rf"(?:,? (?:on )?(?P<later>{_DAYS}))?"
)
_NOON = timedelta(hours=12)
_NAMED = {"(?:working|business|office) hours": "mon-fri 9-17", "weekdays?": "mon-fri", "weekends?": "sat-sun"}

_DAY = 86400
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY}
_UNITS |= {"month": 30 * _DAY, "quarter": 91 * _DAY, "year": 365 * _DAY, "fortnight": 14 * _DAY}
_SHORT = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}
_SHORT |= {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter"}
_SHORT |= {"yearly": "year", "annually": "year", "fortnightly": "fortnight"}
_TIMES = {"once": 1, "twice": 2, "three times": 3, "four times": 4}
_OFTEN = re.compile(
    rf"({'|'.join(_TIMES)}|([1-9]\d?) times) (?:an? |per |every )?({'|'.join([*_UNITS, 'daily', 'weekly'])})"
)
_TWELVE_HOURS = re.compile(
    r"(?i)(?<=[a-z] )(?<!from )(?<!between )(?<!to )(?<!and )"
    r"((?:1[0-2]|0?\d)(?::[0-5]\d)? ?[ap]m|noon|midnight)(?=$| in | UTC| \w+/)"
)
_MACROS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0"}
_MACROS |= {"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *"}

LONGEST = timedelta(days=3650)


@dataclass(frozen=True)
class Hours:
    """The days and times of day to which a schedule keeps."""

    days: frozenset[int]  # on which they begin
    start: time
    length: timedelta

    def first_from(self, moment: datetime, zone: tzinfo | None) -> datetime:
        """`moment` itself, or when they next begin."""
        days = (moment.astimezone(zone).date() + timedelta(days=n) for n in range(-1, 9))
        starts = (datetime.combine(day, self.start, zone) for day in days if day.weekday() in self.days)
        start = next(start for start in starts if moment.timestamp() < (start + self.length).timestamp())
        return max(moment, datetime.fromtimestamp(start.timestamp(), UTC))


@dataclass(frozen=True)
class Schedule:
    """When a watch runs: after a period, at a time of day, or by a cron line.

    A time of day with no zone is the machine's local time.
    """

    period: timedelta
    at: time | None = None
    weekday: int | None = None
    zone: str | None = None
    cron: str = ""
    hours: Hours | None = None

    @property
    def is_fixed(self) -> bool:
        """Whether it names times, as opposed to a pause between runs."""
        return self.at is not None or bool(self.cron)

    def within_hours(self, moment: datetime) -> datetime:
        """`moment` itself, or when the schedule's hours next begin."""
        return self.hours.first_from(moment, ZoneInfo(self.zone) if self.zone else None) if self.hours else moment

    def after(self, moment: datetime) -> datetime:
        """When the run that follows one at `moment` is due."""
        zone = ZoneInfo(self.zone) if self.zone else None
        if self.cron:
            from dateutil.tz import tzlocal  # unlike Python's own local zone, it knows when the clocks change

            return next(_cron_times(self.cron, moment.astimezone(zone or tzlocal()))).astimezone(UTC)
        if self.at is None:
            whole_days = zone and not self.period % timedelta(days=1)
            return self.within_hours((moment.astimezone(zone if whole_days else UTC) + self.period).astimezone(UTC))
        # A time that the clocks skip comes an hour later, and of one that they repeat only the first counts.
        days = (moment.astimezone(zone).date() + timedelta(days=n) for n in range(9))
        times = (datetime.combine(day, self.at, zone) for day in days if self.weekday in (None, day.weekday()))
        return next(due for due in (datetime.fromtimestamp(t.timestamp(), UTC) for t in times) if due > moment)


def parse_period(text: str) -> timedelta | None:
    if often := _OFTEN.fullmatch(" ".join(text.lower().split())):
        return timedelta(seconds=_UNITS[_SHORT.get(often[3], often[3])]) / (_TIMES.get(often[1]) or int(often[2]))
    found = re.fullmatch(r"(?:every\s+)?(\d{1,5})?\s*([a-z]+?)s?", text.strip().lower())
    unit = found and _UNITS.get(_SHORT.get(found[2], found[2]))
    return timedelta(seconds=int(found[1] or 1) * unit) or None if found and unit else None


def parse_schedule(text: str) -> Schedule:
    text = _TWELVE_HOURS.sub(_on_the_clock, " ".join(text.split()))
    zoned = re.fullmatch(r"(.+?) (?:in )?(\S+/\S+|UTC)", text, re.IGNORECASE)
    if period := parse_period(zoned[1] if zoned else text):
        if period > LONGEST:
            raise SettingError(f'"{text}" is longer than ten years.')
        return Schedule(period, zone=zoned and _zone(zoned[2]))
    if schedule := _of_cron(text) or _of_hours(zoned[1] if zoned else text, zoned[2] if zoned else ""):
        return schedule
    found = re.fullmatch(r"(?i)(?:every )?(\w+?)s? (?:at )?([01]?\d|2[0-3]):([0-5]\d)(?: (?:in )?(\S+))?", text)
    day = found[1].lower() if found else ""
    if not found or day not in ("daily", "day", *WEEKDAYS):
        raise SettingError(
            f'"{text[:100]}" is not a schedule. Write "30 days", "daily 08:00", "monday 08:00 Europe/Berlin", '
            '"hourly mon-fri 9-17" or a cron line.'
        )
    at, zone = time(int(found[2]), int(found[3])), found[4] and _zone(found[4])
    if day in WEEKDAYS:
        return Schedule(timedelta(weeks=1), at, WEEKDAYS.index(day), zone)
    return Schedule(timedelta(days=1), at, None, zone)


def parse_hours(text: str) -> Hours | None:
    text = text.lower()
    for name, meant in _NAMED.items():
        text = re.sub(name, meant, text)
    found = _HOURS.fullmatch(text)
    if not found or not any(found.groups()):
        return None
    first, last = _span(found[2], found[3]) if found[2] else (timedelta(), timedelta())
    days = set[int]()
    for span in (found["days"] or found["later"] or "mon-sun").split(","):
        ends = [[day[:3] for day in WEEKDAYS].index(name[:3]) for name in re.findall(_WEEKDAY, span)]
        days |= {(ends[0] + n) % 7 for n in range((ends[-1] - ends[0]) % 7 + 1)}
    day = timedelta(days=1)
    return Hours(frozenset(days), (datetime.min + first).time(), (last - first) % day or day)


def _on_the_clock(found: re.Match[str]) -> str:
    written = found[1].lower()
    moment = _since_midnight({"noon": "12pm", "midnight": "12am"}.get(written, written))
    return f"{datetime.min + moment:%H:%M}"


def _span(start: str, end: str) -> tuple[timedelta, timedelta]:
    """`9-5` is a working day, as it is on a clock with twelve hours. `22-6` and `09:00-05:00` run through the night."""
    first, last = _since_midnight(start), _since_midnight(end)
    if end.endswith("pm") and not start.endswith("m") and first + _NOON < last:
        return first + _NOON, last  # as in `1-5pm`
    twelve_hours = not start.endswith("pm") and not end.endswith("m") and not end.startswith("0")
    if twelve_hours and last <= first < _NOON + timedelta(hours=1):
        return first, last + _NOON
    return first, last


def _since_midnight(written: str) -> timedelta:
    hours, _, minutes = written.rstrip(" apm").partition(":")
    moment = timedelta(hours=int(hours), minutes=int(minutes or 0))
    if written.endswith("m") and int(hours) <= 12:
        return moment % _NOON + (_NOON if written.endswith("pm") else timedelta())
    return moment


def _of_hours(text: str, zone: str) -> Schedule | None:
    """A period with the hours that it keeps to, or a time with its days."""
    words = text.split(" ")
    for cut in range(1, min(len(words), 4)):
        period, hours = parse_period(" ".join(words[:cut]).rstrip(",")), parse_hours(" ".join(words[cut:]))
        if period and hours and period <= LONGEST:
            return Schedule(period, zone=_zone(zone) if zone else None, hours=hours)
    timed = re.fullmatch(r"(?:every )?(\D+?) (?:at )?([01]?\d|2[0-3]):([0-5]\d)", text.lower())
    if timed and (hours := parse_hours(timed[1])) and len(hours.days) > 1:
        return _of_cron(f"{timed[3]} {timed[2]} * * {','.join(str(day + 1) for day in hours.days)} {zone}".strip())
    return None


def _of_cron(text: str) -> Schedule | None:
    first, _, rest = text.partition(" ")
    fields = f"{_MACROS.get(first.lower(), first)} {rest}".split()
    if len(fields) not in (5, 6) or not all(re.fullmatch(r"[\d*/,-]+", field) for field in fields[:2]):
        return None
    if re.fullmatch(r"[\d*/,?-]+", "".join(fields[5:])):
        raise SettingError(f'"{text[:100]}" has six fields. A cron line has five, and then perhaps a time zone.')
    line = " ".join(fields[:5])
    times = list(islice(_cron_times(line, datetime(2001, 1, 1, tzinfo=UTC)), 30))
    if len(times) < 2:
        raise SettingError(f'The cron line "{line[:100]}" names no time that ever comes.')
    return Schedule(min(b - a for a, b in pairwise(times)), zone=_zone(fields[5]) if fields[5:] else None, cron=line)


def _cron_times(line: str, start: datetime) -> Iterator[datetime]:
    from cronsim import CronSim, CronSimError

    try:
        return CronSim(line, start)
    except CronSimError as error:
        raise SettingError(f'"{line[:100]}" is not a cron line: {str(error).lower()}.') from None


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        raise SettingError(f"There is no time zone {name[:100]}.{suggestion(name, zones.values())}")
    return zones[name.lower()]
