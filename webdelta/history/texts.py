"""The lines of many stored versions, read in bulk."""

from collections.abc import Callable, Iterable, Iterator

from crawler.content import extracted
from graphstore import bodies
from graphstore.batches import batches
from graphstore.database import Database
from graphstore.tables import StoredTable
from graphstore.texts import Held
from webdelta.watch.policy import QueryPolicy

AT_A_TIME = 1500  # versions


class Texts:
    """A watch's versions as its rules of today see them."""

    def __init__(self, db: Database, watch: str, policy: QueryPolicy) -> None:
        self._db = db
        self._watch = watch
        self._policy = policy

    def lines(
        self, versions: Iterable[Held], is_wanted: Callable[[bytes], bool] = bool
    ) -> Iterator[tuple[Held, list[str], bytes]]:
        """Each with its lines and the region of each. `is_wanted` may pass over one by its packed content."""
        for batch in batches(versions, AT_A_TIME):
            stored = bodies.Bundle(self._db, self._watch, (one.content for one in batch if one.content))
            for one in batch:
                packed = stored.read(one.content) if one.content else b""
                if not packed.startswith(self._policy.content_key(one.url).encode()):
                    yield from self._parsed(one)
                elif is_wanted(packed):
                    yield one, *extracted.lines_only(packed)

    def _parsed(self, version: Held) -> Iterator[tuple[Held, list[str], bytes]]:
        for url, response in StoredTable(self._db, self._watch, version.since).bodies([version.url]):
            regions = self._policy.page(url, response, with_regions=True).regions
            yield version, regions.texts, regions.lines
