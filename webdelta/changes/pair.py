"""Two versions of a page, and the edits between them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

from crawler.content.extracted import Content
from crawler.content.text import Line
from graphstore.records import Edit, LinkChange
from webdelta.changes.word_diff import Span, WordDiff
from webdelta.records import TITLE, VALUES
from webdelta.text import figure

Retargets = Mapping[str, tuple[str, str]]  # for a link that redirects: where it led, and where it leads


@dataclass
class Pair:
    """Two versions of the page at `url`. A side on which it has none is empty."""

    url: str
    old: Content
    new: Content

    @cached_property
    def word_diff(self) -> WordDiff:
        return WordDiff(self.old.lines, self.new.lines, self.old.any_order or self.new.any_order)

    @cached_property
    def text_edits(self) -> list[Edit]:
        """One for each span of the word diff."""
        return self.word_diff.edits()

    def spans_among(self, edits: Sequence[Edit]) -> Iterator[tuple[int, Span]]:
        """Each span, after the number of its edit. The edits of the text come last among a change's edits."""
        return enumerate(self.word_diff.spans, len(edits) - len(self.word_diff.spans))

    def texts_of(self, span: Span) -> tuple[list[str], list[str]]:
        """The old and the new lines that an edit touches."""
        sides = (self.word_diff.old, span[:2]), (self.word_diff.new, span[2:])
        old, new = ([words.texts[line] for line in sorted(words.lines_of(*ends))] for words, ends in sides)
        return old, new

    def title_edits(self) -> list[Edit]:
        old, new = ([Line(side.title)] if side.title else [] for side in (self.old, self.new))
        return [replace(edit, headings=TITLE) for edit in WordDiff(old, new).edits()]

    def extra_edits(self) -> list[Edit]:
        """In what is compared besides the text."""
        return [
            replace(edit, headings=(f"({part})", *edit.headings))
            for part in self.new.extras
            if part in self.old.extras
            for edit in WordDiff(self.old.extras[part], self.new.extras[part]).edits()
        ]

    def outer_edits(self) -> list[Edit]:
        return self.title_edits() + self.extra_edits()

    def unwritten_edits(self) -> list[Edit]:
        """For a change that the text does not show."""
        old, new = self.old, self.new
        edits = self.value_edits()
        listed = WordDiff(list(map(Line, old.unseen)), list(map(Line, new.unseen))).edits()
        # An item also leaves that list when the text comes to show it.
        if old.listing.items != new.listing.items:
            edits += [replace(edit, headings=("(items)",)) for edit in listed]
        if len(old.lines) == len(new.lines):
            moved = [
                (a, b) for a, b in zip(old.lines, new.lines, strict=True) if a.where != b.where and a.text == b.text
            ]
            edits += [Edit(("(elements)",), "", " ".join(a.where), " ".join(b.where), b.text) for a, b in moved]
        if old.screenshot_hash and new.screenshot_hash and old.screenshot_hash != new.screenshot_hash:
            edits.append(Edit(("(visual)",), "", "", "It looks different.", ""))
        return edits

    def value_edits(self) -> list[Edit]:
        if not (self.old.is_version and self.new.is_version):
            return []
        old, new = self.old.values, self.new.values
        moved = [name for name in {**new, **old} if old.get(name) != new.get(name)]
        return [Edit(VALUES, name, figure(old.get(name)), figure(new.get(name)), "") for name in moved]

    def retargeted(self, retargets: Retargets) -> "Pair":
        """With these links at their far ends."""
        if not retargets:
            return self
        sides = []
        for end, side in enumerate((self.old, self.new)):
            links = side.regions.links.items()
            moved = {(retargets[to][end] if to in retargets else to, label): place for (to, label), place in links}
            sides.append(replace(side, regions=replace(side.regions, links=moved)))
        return Pair(self.url, *sides)

    def word_count(self) -> int:
        titles = len(self.old.title.split()) + len(self.new.title.split())
        return titles + len(self.word_diff.old.words) + len(self.word_diff.new.words)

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
