"""Undo a body's Content-Encoding and its chunks, and refuse one that ends early.

urllib3 and warcio give what they could decode of half a stream, which would pass for a shorter page.
"""

import re
import zlib
from typing import Any

import brotli
import zstandard

from crawler.errors import FetchError, TooLargeError

_MOST_CODINGS = 5
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\r\n]*)?\r\n")


class CutOffError(FetchError):
    """A body ends before its length, its coding or its format says that it should."""

    def __init__(self) -> None:
        super().__init__("cut_off", "cut-off body")


def packed_limit(limit: int) -> int:
    """The most that a body of `limit` bytes can take up: packing makes some data a little longer."""
    return limit + limit // 8 + 1024


def decoded(body: bytes, content_encoding: str, limit: int) -> bytes:
    """The body without its content codings. Like a browser, this passes over unknown ones.

    It stops just past `limit` bytes, so that the caller can tell.
    """
    names = [name.strip().removeprefix("x-") for name in content_encoding.lower().split(",")]
    codings = [name for name in names if name in ("gzip", "deflate", "br", "zstd")]
    if len(codings) > _MOST_CODINGS:
        raise FetchError("bad_encoding", f"has more than {_MOST_CODINGS} content codings")
    most = packed_limit(limit)
    for coding in reversed(codings):
        try:
            unpacked, is_whole = _unpack(body, coding, most) if body else (b"", True)
        except (zlib.error, brotli.error, zstandard.ZstdError):
            raise FetchError("bad_encoding", "the body does not match its Content-Encoding") from None
        if not is_whole and len(unpacked) <= limit:
            raise TooLargeError(limit) if len(body) > most else CutOffError()
        body = unpacked
    return body[: limit + 1]


def unchunked(body: bytes) -> bytes:
    """The body without its chunks. Many archivers remove them and keep the header, so there may be none."""
    chunks: list[bytes] = []
    offset = 0
    while line := _CHUNK_SIZE.match(body, offset):
        end = line.end() + int(line[1], 16)
        if end == line.end():
            return b"".join(chunks)
        if end + 2 > len(body):
            raise CutOffError
        if not body.startswith(b"\r\n", end):
            break
        chunks.append(body[line.end() : end])
        offset = end + 2
    if chunks:
        raise CutOffError
    return body


def _unpack(body: bytes, coding: str, limit: int) -> tuple[bytes, bool]:
    """What the stream holds, up to about `limit` bytes, and whether its end was reached."""
    if coding == "br":
        stream = brotli.Decompressor()
        return stream.process(body, output_buffer_limit=limit + 1), stream.is_finished()
    # Fed in pieces that cannot grow to more than 8 MiB.
    step = 256 if coding == "zstd" else 8192
    zstd = zstandard.ZstdDecompressor() if coding == "zstd" else None
    unpacked, offset = bytearray(), 0
    while True:
        member: Any = zstd.decompressobj() if zstd else zlib.decompressobj(_window(body, coding))
        while not member.eof:
            if offset == len(body) or len(unpacked) > limit:
                return bytes(unpacked), False
            piece = body[offset : offset + step]
            unpacked += member.decompress(piece)
            offset += len(piece)
        offset -= len(member.unused_data)
        # Another member may follow. Browsers pass over anything else after gzip's end.
        if offset == len(body) or not (zstd or (coding == "gzip" and body[offset] == 0x1F)):
            return bytes(unpacked), True


def _window(body: bytes, coding: str) -> int:
    """Servers send `deflate` with zlib's header or without."""
    if coding == "gzip":
        return 16 + zlib.MAX_WBITS
    has_header = body[0] & 0x0F == zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0
    return zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS
