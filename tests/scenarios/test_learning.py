"""What only a stored history can tell: a page's past, the rest of its site, and what readers have taught."""

import random

import pytest

from tests.support.site import Site, write_mirror
from webdelta import WebdeltaError

TEXT = "<p>Requests about {0} are answered in writing, and each is recorded in the register of the {0} office.</p>"
TIPS = ["Our gardens are at their best in spring.", "Members may borrow any book from the library."]


def article(name, middle="", end=""):
    return f"<title>{name}</title><h1>{name}</h1>{TEXT.format(name) * 2}{middle}{TEXT.format(name[::-1]) * 2}{end}"


def whys(watch, *source, **options):
    watch.run(*source, **options)
    return {watch.path(page.url): " ".join(page.why) or "major" for page in watch.delta.pages}


def test_a_build_number_in_archives_is_quiet_once_its_past_shows_it(tracker, name, tmp_path):
    tracker.add(name, "https://site.test/")
    for day, build in enumerate((335, 340, 352, 360, 371), 1):
        end = f"<p>Version 1.260.1.{build}</p><p>{day} marzo 2026</p>"
        tracker.snapshot(
            name, write_mirror(tmp_path / str(day), {"/": article("terms", end=end)}), at=f"2026-03-0{day}"
        )
    assert [change.why for change in tracker.changes(name)] == [[], [], ["volatile"], ["volatile"]]
    assert [change.why for change in tracker.diff(name, 3, 5).pages] == [["volatile"]]


def test_one_of_two_sentences_at_random_is_quiet_once_both_were_seen(site, watch):
    rng, shown = random.Random(3), iter([0, 1, 1])
    site.pages["/"] = lambda request: article("club", f"<p>{TIPS[next(shown, rng.randrange(2))]}</p>")
    watch.start()
    assert whys(watch) == {"/": "major"}
    found = [why for _ in range(8) for why in whys(watch).values()]
    assert len(found) >= 2
    assert set(found) == {"volatile"}


@pytest.mark.parametrize("watches", [1, 4])
def test_text_that_other_pages_repeat_is_template_in_the_middle_of_a_page(tracker, name, watches):
    def pages(place):
        box = f"<div>Come and see us in our shop in {place}, right by the station</div>"
        return {f"/{topic}": article(topic, box) for topic in ("leave", "travel", "hiring", "gifts")}

    with Site("127.0.0.2") as site:
        site.pages = pages("Leeds")
        urls = [site.url + path for path in site.pages]
        names = {f"{name}-{n}": urls[n::watches] for n in range(watches)}
        for one, own in names.items():
            tracker.add(one, "\n".join(own), depth=0)
            tracker.snapshot(one)
        site.asked()
        site.pages = pages("York")
        taken = [tracker.snapshot(one) for one in names]
        assert sorted(site.asked()) == sorted(site.pages)
    assert [sum(getattr(one, count) for one in taken) for count in ("minor", "major", "major_site_wide")] == [4, 0, 0]
    for one in names:
        tracker.remove(one)


def test_a_reader_teaches_a_place_and_can_take_that_back(site, watch, tmp_path):
    def serve(tip, hours, days=14):
        def one(name):
            middle = f'<div class="tip"><p>{tip} {name}.</p></div><p>We answer within {days} days of hearing from you.'
            return f"<main>{article(name, middle)}<a href='/b'>Next</a></main><footer>Open {hours}</footer>"

        site.pages = {"/": one("leave"), "/b": one("travel")}

    tracker = watch.tracker
    serve("Drink more water for", "Mondays")
    watch.start()
    serve("Walk to work and save on", "Tuesdays")
    assert whys(watch) == {"/": "major", "/b": "major"}
    change = next(page for page in watch.delta.pages if page.url == site.url + "/")
    dull = tracker.teach(change.id, 0, matters=False)
    serve("Never forget the 3 rules of", "Tuesdays")
    assert whys(watch) == {"/": "taught", "/b": "taught"}
    serve("Never forget the 3 rules of", "Tuesdays", days=30)
    assert whys(watch) == {"/": "major", "/b": "major"}

    hours = tracker.teach(change.id, len(change.edits) - 1, matters=True)
    tracker.backup(tmp_path / "backup", watch.name)
    tracker.restore(tmp_path / "backup", replace=True)
    assert tracker.lessons(watch.name) == [dull, hours]
    serve("Never forget the 3 rules of", "Fridays", days=30)
    assert whys(watch) == {"/": "major", "/b": "major"}
    assert watch.delta.pages[0].signals[0] == "taught"

    tracker.forget(watch.name, dull.id)
    serve("Ask your manager about", "Fridays", days=30)
    assert whys(watch) == {"/": "major", "/b": "major"}
    with pytest.raises(WebdeltaError, match="no lesson"):
        tracker.forget(watch.name, dull.id)
    with pytest.raises(WebdeltaError, match="no such edit"):
        tracker.teach(change.id, 99, matters=False)


def test_a_typo_that_did_not_matter_hides_no_later_negation_at_its_place(site, watch):
    def serve(word):
        site.pages["/"] = article("leave", f"<p>Every decision of the office {word} be appealed to the committee.</p>")

    serve("cann")
    watch.start()
    serve("can")
    watch.run()
    watch.tracker.teach(watch.delta.pages[0].id, 0, matters=False)
    serve("cannot")
    assert whys(watch) == {"/": "major"}


def test_importance_orders_and_filters_every_list(site, watch, cli, hook):
    def serve(typo, days, word):
        texts = {"/a": f"We {typo} it", "/b": f"A {word} room", "/c": f"Within {days} days"}
        site.pages = {path: article(path[1:], f"<p>{text}</p>") for path, text in texts.items()}
        site.pages["/"] = "".join(f'<a href="{path}">{path}</a>' for path in texts)

    def paths(changes):
        return [watch.path(change["url"]) for change in changes]

    serve("recieve", 14, "quiet")
    watch.start(notify=hook.destination, notify_where="importance > 40")
    serve("receive", 30, "large")
    watch.run()
    assert paths(cli.json("diff", watch.name)["pages"]) == ["/c", "/b", "/a"]
    assert [watch.path(entry.change.url) for entry in watch.tracker.inbox(watches=[watch.name])] == ["/c", "/b", "/a"]
    assert paths(hook.told()[0]["changes"]) == ["/c", "/b"]
    for form in ("text", "markdown"):
        text = cli("diff", watch.name, "--format", form)[1]
        assert text.index("30") < text.index("large") < text.index("receive")
    serve("receive", 30, "small")
    watch.run()
    assert paths(cli.json("changes", watch.name)["changes"]) == ["/c", "/b", "/a", "/b"]
    assert paths(cli.json("changes", watch.name, "--sort", "importance")["changes"]) == ["/c", "/b", "/b", "/a"]
    assert paths(cli.json("changes", watch.name, "--where", 'signals CONTAINS "typo"')["changes"]) == ["/a"]
    assert "importance" in cli("changes", watch.name, "--sort", "size")[2]
