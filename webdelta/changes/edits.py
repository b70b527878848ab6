"""A page's edits and link changes, each with what its place on the page makes it worth."""

from collections.abc import Set
from dataclasses import replace

from crawler.content.extract import Region
from crawler.content.regions import Regions
from graphstore.records import Edit, LinkChange
from webdelta.changes.pair import Pair
from webdelta.changes.significance import whys
from webdelta.changes.word_diff import Words


def judged_edits(pair: Pair, repeated: Set[str]) -> tuple[list[Edit], list[LinkChange], set[Edit | LinkChange]]:
    """And those of them that a rule says always matter."""
    word_diff, old, new = pair.word_diff, pair.old.regions, pair.new.regions
    found = whys(word_diff, old, new, repeated)
    edits = [replace(edit, why=why) if why else edit for edit, why in zip(word_diff.edits(), found.edits, strict=True)]
    links = [replace(link, why=found.links[link.target] or "") for link in pair.link_changes()]
    pinned: set[Edit | LinkChange] = set()
    if old.muted or new.muted or Region.RULED in old.lines + new.lines:
        ruled = _ruled_lines(old) | _ruled_lines(new)
        for place, (a, b, c, d) in enumerate(word_diff.spans):
            before, after = _touched(word_diff.old, a, b), _touched(word_diff.new, c, d)
            if _unmuted(before, old) == _unmuted(after, new) and (old.muted or new.muted):
                edits[place] = replace(edits[place], why=edits[place].why or "template")
            elif not ruled.isdisjoint(before + after):
                pinned.add(edits[place])
        targets = {target for side in (old, new) for (target, _), at in side.links.items() if at == Region.RULED}
        pinned.update(link for link in links if link.target in targets)
    besides = pair.extra_edits()
    if all(edit.why for edit in edits):
        besides += pair.unwritten_edits()
    return pair.title_edits() + besides + edits, links, pinned.union(besides)


def _ruled_lines(places: Regions) -> set[str]:
    return {text for text, at in zip(places.texts, places.lines, strict=True) if at == Region.RULED}


def _touched(words: Words, start: int, end: int) -> list[str]:
    return [words.texts[number] for number in sorted(words.lines_of(start, end))]


def _unmuted(lines: list[str], places: Regions) -> list[str]:
    text = " ".join(lines)
    for muted in sorted(places.muted, key=len, reverse=True):
        text = text.replace(muted, " ", 1) if muted else text
    return text.split()
