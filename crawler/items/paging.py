"""Which list a page is part of, and where that goes on."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from crawler.linkfilter.unsafe_links import is_paging
from crawler.records import Anchor
from crawler.urls import origin_of, pairs_of, path_of, with_pairs

_ENDING = r"(?:/|\.html?|\.php)?$"
_NAMED_NUMBER = re.compile(rf"(?i)[/_-]?(?<![a-z])(?:page|p|pg|seite|pagina|strona|sida)[/_-]?(\d{{1,4}}){_ENDING}")
_BARE_NUMBER = re.compile(rf"[/_-]?(\d{{1,3}}){_ENDING}")
_FILE_ENDING = re.compile(rf"(?:/index)?{_ENDING}")


class Paging(NamedTuple):
    """A page's place in a list of several pages."""

    name: str  # of the list: the address of its pages, without their number
    is_later: bool  # than its first page
    next: str


def paging_of(url: str, anchors: Iterable[Anchor]) -> Paging:
    near = [
        (to, label, rel)
        for to, label, rel in anchors
        if "?" in to or label.isdecimal() or to.rstrip("/")[-1:].isdecimal() or "next" in rel
    ]
    near = [anchor for anchor in near if anchor[0] != url]
    numbered = {target: int(label) for target, label, _ in near if label.isdecimal() and len(label) < 5}
    name, own = split(url, bare=_is_numbered(url, numbered))
    names, later = [], []
    for target, _, rel in near:
        other, number = split(target, bare=target in numbered)
        is_marked = target in numbered or "next" in rel.split()
        if number is not None and (other == name or (is_marked and _path(other) == _path(name))):
            names.append(other)
            is_second = own is None and numbered.get(target, number) > 1  # some sites count from 0
            if number < 0 or is_second or (own is not None and number > own):
                later.append((number < 0, number, target, other))
    # A first page is often linked with fewer parameters than its own pager sets.
    name = name if name in names or not later else min(later)[3]
    return Paging(name, own not in (None, 0, 1), min(later)[2] if later else "")


def _is_numbered(url: str, numbered: dict[str, int]) -> bool:
    """A bare number at the end of an address is a page's number only if the page's links bear that out."""
    name = split(url, bare=True)[0]
    return any(
        split(target, bare=True) == (name, label) or (label == 1 and split(target)[0] == name)
        for target, label in numbered.items()
    )


def split(url: str, bare: bool = False) -> tuple[str, int | None]:
    """The address without its page number, and that number: none if it has none, and -1 for a cursor."""
    pairs = pairs_of(url)
    if paging := [pair.partition("=")[2] for pair in pairs if is_paging(pair)]:
        number = paging[0]
        return _stem(url), int(number) if number.isdecimal() and len(number) < 9 else -1 if number else None
    path = path_of(url)
    if found := _NAMED_NUMBER.search(path) or (_BARE_NUMBER.search(path) if bare else None):
        return _stem(with_pairs(origin_of(url) + path[: found.start()], pairs)), int(found[1])
    return _stem(url), None


def _stem(url: str) -> str:
    pairs = sorted(pair for pair in pairs_of(url) if not is_paging(pair) and not pair.endswith("="))
    return with_pairs(origin_of(url) + _FILE_ENDING.sub("", path_of(url), count=1), pairs)


def _path(url: str) -> str:
    return url.partition("?")[0]
