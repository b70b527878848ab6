"""Write responses as a WARC file, or as a WACZ package with its index."""

import hashlib
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from io import BytesIO
from typing import IO, Any, NamedTuple
from urllib.parse import quote, unquote_to_bytes, urlsplit

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.archives.warc import SNAPSHOT_URI
from crawler.headers import header_pairs
from crawler.records import Response

# A body is kept as it was decoded, so these would no longer be true of it.
_OF_THE_WIRE = ("content-length", "content-encoding", "transfer-encoding")

_WARC = "data.warc.gz"


class WrittenRecord(NamedTuple):
    """A record, and where it stands in the file."""

    response: Response
    date: datetime
    digest: str
    offset: int
    length: int


def write_warc(file: IO[bytes], responses: Iterable[Response], date: datetime, packed: bool) -> Iterator[WrittenRecord]:
    """`date` is for those that have no time of their own. If all are older, a last record gives it to the file."""
    writer = WARCWriter(buffer := BytesIO(), gzip=packed, warc_version="1.1")

    def write(url: str, kind: str, body: bytes, when: datetime, **more: Any) -> tuple[str, int]:
        dated = {"WARC-Date": f"{when:%Y-%m-%dT%H:%M:%SZ}"}
        record = writer.create_warc_record(url, kind, BytesIO(body), len(body), warc_headers_dict=dated, **more)
        buffer.seek(0)
        buffer.truncate()
        writer.write_record(record)
        return record.rec_headers.get_header("WARC-Payload-Digest"), file.write(buffer.getvalue())

    newest, offset = datetime.min.replace(tzinfo=UTC), 0
    for response in responses:
        when = datetime.fromtimestamp(int(response.fetched_at), UTC) if response.fetched_at else date
        http = StatusAndHeaders(f"{response.code} {HTTPStatus(response.code).phrase}", _headers(response), "HTTP/1.1")
        digest, length = write(response.location, "response", response.body, when, http_headers=http)
        yield WrittenRecord(response, when, digest, offset, length)
        newest, offset = max(newest, when), offset + length
    if offset and newest < date.replace(microsecond=0):
        # A revisit record would claim that a page had the same bytes then, which is not known.
        note = f"These are the versions that webdelta held on {date:%Y-%m-%d %H:%M:%S} UTC.\n"
        write(SNAPSHOT_URI, "resource", note.encode(), date, warc_content_type="text/plain")


def write_wacz(
    file: IO[bytes], responses: Iterable[Response], date: datetime, title: str, more: Mapping[str, bytes]
) -> None:
    """`more` are other files to pack, by name."""
    index, pages = [], [json.dumps({"format": "json-pages-1.0", "id": "pages", "title": "All pages"})]
    with tempfile.TemporaryFile() as warc, zipfile.ZipFile(file, "w") as package:
        for one in write_warc(warc, responses, date, packed=True):
            index.append(_index_line(one))
            if one.response.body:
                when = f"{one.date:%Y-%m-%dT%H:%M:%SZ}"
                pages.append(json.dumps({"id": f"page-{len(pages)}", "url": one.response.location, "ts": when}))
        texts = {"indexes/index.cdx": sorted(index), "pages/pages.jsonl": pages}
        small = {name: "".join(f"{line}\n" for line in lines).encode() for name, lines in texts.items()} | dict(more)
        parts: dict[str, IO[bytes]] = {
            f"archive/{_WARC}": warc,
            **{name: BytesIO(data) for name, data in small.items()},
        }
        manifest = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": title,
            "software": "webdelta",
            "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "resources": [_pack(package, name, part) for name, part in parts.items()],
        }
        described = _pack(package, "datapackage.json", BytesIO(json.dumps(manifest, indent=2).encode()))
        package.writestr("datapackage-digest.json", json.dumps({key: described[key] for key in ("path", "hash")}))


def sort_key(url: str) -> str:
    """The SURT form, under which replay programs look a URL up."""
    parts = urlsplit(url)
    host = ",".join(reversed(re.sub(r"^www\d*\.", "", parts.hostname or "").split(".")))
    path = re.sub("//+", "/", _escaped(parts.path))
    query = "&".join(sorted(_escaped(parts.query).split("&"), key=lambda pair: pair.split("=", 1)))
    port = f":{parts.port}" if parts.port else ""
    key = f"{host}{port}){path.rstrip('/') or '/'}"
    return f"{key}?{query}" if query else key


def _headers(response: Response) -> list[tuple[str, str]]:
    """The headers as they were sent. One that is not true of the kept body stays under another name."""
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


def _escaped(text: str) -> str:
    return quote(unquote_to_bytes(text), safe="!\"$&'()*+,/:;<=>?@[\\]^`{|}~").lower()


def _index_line(one: WrittenRecord) -> str:
    url, mime = one.response.location, one.response.content_type.partition(";")[0].strip()
    facts = {"url": url, "mime": mime, "status": one.response.code}
    facts |= {"digest": one.digest, "length": one.length, "offset": one.offset, "filename": _WARC}
    return (
        f"{sort_key(url)} {one.date:%Y%m%d%H%M%S} {json.dumps({name: str(v) for name, v in facts.items() if v != ''})}"
    )


def _pack(package: zipfile.ZipFile, path: str, part: IO[bytes]) -> dict[str, object]:
    """Nothing is compressed again, so that a reader can seek in it."""
    size = part.seek(0, 2)
    part.seek(0)
    digest = hashlib.file_digest(part, "sha256").hexdigest()  # type: ignore[call-overload]
    part.seek(0)
    with package.open(zipfile.ZipInfo(path, datetime.now().timetuple()[:6]), "w", force_zip64=size >= 2**31) as packed:
        shutil.copyfileobj(part, packed)
    return {"name": path.rpartition("/")[2], "path": path, "hash": f"sha256:{digest}", "bytes": size}
