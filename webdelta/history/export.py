"""Snapshots, or one change, as the responses that would give them again, and as a page to print."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

from crawler.archives.writer import write_wacz, write_warc
from crawler.content.page import ContentRules, Page
from crawler.headers import header_pairs
from crawler.records import Response
from crawler.urls import Urls
from graphstore import watches
from graphstore.captures import dated_bodies
from graphstore.changes import History, site_wide
from graphstore.database import Database
from graphstore.records import Change, SiteWideEdit, Snapshot
from graphstore.versions import load_index
from webdelta.diff.compare import between
from webdelta.diff.contents import ends_of
from webdelta.diff.replay import query_of
from webdelta.files import replacing
from webdelta.render.html.evidence import MOST_CHANGES, Exhibit, evidence_page
from webdelta.watch.policy import QueryPolicy
from webdelta_errors import WebdeltaError


def export_snapshots(db: Database, watch: str, snapshots: Sequence[Snapshot], path: Path) -> None:
    """Each version is written once."""
    urls, last = QueryPolicy(query_of(db, watch, snapshots[-1])).urls, snapshots[-1]

    def printable() -> str:
        major = (change for one in snapshots for change in History(db, watch, [one]).changes(significances=["major"]))
        told = (change for change in major if not change.moved_to)
        shown = list(islice(told, MOST_CHANGES))
        return evidence_page(watch, _exhibits(db, shown), sum(1 for _ in told), list(_site_wide(db, watch, snapshots)))

    _write(path, watch, _responses(db, watch, snapshots, urls), last, printable)


def export_change(db: Database, change: Change, path: Path) -> Snapshot:
    old, new = watches.snapshots(db, change.watch, change.snapshot - 1, change.snapshot)
    if new.pruned:
        raise WebdeltaError(f"Snapshot {new.number} was pruned, so the pages of this change are no longer kept.")
    responses = [response for _, response in _versions(db, change) if response]
    if change.reason == "gone":
        responses.append(_noted(Response(change.url, 404), new))
    _write(path, change.watch, responses, old, lambda: evidence_page(change.watch, _exhibits(db, [change])))
    return new


def _write(path: Path, watch: str, responses: Iterable[Response], last: Snapshot, printable: Callable[[], str]) -> None:
    with replacing(path) as file:
        if path.suffix.lower() in (".html", ".htm"):
            file.write(printable().encode(errors="replace"))
        elif path.suffix.lower() == ".wacz":
            more = {"evidence/changes.html": printable().encode(errors="replace")}
            write_wacz(file, responses, last.taken_at, watch, more)
        else:
            for _ in write_warc(file, responses, last.taken_at, packed=path.suffix == ".gz"):
                pass


def _exhibits(db: Database, changes: Sequence[Change]) -> list[tuple[Change, list[Exhibit]]]:
    """A long change is stored only in part, so its edits are worked out again."""
    whole: list[Change] = []
    for (watch, number), group in groupby(changes, lambda change: (change.watch, change.snapshot)):
        found = list(group)
        if any(change.cut for change in found):
            old, new = watches.snapshots(db, watch, number - 1, number)
            found = between(db, watch, old, new).whole(found)
        whole += found
    return [(change, [_exhibit(*side) for side in _versions(db, change)]) for change in whole]


def _site_wide(db: Database, watch: str, snapshots: Sequence[Snapshot]) -> Iterator[tuple[Snapshot, SiteWideEdit]]:
    for snapshot in (one for one in snapshots if one.major_site_wide):
        edits = site_wide(db, watch, snapshot.number, History(db, watch, [snapshot]).changes())
        yield from ((snapshot, edit) for edit in edits if edit.significance == "major")


def _versions(db: Database, change: Change) -> Iterator[tuple[Snapshot, Response | None]]:
    sides = watches.snapshots(db, change.watch, change.snapshot - 1, change.snapshot)
    for snapshot, url in zip(sides, ends_of(change), strict=True):
        found = dict(dated_bodies(db, change.watch, snapshot.number, [url] if url else []))
        yield snapshot, found.get(url)


def _exhibit(snapshot: Snapshot, response: Response | None) -> Exhibit:
    if response is None:
        return Exhibit(snapshot)
    lines = Page(response.location, response, Urls(), ContentRules()).compared_lines
    digest = hashlib.sha256(response.body).hexdigest()
    return Exhibit(snapshot, response, digest, header_pairs(response.headers), [line.text for line in lines])


def _responses(db: Database, watch: str, snapshots: Sequence[Snapshot], urls: Urls) -> Iterator[Response]:
    written: set[str] = set()
    for snapshot in snapshots:
        versions = load_index(db, watch, snapshot.number)
        for url, status in versions.statuses.items():
            if versions.status_nodes[url].id in written:
                continue
            if status.state == "gone":
                yield _noted(Response(url, 410 if status.code == 410 else 404), snapshot)
            elif status.state == "redirected":
                yield _noted(Response(url, 301, redirect=status.redirects_to), snapshot)
        new = sorted(url for url in versions.pages if versions.node(url).document not in written)
        for url, response in dated_bodies(db, watch, snapshot.number, new):
            if (target := urls.page(response.location)) != url:
                yield Response(url, 302, redirect=response.location, fetched_at=response.fetched_at)
            if target == url or target not in versions.pages:
                yield response
        written = {versions.node(url).document for url in versions.pages} | {
            one.id for one in versions.status_nodes.values()
        }


def _noted(response: Response, snapshot: Snapshot) -> Response:
    """A redirect or a 404, of which the snapshot has kept only a note."""
    return replace(response, fetched_at=snapshot.taken_at.timestamp())
