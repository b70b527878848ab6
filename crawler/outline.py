"""A page's followable links, packed small: a crawl holds one for every page, and the store keeps it."""

import zlib
from collections.abc import Mapping, Sequence


def pack(links: Mapping[str, tuple[str, ...]]) -> bytes:
    """`links` maps each URL, as it was linked, to the link variables that it fails and to its marks."""
    return zlib.compress("\n".join(" ".join((url, *fails)) for url, fails in links.items()).encode())


def unpack(outline: bytes) -> list[tuple[str, Sequence[str]]]:
    parts = (line.partition(" ") for line in zlib.decompress(outline).decode().splitlines())
    return [(url, fails.split(" ") if fails else ()) for url, _, fails in parts]
