"""One body, parsed: everything that it says, and the part that a watch's rules compare."""

import gzip
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from io import BytesIO
from itertools import accumulate, repeat
from typing import Any

import re2
from w3lib.encoding import html_to_unicode

from crawler.compression import CutOffError
from crawler.content import documents, formats
from crawler.content.extract import Extract, RawLink, Region
from crawler.content.html import extract_html, xhtml_as_html
from crawler.content.layout import Layout
from crawler.content.metadata import extras_of
from crawler.content.offers import Offer, offers_of
from crawler.content.regions import Regions
from crawler.content.text import Line, lines, words
from crawler.errors import FetchError
from crawler.records import Anchor, Response
from crawler.urls import Urls, is_web, origin_of, rebased, section_named

MAX_UNPACKED = 50 * 2**20  # the most that the sitemap protocol allows
MAX_FRAGMENT = 300  # characters
_META = re.compile(rb"(?i)<meta(?=[\s/])")
_XHTML_END = re.compile(r"(?i)</(?:[\w.-]+:)?html\s*>")

_Resolved = tuple[Anchor, str] | None  # a link, with its target as it was linked. None if it leads to no page


@dataclass(frozen=True)
class ContentRules:
    """A watch's rules for what is compared of a page."""

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    ignore_text: tuple[str, ...] = ()
    ignore_order: bool = False
    compare: tuple[str, ...] = ()
    select_text: tuple[str, ...] = ()
    # Selectors. They say how a change is told, not what is compared, so rules that differ only in them are equal.
    always_matters: tuple[str, ...] = field(default=(), compare=False)
    never_matters: tuple[str, ...] = field(default=(), compare=False)
    items: tuple[str, ...] = field(default=(), compare=False)


class Page:
    """A parsed body of any format."""

    def __init__(
        self, url: str, response: Response, urls: Urls, rules: ContentRules, with_regions: bool = False
    ) -> None:
        """Only a page that is parsed `with_regions` knows its `regions` and `layout`."""
        self.url = url
        self.response = response
        self.urls = urls
        self.rules = rules
        self._body = response.body
        self.format = formats.declared_format(response.location, response.content_type)
        if self._body.startswith(b"\x1f\x8b") and not formats.is_media(self.format):
            self._body, self.format = gzip.GzipFile(fileobj=BytesIO(self._body)).read(MAX_UNPACKED + 1), ""
            if len(self._body) > MAX_UNPACKED:
                raise FetchError("too_large", f"unpacks to more than {MAX_UNPACKED // 2**20} MiB")
        self.format = formats.actual_format(response.location, self.format, self._body)
        self.is_xml = self.format.endswith(("/xml", "+xml")) and not formats.is_media(self.format)
        is_xhtml = self.is_xml and formats.is_xhtml(self.format, self._decoded)
        self.is_html = is_xhtml or self.format in ("text/html", "application/xhtml+xml")
        self._targets: dict[str, tuple[str, str] | None] = {}
        self._flaw: Exception | None = None
        if self.is_html:
            placing = (rules.always_matters, rules.never_matters) if with_regions else None
            self.extract = extract_html(self.markup, rules.select, rules.ignore, placing, rules.items)
            # HTML may leave its end tags out, but XHTML may not.
            self._flaw = CutOffError() if is_xhtml and not _XHTML_END.search(self.markup) else None
        else:
            try:
                self.extract = self._document()
                self._flaw = CutOffError() if self.extract.cut_off else None
            except Exception as error:  # parsers raise all kinds on damaged input
                self.extract, self._flaw = Extract(), error
        self.title = self.extract.title
        self.base = (self.extract.base and urls.resolve(response.location, self.extract.base)) or ""
        self.base = self.base if is_web(self.base) else response.location

    @cached_property
    def text(self) -> str:
        if self.extract.line_regions is not None and not (self.extract.region or self._cuts_text):
            return " ".join([line.text for line in self.uncut_lines])  # which are needed anyway
        return words(self.extract.text)

    @cached_property
    def linked(self) -> dict[Anchor, str]:
        """Each distinct anchor, with its target as it was linked."""
        found: dict[Anchor, str] = {}
        for anchor, linked in filter(None, self._resolved):
            found.setdefault(anchor, linked)
        return found

    @cached_property
    def markup(self) -> str:
        return xhtml_as_html(self._decoded) if self.is_html and self.is_xml else self._decoded

    @cached_property
    def _decoded(self) -> str:
        content_type = formats.one_type(self.response.content_type)
        if self.format.endswith(("xml", "json")) and "html" not in self.format and _META.search(self._body):
            # A `<meta charset>` in the HTML that a feed quotes says nothing of the feed.
            encoding = html_to_unicode(content_type, _META.sub(b"<", self._body), url=self.response.location)[0]
            content_type = f"{self.format}; charset={encoding}"
        return html_to_unicode(content_type, self._body, url=self.response.location)[1]

    def check_whole(self) -> None:
        """Refuse to store a damaged document. One that an earlier release stored can still be shown."""
        if self._flaw:
            raise self._flaw

    @property
    def is_whole(self) -> bool:
        return self._flaw is None

    @property
    def has_text(self) -> bool:
        """A scan may have a title, and so may a feed that is empty."""
        return self.is_html or bool(self.text or (self.title and self.is_xml))

    @property
    def any_order(self) -> bool:
        """Whether its lines are to be compared as a set."""
        return self.rules.ignore_order and not (self.extract.region or self.extract).ordered

    @cached_property
    def offers(self) -> list[Offer]:
        return offers_of(self.markup) if self.is_html else []

    @cached_property
    def compared_offers(self) -> list[Offer]:
        """A watch that selects a part of the page compares none."""
        if self.rules.select or self.rules.select_text or not self.offers:
            return []
        return offers_of(self.markup, self.rules.ignore) if self.rules.ignore else self.offers

    @cached_property
    def extras(self) -> dict[str, list[Line]]:
        """For each part that `compare` names."""
        rules = self.rules
        found: dict[str, list[Line]] = {part: [] for part in rules.compare}
        if found and self.is_html:
            found |= extras_of(self.markup, rules.compare, rules.select, rules.ignore, self._address)
        if "meta" in found and self.response.robots:
            found["meta"].insert(0, Line(words(f"X-Robots-Tag: {self.response.robots}")))
        return {
            part: [line._replace(text=text) for line in said if (text := _without(rules.ignore_text, line.text))]
            for part, said in found.items()
        }

    @property
    def has_region(self) -> bool:
        """Whether the select rules found text or a link."""
        region = self.extract.region
        return bool(self.rules.select and region and (region.links or words(region.text)))

    @cached_property
    def compared_title(self) -> str:
        return _only(
            self.rules.select_text, _without(self.rules.ignore_text, (self.extract.region or self.extract).title)
        )

    @cached_property
    def compared_lines(self) -> list[Line]:
        return [line for line in self.uncut_lines if line.text] if self._cuts_text else self.uncut_lines

    @cached_property
    def uncut_lines(self) -> list[Line]:
        """With those that the ignore rules leave empty."""
        compared = self.extract.region or self.extract
        found = lines(compared.text) if compared.lines is None else list(compared.lines)
        if self.rules.ignore_text and found:
            text = "\n".join(line.text for line in found)
            for pattern in self.rules.ignore_text:
                text = _regex(pattern).sub(lambda match: "\n" * match[0].count("\n"), text)
            pairs = zip(map(words, text.split("\n")), found, strict=True)
            found = [line._replace(text=text) for text, line in pairs]
        if patterns := self.rules.select_text:
            found = [line._replace(text=_only(patterns, line.text)) for line in found]
        return found

    @cached_property
    def compared_line_numbers(self) -> list[int]:
        """For each of the `uncut_lines` and for their end, the number of compared lines before it."""
        return [0, *accumulate(bool(line.text) or not self._cuts_text for line in self.uncut_lines)]

    def without_ignored(self, text: str) -> str:
        return _without(self.rules.ignore_text, text)

    def target_of(self, href: str) -> str | None:
        """The page that a link on this one leads to."""
        target = self._target(href)
        return target and target[0]

    @property
    def _cuts_text(self) -> bool:
        return bool(self.rules.ignore_text or self.rules.select_text)

    @cached_property
    def compared_text(self) -> str:
        if self._cuts_text or self.any_order:
            texts = [line.text for line in self.compared_lines]
            return " ".join(sorted(texts) if self.any_order else texts)
        return words(self.extract.region.text) if self.extract.region else self.text

    @cached_property
    def compared_links(self) -> set[tuple[str, str]]:
        """(target, label) pairs."""
        if self.rules.select_text:
            return set()
        anchors = [one[0] for one in self._compared_anchors if one] if self.extract.region else self.linked
        if patterns := self.rules.ignore_text:
            return {(href, _without(patterns, label)) for href, label, _ in anchors}
        return {anchor[:2] for anchor in anchors}

    @cached_property
    def regions(self) -> Regions:
        """Where the compared lines and links stand. All of a page that is not HTML, matters."""
        texts = [line.text for line in self.compared_lines]
        # Control characters in a page's own text can put the two out of step.
        if self.extract.line_regions is None or len(self.extract.line_regions) != len(self.uncut_lines):
            return Regions(
                texts, bytes([Region.ALWAYS]) * len(texts), dict.fromkeys(self.compared_links, Region.ALWAYS)
            )
        by_line = bytes(
            place for place, line in zip(self.extract.line_regions, self.uncut_lines, strict=True) if line.text
        )
        by_link: dict[tuple[str, str], Region] = {}
        patterns = self.rules.ignore_text
        for resolved, place in zip(self._compared_anchors, self.extract.link_regions, strict=True):
            if resolved and not self.rules.select_text:
                target, label, _ = resolved[0]
                link = target, _without(patterns, label) if patterns else label
                if by_link.setdefault(link, place) < place:
                    by_link[link] = place
        return Regions(texts, by_line, by_link, self.extract.muted, self.extract.unannouncing)

    @cached_property
    def placed_anchors(self) -> list[tuple[Anchor, bool]]:
        """Each compared anchor, with whether it stands in the main content. Where that is not known, it does."""
        placed = zip(self._compared_anchors, self.extract.link_regions or repeat(Region.MAIN), strict=False)
        return [(resolved[0], region > Region.TEMPLATE) for resolved, region in placed if resolved]

    def cited_sections(self) -> dict[str, list[str]]:
        """The fragments of its links to other pages, by target."""
        found: dict[str, set[str]] = {}
        for (href, _, _), resolved in zip(self.extract.links, self._resolved, strict=True):
            if "#" in href[1:] and resolved and (target := resolved[0][0]) != self.url:
                section = section_named(href.partition("#")[2].strip())
                if 0 < len(section) <= MAX_FRAGMENT:
                    found.setdefault(target, set()).add(section)
        return {target: sorted(sections) for target, sections in found.items()}

    @property
    def layout(self) -> Layout:
        """Of the compared lines."""
        layout = self.extract.layout
        if layout.nesting.count(".") != len(self.uncut_lines):
            return Layout()
        return layout.of_lines(bool(line.text) for line in self.uncut_lines) if self._cuts_text else layout

    def _document(self) -> Extract:
        rules = self.rules.select, self.rules.ignore, self.rules.ignore_order
        ending = formats.PACKAGE_ENDINGS.get(self.format, "")
        if ending or (self._body.startswith(formats.OFFICE_SIGNATURES) and not formats.is_media(self.format)):
            from crawler.content.office import extract_office  # slow to import

            return extract_office(self._body, ending)
        if self.format in formats.TABLES:
            return documents.extract_csv(self.markup)
        if self.format == "application/pdf":
            return documents.extract_pdf(self._body)
        if self.format.endswith("json") and formats.root_name(self.markup) == "html":
            raise FetchError("wrong_format", "is a web page, but was sent as JSON")
        if self.format.endswith("json"):
            return documents.extract_json(self.markup, *rules)
        if self.format.endswith(("rss+xml", "atom+xml")) and formats.root_name(self.markup) == "html":
            raise FetchError("wrong_format", "is a web page, but was sent as a feed")
        if self.is_xml:
            return documents.extract_xml(self.markup, *rules)
        if self.format.startswith("text/") or self.format.endswith(("javascript", "yaml")):
            return documents.extract_plain(self.markup)
        return Extract()

    @cached_property
    def _resolved(self) -> list[_Resolved]:
        return self._resolve(self.extract.links)

    @cached_property
    def _compared_anchors(self) -> list[_Resolved]:
        return self._resolve(self.extract.region.links) if self.extract.region else self._resolved

    def _resolve(self, links: Iterable[RawLink]) -> list[_Resolved]:
        return [(target := self._target(href)) and ((target[0], label, rel), target[1]) for href, label, rel in links]

    def _target(self, href: str) -> tuple[str, str] | None:
        """The page that a link leads to, and its address as it was linked."""
        # Most anchors of a page differ only after the `#`.
        href = href if self.urls.routes else href[: href.find("#") + 1] or href
        if href not in self._targets:
            linked = self.urls.resolve(self.base, href)
            linked = linked and rebased(linked, self.response.rebase)
            target = (self.urls.page(linked), linked) if linked else None
            # After a temporary redirect, a link within the page still leads to this page.
            if target and target[0] == self._here != self.url:
                target = self.url, self.url
            self._targets[href] = target
        return self._targets[href]

    def _address(self, href: str) -> str:
        """As short as it can be written."""
        target = self._target(href.strip())
        return target[0].removeprefix(origin_of(self.url)) if target else href

    @cached_property
    def _here(self) -> str:
        return self.urls.page(rebased(self.response.location, self.response.rebase))


@cache
def _regex(pattern: str) -> Any:
    return re2.compile(f"(?m){pattern}")


def _only(patterns: tuple[str, ...], text: str) -> str:
    return words(" ".join(found[0] for one in patterns for found in _regex(one).finditer(text))) if patterns else text


@lru_cache(50_000)
def _without(patterns: tuple[str, ...], text: str) -> str:
    for pattern in patterns:
        text = _regex(pattern).sub("", text)
    return words(text)
