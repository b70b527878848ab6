"""Write responses as a WARC file."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from http import HTTPStatus
from io import BytesIO
from typing import IO, Any, NamedTuple

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.evidence import header_pairs
from crawler.records import Response

# A body is kept as it was decoded, so these would no longer be true of it.
_OF_THE_WIRE = ("content-length", "content-encoding", "transfer-encoding")


class Written(NamedTuple):
    response: Response
    date: datetime
    digest: str
    offset: int
    length: int
    is_revisit: bool


def write_warc(file: IO[bytes], responses: Iterable[Response], date: datetime, packed: bool) -> Iterator[Written]:
    """`date` is for those that have no time of their own. If all are older, a revisit record gives it to the file."""
    first, newest, offset = None, datetime.min.replace(tzinfo=UTC), 0

    def write(response: Response, when: datetime, revisited: Written | None = None) -> Written:
        nonlocal offset
        writer = WARCWriter(buffer := BytesIO(), gzip=packed, warc_version="1.1")
        writer.write_record(record := _record(writer, response, when, revisited))
        offset += (length := file.write(buffer.getvalue()))
        digest = record.rec_headers.get_header("WARC-Payload-Digest")
        return Written(response, when, digest, offset - length, length, revisited is not None)

    for response in responses:
        written = write(
            response, datetime.fromtimestamp(int(response.fetched_at), UTC) if response.fetched_at else date
        )
        first, newest = first or (written if response.body else None), max(newest, written.date)
        yield written
    if first and newest < date.replace(microsecond=0):
        yield write(first.response, date, first)


def _record(writer: Any, response: Response, date: datetime, revisited: Written | None) -> Any:
    status = f"{response.code} {HTTPStatus(response.code).phrase}"
    given = {
        "http_headers": StatusAndHeaders(status, _headers(response), "HTTP/1.1"),
        "warc_headers_dict": {"WARC-Date": f"{date:%Y-%m-%dT%H:%M:%SZ}"},
    }
    url, body = response.location, response.body
    if revisited:
        return writer.create_revisit_record(url, revisited.digest, url, f"{revisited.date:%Y-%m-%dT%H:%M:%SZ}", **given)
    return writer.create_warc_record(url, "response", payload=BytesIO(body), length=len(body), **given)


def _headers(response: Response) -> list[tuple[str, str]]:
    """As they were sent. Where one differs from what describes the kept body, it stays under another name."""
    needed = {
        "Content-Type": response.content_type,
        "Content-Length": str(len(response.body)),
        "Last-Modified": response.last_modified,
        "X-Robots-Tag": response.robots,
        "Location": response.redirect,
    }
    needed = {name: " ".join(value.split()) for name, value in needed.items() if value}
    headers = []
    for name, value in header_pairs(response.headers):
        kept = needed.get(name.title())
        if kept != value:
            headers.append((f"X-Archive-Orig-{name}" if kept or name.lower() in _OF_THE_WIRE else name, value))
    return [*needed.items(), *headers]
