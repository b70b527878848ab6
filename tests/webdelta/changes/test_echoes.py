import pytest

from tests.support.deltas import SITE, Described
from tests.support.site import Reply, page

POSTS = {
    name: f"All that there is to know about {name} is said here, in {len(name)} parts."
    for name in ["ab", "bcd", "cdef", "de", "efg"]
}


def blog(posts, notice=""):
    """Newest first, two to a page, with a feed of the newest three and an archive for each initial."""

    def listing(title, names, extra=""):
        items = (
            f'<p>May {len(n)}</p><h2><a href="/{n}">On {n}</a></h2><p>{" ".join(posts[n].split()[:11])}…</p>'
            for n in names
        )
        return f"<title>{title}</title><main><h1>{title}</h1>{extra}{''.join(items)}</main>"

    names = sorted(posts, reverse=True)
    site = {f"/{name}": page(f"On {name}", text) for name, text in posts.items()}
    site |= {f"/page/{n // 2}": listing("News", names[n : n + 2], notice * (n == 0)) for n in range(0, len(names), 2)}
    site |= {f"/letter/{name[0]}": listing(name[0], [name]) for name in names}
    entries = (
        f"<item><title>On {n}</title><link>/{n}</link><description>{posts[n]}</description></item>" for n in names[:3]
    )
    return site | {"/feed": Reply(f"<rss><channel>{''.join(entries)}</channel></rss>", type="application/rss+xml")}


@pytest.mark.parametrize(
    ("posts", "major"),
    [
        (POSTS | {"fg": "Something else altogether."}, ["/fg"]),
        (POSTS | {"fg": "Something else.", "gh": "And more."}, ["/fg", "/gh"]),
        ({name: text for name, text in POSTS.items() if name != "de"}, ["/de"]),
        (POSTS | {"de": POSTS["de"].replace("there is", "there is not")}, ["/de"]),
    ],
)
def test_a_post_is_one_change(posts, major):
    found = Described(blog(POSTS), blog(posts))
    assert [path for path, why in found.whys.items() if why != "echo"] == major
    assert {f"{SITE}/feed", f"{SITE}/page/0"} <= set(found.pages[major[0]].echoed_in)


def test_a_listing_keeps_what_is_its_own():
    found = Described(
        blog(POSTS, "<p>Open</p><p>Welcome.</p><p>News:</p>"),
        blog(POSTS | {"fg": "New."}, "<p>Shut</p><p>Welcome.</p><p>News:</p>"),
    )
    assert found.whys["/page/0"] == "major"
    assert found.pages["/page/0"].excerpt.startswith("[-Open-] {+Shut+}")


def test_a_paragraph_after_a_new_link_is_no_part_of_it():
    old = {"/": page("Home", links=[("/a", "A"), ("/b", "B")]), "/a": page("A"), "/b": page("B")}
    linked = page("Home", links=[("/a", "A"), ("/b", "B"), ("/c", "C")])
    assert Described(old, old | {"/": linked, "/c": page("C")}).whys == {"/": "echo", "/c": "major"}
    assert Described(old, old | {"/": linked + "<p>Closed today</p>", "/c": page("C")}).whys["/"] == "major"


def test_a_new_item_whose_page_is_not_watched_is_news():
    old, new = ({"/page/0": blog(posts)["/page/0"]} for posts in (POSTS, POSTS | {"fg": "New."}))
    assert Described(old, new).whys == {"/page/0": "major"}


def test_a_price_in_a_listing_is_an_echo_only_of_that_price():
    def shop(listed, price, note):
        items = f'<h2><a href="/k">Kettle</a></h2><p>{listed} EUR</p><h2><a href="/p">Pan</a></h2><p>9 EUR</p>'
        return {"/": page("Shop", items), "/k": page("Kettle", f"{price} EUR<p>{note}"), "/p": page("Pan")}

    assert Described(shop(20, 20, "red"), shop(18, 18, "red")).whys == {"/": "echo", "/k": "major"}
    assert Described(shop(20, 20, "red"), shop(18, 20, "blue")).whys == {"/": "major", "/k": "major"}


def test_two_pages_that_link_to_each_other_and_change_alike_are_both_news():
    def site(days):
        return {f"/{a}": page(a, f"Within {days} days.", [(f"/{b}", b)]) for a, b in ("ab", "ba")}

    assert Described(site(14), site(41)).whys == {"/a": "major", "/b": "major"}


def test_an_index_that_learns_its_capitals_is_minor_also_beside_a_removed_item():
    """DokuWiki lists a page by its id until someone has read it."""

    def wiki(*labels):
        pages = {f"/{label.lower()}": page(label.title(), f"All about {label.lower()}.") for label in labels}
        return pages | {"/": page("Index", links=zip(pages, labels, strict=True))}

    old = wiki("leave", "parking", "travel")
    assert Described(old, wiki("Leave", "parking", "Travel")).whys == {"/": "cosmetic"}
    found = Described(old, wiki("Leave", "Travel"))
    assert [path for path, why in found.whys.items() if why == "major"] == ["/parking"]
    assert Described(old, old | {"/": old["/"].replace(">leave<", ">Leaving<")}).whys == {"/": "major"}
