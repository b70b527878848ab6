"""Web archives as a source. A URL's last capture by GET wins."""

import re
import tempfile
import threading
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import zstandard

from crawler import compression
from crawler.archives.warc import SNAPSHOT_URI, Exchanges, Message, Record, read_with_requests
from crawler.content.formats import declared_format, is_readable, one_type
from crawler.errors import FetchError, TooLargeError
from crawler.headers import kept_headers
from crawler.records import Previous, Response
from crawler.redirects import REDIRECTS
from crawler.urls import Urls, host_of, is_web

_TEXT_START = re.compile(rb"[\s -~]{6}")


@dataclass(slots=True)
class _Capture:
    url: str
    message: Message
    date: datetime
    response: Response  # without its body
    span: tuple[int, int] | None = None  # of the body in the spool; a revisit has none
    error: FetchError | None = None  # why its body is of no use
    refers_to: str = ""


class Archive:
    """The captures in WARC, ARC or WACZ files, as a source of pages.

    The files are read once, up front, and their bodies spooled, because a damaged file must make no snapshot.
    """

    workers = 2

    def __init__(
        self,
        paths: list[Path],
        urls: Urls,
        previous: Previous,
        max_size: int,
        wants: Callable[[str, str], bool],
        progress: Callable[[int], None],
    ) -> None:
        self._urls = urls
        self._previous = previous
        self._max_size = max_size
        self._wants = wants
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the archive)
        self._lock = threading.Lock()
        self._captures: list[_Capture] = []
        self._secondhand = False
        self._snapshot_dates: list[datetime] = []
        self._last: dict[str, _Capture] = {}
        self._originals: dict[str, _Capture] = {}  # by payload digest, and by URL
        try:
            self._read(paths, progress)
        except BaseException:
            self.close()
            raise
        self._hosts = {host_of(url) for url in (*self._last, *previous.pages)}
        self.captured_at = max([*self._snapshot_dates, *(one.date for one in self._last.values())], default=None)

    def during(self, after: datetime | None, until: datetime, previous: Previous) -> "Archive":
        """From now on, give only the captures of that period, and older ones of pages that `previous` lacks."""
        self._previous, self._secondhand, self._last, self._originals = previous, True, {}, {}
        for capture in self._captures:
            if capture.date <= until:
                self._index(capture)
        for url in self._last.keys() & {*previous.pages, *previous.statuses}:
            if after and self._last[url].date < after:
                del self._last[url]
        return self

    def scheme(self, address: str) -> str:
        secure, plain = (self._urls.canonical(f"{scheme}://{address}") for scheme in ("https", "http"))
        return "http" if plain in self._last and secure not in self._last else "https"

    def covers(self, url: str) -> bool:
        return is_web(url) and host_of(url) in self._hosts

    def formats(self) -> Iterator[tuple[str, str]]:
        """The URL and format of every page that it holds."""
        return ((url, declared_format(url, one.response.content_type)) for url, one in self._last.items())

    def get(self, url: str, validators: Response | None) -> Response:
        page = self._urls.canonical(url)
        capture = self._last.get(page)
        if capture is None:
            raise FetchError("not_archived", "not in the archive")
        response = replace(capture.response, secondhand=self._secondhand)
        if capture.span is None and response.code in (200, 304):
            original = self._originals.get(response.payload or capture.refers_to or page)
            if original is None:
                stored = self._previous.original(capture.refers_to or page, response.payload)
                if stored is None:
                    raise FetchError(
                        "capture_unavailable", "a revisit record whose original is in no archive or snapshot"
                    )
                return replace(stored, location=url, payload=response.payload, fetched_at=response.fetched_at)
            capture = original
            response = replace(response, code=200, content_type=original.response.content_type)
        if capture.error:
            raise FetchError(capture.error.kind, capture.error.cause)
        return replace(response, location=url, body=self._body(capture.span) if capture.span else b"")

    def close(self) -> None:
        self._spool.close()

    def _body(self, span: tuple[int, int]) -> bytes:
        with self._lock:
            self._spool.seek(span[0])
            return zstandard.decompress(self._spool.read(span[1]))

    def _read(self, paths: list[Path], progress: Callable[[int], None]) -> None:
        exchanges, captures, count = Exchanges(), [], 0
        for record in (record for path in paths for record in read_with_requests(path, self._max_size)):
            if record.url == SNAPSHOT_URI:
                self._snapshot_dates.append(record.date)
            url = self._urls.canonical(record.url)
            if not is_web(url) or url.count("/") < 3:
                continue
            message = exchanges.add(url, record)
            if not message.is_request:
                captures.append(self._capture(url, record, message))
                progress(count)
                count += 1
        # Only now is it known what each capture answers: its request may come later.
        exchanges.pair()
        self._captures = list(filter(None, captures))
        for capture in self._captures:
            self._index(capture)

    def _index(self, capture: _Capture) -> None:
        # A revisit may stand for a body that was first seen in answer to a POST.
        if capture.span and capture.response.payload and capture.message.method != "HEAD":
            self._originals[capture.response.payload] = capture
        if capture.message.is_get:
            _keep_later(self._last, capture.url, capture)
            if capture.span:
                _keep_later(self._originals, capture.url, capture)

    def _capture(self, url: str, record: Record, message: Message) -> _Capture | None:
        capture = _Capture(url, message, record.date, _response(url, record))
        response = capture.response
        target = response.code in REDIRECTS and self._urls.resolve(url, response.redirect)
        if response.code == 206 or (target and self._urls.canonical(target) == url):
            return None
        if record.kind == "revisit":
            capture.refers_to = self._urls.canonical(record.warc.get_header("WARC-Refers-To-Target-URI") or url)
            if response.code == 304 or "not-modified" in record.warc.get_header("WARC-Profile", ""):
                response.payload = ""
        elif response.code == 304:
            response.payload = ""
        elif response.code in (200, 203):
            self._spool_body(url, record, capture)
        return capture

    def _spool_body(self, url: str, record: Record, capture: _Capture) -> None:
        body = b""
        try:
            if self._wants(url, declared_format(url, capture.response.content_type)):
                body = _decoded(record, self._max_size)
        except FetchError as error:
            capture.error = FetchError(error.kind, error.cause)  # a traceback would keep the body alive
        offset = self._spool.tell()
        capture.span = (offset, self._spool.write(zstandard.compress(body, 1)))


def _keep_later(captures: dict[str, _Capture], url: str, capture: _Capture) -> None:
    if url not in captures or captures[url].date <= capture.date:
        captures[url] = capture


def _response(url: str, record: Record) -> Response:
    payload = record.warc.get_header("WARC-Payload-Digest", "")
    if not record.http:
        content_type = record.warc.get_header("Content-Type", "")
        return Response(url, content_type=content_type, payload=payload, fetched_at=record.date.timestamp())
    code = record.http.get_statuscode()
    content_type = one_type(_header(record, "content-type"))
    modified, etag, location = (record.http.get_header(name, "") for name in ("Last-Modified", "ETag", "Location"))
    response = Response(url, int(code) if code.isdecimal() else 0, b"", content_type, modified, etag, location, payload)
    response.robots, response.fetched_at = _header(record, "x-robots-tag"), record.date.timestamp()
    response.headers = kept_headers(record.http.headers)
    return response


def _header(record: Record, name: str) -> str:
    """The values of all the header's lines, joined."""
    return ", ".join(value for key, value in record.http.headers if key.lower() == name) if record.http else ""


def _decoded(record: Record, max_size: int) -> bytes:
    body, coding = record.payload, _header(record, "content-encoding")
    length = _header(record, "content-length").partition(",")[0]
    if record.warc.get_header("WARC-Truncated"):
        raise compression.CutOffError
    if len(body) <= max_size:
        if "chunked" in _header(record, "transfer-encoding").lower():
            body = compression.unchunked(body)
        elif coding.lower() in ("", "identity") and length.isdecimal() and len(body) < int(length):
            raise compression.CutOffError
        body = _unpacked(body, coding, max_size)
    if len(body) > max_size:
        raise TooLargeError(max_size)
    return body


def _unpacked(body: bytes, coding: str, max_size: int) -> bytes:
    """Archivers that record from a browser store the decoded body under the original headers."""
    try:
        return compression.decoded(body, coding, max_size)
    except compression.CutOffError:
        # Brotli and deflate have no signature: text can pass for the start of either, and their start for text.
        if not (is_readable(body) and _TEXT_START.match(body.removeprefix(BOM_UTF8))):
            raise
    except FetchError:
        if not is_readable(body):
            raise
    return body
