"""One version of a page, as the watch's rules compare it, and the edits between two."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from zlib import crc32

from crawler.content.extract import Region
from crawler.content.page import Page
from crawler.content.regions import Places
from crawler.content.text import Line
from graphstore.records import Edit, LinkChange
from webdelta.changes.word_diff import Wording
from webdelta.records import TITLE
from webdelta.text import figure

Values = Mapping[str, float | str | None]
Retargets = Mapping[str, tuple[str, str]]  # for a link that redirects: where it led, and where it leads


@dataclass(frozen=True)
class Content:
    """Plain data, so that it can be read in another process."""

    title: str = ""
    lines: list[Line] = field(default_factory=list)
    places: Places = field(default_factory=lambda: Places([], b"", {}))
    hrefs: frozenset[str] = frozenset()  # as written
    values: Values = field(default_factory=dict)
    any_order: bool = False
    checksum: int | None = None  # of a body that has no text
    extras: Mapping[str, list[Line]] = field(default_factory=dict)  # by part
    look: str = ""
    is_version: bool = False  # not so on the side of an added or removed page that has none

    @property
    def links(self) -> Set[tuple[str, str]]:
        """Target and label."""
        return self.places.links.keys()

    @cached_property
    def main_lines(self) -> dict[int, None]:
        """The places, in order, of the lines that are not in the template."""
        return {number: None for number, place in enumerate(self.places.lines) if place > Region.TEMPLATE}


def content_of(page: Page, values: Values | None = None) -> Content:
    """The page must be `placed`."""
    hrefs = frozenset(href for href, _, _ in page.extract.links)
    body, extras, checksum = page.response.body, page.extras, None
    if not page.has_text:
        checksum = crc32(body)
        extras = extras | {"bytes": [Line(f"No text, so compared by bytes: {len(body):,}, checksum {checksum:08x}")]}
    compared = page.compared_title, page.compared_lines, page.places
    return Content(
        *compared, hrefs, values or {}, page.any_order, checksum, extras, page.response.screenshot_hash, True
    )


@dataclass
class Pair:
    """Two versions of the page at `url`. A side on which it has none is empty."""

    url: str
    old: Content
    new: Content

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.old.lines, self.new.lines, self.old.any_order or self.new.any_order)

    def title_edits(self) -> list[Edit]:
        old, new = ([Line(side.title)] if side.title else [] for side in (self.old, self.new))
        return [replace(edit, headings=TITLE) for edit in Wording(old, new).edits()]

    def extra_edits(self) -> list[Edit]:
        """In what is compared besides the text."""
        return [
            replace(edit, headings=(f"({part})", *edit.headings))
            for part in self.new.extras
            if part in self.old.extras
            for edit in Wording(self.old.extras[part], self.new.extras[part]).edits()
        ]

    def outer_edits(self) -> list[Edit]:
        return self.title_edits() + self.extra_edits()

    def unwritten_edits(self) -> list[Edit]:
        """For a change that the text does not show."""
        old, new = self.old, self.new
        edits = self.value_edits()
        if len(old.lines) == len(new.lines):
            moved = [
                (a, b) for a, b in zip(old.lines, new.lines, strict=True) if a.where != b.where and a.text == b.text
            ]
            edits += [Edit(("(elements)",), "", " ".join(a.where), " ".join(b.where), b.text) for a, b in moved]
        if old.look and new.look and old.look != new.look:
            edits.append(Edit(("(visual)",), "", "", "It looks different.", ""))
        return edits

    def value_edits(self) -> list[Edit]:
        if not (self.old.is_version and self.new.is_version):
            return []
        old, new = self.old.values, self.new.values
        moved = [name for name in {**new, **old} if old.get(name) != new.get(name)]
        return [Edit(("(values)",), name, figure(old.get(name)), figure(new.get(name)), "") for name in moved]

    def retargeted(self, retargets: Retargets) -> "Pair":
        """With these links at their far ends."""
        if not retargets:
            return self
        sides = []
        for end, side in enumerate((self.old, self.new)):
            links = side.places.links.items()
            moved = {(retargets[to][end] if to in retargets else to, label): place for (to, label), place in links}
            sides.append(replace(side, places=replace(side.places, links=moved)))
        return Pair(self.url, *sides)

    def word_count(self) -> int:
        titles = len(self.old.title.split()) + len(self.new.title.split())
        return titles + len(self.wording.old.words) + len(self.wording.new.words)

    def link_changes(self) -> list[LinkChange]:
        """One for each target whose labels differ."""
        targets = {target for target, _ in self.old.links ^ self.new.links}
        old, new = (_labels(side.links, targets) for side in (self.old, self.new))
        found = []
        for target in sorted(targets):
            before, now = old[target], new[target]
            change = "relabelled" if before and now else "added" if now else "removed"
            found.append(LinkChange(self.url, target, change, _telling(before, now), _telling(now, before)))
        return found


def _labels(links: Set[tuple[str, str]], targets: set[str]) -> dict[str, set[str]]:
    labels = defaultdict(set)
    for target, label in links:
        if target in targets:
            labels[target].add(label)
    return labels


def _telling(labels: set[str], others: set[str]) -> str | None:
    """One that the other side lacks, and one with words, if there is any."""
    return min(labels, key=lambda label: (label in others, not label, label), default=None)
