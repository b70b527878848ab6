"""Stream the records of WARC, ARC and WACZ files, pair requests with their answers, and refuse a damaged file.

Left to itself, warcio prints a line about damage and goes on with empty bytes.
"""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParser

from crawler.archives.warc_repair import mended_start
from crawler.errors import CrawlError

SNAPSHOT_URI = "urn:webdelta:snapshot"  # of the record that dates an exported snapshot
_BLOCK = 2**16
_CAPTURES = ("response", "revisit", "resource")


@dataclass(slots=True)
class Record:
    """One request, response, revisit or resource record of an archive file."""

    kind: str
    url: str
    date: datetime
    warc: Any  # warcio's header objects
    http: Any
    payload: bytes  # as it was sent, and cut just past the size limit


def read_records(path: Path, max_size: int) -> Iterator[Record]:
    return (record for record in read_with_requests(path, max_size) if record.kind != "request")


def read_with_requests(path: Path, max_size: int) -> Iterator[Record]:
    try:
        with path.open("rb") as file:
            if file.peek(4).startswith(b"PK"):
                yield from _from_wacz(file, path, max_size)
            else:
                yield from _from_stream(file, str(path), max_size)
    except OSError as error:
        raise CrawlError(f"Cannot read {path}: {error.strerror or error}.") from None


def _from_wacz(file: IO[bytes], path: Path, max_size: int) -> Iterator[Record]:
    """Its index and page list may be incomplete, so every record is read."""
    try:
        with zipfile.ZipFile(file) as package:
            names = sorted(n for n in package.namelist() if n.endswith((".warc", ".warc.gz", ".arc", ".arc.gz")))
            if not names:
                raise CrawlError(f"{path} holds no WARC file. If it is a zipped mirror, unpack it first.")
            for name in names:
                with package.open(name) as member:
                    yield from _from_stream(member, f"{name} in {path}", max_size)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise _damaged(str(path), path.stat().st_size, f"its ZIP directory cannot be read ({error})") from None


def _from_stream(file: IO[bytes], name: str, max_size: int) -> Iterator[Record]:
    stream = _Unpacked(file)
    records = ArchiveIterator(stream, arc2warc=True, check_digests=True)
    count = 0
    while True:
        offset = stream.member if stream.packed else records.offset
        try:
            # warcio reports a wrong record length only on standard error.
            with redirect_stderr(io.StringIO()):
                record = next(records, None)
                if record is None:
                    break
                found = _whole(record, records, max_size)
        except (
            ArchiveLoadFailed,
            ValueError,
            AttributeError,
            EOFError,
            zlib.error,
            zipfile.BadZipFile,
        ) as error:
            if not count and isinstance(error, ArchiveLoadFailed):
                break
            offset = stream.member if isinstance(error, EOFError | zlib.error) and stream.packed else offset
            cause = str(error) if type(error) in (ValueError, EOFError) else "the record there is corrupt"
            raise _damaged(name, offset, cause) from None
        count += 1
        if found:
            yield found
    if not count:
        raise CrawlError(
            f"{name} is not a WARC, ARC or WACZ file: there is no record at offset 0. "
            "If it is packed with anything but gzip, unpack it."
        )
    if stream.cut or records.offset < stream.tell():
        raise _damaged(name, stream.member if stream.packed else offset, "the file is cut off")


def _whole(record: Any, records: Any, max_size: int) -> Record | None:
    wanted = record.rec_type in _CAPTURES
    http = _final_headers(record) if wanted else record.http_headers
    payload = record.raw_stream.read(max_size + 1) if wanted else b""
    records.read_to_end()
    if record.length is None or record.raw_stream.limit > 0:
        raise ValueError("the record there is cut off")
    if records.err_count:
        raise ValueError("the record there is longer than it says")
    # Writers disagree on what a payload digest covers, and on a revisit's block digest.
    if record.rec_type == "response" and any("block digest failed" in p for p in record.digest_checker.problems):
        raise ValueError("the record there does not match its digest")
    if not wanted and record.rec_type != "request":
        return None
    try:
        date = datetime.fromisoformat(record.rec_headers.get_header("WARC-Date", ""))
    except ValueError:
        if wanted:
            raise
        date = datetime.min  # a request serves without one
    url = record.rec_headers.get_header("WARC-Target-URI", "")
    return Record(record.rec_type, url, date.replace(tzinfo=date.tzinfo or UTC), record.rec_headers, http, payload)


def _final_headers(record: Any) -> Any:
    """An archiver that records the wire keeps interim answers, such as 103 Early Hints, before the final one."""
    http = record.http_headers
    with suppress(EOFError):
        while http and http.get_statuscode().startswith("1"):
            http = StatusAndHeadersParser([], verify=False).parse(record.raw_stream)
    return http


def _damaged(name: str, offset: int, cause: str) -> CrawlError:
    return CrawlError(f"{name} is damaged at offset {offset}: {cause}. No snapshot was made; copy or capture it again.")


class _Unpacked:
    """The file's bytes, unzipped one gzip member at a time so that damage has an offset."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._pending = file.read(2)
        self.packed = self._pending == b"\x1f\x8b"
        self.member = 0
        self.cut = False
        self._taken = len(self._pending)
        self._given = 0
        self._start: io.BytesIO | None = None
        self._inflater = zlib.decompressobj(wbits=31)

    def tell(self) -> int:
        return self._given

    def read(self, size: int = _BLOCK) -> bytes:
        self._start = self._start or io.BytesIO(mended_start(self._next))
        data = self._start.read(size) or self._next(size)
        self._given += len(data)
        return data

    def _next(self, size: int) -> bytes:
        if self.packed:
            return self._inflate(size)
        data, self._pending = self._pending + self._file.read(size), b""
        return data

    def _inflate(self, size: int) -> bytes:
        while True:
            if not self._pending:
                self._pending = self._file.read(_BLOCK)
                self._taken += len(self._pending)
            if self._inflater.eof:
                if not self._pending:
                    return b""
                self.member = self._taken - len(self._pending)
                self._inflater = zlib.decompressobj(wbits=31)
            ended = not self._pending
            data = self._inflater.decompress(self._pending, size)
            self._pending = self._inflater.unconsumed_tail or self._inflater.unused_data
            if data:
                return data
            if ended and not self._inflater.eof:
                # warcio takes an EOFError for the regular end of the file.
                self.cut = True
                return b""


@dataclass(slots=True, eq=False)
class Message:
    """A request, or its answer. Only a request has a method, until `Exchanges.pair` is called."""

    is_request: bool
    method: str
    date: datetime
    name: str
    concurrent: list[str]
    is_paired: bool = False

    @property
    def is_get(self) -> bool:
        """An answer with no request record is taken for one to a GET."""
        return self.method in ("GET", "")


class Exchanges:
    """Pairs the requests in an archive with their answers, to learn the method of each.

    A request may stand before its answer or after it, and either may name the other, or neither.
    """

    def __init__(self) -> None:
        self._by_url: dict[str, list[Message]] = defaultdict(list)

    def add(self, url: str, record: Record) -> Message:
        is_request = record.kind == "request"
        # warcio calls the first word of a request line its protocol.
        method = record.http.protocol.upper() if is_request and record.http else ""
        concurrent = [value for name, value in record.warc.headers if name.lower() == "warc-concurrent-to"]
        message = Message(is_request, method, record.date, record.warc.get_header("WARC-Record-ID", ""), concurrent)
        self._by_url[url].append(message)
        return message

    def pair(self) -> None:
        for messages in self._by_url.values():
            named = {message.name: message for message in messages}
            for message in messages:
                for other in filter(None, map(named.get, message.concurrent)):
                    _join(message, other)
            by_date = defaultdict(list)
            for message in messages:
                by_date[message.date].append(message)
            for group in (*by_date.values(), messages):
                _join_by_order([message for message in group if not message.is_paired])


def _join_by_order(messages: list[Message]) -> None:
    requests = [message for message in messages if message.is_request]
    answers = [message for message in messages if not message.is_request]
    # Where some are missing, only neighbours can be trusted to belong together.
    pairs = zip(requests, answers, strict=True) if len(requests) == len(answers) else pairwise(messages)
    for one, other in pairs:
        if not one.is_paired:
            _join(one, other)


def _join(one: Message, other: Message) -> None:
    if one.is_request != other.is_request:
        one.method = other.method = one.method if one.is_request else other.method
        one.is_paired = other.is_paired = True
