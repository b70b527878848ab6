"""The headers of a response, as they are kept with its version."""

import re
from collections.abc import Container, Iterable

MAX_LENGTH = 16_000
_PRIVATE = re.compile(r"(?i)cookie|auth|token|secret|passw|session|[cx]srf|\bkey\b|apikey")


def kept_headers(headers: Iterable[tuple[str, str]], sent: Container[str] = ()) -> str:
    """A line for each. Cookies and credentials are left out, and so is an echo of a header that was `sent`."""
    lines, room = [], MAX_LENGTH
    for name, value in headers:
        if len(name) + len(value) < room and name not in sent and not _PRIVATE.search(name):
            lines.append(f"{name}: {' '.join(value.split())}")
            room -= len(lines[-1]) + 1
    return "\n".join(lines)


def header_pairs(kept: str) -> list[tuple[str, str]]:
    return [(name, value) for name, _, value in (line.partition(": ") for line in kept.split("\n") if line)]
