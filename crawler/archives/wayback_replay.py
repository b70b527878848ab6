"""Fetch an archive's raw captures. What was fetched is kept in a file, so that no digest is asked for twice."""

import hashlib
import heapq
import json
import re
import sqlite3
from base64 import b32encode
from collections.abc import Iterable
from pathlib import Path

import zstandard

from crawler.archives.cdx import REFUSALS, Capture, ExcludedError, Index
from crawler.archives.wayback_client import Client, FailedRequestError
from crawler.content.fingerprint import modified_at
from crawler.errors import FetchError, TooLargeError
from crawler.headers import kept_headers
from crawler.live.transport import RawResponse
from crawler.records import Response
from crawler.redirects import REDIRECTS

MOST_COPIES = 8  # asked for in place of a capture that cannot be played
MOST_FAILURES = 12  # of captures in a row, after which the archive is taken to be down
_ORIGINAL = "x-archive-orig-"
_OF_THE_ARCHIVE = re.compile("memento-|link$|content-location|content-security-policy|preference-applied")
_REPLAYED = re.compile(r"^(?:(?:https?:)?//[^/]+)?(?:/[\w.~-]+)*?/\d{14}(?:[a-z]{2}_)?/(?=https?://)")


class UnplayableError(FetchError):
    """The index lists a capture, and the archive answers with something else."""

    def __init__(self) -> None:
        super().__init__("capture_unavailable", "the archive lists a capture that it cannot give")


class Replay:
    """The captures of one archive, as responses."""

    def __init__(self, client: Client, index: Index, file: Path, max_size: int) -> None:
        self._client = client
        self._index = index
        self._max_size = max_size
        self._kept = sqlite3.connect(file, check_same_thread=False, isolation_level=None)
        self._kept.executescript("""
            CREATE TABLE IF NOT EXISTS capture (name PRIMARY KEY, digest, facts, body);
            CREATE INDEX IF NOT EXISTS by_digest ON capture (digest);
            CREATE TABLE IF NOT EXISTS failed (name PRIMARY KEY);
        """)
        self._unplayable: set[Capture] = set()
        self._refused: dict[str, FetchError] = {}  # by version, where no copy would fare better
        self._failed_once: dict[str, FailedRequestError] = {}  # by version, those that another run may get
        self._failures = 0  # in a row
        self._sends_dates = False

    def has(self, capture: Capture) -> bool:
        return self._stored(capture) is not None

    def get(self, capture: Capture, copies: Iterable[Capture]) -> Response:
        """`copies` have the same body. Raises FetchError for this capture, and ArchiveError for the archive."""
        # A revisit can be played only if its original can.
        pages = (one for one in copies if one.status in (0, 200, 203))
        others = heapq.nsmallest(MOST_COPIES, pages, lambda one: (not one.status, abs(one.time - capture.time), one))
        for one in (capture, *others):
            if not self.has(capture) and one not in self._unplayable and _version(one) not in self._refused:
                self._try(one)
        if not (row := self._stored(capture)):
            raise self._refused.get(_version(capture)) or UnplayableError()
        self.do_without(capture)
        code, content_type, redirect, modified, robots, headers = json.loads(row[1])
        response = Response(capture.url, code, zstandard.decompress(row[2]), content_type, redirect=redirect)
        response.fetched_at, response.robots = capture.time.timestamp(), robots
        if row[0] == _name(capture):  # or else only the body is this capture's
            response.last_modified, response.headers = modified, headers
        return response

    def do_without(self, capture: Capture) -> None:
        """Note that the capture is not needed, so that its failure calls for no other run."""
        self._failed_once.pop(_version(capture), None)

    def check_complete(self) -> None:
        """Raises if a needed capture has failed for the first time, because a date is never filled in twice."""
        for error in self._failed_once.values():
            raise error

    def close(self) -> None:
        self._kept.close()

    def _stored(self, capture: Capture) -> tuple[str, str, bytes] | None:
        digest = None if capture.status in REDIRECTS else capture.digest
        asked = "SELECT name, facts, body FROM capture WHERE name = ? OR digest = ? LIMIT 1"
        row: tuple[str, str, bytes] | None = self._kept.execute(asked, [_name(capture), digest]).fetchone()
        return row

    def _try(self, capture: Capture) -> None:
        try:
            self._fetch(capture)
        except FailedRequestError as error:
            self._unplayable.add(capture)
            # One that fails in two runs, while the index answers, must not hold up the rest for ever.
            if self._kept.execute("INSERT OR IGNORE INTO failed VALUES (?)", [_name(capture)]).rowcount:
                self._failed_once[_version(capture)] = error
                self._failures += 1
            if self._failures >= MOST_FAILURES:
                raise
        except UnplayableError:
            self._unplayable.add(capture)
        except FetchError as error:
            self._refused[_version(capture)] = error

    def _fetch(self, capture: Capture) -> None:
        try:
            answer, body = self._client.get(self._index.raw_address(capture), self._max_size)
        except FetchError:  # its body cannot be decoded
            raise UnplayableError from None
        self._failures = 0
        if len(body) > self._max_size:
            raise TooLargeError(self._max_size)
        self._check_is_the_one(capture, answer, body)
        headers = _original_headers(answer)
        said = {name.lower(): value for name, value in headers}.get
        redirect = _REPLAYED.sub("", answer.headers.get("Location", ""))
        own = (said("last-modified", ""), said("x-robots-tag", ""), kept_headers(headers))
        facts = json.dumps([answer.status, answer.headers.get("Content-Type", ""), redirect, *own])
        # All redirects with no body have one digest.
        digest = capture.digest if capture.digest and answer.status < 300 else None
        row = [_name(capture), digest, facts, zstandard.compress(body)]
        self._kept.execute("REPLACE INTO capture VALUES (?, ?, ?, ?)", row)

    def _check_is_the_one(self, capture: Capture, answer: RawResponse, body: bytes) -> None:
        """In place of a capture that it will not give, an archive sends the nearest in time, or a page of its own."""
        date = modified_at(answer.headers.get("Memento-Datetime", ""))
        self._sends_dates |= date is not None
        same_body = b32encode(hashlib.sha1(body).digest()).decode() == capture.digest
        if date is not None:
            # The page that a redirect leads to is often captured in the same second.
            same_kind = not capture.status or (answer.status in REDIRECTS) == (capture.status in REDIRECTS)
            is_the_one = same_kind and (date == capture.time or same_body)
        elif answer.status in REFUSALS:
            raise ExcludedError
        elif self._sends_dates or self._index.is_wayback:
            if answer.status == 200 and not same_body:
                raise ExcludedError
            is_the_one = answer.status == 200
        else:
            is_the_one = answer.status == (capture.status or 200)
        if not is_the_one:
            raise UnplayableError


def _name(capture: Capture) -> str:
    return f"{capture.stamp} {capture.url}"


def _version(capture: Capture) -> str:
    """Equal for captures that can stand for each other."""
    return capture.digest if capture.digest and capture.status not in REDIRECTS else _name(capture)


def _original_headers(answer: RawResponse) -> list[tuple[str, str]]:
    headers = list(answer.headers.items())
    renamed = [(name[len(_ORIGINAL) :], value) for name, value in headers if name.lower().startswith(_ORIGINAL)]
    if renamed:
        return [*renamed, *((name, value) for name, value in headers if name.lower() == "content-type")]
    return [(name, value) for name, value in headers if not _OF_THE_ARCHIVE.match(name.lower())]
