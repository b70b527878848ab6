"""Response headers: which are kept with a version, and what Retry-After asks for."""

import re
from collections.abc import Container, Iterable
from datetime import UTC, datetime

from crawler.content.fingerprint import modified_at

MAX_LENGTH = 16_000
_PRIVATE = re.compile(r"(?i)cookie|auth|token|secret|passw|session|[cx]srf|\bkey\b|apikey")


def kept_headers(headers: Iterable[tuple[str, str]], sent: Container[str] = ()) -> str:
    """The headers as text, one to a line, without cookies, credentials, or the echo of a header that was `sent`."""
    lines, room = [], MAX_LENGTH
    for name, value in headers:
        if len(name) + len(value) < room and name not in sent and not _PRIVATE.search(name):
            lines.append(f"{name}: {' '.join(value.split())}")
            room -= len(lines[-1]) + 1
    return "\n".join(lines)


def header_pairs(kept: str) -> list[tuple[str, str]]:
    return [(name, value) for name, _, value in (line.partition(": ") for line in kept.split("\n") if line)]


def retry_after(value: str) -> float | None:
    """The seconds that a Retry-After header asks to wait. None if it is neither a number nor a date."""
    if value.strip().isdecimal():
        return float(value)
    moment = modified_at(value)
    return max((moment - datetime.now(UTC)).total_seconds(), 0) if moment else None
