"""What the questions about a watch's whole text and map start from: its versions, and when each page was relevant."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cypher.statements import statement
from graphstore.database import Database
from graphstore.schema import key

Interval = tuple[int, int]  # `since` and `until`, which is past the newest snapshot while it lasts


class Held(NamedTuple):
    """A version of a page, and the snapshots that hold it."""

    url: str
    since: int
    until: int
    title: str
    content: str | None  # the digest of its extracted content


def versions(db: Database, watch: str, newest: int, at: Sequence[int] | None = None) -> list[Held]:
    """Page by page, the oldest first. With `at`, only those of these snapshots."""
    return sorted(Held(*row) for row in db.rows(statement("texts.versions"), watch=watch, n=newest, at=at))


def relevance(db: Database, watch: str, newest: int) -> dict[str, list[Interval]]:
    """When each page was in the web table, in order."""
    found: dict[str, list[Interval]] = {}
    for url, spans in db.rows(statement("texts.relevant"), watch=watch, n=newest):
        merged = found[url] = []
        for since, until in sorted(spans):
            if merged and since <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(until, merged[-1][1])
            else:
                merged.append((since, until))
    return found


def moves(db: Database, watch: str, newest: int) -> dict[tuple[str, int], str]:
    """Where a page came from, by its new URL and the snapshot in which it arrived."""
    return {(url, number): old for url, number, old in db.read(statement("texts.moves"), watch=watch, n=newest)}


def main_links(db: Database, watch: str, number: int, places: Mapping[str, int]) -> Counter[tuple[int, int]]:
    """How many links in the main content lead from the pages of one place to those of another. `places` is by URL."""
    pages = [[key(watch, url), place] for url, place in places.items()]
    rows = db.rows(statement("texts.main_links"), pages=pages, places=places, n=number)
    return Counter({(source, target): links for source, target, links in rows})
