"""A page's edits and link changes, each with what its words and its place on the page make it worth."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from functools import cache

from crawler.content.extract import Region
from crawler.content.regions import Regions
from graphstore.records import Change, Edit, LinkChange
from webdelta.changes.importance import weighed, weighed_link
from webdelta.changes.pair import Pair
from webdelta.changes.repeats import Repeats, RepeatsOf
from webdelta.changes.signals import ANNOUNCEMENT
from webdelta.changes.significance import verdicts

MAX_WEIGHED = 2000  # edits of one page. A change keeps fewer


def judged_edits(
    pair: Pair, repeats: RepeatsOf = Repeats, redirects: Mapping[str, str] = {}
) -> tuple[list[Edit], list[LinkChange], set[Edit | LinkChange]]:
    """And those of them that a rule says always matter."""
    old, new = pair.old.regions, pair.new.regions
    of_edits, of_links = verdicts(pair, repeats, redirects)
    words = cache(lambda: set(re.findall(r"\w+", " ".join(new.texts).casefold())))
    edits = [
        replace(edit, why=one.why) if one.why else edit for edit, one in zip(pair.text_edits, of_edits, strict=True)
    ]
    for number in sorted(range(len(edits)), key=lambda number: bool(edits[number].why))[:MAX_WEIGHED]:
        edit = weighed(edits[number], of_edits[number].chance, lambda word: word in words())
        edits[number] = replace(edit, signals=(ANNOUNCEMENT, *edit.signals)) if of_edits[number].announces else edit
    links = [
        weighed_link(replace(link, why=of_links[link.target].why or ""), of_links[link.target].chance)
        for link in pair.link_changes()
    ]
    pinned: set[Edit | LinkChange] = set()
    if old.muted or new.muted or Region.RULED in old.lines + new.lines:
        ruled = _ruled_lines(old) | _ruled_lines(new)
        for number, span in enumerate(pair.word_diff.spans):
            before, after = pair.texts_of(span)
            if _unmuted(before, old) == _unmuted(after, new) and (old.muted or new.muted):
                edits[number] = replace(edits[number], why=edits[number].why or "template")
            elif not ruled.isdisjoint(before + after):
                pinned.add(edits[number])
        targets = {target for side in (old, new) for (target, _), at in side.links.items() if at == Region.RULED}
        pinned.update(link for link in links if link.target in targets)
    besides = pair.extra_edits()
    if all(edit.why for edit in edits):
        besides += pair.unwritten_edits()
    return [*map(weighed, pair.title_edits() + besides), *edits], links, pinned.union(besides)


def mark_links(
    change: Change, pair: Pair, why: str, kinds: Container[str] = ("added", "removed", "relabelled")
) -> None:
    """A link change of these kinds is minor for the same reason as the edits of the lines that hold its labels."""
    lines = [pair.texts_of(span) for number, span in pair.spans_among(change.edits) if change.edits[number].why == why]
    said = [" ".join(text for sides in lines for text in sides[side]) for side in (0, 1)]
    for number, link in enumerate(change.links if lines else ()):
        labels = [(label, text) for label, text in zip((link.old_label, link.new_label), said, strict=True) if label]
        if labels and not link.why and link.change in kinds and all(label in text for label, text in labels):
            change.links[number] = replace(link, why=why)


def _ruled_lines(places: Regions) -> set[str]:
    return {text for text, at in zip(places.texts, places.lines, strict=True) if at == Region.RULED}


def _unmuted(lines: list[str], places: Regions) -> list[str]:
    text = " ".join(lines)
    for muted in sorted(places.muted, key=len, reverse=True):
        text = text.replace(muted, " ", 1) if muted else text
    return text.split()
