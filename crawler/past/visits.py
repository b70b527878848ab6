"""Divide captures into visits. An archive has no notion of a crawl, only the time of each capture."""

from collections.abc import Iterable
from datetime import datetime, timedelta

PAUSE = timedelta(hours=1)


def visit_ends(captures: Iterable[tuple[datetime, str, str]]) -> list[datetime]:
    """From each capture's time, URL and digest. A visit ends at a pause, or before a page is caught changed."""
    ordered = sorted(captures, key=lambda capture: capture[0])
    times = [capture[0] for capture in ordered]
    ends: list[datetime] = []
    first, place, seen = 0, 0, dict[str, int]()
    while place < len(ordered):
        _, url, digest = ordered[place]
        earlier = seen.setdefault(url, place)
        cut = place if place > first and times[place] - times[place - 1] > PAUSE else 0
        if not cut and ordered[earlier][2] != digest and times[earlier] < times[place]:
            # At the longest break between the two, and of equal ones where the crawl seems to begin again.
            breaks = range(earlier + 1, place + 1)
            cut = max(breaks, key=lambda at: (times[at] - times[at - 1], ordered[at][1] == ordered[first][1], at))
        if cut:
            ends.append(times[cut - 1])
            first, place, seen = cut, cut, {}
        else:
            place += 1
    return ends + times[-1:]
