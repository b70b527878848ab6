"""The date that an item shows, as ISO 8601 where it can be read only one way."""

import re
import unicodedata
from datetime import date

from crawler.content.numerals import WrittenDate, dates_in

LONGEST = 60  # characters of a text that tells a date

# How the months' names begin in the languages of western Europe.
_MONTHS = """
    jan|ene|gen feb|fev mar|mrt|maa apr|avr|abr may|mai|mag|mei|maj jun|juin|giu
    jul|juil|lug aug|aou|ago sep|set oct|okt|ott|out nov dec|dez|dic
"""
_YEAR = re.compile(r"\d\d\d\d|\d[./-]\d\d?[./-]\d\d")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def date_in(text: str) -> str:
    """Empty if the text tells none."""
    if len(text) > LONGEST or not _YEAR.search(text):
        return ""
    if found := _ISO.search(text):
        return found[0]
    for written in dates_in(text):
        shown = text[written.start : written.end]
        if day := _read(written, shown):
            return day
    return ""


def _read(written: WrittenDate, shown: str) -> str:
    day, year = written.day, written.year + 2000 * (written.year < 100)
    if not written.month.isdigit():
        month = _month(written.month)
    elif not shown[:4].isdigit() and "/" in shown and day <= 12 and day != int(written.month):
        if int(written.month) <= 12:
            return shown
        month, day = day, int(written.month)
    else:
        month = int(written.month)
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return ""


def _month(words: str) -> int:
    plain = unicodedata.normalize("NFD", words.casefold()).encode("ascii", "ignore").decode()
    months = enumerate(_MONTHS.split(), 1)
    return next((number for number, starts in months if re.search(rf"\b(?:{starts})", plain)), 0)
