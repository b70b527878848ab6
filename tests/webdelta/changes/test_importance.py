"""Which changes lead, and which edit stands for each."""

import random

import pytest

from graphstore.records import LEAST_MAJOR, Edit
from tests.support.deltas import Described
from webdelta.changes.signals import signals_of
from webdelta.records import by_importance

# A text, and the edits of its number, its "not" and its "must".
LANGUAGES = {
    "English": (
        "Members may borrow books for 14 days. The library is open on Sundays. Visitors should leave their "
        "luggage beside the entrance, because narrow corridors connect the reading rooms with several exhibitions.",
        [("14", "41"), ("is open", "is not open"), ("should", "must")],
    ),
    "German": (
        "Mitglieder können Bücher für 14 Tage ausleihen. Die Bibliothek ist sonntags geöffnet. Besucher sollten ihr "
        "Gepäck neben dem Eingang abgeben, weil schmale Gänge die Lesesäle mit mehreren Ausstellungen verbinden.",
        [("14", "41"), ("sonntags", "sonntags nicht"), ("sollten", "müssen")],
    ),
    "French": (
        "Les membres empruntent des livres pour 14 jours. La bibliothèque est ouverte le dimanche. Les visiteurs "
        "peuvent laisser leurs bagages près de la porte, car des couloirs étroits relient les salles aux expositions.",
        [("14", "41"), ("est ouverte", "n’est pas ouverte"), ("peuvent", "doivent")],
    ),
}


def article(title, body):
    return f"<title>{title}</title><main><h1>{title}</h1>{body}</main><footer>© Site</footer>"


def misspelt(text, rng):
    word = rng.choice([word for word in text.split() if word.isalpha() and len(word) > 2])
    at = rng.randrange(1, len(word) - 1)
    slips = [
        word[:at] + word[at + 1] + word[at] + word[at + 2 :],
        word[:at] + word[at:][0] + word[at:],
        f"{word} {word}",
    ]
    slips += [word[:at] + word[at + 1 :]] * (len(word) > 4)
    return f" {text}".replace(f" {word} ", f" {rng.choice([slip for slip in slips if slip != word])} ", 1).strip()


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_number_a_not_and_a_must_come_first_among_50_mended_typos(language):
    (text, planted), rng = LANGUAGES[language], random.Random(language)
    old = {f"/{n}": article(f"Page {n}", f"<p>{misspelt(text, rng)}") for n in range(50)}
    new = {f"/{n}": article(f"Page {n}", f"<p>{text}") for n in range(50)}
    for n, edit in enumerate(planted):
        old[f"/z{n}"], new[f"/z{n}"] = (article("Z", f"<p>{one}") for one in (text, text.replace(*edit)))
    first, second, third, *others = by_importance(Described(old, new).pages.values())
    assert {change.signals[0] for change in (first, second, third)} == {"number", "negation", "obligation"}
    assert len(others) == 50
    assert all(change.significance == "major" and change.importance < third.importance - 20 for change in others)
    assert sum(change.signals == ["typo"] for change in others) >= 45


@pytest.mark.parametrize(
    ("before", "old", "new", "after", "signal"),
    [
        ("at least", "44 × 44", "24 by 24", "CSS pixels", "number"),
        ("only", "$20", "$18", "each", "price"),
        ("closes on 3", "March", "April", "2027", "date"),
        ("Last updated 3", "March", "April", "2026", "stamp"),
        ("It", "can", "cannot", "be appealed", "negation"),
        ("It is", "now", "not", "open", "negation"),
        ("Es gibt", "eine", "keine", "Gebühr", "negation"),
        ("返品でき", "ます", "ません", "。", "negation"),
        ("You", "just", "must", "sign", "obligation"),
        ("such as", "as", "", "these", "typo"),
        ("we", "recieve", "receive", "it", "typo"),
        ("It is", "nto", "not", "open", "typo"),
        ("It is", "legal", "illegal", "here", "wording"),
        ("fees", "increase", "decrease", "soon", "wording"),
        ("", "", " ".join(f"word{chr(97 + n % 26)}" for n in range(40)), "", "addition"),
    ],
)
def test_an_edit_says_what_kind_it_is(before, old, new, after, signal):
    assert signals_of(Edit((), before, old, new, after)) == [signal]


def test_every_minor_change_ranks_below_every_major_one():
    old = {"/a": article("A", "<p>We recieve it."), "/b": article("B", "<p>Text").replace("© Site", "© Site, $5")}
    new = {"/a": article("A", "<p>We receive it."), "/b": old["/b"].replace("$5", "$9")}
    pages = Described(old, new).pages
    assert 0 <= pages["/b"].importance < LEAST_MAJOR <= pages["/a"].importance < 30


def test_the_excerpt_is_the_edit_that_earned_the_importance_under_its_heading():
    form = "<p>Last updated {} 2026<h2>Kettle</h2><p>It boils {} quickly<h2>Toaster</h2><p>Holds {} slices"
    old, new = article("Shop", form.format("3 May", "watter", 2)), article("Shop", form.format("9 June", "water", 4))
    change = Described({"/": old}, {"/": new}).pages["/"]
    assert (change.excerpt, change.signals) == ("Toaster: Holds [-2-] {+4+} slices (+2 more)", ["number"])


def test_a_page_under_another_that_repeats_its_edits_is_an_echo():
    def site(count):
        lines = "".join(f"<p>Line {n}" for n in range(10))
        paths = ("/activity", "/activity/weekly", "/other")
        return {path: article("Activity", f"<h2>{path}</h2><p>{count} issues{lines}") for path in paths}

    others = {f"/{n}": article(str(n), "") for n in range(9)}
    whys = Described(site(24) | others, site(25) | others).whys
    assert whys == {"/activity": "major", "/activity/weekly": "echo", "/other": "major"}
