"""Write responses as a WARC file."""

from collections.abc import Iterable
from datetime import datetime
from http import HTTPStatus
from io import BytesIO
from typing import IO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.records import Response


def write_warc(file: IO[bytes], responses: Iterable[Response], date: datetime, packed: bool) -> None:
    writer = WARCWriter(file, gzip=packed, warc_version="1.1")
    for response in responses:
        headers = {
            "Content-Type": response.content_type,
            "Content-Length": str(len(response.body)),
            "Last-Modified": response.last_modified,
            "X-Robots-Tag": response.robots,
            "Location": response.redirect,
        }
        status = f"{response.code} {HTTPStatus(response.code).phrase}"
        record = writer.create_warc_record(
            response.location,
            "response",
            payload=BytesIO(response.body),
            length=len(response.body),
            warc_headers_dict={"WARC-Date": f"{date:%Y-%m-%dT%H:%M:%SZ}"},
            http_headers=StatusAndHeaders(
                status, [(k, " ".join(v.split())) for k, v in headers.items() if v], "HTTP/1.1"
            ),
        )
        writer.write_record(record)
