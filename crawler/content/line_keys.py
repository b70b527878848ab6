"""A page's own lines in four bytes each, so that a crawl can tell whether a filtered listing says anything new."""

from array import array
from zlib import crc32

from crawler.content.boilerplate import PRICE

MAX_LINES = 2000
MANY_WORDS = 255


def pack(lines: list[str]) -> bytes:
    """Each is a hash, with the line's words in its last byte. A price counts for many. Empty for a very long page."""
    keys = {crc32(line.encode()) & ~MANY_WORDS | _words(line) for line in lines}
    return array("I", sorted(keys)).tobytes() if len(keys) <= MAX_LINES else b""


def unpack(packed: bytes) -> set[int]:
    return set(array("I", packed))


def words_in(keys: set[int]) -> int:
    return sum(key & MANY_WORDS for key in keys)


def _words(line: str) -> int:
    return MANY_WORDS if PRICE.search(line) else min(max(line.count(" ") + 1, len(line.encode()) // 10), MANY_WORDS)
