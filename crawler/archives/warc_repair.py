"""Put right the length of an archive's first record, which Heritrix and others have written a few bytes off."""

import re
from collections.abc import Callable

_SLACK = 32  # any further off is damage
_BLOCK = 2**14
_LONGEST = 2**24
_WARC_HEADER = re.compile(
    rb"(?i)WARC/[\d.]+\r?\n(?:[^\r\n]+\r?\n)*?Content-Length: *(\d{1,9}) *\r?\n(?:[^\r\n]+\r?\n)*\r?\n"
)
_WARC_END = re.compile(rb"\r\n\r\n(?=WARC/\d|\Z)")
_WARC_GAP = re.compile(rb"\r\n\r\n[\r\n]*(?:WARC/\d|\Z)")
_ARC_HEADER = re.compile(rb"filedesc://[^\n]* (\d{1,9})\r?\n")
_ARC_END = re.compile(rb"\n(?=[a-z]+:[^\n]* \d{12,14} [^\n]* \d+\r?\n)")


def mended_start(read: Callable[[int], bytes]) -> bytes:
    """Read the first record and a little more."""
    start = bytearray()
    while len(start) < _LONGEST and not _reaches_past_record(start) and (block := read(_BLOCK)):
        start += block
    return _mended(bytes(start))


def _header(start: bytes | bytearray) -> re.Match[bytes] | None:
    head = bytes(start[:_BLOCK])
    return _WARC_HEADER.match(head) or _ARC_HEADER.match(head)


def _reaches_past_record(start: bytearray) -> bool:
    header = _header(start)
    return start.find(b"\n", header.end() + int(header[1]) + _SLACK + 4) >= 0 if header else len(start) >= _BLOCK


def _mended(start: bytes) -> bytes:
    header = _header(start)
    if not header:
        return start
    is_arc, stated = header.re is _ARC_HEADER, header.end() + int(header[1])
    if stated > len(start) or (not is_arc and _WARC_GAP.match(start, stated)):
        return start
    found = (_ARC_END if is_arc else _WARC_END).search(start, max(header.end(), stated - _SLACK))
    if not found or found.start() > stated + _SLACK:
        return start
    block, rest = start[header.end() : found.start()], start[found.start() :]
    # warcio reads two lines of an ARC's first record whatever its length, and then wants an empty one.
    if is_arc and block.count(b"\n") < 2:
        block += b"\n"
    # Of the same width, so that the offsets in messages stay true.
    length = str(len(block)).zfill(len(header[1])).encode()
    return start[: header.start(1)] + length + start[header.end(1) : header.end()] + block + rest
