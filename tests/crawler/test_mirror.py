"""A built site's folder, as a static host would serve it. No database is needed."""

import pytest

from crawler.archives.mirror import Mirror
from crawler.walk import NoPrevious, crawl
from tests.support.site import page, write_mirror
from webdelta.watch.definition import site_definition
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets

SITE = "https://site.test"


@pytest.fixture
def crawled(tmp_path):
    """Gives each address's title, or else where it leads or its state. The start is left out."""

    def run(pages, known=()):
        policy = QueryPolicy(site_definition([f"{SITE}/"], {}, Secrets(tmp_path)))
        root = write_mirror(tmp_path, pages) / "site.test"
        mirror = Mirror([root], f"{SITE}/", policy.urls, [SITE + path for path in known], 10**6)
        with crawl(mirror, policy, NoPrevious()) as walk:
            found = {
                one.url: one.status.redirects_to or one.status.state if one.status else one.parsed.summary.title
                for one in walk.visits()
            }
        return {url.removeprefix(SITE): what.removeprefix(SITE) for url, what in found.items() if url != f"{SITE}/"}

    return run


@pytest.mark.parametrize(
    ("file", "links", "known", "found"),
    [
        ("/a.html", ["a", "a.html"], [], {"/a": "/a.html", "/a.html": "A"}),
        ("/a.html", ["a", "a.html"], ["/a", "/a.html"], {"/a": "/a.html", "/a.html": "A"}),
        ("/a.html", ["a", "a.html"], ["/a"], {"/a": "A", "/a.html": "/a"}),
        ("/a.html", ["a"], ["/a.html"], {"/a": "/a.html", "/a.html": "A"}),
        ("/a.html", ["a", "a?from=home"], [], {"/a": "A", "/a?from=home": "/a"}),
        ("/é.htm", ["é", "é.htm"], [], {"/%C3%A9": "/%C3%A9.htm", "/%C3%A9.htm": "A"}),
        ("/d/", ["d/index", "d/index.html"], [], {"/d/index": "/d/", "/d/": "A"}),
        ("/d/index.htm", ["d/", "d/index.htm"], [], {"/d/": "/d/index.htm", "/d/index.htm": "A"}),
    ],
)
def test_one_file_is_one_page(crawled, file, links, known, found):
    assert crawled({"/": page("Start", links=links), file: page("A")}, known) == found


def test_links_without_quotes_count(crawled):
    pages = {"/": "<a href=a>One</a> <a href=a.html>Two</a>", "/a.html": page("A")}
    assert crawled(pages) == {"/a": "/a.html", "/a.html": "A"}


def test_what_is_behind_a_symbolic_link_is_unknown_and_not_gone(crawled, tmp_path):
    root = write_mirror(tmp_path, {"/v2/a.html": page("A")}) / "site.test"
    (root / "latest").symlink_to("v2")
    (root / "b.html").symlink_to("v2/a.html")
    found = crawled({"/": page("Start", links=["latest/a.html", "b.html", "c.html"])})
    assert found == {"/latest/a.html": "unknown", "/b.html": "unknown", "/c.html": "gone"}
