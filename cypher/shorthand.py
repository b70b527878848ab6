"""The query that `add NAME URL` writes."""

import re
from collections.abc import Sequence

from ada_url import URL

from cypher.addresses import has_scheme
from cypher.settings import Settings
from cypher.tokens import quote
from cypher.validators import MAX_HOPS

DEFAULT_DEPTH = 5
PATTERN_SETTINGS = ("depth", "whole_site", "below")  # written as a pattern, not as settings
IN_FOLDER = "# Keep to the folder, and to the documents that it links to."
LIST_PAGES = "# Follow the pages of the list."
WHOLE_SITE = "# With more depth, do not keep to the folder."

_DOCUMENTS = r"\.(?i:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|csv|txt)(\?|$)"
# The entries of a sitemap, a feed or a list of URLs lie anywhere on the site.
_LISTING = re.compile(r"(?i)\.(xml|gz|rss|atom|txt)$|/(feed|rss|atom)/?$")


def site_query(urls: Sequence[str], settings: Settings) -> str:
    listed = "IN (\n  " + ",\n  ".join(map(quote, urls)) + "\n)"
    start = f"EQUALS {quote(urls[0])}" if len(urls) == 1 else listed
    return "\n".join([f"a[url] {start}", *site_pattern("a", urls, settings)]) + "\n"


def list_query(url: str, next_page: str) -> str:
    """A page and the further pages of its list, whose addresses differ from that of its `next_page` in a number."""
    own = set(re.findall(r"[^/?&]+", url))
    parts = re.split(r"([/?&])", next_page.partition("://")[2])
    paging = (part if place == 0 or part in own else re.sub(r"\d+", "\0", part) for place, part in enumerate(parts))
    pattern = "".join(map(re.escape, paging)).replace(r"\-", "-").replace(r"\&", "&").replace("\0", r"\d+")
    lines = [f"a[url] EQUALS {quote(url)}", LIST_PAGES, f"e[url] MATCHES {quote(f'^https?://{pattern}$')}"]
    return "\n".join([*lines, f"a<e{{0,{MAX_HOPS}}}>p"]) + "\n"


def site_pattern(start: str, urls: Sequence[str], settings: Settings) -> list[str]:
    link, page = ("link", "page") if start in ("e", "p") else ("e", "p")
    depth = DEFAULT_DEPTH if settings.depth is None else settings.depth
    connectivity = f"{start}<{link}{{0,{depth}}}>{page}"
    parsed = [URL(url if has_scheme(url) else f"https://{url}") for url in urls]
    if any(_LISTING.search(url.pathname) for url in parsed):
        return [connectivity]
    if settings.whole_site and not depth:
        # Nothing else would tell a later edit of the depth.
        return [WHOLE_SITE, connectivity]
    if settings.whole_site or not depth:
        return [connectivity]
    places = sorted({*(_folder(url, settings.below) for url in parsed), *map(_host, settings.host)})
    inside = (places[0] if len(places) == 1 else f"({'|'.join(places)})").replace(r"\-", "-")
    # A link to a folder may lack the last slash.
    pattern = rf"^https?://{inside}(/|\?|$)|{_DOCUMENTS}"
    return [IN_FOLDER, f"{link}[url] MATCHES {quote(pattern)}", connectivity]


def _folder(url: URL, below: bool) -> str:
    """The port is left open, because a move to https changes it; the crawl's scope decides."""
    is_section = below and "." not in url.pathname.rpartition("/")[2]
    if is_section:
        return _host(url.hostname) + re.escape(url.pathname.removesuffix("/"))
    return _host(url.hostname) + re.escape(url.pathname[: url.pathname.rindex("/")])


def _host(name: str) -> str:
    return r"(www\.)?" + re.escape(name.removeprefix("www.")).replace(r"\*", "[^/]+") + r"(:\d+)?"
