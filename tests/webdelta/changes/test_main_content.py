"""The model of main content, on a made-up article with no landmarks."""

from tests.support.deltas import Described

TOPICS = ["soil", "water", "light", "seeds", "frost", "pests", "tools", "paths", "sheds", "ponds", "bees", "hedges"]
SENTENCE = "Gardeners who think about {0} early in the year have less to mend later, and so more time to enjoy. "


def links(path, label):
    return "".join(f'<li><a href="/{path}/{topic}">{label.format(topic)}</a></li>' for topic in TOPICS)


PAGE = f"""
<title>A year in the garden</title><div class="a1"><ul>{links("t", "{}")}</ul></div>
<div class="b2"><div class="c3"><h1>A year in the garden</h1>
{"".join(f"<h2>On {topic}</h2><p>{SENTENCE.format(topic) * 3}</p>" for topic in TOPICS)}
<h2>Forms</h2><ul><li><a href="/plan.pdf">Planting plan</a></li></ul><p>{SENTENCE.format("everything") * 2}</p></div>
<div class="related-posts"><h3>You might like</h3><ul>{links("p", "Ten things to know about {}")}</ul></div></div>
"""


def change(old, new):
    assert old in PAGE
    return Described({"/": PAGE}, {"/": PAGE.replace(old, new, 1)}).pages["/"]


def test_a_box_of_other_articles_is_template():
    assert change('/p/frost">Ten things to know about frost', '/p/moss">Why moss is welcome').why == ["template"]


def test_the_article_and_its_own_links_are_major_and_rank_above_a_doubtful_number():
    doubtful = change("Ten things to know about frost", "Ten things to know about frost 2")
    assert (doubtful.significance, doubtful.signals) == ("major", ["number", "template"])
    assert change("less to mend", "more to mend").importance > doubtful.importance
    assert change("Planting plan", "Sowing plan").significance == "major"
    assert change("/plan.pdf", "/plan-b.pdf").significance == "major"
