"""Fold a site's pages into as many sections as a map can show."""

import os
import re
from collections import defaultdict
from typing import NamedTuple

MOST_NODES = 150
# A folder with too many entries is divided by the first word of their names, or else by their first letter.
_STEPS = [re.compile(step) for step in (r"[^/]*/|.*", r"[^/]*/|[^-_.=&]*[-_.=&]|.*", r".?")]


class Section(NamedTuple):
    """The pages whose URLs start alike."""

    prefix: str
    pages: list[str]


def folded(pages: list[str]) -> list[Section]:
    """Level by level, for as long as all of the next level fits."""
    sections = _parts(pages)
    while len(sections) < len(pages):
        finer = [part for one in sections for part in (_parts(one.pages) if one.pages[1:] else [one])]
        if len(finer) > MOST_NODES:
            break
        sections = finer
    return sections


def shared_start(urls: list[str]) -> str:
    return os.path.commonprefix(urls)  # noqa: RUF071, since URLs are compared letter by letter


def _parts(pages: list[str]) -> list[Section]:
    """More than one, if there are several pages."""
    common = shared_start(pages)
    for step in _STEPS:
        groups = defaultdict(list)
        for url in pages:
            groups[common + step.findall(url[len(common) :])[0]].append(url)
        if len(groups) <= MOST_NODES:
            break
    return [Section(*group) for group in groups.items()]
