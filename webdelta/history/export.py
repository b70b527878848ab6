"""Snapshots, or one change, as the responses that would give them again, and as a page to print."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from crawler.content.page import Page, Rules
from crawler.evidence import header_pairs
from crawler.records import Response
from crawler.stored.export import write_warc
from crawler.stored.wacz import write_wacz
from crawler.urls import Urls
from graphstore import watches
from graphstore.database import Database
from graphstore.history import History
from graphstore.records import Change, Snapshot
from graphstore.versions import Versions, bodies
from webdelta.files import replacing
from webdelta.history.sides import query_of
from webdelta.history.versions import ends_of
from webdelta.render.html.evidence import MOST_CHANGES, Exhibit, evidence_page
from webdelta.watch.guide import QueryGuide
from webdelta_errors import WebdeltaError


def export_snapshots(db: Database, watch: str, snapshots: Sequence[Snapshot], path: Path) -> None:
    """Each version is written once."""
    urls, last = QueryGuide(query_of(db, watch, snapshots[-1])).urls, snapshots[-1]
    changes = (change for one in snapshots for change in History(db, watch, [one]).changes(significances=["major"]))
    _write(db, watch, path, _responses(db, watch, snapshots, urls), last, (one for one in changes if not one.moved_to))


def export_change(db: Database, change: Change, path: Path) -> Snapshot:
    old, new = watches.snapshots(db, change.watch, change.snapshot - 1, change.snapshot)
    if new.pruned:
        raise WebdeltaError(f"Snapshot {new.number} was pruned, so the pages of this change are no longer kept.")
    responses = [_dated(response, one) for one, response in _versions(db, change) if response]
    if change.reason == "gone":
        responses.append(_dated(Response(change.url, 404), new))
    _write(db, change.watch, path, responses, old, [change])
    return new


def _write(
    db: Database, watch: str, path: Path, responses: Iterable[Response], last: Snapshot, changes: Iterable[Change]
) -> None:
    def printable() -> bytes:
        shown = [(one, [_exhibit(*side) for side in _versions(db, one)]) for one in islice(changes, MOST_CHANGES + 1)]
        return evidence_page(watch, shown).encode(errors="replace")

    with replacing(path) as file:
        if path.suffix.lower() in (".html", ".htm"):
            file.write(printable())
        elif path.suffix.lower() == ".wacz":
            write_wacz(file, responses, last.taken_at, watch, {"evidence/changes.html": printable()})
        else:
            for _ in write_warc(file, responses, last.taken_at, packed=path.suffix == ".gz"):
                pass


def _versions(db: Database, change: Change) -> Iterator[tuple[Snapshot, Response | None]]:
    sides = watches.snapshots(db, change.watch, change.snapshot - 1, change.snapshot)
    for snapshot, url in zip(sides, ends_of(change), strict=True):
        yield snapshot, next((found for _, found in bodies(db, change.watch, snapshot.number, [url] * bool(url))), None)


def _exhibit(snapshot: Snapshot, response: Response | None) -> Exhibit:
    if response is None:
        return Exhibit(snapshot)
    lines = Page(response.location, response, Urls(), Rules()).compared_lines
    digest = hashlib.sha256(response.body).hexdigest()
    return Exhibit(snapshot, response, digest, header_pairs(response.headers), [line.text for line in lines])


def _responses(db: Database, watch: str, snapshots: Sequence[Snapshot], urls: Urls) -> Iterator[Response]:
    written: set[str] = set()
    for snapshot in snapshots:
        versions = Versions(db, watch, snapshot.number)
        for url, status in versions.statuses.items():
            if versions.status_nodes[url].id in written:
                continue
            if status.state == "gone":
                yield _dated(Response(url, 410 if status.code == 410 else 404), snapshot)
            elif status.state == "redirected":
                yield _dated(Response(url, 301, redirect=status.redirects_to), snapshot)
        new = sorted(url for url in versions.pages if versions.node(url).document not in written)
        for url, response in bodies(db, watch, snapshot.number, new):
            if (target := urls.page(response.location)) != url:
                yield _dated(Response(url, 302, redirect=response.location), snapshot)
            if target == url or target not in versions.pages:
                yield _dated(response, snapshot)
        written = {versions.node(url).document for url in versions.pages} | {
            one.id for one in versions.status_nodes.values()
        }


def _dated(response: Response, snapshot: Snapshot) -> Response:
    """An import may have been dated before its files were captured."""
    taken_at = snapshot.taken_at.timestamp()
    is_own = response.fetched_at and (snapshot.live or response.fetched_at <= taken_at)
    return response if is_own else replace(response, fetched_at=taken_at)
