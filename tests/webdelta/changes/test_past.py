"""What a page's own past says of its edits."""

from datetime import timedelta

import pytest

from tests.support.deltas import one_after_another

TEXT = "<p>Requests are answered in writing, and each of them is recorded in the register that the office keeps.</p>"
TIPS = ["Our gardens are at their best in spring.", "Members may borrow any book from the library."]


def below(lines, form="<p>{}</p>"):
    return [f"<title>Terms</title><main><h1>Terms</h1>{TEXT * 3}{form.format(line)}</main>" for line in lines]


def above(lines):
    return [f"<title>Terms</title><main><h1>Terms</h1><p>{line}</p>{TEXT * 3}</main>" for line in lines]


def whys(versions, **options):
    return [change and (" ".join(change.why) or "major") for change in one_after_another(versions, **options)]


@pytest.mark.parametrize("form", ["Version 1.260.1.{}", "Tämä sivu on näytetty {} kertaa.", "빌드 {}"])
def test_a_number_below_the_text_that_keeps_rising_ticks_along(form):
    found = whys(below(form.format(number) for number in (335, 341, 341, 360, 402, 399)))
    assert found == ["major", None, "major", "volatile", "volatile"]


@pytest.mark.parametrize(
    "versions",
    [
        below(f"Price: ${number}" for number in range(120, 126)),
        below(f"Interest: 4.{number} %" for number in range(6)),
        below(f"Seats left: {number}" for number in range(400, 394, -1)),
        below(f"We answer within {number} days." for number in range(3, 9)),
        below((f"Storm warning {number}" for number in range(100, 106)), "<h2>{}</h2>"),
        above(f"Confirmed cases: {number}" for number in range(100, 106)),
        below(["In stock", "Sold out"] * 3),
        below(["You may cancel within a month of ordering.", "You may not cancel within a month of ordering."] * 3),
        below(TIPS * 3, "<h2>{}</h2>"),
    ],
)
def test_what_matters_is_never_demoted_for_changing_often(versions):
    assert set(whys(versions)) == {"major"}


def test_a_place_that_often_changes_ranks_lower_but_a_price_does_not():
    cases = one_after_another(above(f"Confirmed cases: {number}" for number in range(100, 106)))
    assert cases[-1].importance < cases[0].importance
    assert cases[-1].signals == ["number", "frequent"]
    assert len({change.importance for change in one_after_another(below(f"Price: ${n}" for n in range(6)))}) == 1


def test_an_edit_of_a_page_that_has_stood_still_ranks_higher():
    (soon,), (*_, late) = one_after_another(below(["Tea", "Jam"])), one_after_another(below(["Tea"] * 12 + ["Jam"]))
    assert late.importance > soon.importance
    assert late.signals == ["wording", "rare"]


@pytest.mark.parametrize("form", ["viewed {} times", "{} Aufrufe", "浏览 {} 次"])
def test_a_count_of_views_needs_no_past(form):
    assert whys(above([form.format(311), form.format(327)])) == ["volatile"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Oggi è lunedì 2 marzo 2026", "Oggi è martedì 3 marzo 2026"],
        ["Monday, March 2, 2026", "Tuesday, March 3, 2026"],
        ["Stand: 02.03.2026, 10:00", "Stand: 03.03.2026, 10:01"],
        ["2026年3月2日", "2026年3月3日"],
        ["2026-02-23 - 2026-03-02", "2026-02-24 - 2026-03-03"],
    ],
)
def test_todays_date_is_quiet_in_any_language(lines):
    assert whys(above(lines)) == ["volatile"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Updated 9 January 2025", "Updated 3 March 2026"],
        ["Bids close 2 June 2026", "Bids close 3 July 2026"],
        ["Open on 2 March 2026 at the hall", "Open on 3 March 2026 at the pool"],
        ["Starts 2 March 2026, 18:00", "Starts 2 March 2026, 20:00"],
        ["Bids close 9 March 2026"] * 8 + ["Bids close 10 March 2026"],
    ],
)
def test_a_date_that_only_happens_to_be_todays_is_major(lines):
    assert whys(above(lines))[-1] == "major"


def test_a_clock_that_keeps_time_is_quiet():
    assert whys(above(["2 March 2026, 10:00", "2 March 2026, 11:00"]), step=timedelta(hours=1)) == ["volatile"]


def test_two_sentences_that_alternate_in_an_archive_are_quiet_once_both_were_seen():
    assert whys(below([*TIPS, *TIPS, "The library has closed for good."])) == ["major", "volatile", "volatile", "major"]


def test_a_live_page_that_goes_back_and_stays_there_is_major():
    versions = below([*TIPS, TIPS[0]])
    assert whys(versions, again={"/": versions[-1]}) == ["major", "major"]
