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
    quiet = Described(new, later, again=later, spots=found.site.spots)
    assert (quiet.whys, quiet.asked) == ({"/": "volatile"}, [])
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
    assert (found.whys, found.site.spots) == ({"/": "major"}, [])


def test_only_a_sample_is_asked_again():
    old, new = ({f"/{n}": article(f"{word}{'x' * n}") for n in range(20)} for word in ("old", "new"))
    assert len(Described(old, new, again=new).asked) == 3
    old, new, again = ({f"/{n}": article(f"Seen {n * 7 + k} times", title=str(n)) for n in range(20)} for k in range(3))
    found = Described(old, new, again=again)
    assert (set(found.whys.values()), len(found.asked)) == ({"volatile"}, 1)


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
