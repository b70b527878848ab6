"""Numbers, clocks, ages and dates as pages write them, in any language. A month's name is only known to be a word."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm]\b)?")
AGO = re.compile(
    r"(?i)\b(?:(?:about )?(?:a few |an? |\d{1,4} ?)[^\W\d]+\.? (?:ago|geleden|fa|temu|sedan|назад|önce)"
    r"|just now|yesterday|(?:vor|il y a|hace|há) (?:\d{1,4}|eine[mr]|une?|una?|uma?) [^\W\d]+\.?)\b"
    r"|\d{1,4} ?(?:秒|分钟?|時間|小时|[日天]|초|분|시간|일) ?[前전]"
)

_NUMBER = re.compile(r"\d+(?:[,.'\u202f ]\d{3}(?![\d.]))*")
_DAY, _YEAR, _WORD = r"(?<![\d.])(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?", r"(?P<year>(?:19|20)\d\d)(?!\d)", r"[^\W\d]+\.?"
_DATES = [
    re.compile(rf"(?<!\d){_YEAR}[^\d,]{{1,2}}(?P<month>\d\d?)[^\d,:]{{1,2}}(?P<day>\d\d?)(?!\d)"),
    re.compile(rf"{_DAY}[./-] ?(?P<month>\d\d?)[./-] ?(?P<year>(?:19|20)?\d\d)(?!\.?\d)"),
    re.compile(rf"{_DAY}[.,]?[ -](?P<month>(?:{_WORD},?[ -]){{1,3}}){_YEAR}"),
    re.compile(rf"\b(?P<month>{_WORD}) {_DAY},? {_YEAR}"),
]


class WrittenDate(NamedTuple):
    """A day, a month and a year in a text."""

    start: int
    end: int
    day: int
    month: str
    year: int

    def may_be(self, day: date) -> bool:
        if self.year % 100 != day.year % 100:
            return False
        if self.month.isdigit():
            return {self.day, int(self.month)} == {day.day, day.month}
        return self.day == day.day


def dates_in(text: str) -> Iterator[WrittenDate]:
    end = 0
    for found in sorted((one for form in _DATES for one in form.finditer(text)), key=lambda one: one.start()):
        if found.start() >= end and int(found["day"]) <= 31:
            end = found.end()
            yield WrittenDate(found.start(), end, int(found["day"]), found["month"].strip(" -,."), int(found["year"]))


def numbers_in(text: str) -> list[int]:
    """Whole numbers. What follows a decimal mark is one more."""
    return [int(re.sub(r"\D", "", number)[:100]) for number in _NUMBER.findall(text)]


def shape(text: str) -> str:
    """With a 0 for each number."""
    return re.sub(r"\d+", "0", re.sub(r"(?<=\d)[,.](?=\d{3})", "", text))
