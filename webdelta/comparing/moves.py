"""Pair removed pages with added ones: by redirect, or else by what they say.

A page's own text is what is left without the phrases that many pages share, so a new template does
not hide a move, and a shared one does not fake it. Pages meet through an index of those phrases.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from zlib import crc32

from crawler.errors import UncheckedError
from graphstore.comparison import Comparison
from graphstore.tables import StoredSide
from webdelta.taking.guide import QueryGuide

COMMON = 4  # a phrase on more pages of one side than this belongs to the template
BACKGROUND = 30  # unchanged pages read on each side, to learn the template when few pages move
SKETCH = 128  # phrases kept of a page
ALIKE = 0.4  # the share of phrases in common, when the titles or file names agree too
VERY_ALIKE = 0.75
MARGIN = 1.3  # how much better than the runner-up a pair must be, seen from both pages


def mark_moves(comparison: Comparison, guide: QueryGuide) -> None:
    if comparison.moves_marked:
        return
    comparison.moves_marked = True
    pages = {page.url: page for page in comparison.pages}
    removed = [p.url for p in pages.values() if p.change == "removed" and p.reason != "rerouted"]
    added = {p.url for p in pages.values() if p.change == "added" and p.reason != "rerouted"}
    targets = {url: comparison.redirects[url] for url in removed if url in comparison.redirects}
    arrivals = Counter(targets.values())
    moves = {url: target for url, target in targets.items() if target in added and arrivals[target] == 1}
    added -= set(moves.values())
    # A page that redirects has said where it went, unless several went to the same place.
    removed = [url for url in removed if url not in targets or targets[url] in added]
    if removed and added:
        others = sorted(set(comparison.new.relevant()) - pages.keys(), key=lambda url: crc32(url.encode()))
        others = [*others, *comparison.urls("modified")][:BACKGROUND]
        old, new = (
            _Texts(comparison.old, removed, others, guide),
            _Texts(comparison.new, sorted(added), others, guide),
        )
        moves |= {url: to for url, to in _alike(old, new) if targets.get(url, to) == to}
    for source, target in moves.items():
        pages[source].moved_to, pages[target].moved_from = target, source


class _Texts:
    def __init__(self, side: StoredSide, urls: list[str], background: list[str], guide: QueryGuide) -> None:
        self.names: dict[str, set[str]] = {}
        texts: dict[str, list[str]] = {}
        for url, response in side.bodies((*urls, *background)):
            try:
                page = guide.page(url, response)
            except UncheckedError:
                continue
            lines = [page.compared_title, *(line.text for line in page.compared_lines)]
            texts[page.url] = lines if page.has_text else [" ".join([str(crc32(response.body))] * 3)]
            last_step = page.url.rstrip("/").rpartition("/")[2].removesuffix(".html")
            self.names[page.url] = set(re.findall(r"\w+", f"{page.title} {last_step}".casefold()))
        # Whole lines go first, or a long menu would fill the sketch.
        seen = Counter(line for lines in texts.values() for line in set(lines))
        sketches = {url: _sketch(line for line in lines if seen[line] <= COMMON) for url, lines in texts.items()}
        self.common = {phrase for phrase, n in Counter(chain(*sketches.values())).items() if n > COMMON}
        self.common_names = {name for name, n in Counter(chain(*self.names.values())).items() if n > len(texts) / 2 + 1}
        self.sketches = {url: sketches[url] for url in urls if url in sketches}
        # A page whose text stays on the site under another URL is a copy, and no evidence of a move.
        self.elsewhere = set(chain(*(sketches[url] for url in background if url in sketches)))


def _sketch(lines: Iterable[str]) -> list[int]:
    """The lowest hashes of the three-word phrases. Similar texts keep the same ones."""
    phrases: set[int] = set()
    for line in lines:
        words = list(map(crc32, line.casefold().encode().split()))
        phrases.update(
            map(hash, zip(words, words[1:], words[2:], strict=False)) if len(words) > 2 else [hash(tuple(words))]
        )
    return heapq.nsmallest(SKETCH, phrases - {hash(())})


def _alike(old: _Texts, new: _Texts) -> Iterable[tuple[str, str]]:
    common = old.common | new.common | old.elsewhere | new.elsewhere
    before, after = (
        {url: [p for p in sketch if p not in common] for url, sketch in side.sketches.items()} for side in (old, new)
    )
    index: dict[int, list[str]] = defaultdict(list)
    for url, sketch in after.items():
        for phrase in sketch:
            index[phrase].append(url)
    scores: dict[tuple[str, str], float] = {}
    rivals: dict[tuple[bool, str], list[float]] = defaultdict(list)
    for source, sketch in before.items():
        for target, shared in Counter(url for phrase in sketch for url in index.get(phrase, ())).items():
            # Two full sketches can be compared only as far as both reach.
            full = [s[-1] for s in (old.sketches[source], new.sketches[target]) if len(s) == SKETCH]
            reach = min(full, default=None)
            sizes = (sum(reach is None or p <= reach for p in s) for s in (sketch, after[target]))
            scores[source, target] = score = 2 * shared / sum(sizes)
            rivals[False, source].append(score)
            rivals[True, target].append(score)
    for (source, target), score in scores.items():
        names = old.names[source] - old.common_names, new.names[target] - new.common_names
        named_alike = len(names[0] & names[1]) > min(map(len, names)) * 0.75
        contenders = sum(other * MARGIN > score for other in (*rivals[False, source], *rivals[True, target]))
        if contenders == 2 and score >= (ALIKE if named_alike else VERY_ALIKE):
            yield source, target
