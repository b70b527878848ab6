"""Find the captures that answer a POST, a HEAD or any other request that does not ask for the page."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from crawler.stored.warc import Record


@dataclass(slots=True, eq=False)
class Half:
    """A request, or its answer. Only a request has a method, until `Exchanges.pair` is called."""

    is_request: bool
    method: str
    date: datetime
    name: str
    concurrent: list[str]
    is_paired: bool = False

    @property
    def is_get(self) -> bool:
        """Most answers with no request record are."""
        return self.method in ("GET", "")


class Exchanges:
    """A request may stand before its answer or after it, and either may name the other, or neither."""

    def __init__(self) -> None:
        self._by_url: dict[str, list[Half]] = defaultdict(list)

    def add(self, url: str, record: Record) -> Half:
        is_request = record.kind == "request"
        # warcio calls the first word of a request line its protocol.
        method = record.http.protocol.upper() if is_request and record.http else ""
        concurrent = [value for name, value in record.warc.headers if name.lower() == "warc-concurrent-to"]
        half = Half(is_request, method, record.date, record.warc.get_header("WARC-Record-ID", ""), concurrent)
        self._by_url[url].append(half)
        return half

    def pair(self) -> None:
        for halves in self._by_url.values():
            named = {half.name: half for half in halves}
            for half in halves:
                for other in filter(None, map(named.get, half.concurrent)):
                    _join(half, other)
            by_date = defaultdict(list)
            for half in halves:
                by_date[half.date].append(half)
            for group in (*by_date.values(), halves):
                _join_by_place([half for half in group if not half.is_paired])


def _join_by_place(halves: list[Half]) -> None:
    requests = [half for half in halves if half.is_request]
    answers = [half for half in halves if not half.is_request]
    # Where some are missing, only neighbours can be trusted to belong together.
    pairs = zip(requests, answers, strict=True) if len(requests) == len(answers) else pairwise(halves)
    for one, other in pairs:
        if not one.is_paired:
            _join(one, other)


def _join(one: Half, other: Half) -> None:
    if one.is_request != other.is_request:
        one.method = other.method = one.method if one.is_request else other.method
        one.is_paired = other.is_paired = True
