"""Crawl a small watch without touching the database, to learn whether there is anything to write."""

from contextlib import closing
from dataclasses import replace
from datetime import datetime
from itertools import islice

from crawler.errors import FetchError
from crawler.linkfilter.traps import FreshParameterError
from crawler.records import PARSER_VERSION, Response, Source
from crawler.walk import crawl
from graphstore.lease import Lease
from graphstore.records import Snapshot
from graphstore.sweeping import Last
from graphstore.writer import PageWriter
from webdelta.watch.policy import QueryPolicy

MOST_VISITS = 100


class Remembering:
    """A source whose answers, once it is told to `repeat`, are each given once more before the site is asked again."""

    def __init__(self, source: Source) -> None:
        self.workers, self.scheme, self.covers = source.workers, source.scheme, source.covers
        self.repeat = False
        self._source = source
        self._answers: dict[str, Response | FetchError] = {}

    def get(self, url: str, validators: Response | None) -> Response:
        answer = self._answers.pop(url, None) if self.repeat else None
        if isinstance(answer, Response) and answer.code == 304 and not validators:
            answer = None
        try:
            answer = answer or self._source.get(url, validators)
        except FetchError as error:
            answer = error
        if not self.repeat:
            self._answers.setdefault(url, answer)
        if isinstance(answer, FetchError):
            raise answer
        return replace(answer)


def glance(
    lease: Lease, source: Source, policy: QueryPolicy, last: Last, now: datetime
) -> tuple[Snapshot, list[tuple[str, dict[str, object]]]] | None:
    """The next snapshot and the validators to renew, if it is as the last one."""
    old, previous = last.snapshot, last.versions
    if not old.live or old.reading != PARSER_VERSION or not old.tuples or old.signed_out:
        return None
    previous.conditional = (old.number + 1) % policy.query.settings.refetch_every != 0
    previous.approved_urls = previous.pages
    try:
        with (
            closing(PageWriter(lease, old.number + 1, previous, dry=True)) as writer,
            crawl(source, policy, previous, lease.check) as walk,
        ):
            visits = walk.visits()
            for visit in islice(visits, MOST_VISITS):
                lease.check()
                writer.add(visit)
            if next(visits, None) or walk.starts_failed or set(walk.starts) != last.starts:
                return None
    except FreshParameterError:
        return None
    if (validators := writer.only_validators()) is None:
        return None
    taken_at = max(now.replace(microsecond=0), old.taken_at)
    same = {name: getattr(old, name) for name in ("pages", "tuples", "unknown", "fresh_params", "reading", "sells")}
    return Snapshot(old.number + 1, taken_at, old.revision, True, **same), validators
