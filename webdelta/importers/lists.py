"""Lists of pages: a table, an address to a line, or a browser's bookmarks."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from crawler.content.selectors import ancestors
from crawler.linkfilter.unsafe_links import LinkRules, marks_of
from crawler.urls import Urls, is_web
from cypher.addresses import has_scheme
from cypher.settings import ALIASES, SETTINGS
from webdelta.importers.convert import ImportedWatch, mapping
from webdelta.watch.url_lists import Listed, pages_in_workbook

_COLUMNS = {
    "title": "name|label|page_name|page_title",
    "group": "tags?|folder|category",
    "every": "schedule|interval|frequency",
    "select": "selector|css|css_selector|xpath|filter",
    "notify": "destination|webhook",
}
_OF_THIS_MACHINE = ("cookies", "ca_file", "source", "base_url")
_URLS = Urls()
_LINK_RULES = LinkRules((), (), signed_in=False, asks=lambda url, without: False)


def listed(pages: Iterable[Listed]) -> Iterator[ImportedWatch]:
    for url, cells, likely_title in pages:
        # changedetection.io's lists have an address and then its tags.
        tagged = None if cells else re.fullmatch(r"(\S+)\s+([^/.]+)", url)
        url = tagged[1] if tagged else url
        found = ImportedWatch(url, "")
        found.carry_groups(re.split(r"\s*,\s*", tagged[2]) if tagged else [])
        settings = {heading: _setting(heading) for heading in cells}
        if "title" not in settings.values() and settings.get(likely_title) == "":
            settings[likely_title] = "title"
        for heading, cell in cells.items():
            if settings[heading]:
                found.carry(settings[heading], cell)
            elif cell:
                found.lost.append(f"the column {heading}")
        found.origin = f"page {url} {found.settings.get('select', '')}"
        yield _unless_it_acts(found)


def of_workbook(body: bytes) -> Iterator[ImportedWatch]:
    from crawler.content.office import hides_cells  # slow to import

    yield from listed(pages_in_workbook(body))
    if hides_cells(body):
        yield ImportedWatch("", "hidden cells", refusal="hidden rows, columns and sheets are not read. Show them first")


@lru_cache(1000)
def _setting(heading: str) -> str:
    name = re.sub(r"[\s-]+", "_", heading.lower())
    name = next((setting for setting, names in _COLUMNS.items() if re.fullmatch(names, name)), name)
    return name if ALIASES.get(name, name) in SETTINGS and name not in _OF_THIS_MACHINE else ""


def bookmarks(markup: str) -> Iterator[ImportedWatch]:
    """As every browser exports them: each folder is a heading, and then a list."""
    for link in LexborHTMLParser(markup).css("a[href]"):
        lists = (above.parent for above in ancestors(link) if above.tag == "dl" and above.parent)
        folder = next((one.css_first("h3") for one in lists if one.tag == "dt"), None) or _described(link)
        yield _bookmark(link.attributes["href"] or "", link.text(), folder.text() if folder else "")


def stored_bookmarks(node: Any, folder: str = "") -> Iterator[ImportedWatch]:
    """Chromium's file Bookmarks, or a backup of Firefox's."""
    node = mapping(node)
    title, children = str(node.get("name") or node.get("title") or ""), node.get("children")
    if url := node.get("url") or node.get("uri"):
        yield _bookmark(str(url), title, folder)
    for child in children if isinstance(children, list) else mapping(node.get("roots")).values():
        yield from stored_bookmarks(child, title)


def _described(link: Any) -> Any:
    """The list of a folder that has a description lies in that, after the heading's own element."""
    holder = next((above for above in ancestors(link) if above.tag == "dd"), None)
    return holder.prev.css_first("h3") if holder and holder.prev and holder.prev.tag == "dt" else None


def _bookmark(url: str, title: str, folder: str) -> ImportedWatch:
    found = ImportedWatch(url, f"page {url} ")
    found.carry("title", title)
    found.carry("group", folder)
    return _unless_it_acts(found)


def _unless_it_acts(found: ImportedWatch) -> ImportedWatch:
    """Nobody has picked these one by one, so they are judged as the links of a crawl are."""
    url = _URLS.resolved(found.url if has_scheme(found.url) else f"https://{found.url}")
    marks = marks_of(url, found.settings.get("title", [""])[0], "")
    objection = _LINK_RULES.objection(url, marks) if is_web(url) and url.count("/") > 2 else None
    if objection and objection.kind == "acts":
        found.refusal = "requesting it may act, such as sign out or unsubscribe. If it is only a page, add it by itself"
    return found
