"""Pages, titles, URLs, values and edits of any size and script, from the crawl to a restored backup."""

import random
from urllib.parse import quote

import pytest

from tests.support.site import page

SCRIPTS = {"one byte": 0x61, "two bytes": 0x430, "three bytes": 0x4E00, "four bytes": 0x1D41A}
# Around the caps of a title, of Neo4j's two kinds of index, and of the edits that a change keeps.
EDGES = (1, 1000, 8200, 16_400, 33_000, 41_000)
LONGEST_URL = 60_000  # bytes, which the test server takes
LARGEST_PAGE = 19_500_000


def text(rng, first, characters):
    letters = rng.choices([*map(chr, range(first, first + 26)), *"     "], k=characters)
    return " ".join(f"{chr(first)}{''.join(letters[1:])}".split())


def size(rng, most):
    return (
        rng.choice([most, *(edge + rng.randrange(-edge // 20, edge // 20 + 1) for edge in EDGES if edge < most)]) or 1
    )


def round_trip(watch, hook, tmp_path, rng, first, pages, largest):
    tracker, site, width = watch.tracker, watch.site, len(chr(first).encode())
    paths = [f"/{n}{quote(text(rng, first, size(rng, LONGEST_URL // 3 // width)))}" for n in range(pages)]

    def publish(paths):
        """Give a word that stands at the end of each page."""
        ends = {path: text(rng, first, 30).replace(" ", "") for path in paths}
        for path, end in ends.items():
            value = f"<b>{text(rng, first, size(rng, 50_000))}</b> "
            body = text(rng, first, largest // width if path == paths[0] else size(rng, 50_000))
            site.pages[path] = page(text(rng, first, size(rng, 50_000)), f"{value}{body} {end}")
        site.pages["/"] = page("Home", "", [(path, f"Page {n}") for n, path in enumerate(paths)])
        return ends

    publish(paths[:-1])
    watch.start(query='a<->p VALUE motto = TEXT p["b"]', notify=hook.destination)
    ends = publish(paths)
    assert watch.run() == dict.fromkeys(["/", *paths], "modified content") | {paths[-1]: "added new"}
    (notice,) = hook.told()
    assert {watch.path(change["url"]) for change in notice["changes"]} >= set(paths)

    def answers():
        for path, end in ends.items():
            assert [watch.path(one.change.url) for one in tracker.inbox(watches=[watch.name], search=end)] == [path]
        return list(tracker.changes(watch.name)), list(tracker.trends(watch.name, value="motto").values())

    before = answers()
    tracker.backup(tmp_path / "sizes.backup", watch.name)
    tracker.restore(tmp_path / "sizes.backup", replace=True)
    assert answers() == before
    assert (tracker.status(watch.name)[0].trouble, tracker.check(watch.name)) == (None, [])


@pytest.mark.parametrize("first", SCRIPTS.values(), ids=SCRIPTS)
@pytest.mark.long
def test_texts_around_every_cap(watch, hook, tmp_path, first):
    round_trip(watch, hook, tmp_path, random.Random(first), first, 4, 150_000)


@pytest.mark.long
@pytest.mark.parametrize("first", SCRIPTS.values(), ids=SCRIPTS)
def test_a_page_of_the_largest_size_that_is_all_rewritten(watch, hook, tmp_path, first):
    round_trip(watch, hook, tmp_path, random.Random(-first), first, 2, LARGEST_PAGE)


def test_three_hundred_new_prices_on_one_page(watch, site, hook):
    def prices(rise):
        row = "<p>Article {} of our range, in oak or in ash, costs {} euros, delivered to your door within a week."
        return page("Prices", "".join(row.format(f"A{n}", n + rise) for n in range(300)))

    site.pages["/"] = prices(1000)
    watch.start(notify=hook.destination)
    site.pages["/"] = prices(5000)
    assert (watch.run(), hook.titles()) == ({"/": "modified content"}, ["1 modified"])
    assert len(watch.tracker.inbox(watches=[watch.name], search="costs 5299 euros")) == 1
