"""The extracted content of stored pages. It is parsed from the body only where none is stored under these rules."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

from crawler.content.extracted import Content, unpack
from crawler.parser_pool import PROCESSES, ParserPool
from graphstore.batches import batches
from graphstore.records import Change
from graphstore.tables import StoredTable
from webdelta.changes.pair import Pair, Retargets
from webdelta.watch.policy import QueryPolicy

BATCH = 25
# Reading a page line by line takes up to ten times as long as the crawl took over it.
SECONDS = 300

Sides = tuple[StoredTable, StoredTable]
Ends = tuple[str, str]  # a page's old URL and its new one; empty on a side where it does not count


def stored_contents(side: StoredTable, policy: QueryPolicy, urls: Iterable[str]) -> dict[str, Content]:
    """Those that were extracted as this policy would. The others have to be parsed from their bodies."""
    found = ((url, unpack(packed, policy.content_key(url))) for url, packed in side.contents(urls).items())
    return {url: content for url, content in found if content}


def contents_of(side: StoredTable, policy: QueryPolicy, urls: Iterable[str]) -> Iterator[tuple[str, Content]]:
    """Pages with no version are left out."""
    for batch in batches(urls, BATCH):
        stored = stored_contents(side, policy, batch)
        yield from stored.items()
        for url, response in side.bodies(url for url in batch if url not in stored):
            yield url, policy.content(url, response)


def ends_of(change: Change) -> Ends:
    """An added page is all new, even if it was stored before it became relevant."""
    old = change.moved_from or ("" if change.change == "added" else change.url)
    return old, change.moved_to or ("" if change.change == "removed" else change.url)


@contextmanager
def open_contents(sides: Sides, policy: QueryPolicy, retargets: Retargets | None = None) -> Iterator["Contents"]:
    parsers = ParserPool(policy.content, SECONDS)
    with closing(parsers), ThreadPoolExecutor(PROCESSES) as threads:
        yield Contents(sides, policy, parsers, threads, retargets or {})


class Contents:
    """Loads the contents of two tables in batches, ahead of its caller, and has other processes parse the rest."""

    def __init__(
        self,
        sides: Sides,
        policy: QueryPolicy,
        parsers: ParserPool[Content],
        threads: ThreadPoolExecutor,
        retargets: Retargets,
    ) -> None:
        self._retargets = retargets
        self._sides = sides
        self._policy = policy
        self._parsers = parsers
        self._threads = threads
        self._unreadable: dict[str, str] = {}
        self._kept: tuple[dict[str, Content], dict[str, Content]] = ({}, {})

    def keep(self, new: bool, urls: Iterable[str]) -> dict[str, Content]:
        """For pages that are needed more than once. Those with no readable version are left out."""
        found: dict[str, Content] = {}
        for batch in self._threads.map(partial(self._read, new), batches(urls, BATCH)):
            found |= batch
        self._kept[new].update(found)
        return found

    def pairs(self, changes: Iterable[Change]) -> Iterator[tuple[Change, Pair]]:
        """Changes whose bodies are pruned or unreadable are left out."""
        ahead: deque[Future[list[tuple[Change, Pair]]]] = deque()
        for batch in batches(changes, BATCH):
            ahead.append(self._threads.submit(self._pairs, batch))
            if len(ahead) > PROCESSES:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()

    def failure(self, change: Change) -> str:
        """Why `pairs` has left out a change. Empty if it has not, or if its bodies are pruned."""
        return next(filter(None, map(self._unreadable.get, ends_of(change))), "")

    def _pairs(self, changes: list[Change]) -> list[tuple[Change, Pair]]:
        ends = list(map(ends_of, changes))
        old, new = ({"": Content()} | self._read(side, [both[side] for both in ends]) for side in (False, True))
        whole = ((change, a, b) for change, (a, b) in zip(changes, ends, strict=True) if a in old and b in new)
        return [(change, Pair(change.url, old[a], new[b]).retargeted(self._retargets)) for change, a, b in whole]

    def _read(self, new: bool, urls: list[str]) -> dict[str, Content]:
        kept = self._kept[new]
        found = {url: kept[url] for url in urls if url in kept}
        found |= stored_contents(self._sides[new], self._policy, (url for url in urls if url and url not in found))
        bodies = list(self._sides[new].bodies(url for url in urls if url and url not in found))
        for (url, _), content in zip(bodies, self._parsers.read(bodies), strict=True):
            if isinstance(content, Content):
                found[url] = content
            else:
                self._unreadable[url] = f"the page {content.reason}"
        return found
