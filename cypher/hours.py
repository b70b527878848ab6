"""The hours to which a schedule keeps: `mon-fri 09:00-17:00`, `weekdays 8-18`, `working hours`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = "|".join(f"{day[:3]}(?:{day[3:]})?" for day in WEEKDAYS)
_DAYS = rf"(?:{_DAY})(?: ?(?:-|–|to|,) ?(?:{_DAY}))*"
_TIME = r"(2[0-4]|[01]?\d)(?::([0-5]\d))?"
_HOURS = re.compile(
    rf"(?:(?:on|during|in) )?(?P<days>{_DAYS})?,? ?(?:(?:from |between )?{_TIME} ?(?:-|–|to|and) ?{_TIME})?"
    rf"(?:,? (?:on )?(?P<later>{_DAYS}))?"
)
_NAMED = {"(?:working|business|office) hours": "mon-fri 9-17", "weekdays?": "mon-fri", "weekends?": "sat-sun"}


@dataclass(frozen=True)
class Hours:
    days: frozenset[int]  # on which they begin
    start: time
    length: timedelta

    def first_from(self, moment: datetime, zone: tzinfo | None) -> datetime:
        """`moment` itself, or when they next begin."""
        days = (moment.astimezone(zone).date() + timedelta(days=n) for n in range(-1, 9))
        starts = (datetime.combine(day, self.start, zone) for day in days if day.weekday() in self.days)
        start = next(start for start in starts if moment.timestamp() < (start + self.length).timestamp())
        return max(moment, datetime.fromtimestamp(start.timestamp(), UTC))


def parse_hours(text: str) -> Hours | None:
    text = text.lower()
    for name, meant in _NAMED.items():
        text = re.sub(name, meant, text)
    found = _HOURS.fullmatch(text)
    if not found or not any(found.groups()):
        return None
    first, last = (timedelta(hours=int(found[n] or 0), minutes=int(found[n + 1] or 0)) for n in (2, 4))
    days = set[int]()
    for span in (found["days"] or found["later"] or "mon-sun").split(","):
        ends = [[day[:3] for day in WEEKDAYS].index(name[:3]) for name in re.findall(_DAY, span)]
        days |= {(ends[0] + n) % 7 for n in range((ends[-1] - ends[0]) % 7 + 1)}
    day = timedelta(days=1)
    return Hours(frozenset(days), (datetime.min + first).time(), (last - first) % day or day)
