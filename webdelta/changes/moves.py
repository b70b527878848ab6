"""Pair removed pages with added ones: by redirect, or else by what they say.

A page's own text is what is left without the phrases that many pages share, so a new template does
not hide a move, and a shared one does not fake it. Pages meet through an index of those phrases.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from zlib import crc32

from crawler.content.extracted import Content

COMMON = 4  # a phrase on more pages of one side than this belongs to the template
SKETCH = 128  # phrases kept of a page
ALIKE = 0.4  # the share of phrases in common, when the titles or file names agree too
VERY_ALIKE = 0.75
MARGIN = 1.3  # how much better than the runner-up a pair must be, seen from both pages


def by_redirect(
    removed: list[str], added: list[str], redirects: Mapping[str, str]
) -> tuple[dict[str, str], list[str], list[str]]:
    """The moves that redirects tell, and the removed and the added pages that may still be paired."""
    targets = {url: redirects[url] for url in removed if url in redirects}
    arrivals, new = Counter(targets.values()), set(added)
    moves = {url: target for url, target in targets.items() if target in new and arrivals[target] == 1}
    new -= set(moves.values())
    # A page that redirects has said where it went, unless several went to the same place.
    return moves, [url for url in removed if url not in targets or targets[url] in new], sorted(new)


class Texts:
    """What the removed or the added pages say, without their template."""

    def __init__(self, pages: Mapping[str, Content], background: Mapping[str, Content]) -> None:
        """`background` are pages that have stayed, from which the template is learnt when few move."""
        self.names: dict[str, set[str]] = {}
        texts: dict[str, list[str]] = {}
        for url, page in (*pages.items(), *background.items()):
            lines = [page.title, *(line.text for line in page.lines)]
            texts[url] = lines if page.checksum is None else [" ".join([str(page.checksum)] * 3)]
            last_step = url.rstrip("/").rpartition("/")[2].removesuffix(".html")
            self.names[url] = set(re.findall(r"\w+", f"{page.title} {last_step}".casefold()))
        # Whole lines go first, or a long menu would fill the sketch.
        seen = Counter(line for lines in texts.values() for line in set(lines))
        sketches = {url: _sketch(line for line in lines if seen[line] <= COMMON) for url, lines in texts.items()}
        self.common = {phrase for phrase, n in Counter(chain(*sketches.values())).items() if n > COMMON}
        self.common_names = {name for name, n in Counter(chain(*self.names.values())).items() if n > len(texts) / 2 + 1}
        self.sketches = {url: sketches[url] for url in pages}
        # A page whose text stays on the site under another URL is a copy, and no evidence of a move.
        self.elsewhere = set(chain(*(sketches[url] for url in background)))


def _sketch(lines: Iterable[str]) -> list[int]:
    """The lowest hashes of the three-word phrases. Similar texts keep the same ones."""
    phrases: set[int] = set()
    for line in lines:
        words = list(map(crc32, line.casefold().encode().split()))
        phrases.update(
            map(hash, zip(words, words[1:], words[2:], strict=False)) if len(words) > 2 else [hash(tuple(words))]
        )
    return heapq.nsmallest(SKETCH, phrases - {hash(())})


def alike(old: Texts, new: Texts) -> Iterable[tuple[str, str]]:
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
