"""What the gate needs to know of one page or style sheet. Addresses stay as they were written."""

import re
from dataclasses import dataclass, field

from w3lib.encoding import html_to_unicode

from crawler.content import formats
from crawler.content.html import ids_in, refresh_target, xhtml_as_html
from crawler.content.metadata import split_srcset
from crawler.content.text import words
from crawler.content.visibility import parsed
from crawler.records import Response

HTML = ("text/html", "application/xhtml+xml")
CSS = "text/css"

_LOADED = """
    img, script, source, video, audio, track, embed, input[type="image" i], link[rel~="stylesheet" i],
    link[rel~="icon" i], link[rel~="apple-touch-icon" i], link[rel~="preload" i], link[rel~="modulepreload" i]
"""
_IN_CSS = re.compile(r"""(?is)/\*.*?\*/|(?:url\(\s*|@import\s*(?=["']))(?:"([^"]*)"|'([^']*)'|([^\s"')]+))""")
_NOINDEX = re.compile(r"(?i)(?:^|[\s,])(?:noindex|none)\b|:\s*noindex")
_ROBOTS = 'meta[name="robots" i], meta[name="googlebot" i], meta[name="bingbot" i]'


@dataclass
class PageContents:
    """The title, metadata, ids, links and assets of one page, or the assets of a style sheet."""

    format: str
    base: str = ""
    title: str = ""
    description: str = ""
    h1: str = ""
    noindex: bool = False
    canonical: str = ""
    forwards_to: str = ""
    ids: set[str] = field(default_factory=set)
    links: set[str] = field(default_factory=set)
    assets: set[str] = field(default_factory=set)

    @property
    def is_html(self) -> bool:
        return self.format in HTML


def contents_of(response: Response) -> PageContents:
    format = formats.declared_format(response.location, response.content_type) or formats.sniffed_format(response.body)
    found = PageContents(format, noindex=bool(_NOINDEX.search(response.robots)))
    if format in (*HTML, CSS):
        text = html_to_unicode(formats.one_type(response.content_type), response.body)[1]
        if format == CSS:
            found.assets = _in_css(text)
        else:
            _read_html(text if format == HTML[0] else xhtml_as_html(text), found)
    return found


def _read_html(markup: str, page: PageContents) -> None:
    tree = parsed(markup)

    def values(selector: str, *names: str) -> list[str]:
        attributes = [node.attributes for node in tree.css(selector)]
        return [value.strip() for name in names for one in attributes if (value := one.get(name))]

    def first(selector: str, name: str) -> str:
        return next(filter(None, values(selector, name)), "")

    title = tree.css_first("title:not(svg *)")
    page.title = words(title.text()) if title else ""
    page.h1 = next(filter(None, (words(node.text()) for node in tree.css("h1"))), "") or first("h1 img", "alt")
    page.description = words(first('meta[name="description" i]', "content"))
    page.base, page.canonical = first("base", "href"), first('link[rel~="canonical" i]', "href")
    page.noindex |= any(map(_NOINDEX.search, values(_ROBOTS, "content")))
    page.forwards_to = refresh_target(first('meta[http-equiv="refresh" i]:not(body noscript *)', "content"))
    page.ids = ids_in(tree)
    page.links = {*values("a[href], area[href]", "href"), *values("iframe, frame", "src")}
    page.assets = {*values(_LOADED, "src", "href", "poster", "data-src"), *values("object", "data")}
    page.assets.update(values('meta[property="og:image"]', "content"), *map(split_srcset, values("[srcset]", "srcset")))
    styles = [*values('[style*="url(" i]', "style"), *(node.text() for node in tree.css("style"))]
    page.assets.update(*map(_in_css, styles))


def _in_css(css: str) -> set[str]:
    return {address for found in _IN_CSS.findall(css) if (address := "".join(found)) and address[0] != "#"}
