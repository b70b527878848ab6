import pytest
from ada_url import join_url
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.urls import Urls, is_web

URLS = Urls(["sort", "f[*]"])
PIECES = [
    "a",
    "/",
    "..",
    ".",
    "?",
    "#",
    "&",
    "=",
    ";",
    " ",
    "%2e",
    "%7E",
    "é",
    "index.html",
    "utm_x",
    "sort",
    ":",
    "//",
    "http:",
    "\\",
]
hrefs = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)


@pytest.mark.parametrize(
    ("url", "canonical"),
    [
        ("HTTP://User:pw@Example.COM:80/a/../d/index.html?#x", "http://example.com/d/"),
        ("https://x.test/%7eme/%c3%a9/é", "https://x.test/~me/%C3%A9/%C3%A9"),
        (
            "https://x.test/a;JSESSIONID=1;v=2?b=2&sort=up&a=1&gclid=x&f%5B1%5D=2",
            "https://x.test/a;v=2?b=2&a=1",
        ),
        ("https://x.test/story?sid=12", "https://x.test/story?sid=12"),
        ("https://x.test/?session_id=opening-keynote-2026", "https://x.test/?session_id=opening-keynote-2026"),
        ("https://x.test/?SessionID=9f8Gq2LmZ07xYt41Kd", "https://x.test/"),
        ("https://x.test/f?id=2&sv=2024&se=2026-01-01&sp=r&sig=a%2B", "https://x.test/f?id=2"),
        ("https://x.test/f?md5=a1&expires=17&sectok=1", "https://x.test/f"),
        ("https://x.test/f?signature=jefferson&e=3", "https://x.test/f?signature=jefferson&e=3"),
        ("https://x.test/my-index.html?next=/index.html", "https://x.test/my-index.html?next=/index.html"),
    ],
)
def test_canonical_form(url, canonical):
    assert URLS.canonical(url) == canonical


@given(hrefs)
def test_canonical_form_is_stable(href):
    if (url := URLS.resolve("https://x.test/d/p?q=1", href)) and is_web(url):
        assert URLS.canonical(URLS.canonical(url)) == URLS.canonical(url)


@given(
    st.sampled_from(["https://x.test/d/p?q=/1", "https://x.test/", "http://x.test:81/a;jsessionid=1/%7e//"]),
    hrefs | st.lists(st.sampled_from(["../", "/", "a", "b.html", ".", "-", "é"]), max_size=5).map("".join),
)
@settings(max_examples=500)
def test_the_shared_cache_resolves_as_the_page_itself_would(base, href):
    try:
        absolute = join_url(base, href)
    except ValueError:
        absolute = "javascript:"
    assert URLS.resolve(base, href) == URLS.resolve("http://other.test/", absolute)
