"""The lines that stand on many pages of a site. They come from stored pages, so they cost no request."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from crawler.content.extracted import Content

MIN_PAGES = 3
SHARE = 0.75


@dataclass(frozen=True)
class Repeats:
    """The texts of those lines, on each side of a delta."""

    old: frozenset[str] = frozenset()
    new: frozenset[str] = frozenset()
    # Other watches take their snapshots at other times, so their pages may show the template of either side.
    is_either: bool = False


RepeatsOf = Callable[[], Repeats]


def in_watch(old: Sequence[Content], new: Sequence[Content]) -> Repeats:
    """Of a sample of the watch's pages on one host."""
    return Repeats(_common(old, MIN_PAGES), _common(new, MIN_PAGES))


def on_host(others: Sequence[Content]) -> Repeats:
    """Of pages other than the changed one, which may be halfway through taking on a new template."""
    counts = _counts(others)
    lines = frozenset(text for text, pages in counts.items() if pages >= max((MIN_PAGES - 1), len(others) // 2))
    return Repeats(lines, lines, is_either=True)


def _common(sample: Sequence[Content], least: int) -> frozenset[str]:
    return frozenset(text for text, pages in _counts(sample).items() if pages >= max(least, SHARE * len(sample)))


def _counts(sample: Iterable[Content]) -> Counter[str]:
    return Counter(text for content in sample for text in set(content.regions.texts))
