"""Fetch an archive's raw captures. What was fetched is kept in a file, so that no digest is asked for twice."""

import hashlib
import json
import re
import sqlite3
from base64 import b32encode
from pathlib import Path

import zstandard

from crawler.checking import REDIRECTS
from crawler.content.reading import modified_at
from crawler.errors import UncheckedError
from crawler.evidence import kept_headers
from crawler.live.transport import Answer
from crawler.past.cdx import Capture, Index
from crawler.past.client import ArchiveError, Client
from crawler.records import Response

_ORIGINAL = "x-archive-orig-"
_OF_THE_ARCHIVE = re.compile("memento-|link$|content-location|content-security-policy|preference-applied")
_REPLAYED = re.compile(r"^(?:https?://[^/]+)?(?:/[\w.-]+)*?/\d{14}(?:[a-z]{2}_)?/(?=https?://)")
_UNPLAYABLE = "the archive lists a capture that it cannot give"


class Replay:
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
        self._refused: dict[str, str] = {}  # by digest or name, why

    def has(self, capture: Capture) -> bool:
        return self._stored(capture) is not None

    def get(self, capture: Capture) -> Response:
        """Raises UncheckedError for this capture, and ArchiveError for the archive."""
        if not self.has(capture) and (key := capture.digest or _name(capture)) not in self._refused:
            try:
                self._fetch(capture)
            except UncheckedError as error:
                self._refused[key if capture.status not in REDIRECTS else _name(capture)] = str(error)
        if not (row := self._stored(capture)):
            raise UncheckedError(self._refused.get(capture.digest, _UNPLAYABLE))
        code, content_type, redirect, modified, robots, headers = json.loads(row[1])
        response = Response(capture.url, code, zstandard.decompress(row[2]), content_type, redirect=redirect)
        response.fetched_at, response.robots = capture.time.timestamp(), robots
        if row[0] == _name(capture):  # or else only the body is this capture's
            response.last_modified, response.headers = modified, headers
        return response

    def close(self) -> None:
        self._kept.close()

    def _stored(self, capture: Capture) -> tuple[str, str, bytes] | None:
        digest = None if capture.status in REDIRECTS else capture.digest
        asked = "SELECT name, facts, body FROM capture WHERE name = ? OR digest = ? LIMIT 1"
        row: tuple[str, str, bytes] | None = self._kept.execute(asked, [_name(capture), digest]).fetchone()
        return row

    def _fetch(self, capture: Capture) -> None:
        try:
            answer, body = self._client.get(self._index.raw_address(capture), self._max_size)
        except ArchiveError as error:
            # One that fails in two runs, while the index answers, must not hold up the rest for ever.
            if (
                error.throttled
                or self._kept.execute("INSERT OR IGNORE INTO failed VALUES (?)", [_name(capture)]).rowcount
            ):
                raise
            raise UncheckedError(_UNPLAYABLE) from None
        if len(body) > self._max_size:
            raise UncheckedError(f"larger than max_size ({self._max_size:,} bytes)")
        if not _is_the_one(capture, answer, body):
            raise UncheckedError(_UNPLAYABLE)
        headers = _original_headers(answer)
        said = {name.lower(): value for name, value in headers}.get
        redirect = _REPLAYED.sub("", answer.headers.get("Location", ""))
        own = (said("last-modified", ""), said("x-robots-tag", ""), kept_headers(headers))
        facts = json.dumps([answer.status, answer.headers.get("Content-Type", ""), redirect, *own])
        # All redirects with no body have one digest.
        digest = capture.digest if capture.digest and answer.status < 300 else None
        row = [_name(capture), digest, facts, zstandard.compress(body)]
        self._kept.execute("REPLACE INTO capture VALUES (?, ?, ?, ?)", row)


def _name(capture: Capture) -> str:
    return f"{capture.stamp} {capture.url}"


def _is_the_one(capture: Capture, answer: Answer, body: bytes) -> bool:
    """In place of a capture that it cannot give, an archive sends the nearest in time, or leads to it."""
    date = modified_at(answer.headers.get("Memento-Datetime", ""))
    if date is None:
        return answer.status == (capture.status or 200)
    return date == capture.time or b32encode(hashlib.sha1(body).digest()).decode() == capture.digest


def _original_headers(answer: Answer) -> list[tuple[str, str]]:
    headers = list(answer.headers.items())
    renamed = [(name[len(_ORIGINAL) :], value) for name, value in headers if name.lower().startswith(_ORIGINAL)]
    if renamed:
        return [*renamed, *((name, value) for name, value in headers if name.lower() == "content-type")]
    return [(name, value) for name, value in headers if not _OF_THE_ARCHIVE.match(name.lower())]
