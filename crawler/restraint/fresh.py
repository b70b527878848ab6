"""Notice a parameter that has a fresh value on every link, so that no page is ever met twice."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from crawler import outline
from crawler.errors import CrawlError
from crawler.records import Known, Summary
from crawler.urls import pairs_of, with_pairs

TWINS = 3  # pairs of pages that must differ in nothing else

_TOKEN = re.compile(r"(?![\d-]{6,10}\Z(?<=-\d\d))(?!(?:19|2[01])\d\d[01]\d(?:[0-3]\d)?\Z)[\w%.~+/=-]{5,}")


class FreshParameterError(CrawlError):
    """The crawl should start again, and ignore this parameter."""

    def __init__(self, name: str) -> None:
        super().__init__(f"Every link has a fresh value for {name}.")
        self.name = name


class FreshParameters:
    def __init__(self, known: Mapping[str, Known]) -> None:
        # A value that lasts for one visit shows only against the last snapshot.
        self._first = {key: (url, page.summary) for url, page in known.items() for key in _keys(url)}
        self._twins = Counter[str]()

    def saw(self, url: str, summary: Summary) -> str | None:
        """Give the parameter's name once there is no doubt."""
        for name, rest in _keys(url):
            first, other = self._first.setdefault((name, rest), (url, summary))
            if first != url and _are_twins(name, summary, other):
                self._twins[name] += 1
                if self._twins[name] >= TWINS:
                    return name
        return None


def _keys(url: str) -> Iterator[tuple[str, str]]:
    """Each parameter that could hold a token, with the URL less it."""
    for pair in pairs_of(url):
        name, _, value = pair.partition("=")
        if _TOKEN.fullmatch(value):
            yield name, _split(url, name)[0]


def _are_twins(name: str, one: Summary, other: Summary) -> bool:
    if not one.gist or (one.gist, one.title) != (other.gist, other.title):
        return False
    ours, theirs = ([_split(url, name) for url, _ in outline.unpack(page.outline)] for page in (one, other))
    values = [{value for _, value in links if value} for links in (ours, theirs)]
    same_links = {rest for rest, _ in ours} == {rest for rest, _ in theirs}
    return same_links and bool(values[0]) and values[0].isdisjoint(values[1])


def _split(url: str, name: str) -> tuple[str, str]:
    pairs = pairs_of(url)
    named = [pair for pair in pairs if pair.startswith(f"{name}=")]
    return with_pairs(url, [pair for pair in pairs if pair not in named]), "&".join(named)
