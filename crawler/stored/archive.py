"""Web archives as a source. A URL's last capture wins."""

import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from io import BytesIO
from pathlib import Path

import urllib3
import zstandard
from warcio.bufferedreaders import ChunkedDataReader

from crawler.checking import REDIRECTS
from crawler.content.formats import declared_format, sniffed_format
from crawler.errors import UncheckedError
from crawler.live.transport import read_bounded
from crawler.records import Previous, Response
from crawler.stored.warc import Record, read_records
from crawler.urls import Urls, host_of, is_web


@dataclass(slots=True)
class _Capture:
    date: datetime
    response: Response  # without its body
    span: tuple[int, int] | None = None  # of the body in the spool; a revisit has none
    problem: str = ""
    refers_to: str = ""


class Archive:
    """Reads the files once, up front, and spools the bodies: a damaged file must make no snapshot."""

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
        self._last: dict[str, _Capture] = {}
        self._originals: dict[str, _Capture] = {}  # by payload digest, and by URL
        try:
            records = (record for path in paths for record in read_records(path, max_size))
            for count, record in enumerate(records):
                self._add(record)
                progress(count)
        except BaseException:
            self.close()
            raise
        self._hosts = {host_of(url) for url in (*self._last, *previous.pages)}
        self.captured_at = max((capture.date for capture in self._last.values()), default=None)

    def scheme(self, address: str) -> str:
        secure, plain = (self._urls.canonical(f"{scheme}://{address}") for scheme in ("https", "http"))
        return "http" if plain in self._last and secure not in self._last else "https"

    def covers(self, url: str) -> bool:
        return is_web(url) and host_of(url) in self._hosts

    def get(self, url: str, validators: Response | None) -> Response:
        page = self._urls.canonical(url)
        capture = self._last.get(page)
        if capture is None:
            raise UncheckedError("not in the archive")
        response = capture.response
        if capture.span is None and response.code in (200, 304):
            original = self._originals.get(response.payload or capture.refers_to or page)
            if original is None:
                stored = self._previous.original(capture.refers_to or page, response.payload)
                if stored is None:
                    raise UncheckedError("a revisit record whose original is in no archive or snapshot")
                return replace(stored, location=url, payload=response.payload)
            capture = original
            response = replace(response, code=200, content_type=original.response.content_type)
        if capture.problem:
            raise UncheckedError(capture.problem)
        return replace(response, location=url, body=self._body(capture.span) if capture.span else b"")

    def close(self) -> None:
        self._spool.close()

    def _body(self, span: tuple[int, int]) -> bytes:
        with self._lock:
            self._spool.seek(span[0])
            return zstandard.decompress(self._spool.read(span[1]))

    def _add(self, record: Record) -> None:
        url = self._urls.canonical(record.url)
        if not is_web(url) or url.count("/") < 3:
            return
        capture = _Capture(record.date, _response(url, record))
        response = capture.response
        target = response.code in REDIRECTS and self._urls.resolve(url, response.redirect)
        if response.code == 206 or (target and self._urls.canonical(target) == url):
            return
        if record.kind == "revisit":
            capture.refers_to = self._urls.canonical(record.warc.get_header("WARC-Refers-To-Target-URI") or url)
            if response.code == 304 or "not-modified" in record.warc.get_header("WARC-Profile", ""):
                response.payload = ""
        elif response.code == 304:
            response.payload = ""
        elif response.code in (200, 203):
            self._spool_body(url, record, capture)
            self._originals[response.payload or url] = capture
            _keep_later(self._originals, url, capture)
        _keep_later(self._last, url, capture)

    def _spool_body(self, url: str, record: Record, capture: _Capture) -> None:
        body = b""
        try:
            if self._wants(url, declared_format(url, capture.response.content_type)):
                body = _decoded(record, self._max_size)
        except UncheckedError as error:
            capture.problem = str(error)
        offset = self._spool.tell()
        capture.span = (offset, self._spool.write(zstandard.compress(body, 1)))


def _keep_later(captures: dict[str, _Capture], url: str, capture: _Capture) -> None:
    if url not in captures or captures[url].date <= capture.date:
        captures[url] = capture


def _response(url: str, record: Record) -> Response:
    payload = record.warc.get_header("WARC-Payload-Digest", "")
    if not record.http:
        return Response(url, content_type=record.warc.get_header("Content-Type", ""), payload=payload)
    code = record.http.get_statuscode()
    headers = (record.http.get_header(name, "") for name in ("Content-Type", "Last-Modified", "ETag", "Location"))
    content_type, modified, etag, location = headers
    return Response(url, int(code) if code.isdecimal() else 0, b"", content_type, modified, etag, location, payload)


def _decoded(record: Record, max_size: int) -> bytes:
    header: Callable[[str, str], str] = record.http.get_header if record.http else lambda name, default: default
    body, coding, length = record.payload, header("Content-Encoding", ""), header("Content-Length", "")
    if "chunked" in header("Transfer-Encoding", "").lower():
        body = ChunkedDataReader(BytesIO(body)).read()
    elif len(body) <= max_size and not coding and length.isdecimal() and len(body) < int(length):
        raise UncheckedError("cut-off body")
    if record.warc.get_header("WARC-Truncated"):
        raise UncheckedError("cut-off body")
    if coding and len(record.payload) <= max_size:
        decoded = b""
        with suppress(urllib3.exceptions.DecodeError):
            raw = urllib3.HTTPResponse(BytesIO(body), {"Content-Encoding": coding}, preload_content=False)
            decoded = read_bounded(raw, max_size)
        # Archivers that record from a browser store the decoded body under the original headers.
        body = decoded or body
        if not decoded and sniffed_format(body) == "application/octet-stream":
            raise UncheckedError("the body does not match its Content-Encoding")
    if max(len(body), len(record.payload)) > max_size:
        raise UncheckedError(f"larger than max_size ({max_size:,} bytes)")
    return body
