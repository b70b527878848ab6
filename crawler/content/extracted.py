"""A version's extracted content: what the watch's rules compare of it. It is stored, so that no diff parses again."""

import json
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from zlib import crc32

from crawler.content.extract import Region
from crawler.content.layout import Layout
from crawler.content.page import Page
from crawler.content.regions import Regions
from crawler.content.text import Line
from crawler.items.records import Listing, Record

Values = Mapping[str, float | str | None]

_REGIONS = tuple(Region)


@dataclass(frozen=True)
class Block:
    """A line of a page's text, with where it stands."""

    text: str
    level: int  # of a heading, or else 0
    headings: tuple[str, ...]  # that it falls under, the outermost first
    region: str  # `main` or `template`
    place: tuple[str, ...]  # the block elements around it, or its path in a document of another format


@dataclass(frozen=True)
class Content:
    """One version of a page, as the watch's rules compare it."""

    title: str = ""
    lines: list[Line] = field(default_factory=list)
    regions: Regions = field(default_factory=lambda: Regions([], b"", {}))
    hrefs: frozenset[str] = frozenset()  # as written, of the links with no fragment
    values: Values = field(default_factory=dict)
    any_order: bool = False
    checksum: int | None = None  # of a body that has no text
    extras: Mapping[str, list[Line]] = field(default_factory=dict)  # by part
    screenshot_hash: str = ""
    is_version: bool = False  # not so on the side of an added or removed page that has none
    layout: Layout = field(default_factory=Layout)
    listing: Listing = field(default_factory=Listing)
    unseen: list[str] = field(default_factory=list)  # the items that only its structured data lists

    @property
    def links(self) -> Set[tuple[str, str]]:
        """Target and label."""
        return self.regions.links.keys()

    @cached_property
    def main_lines(self) -> dict[int, None]:
        """The numbers, in order, of the lines that are not in the template."""
        return {number: None for number, region in enumerate(self.regions.lines) if region > Region.TEMPLATE}

    def blocks(self) -> Iterator[Block]:
        above: list[Line] = []
        places = self.layout.places() or [line.where for line in self.lines]
        for number, (line, place) in enumerate(zip(self.lines, places, strict=True)):
            if line.level:
                above = [heading for heading in above if heading.level < line.level]
            region = "main" if number in self.main_lines else "template"
            yield Block(line.text, line.level, tuple(heading.text for heading in above), region, place)
            if line.level:
                above.append(line)


def content_of(page: Page, values: Values | None = None) -> Content:
    """The page must have been parsed `with_regions`."""
    body, extras, checksum = page.response.body, page.extras, None
    if not page.has_text:
        checksum = crc32(body)
        extras = extras | {"bytes": [Line(f"No text, so compared by bytes: {len(body):,}, checksum {checksum:08x}")]}
    return Content(
        title=page.compared_title,
        lines=page.compared_lines,
        regions=page.regions,
        hrefs=frozenset(href for href, _, _ in page.extract.links if "#" not in href),
        values=values or {},
        any_order=page.any_order,
        checksum=checksum,
        extras=extras,
        screenshot_hash=page.response.screenshot_hash,
        is_version=True,
        layout=page.layout,
    )


def pack(content: Content, key: str) -> bytes:
    """As it is stored: a line with the `key` of the rules that it was extracted under, and then JSON."""
    regions = content.regions
    fields = {
        "title": content.title,
        "lines": _columns(content.lines),
        "regions": regions.lines.hex(),
        "elements": content.layout.names,
        "nesting": content.layout.nesting,
        "links": [(*link, int(region)) for link, region in regions.links.items()],
        "hrefs": sorted(content.hrefs),
        "muted": sorted(regions.muted),
        "unannouncing": sorted(regions.unannouncing),
        "values": content.values,
        "any_order": content.any_order,
        "checksum": content.checksum,
        "extras": {part: _columns(lines) for part, lines in content.extras.items()},
        "screenshot_hash": content.screenshot_hash,
    }
    if listing := content.listing if content.listing.items else None:
        items = [(one.key, one.title, one.url, one.fields, one.lines, one.counter) for one in listing.items]
        fields["listing"] = vars(listing) | {"items": items}
    fields |= {"unseen": content.unseen} if content.unseen else {}
    return f"{key}\n{json.dumps(fields, ensure_ascii=False, separators=(',', ':'))}".encode(errors="surrogatepass")


def unpack(packed: bytes, key: str | None = None) -> Content | None:
    """None if nothing is stored, or if it was extracted under other rules than those of `key`."""
    stored_key, _, text = packed.partition(b"\n")
    if not text or key not in (None, stored_key.decode()):
        return None
    fields = json.loads(text)
    regions = Regions(
        texts=fields["lines"]["texts"],
        lines=bytes.fromhex(fields["regions"]),
        links={(target, label): _REGIONS[region] for target, label, region in fields["links"]},
        muted=frozenset(fields["muted"]),
        unannouncing=frozenset(fields["unannouncing"]),
    )
    return Content(
        lines=_lines(fields["lines"]),
        regions=regions,
        hrefs=frozenset(fields["hrefs"]),
        extras={part: _lines(columns) for part, columns in fields["extras"].items()},
        is_version=True,
        listing=_listing(fields["listing"]) if "listing" in fields else Listing(),
        unseen=fields.get("unseen", []),
        layout=Layout(tuple(fields["elements"]), fields["nesting"]),
        **{name: fields[name] for name in ("title", "values", "any_order", "checksum", "screenshot_hash")},
    )


def lines_only(packed: bytes) -> tuple[list[str], bytes]:
    """The texts of the lines and their regions, in a fraction of the time that `unpack` takes."""
    # Inside a JSON string a quotation mark is escaped, so none of these can be a page's own text.
    start = packed.index(b',"lines":{"texts":') + len(b',"lines":{"texts":')
    end = packed.index(b'],"levels":[', start) + 1
    regions = packed.index(b'},"regions":"', end) + len(b'},"regions":"')
    return json.loads(packed[start:end]), bytes.fromhex(packed[regions : packed.index(b'"', regions)].decode())


def _listing(fields: dict[str, Any]) -> Listing:
    items = [
        Record(key, title, url, own, tuple(lines), counter) for key, title, url, own, lines, counter in fields["items"]
    ]
    return replace(Listing(**fields), items=items, ends=tuple(fields["ends"]))


def _columns(lines: list[Line]) -> dict[str, Any]:
    texts, levels, paths, headers = zip(*lines, strict=True) if lines else ((), (), (), ())
    columns: dict[str, Any] = {"texts": texts, "levels": levels}
    if any(paths) or any(headers):
        # The rows of a table all have the same header.
        numbers = {header: number for number, header in enumerate(dict.fromkeys(headers))}
        columns |= {"paths": paths, "headers": list(numbers), "header": [numbers[header] for header in headers]}
    return columns


def _lines(columns: dict[str, Any]) -> list[Line]:
    if "paths" not in columns:
        return list(map(Line, columns["texts"], columns["levels"]))
    headers = list(map(tuple, columns["headers"]))
    rows = zip(columns["texts"], columns["levels"], columns["paths"], columns["header"], strict=True)
    return [Line(text, level, tuple(path), headers[header]) for text, level, path, header in rows]
