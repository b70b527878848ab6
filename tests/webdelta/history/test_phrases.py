"""When a site said what: phrases, terms, and the age of paragraphs."""

import pytest

from tests.support.app import shop_page
from tests.support.site import write_mirror
from webdelta import WebdeltaError
from webdelta.history.phrases import Phrase

SITE = "https://site.test"
FILLER = "<p>Every order is packed by hand in our own workshop, and leaves it on the same day.</p>"
PROMISE = "We don’t sell your data."


@pytest.fixture
def publish(tracker, name, tmp_path):
    """Takes a snapshot of pages with these texts, and of a home page that links to them."""
    tracker.add(name, f"{SITE}/")

    def take(year=2025, **texts):
        pages = {f"/{path}": shop_page("Policy", text, year) for path, text in texts.items()}
        pages["/"] = shop_page("Home", "<p>" + " ".join(f'<a href="{path}">more</a>' for path in pages), year)
        day = f"2024-{len(tracker.log(name, True)) + 1:02}-01"
        return tracker.snapshot(name, write_mirror(tmp_path / day, pages), at=day)

    return take


@pytest.fixture
def policy(publish):
    """A promise is there from the start, goes, comes back, and moves with its page."""
    publish(privacy=f"{FILLER}<p>Hello. {PROMISE} Goodbye.</p>")
    publish(privacy=f"{FILLER}<p>Hello. Goodbye.</p>")
    publish(privacy=f"{FILLER}<p>{PROMISE}</p>")
    publish(data=f"{FILLER}<p>{PROMISE}</p>")
    publish(data=f"{FILLER}<p>{PROMISE}</p><p>Ask us.</p>")


@pytest.mark.usefixtures("policy")
def test_spans_follow_a_move_and_say_what_pruning_hid(tracker, cli, name):
    spans = cli.json("find", name, "DON'T  sell")["spans"]
    assert [(one["url"], one["since"], one["until"], one["sentence"]) for one in spans] == [
        (f"{SITE}/data", 3, None, PROMISE),
        (f"{SITE}/privacy", 1, 2, PROMISE),
    ]
    found = tracker.find(None, "“don't sell”")
    assert [count for _, count in found.counts[name]] == [1, 0, 1, 1, 1]
    assert "2024-01-01 or earlier to 2024-02-01" in cli("find", name, "don't sell")[1]
    tracker.prune(name, 1)
    (span,) = tracker.find(name, "don't sell").spans
    assert (span.since, span.maybe_earlier) == (4, True)
    assert "4 snapshots pruned" in cli("find", name, "don't sell")[2]


@pytest.mark.usefixtures("policy")
def test_each_paragraph_has_its_date_and_its_change(tracker, name):
    blocks = [one for one in tracker.dated(name, "/data").blocks if one.block.region == "main"][1:]
    assert [(one.since, one.maybe_earlier) for one in blocks] == [(1, True), (3, False), (5, False)]
    assert [one.change and tracker.entry(one.change).change.snapshot for one in blocks] == [None, 3, 5]
    assert [one.since for one in tracker.dated(name, "/data", 2).blocks if "Hello" in one.block.text] == [2]


@pytest.mark.usefixtures("policy")
def test_versions_that_were_stored_under_other_rules_are_read_under_todays(tracker, name):
    tracker.edit(name, ignore="footer")
    assert [len(tracker.find(name, phrase).spans) for phrase in ("don't sell", "© 2025")] == [2, 0]


@pytest.mark.parametrize(
    ("typed", "lines", "sentence"),
    [
        ("STRASSE", ["Große Maße. Die Straße ist lang! Ja."], "Die Straße ist lang!"),
        ("e.g. this", ["First.", "See e.g. this one. Last."], "See e.g. this one."),
        ("one two", ["Zero. One", "two. Three."], "One two."),
        ("返金", ["ようこそ。返金はできません。さようなら。"], "返金はできません。"),
        ('"a\\b" c', ['Say "a\\b" c'], 'Say "a\\b" c'),
    ],
)
def test_the_sentence_around_a_phrase(typed, lines, sentence):
    phrase = Phrase(typed)
    assert (phrase.may_be_in(" ".join(lines).encode()), phrase.sentence(lines)) == (True, sentence)


@pytest.mark.parametrize("typed", [" ", "x" * 1001])
def test_a_phrase_is_neither_empty_nor_endless(typed):
    with pytest.raises(WebdeltaError, match="phrase"):
        Phrase(typed)


@pytest.mark.parametrize(
    ("went", "came"),
    [
        ("people with mobility impairments can't", "motor skills"),
        ("Größe der Schaltfläche", "1.4.3"),
        ("返金不可", "交換"),
    ],
)
def test_the_longest_phrase_stands_for_its_parts_and_the_template_for_nothing(publish, tracker, cli, name, went, came):
    def texts(changed):
        return {f"p{n}": f"{FILLER}<p>Topic{n}: {came if n < changed else went}, end{n}.</p>" for n in range(6)}

    publish(**texts(0))
    publish(2026, **texts(4))
    terms = cli.json("trends", name, "--terms")["terms"]
    assert {tuple(one.values()) for one in terms} == {(came, 0, 4), (went.lower(), 6, 2)}
    assert len(tracker.find(name, went.lower()).spans) == 6
