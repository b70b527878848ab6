from datetime import UTC, datetime, timedelta

import pytest

from webdelta import WebdeltaError
from webdelta.watch.dates import moment


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        *[(t, "2000-01-15 00:00", "2000-01-15 23:59") for t in ("2000-01-15", "15 Jan 2000", "1/15/2000", "15.1.2000")],
        ("January 15th, 2000", "2000-01-15 00:00", "2000-01-15 23:59"),
        ("Feb 2000", "2000-02-01 00:00", "2000-02-29 23:59"),
        ("2000", "2000-01-01 00:00", "2000-12-31 23:59"),
        (" 2000-01-15T08:00+02:00 ", "2000-01-15 06:00", "2000-01-15 06:00"),
    ],
)
def test_a_date_stands_for_all_that_it_names(text, first, last):
    assert [f"{moment(text, end):%Y-%m-%d %H:%M}" for end in (False, True)] == [first, last]


def test_dates_relative_to_now():
    now = datetime.now(UTC)
    for text in ("30 days", "30 days ago", "last 30 days", "30d"):
        assert abs(now - moment(text) - timedelta(30)) < timedelta(minutes=1)
    assert moment("last year") == datetime(now.year - 1, 1, 1, tzinfo=UTC)
    assert moment("yesterday") < moment("yesterday", end=True) < moment("today")


@pytest.mark.parametrize("text", ["03/04/2000", "soon", "", "15", "2000-02-30", "2000-01-15 08:00 EST", "9" * 500])
def test_an_unclear_date_is_refused(text):
    with pytest.raises(WebdeltaError, match=r"could be|not a date|time zone"):
        moment(text)
