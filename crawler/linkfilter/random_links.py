"""Find links that redirect to another page each time, such as "Random article"."""

from collections.abc import Mapping

from crawler.records import Known, Summary

REPEATS = 5  # requests, since chance may lead to the same page twice


class RandomLinks:
    """A temporary redirect that ends at another page than in the last snapshot is followed again."""

    def __init__(self, known: Mapping[str, Known]) -> None:
        self._known = known
        self._titles: dict[str, list[str]] = {}

    def doubts(self, url: str, location: str, summary: Summary) -> bool:
        """Whether to request it once more."""
        known = self._known.get(url)
        has_moved = known and known.response.location != location and known.summary.title != summary.title
        if not has_moved and url not in self._titles:
            return False
        self._titles.setdefault(url, []).append(summary.title)
        return not self.is_random(url) and len(self._titles[url]) <= REPEATS

    def is_random(self, url: str) -> bool:
        return len(set(self._titles.get(url, ()))) > 1
