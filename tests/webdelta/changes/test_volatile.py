import pytest

from tests.support.deltas import Described
from tests.support.site import page

QUOTES = [
    "Time is the one thing that nobody can give back to you.",
    "A good plan today is better than a perfect plan next week.",
    "Nothing grows in the shade of a great tree.",
    "Ask the way of those who are coming back.",
]


def article(noise, price=20, title="Kettle"):
    return page(title, f"A kettle for {price} euros.<p>It boils water.</p><p>{noise}</p><p>Made of steel.</p>")


@pytest.mark.parametrize(
    "noise",
    [
        ["Seen 998 times", "Seen 1,204 times", "Seen 1,205 times", "Seen 1,377 times"],
        [
            f"Now: {day} 2026 {time} UTC"
            for day, time in [
                ("Fri, 30 Jan", "08:00:01"),
                ("Sat, 31 Jan", "09:10:07"),
                ("Sat, 31 Jan", "09:10:09"),
                ("Sun, 1 Feb", "11:11:11"),
            ]
        ],
        ["Request a8f3c1", "Request 77be02", "Request c01d9e", "Request 0e0e51"],
        QUOTES,
        [f"Tip of the day: {quote}" for quote in QUOTES],
        [f'Try <a href="/{name}">{name}</a>' for name in ("pans", "cups and mugs", "forks", "tea towels")],
    ],
)
def test_what_differs_on_every_request_is_found_and_remembered(noise):
    old, new, again, later = ({"/": article(text)} for text in noise)
    found = Described(old, new, again=again)
    assert (found.whys, found.asked) == ({"/": "volatile"}, ["/"])
    # An answer as the last snapshot's would pass for a stale copy, on a page that had never differed.
    assert Described(new, later, again=new, spots=found.site.spots).whys == {"/": "volatile"}
    assert Described(new, later, spots=found.site.spots).whys == {"/": "volatile"}
    cheaper = Described(new, {"/": article(noise[3], 18)}, spots=found.site.spots)
    assert cheaper.pages["/"].excerpt == "A kettle for [-20-] {+18+} euros."
    assert cheaper.whys == {"/": "major"}


def test_a_counter_does_not_cover_the_price_beside_it():
    old, new, again = ({"/": page("A", f"Price {p} EUR, seen {n} times")} for p, n in ((20, 1), (18, 5), (18, 6)))
    assert Described(old, new, again=again).pages["/"].excerpt.startswith("Price [-20-] {+18+}")


@pytest.mark.parametrize("second", [1, 0])
def test_changing_often_is_not_enough_and_neither_is_a_stale_copy(second):
    old, new = versions = [{"/": article(quote)} for quote in QUOTES[:2]]
    found = Described(old, new, again=versions[second])
    assert (found.whys, found.site.spots) == ({"/": "major"}, {})


def test_only_a_sample_is_asked_again():
    old, new = ({f"/{n}": article(f"{word}{'x' * n}") for n in range(20)} for word in ("old", "new"))
    assert len(Described(old, new, again=new).asked) == 3


def courses(*seats):
    return {f"/{n}": article(f"Seats: {left} left", title=f"Course {'x' * n}") for n, left in enumerate(seats)}


def test_a_spot_holds_only_on_a_page_that_bears_it_out_and_only_while_it_does():
    found = Described(courses(10, 20, 30), courses(11, 21, 31), again=courses(12, 21, 31))
    assert found.whys == {"/0": "volatile", "/1": "major", "/2": "major"}
    assert Described(courses(1, 2, 3), courses(5, 6, 7), spots=found.site.spots).whys == found.whys
    later = Described(courses(11, 21, 31), courses(5, 15, 25), again=courses(5, 15, 25), spots=found.site.spots)
    assert (set(later.whys.values()), later.site.spots) == ({"major"}, {})


def test_pages_that_bore_a_spot_out_are_spared_once_many_have_again():
    first, second, third, fourth = (courses(*range(start, start + 400, 10)) for start in range(4))
    found = Described(first, second, again=third)
    assert (set(found.whys.values()), len(found.asked)) == ({"volatile"}, 40)
    later = Described(second, third, again=fourth, spots=found.site.spots)
    assert (set(later.whys.values()), len(later.asked)) == ({"volatile"}, 25)
    stopped = Described(second, third, again=fourth | {"/0": third["/0"]}, spots=found.site.spots)
    assert [path for path, why in stopped.whys.items() if why == "major"] == ["/0"]
    assert len(set(stopped.asked)) == 40


@pytest.mark.parametrize("price", ["Price: ${} incl. VAT", "Preis {},99 € brutto", "税込 {}円"])
def test_a_price_is_never_volatile(price):
    old, new, again = ({"/": article(price.format(amount))} for amount in (20, 18, 19))
    found = Described(old, new, again=again)
    assert (found.whys, found.site.spots) == ({"/": "major"}, {})


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("Posted 3 hours ago", "Posted a day ago", "volatile"),
        ("vor 5 Minuten", "vor 2 Stunden", "volatile"),
        ("3時間前", "5時間前", "volatile"),
        ("Delivery in 3 hours", "Delivery in 5 hours", "major"),
        ("Sold 3 hours ago", "Returned 4 hours ago", "major"),
    ],
)
def test_an_age_needs_no_second_request(old, new, why):
    assert Described({"/": article(old)}, {"/": article(new)}).whys == {"/": why}
