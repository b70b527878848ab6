"""A snapshot as the responses that would give it again."""

from collections.abc import Iterator
from pathlib import Path

from crawler.records import Response
from crawler.stored.export import write_warc
from crawler.urls import Urls
from graphstore.database import Database
from graphstore.records import Snapshot
from graphstore.versions import Versions, bodies
from webdelta.files import replacing


def export(db: Database, watch: str, snapshot: Snapshot, path: Path, urls: Urls) -> None:
    with replacing(path) as file:
        write_warc(file, _responses(db, watch, snapshot.number, urls), snapshot.taken_at, packed=path.suffix == ".gz")


def _responses(db: Database, watch: str, number: int, urls: Urls) -> Iterator[Response]:
    versions = Versions(db, watch, number)
    for url, status in versions.statuses.items():
        if status.state == "gone":
            yield Response(url, 410 if status.code == 410 else 404)
        elif status.state == "redirected":
            yield Response(url, 301, redirect=status.redirects_to)
    for url, response in bodies(db, watch, number, sorted(versions.pages)):
        if (target := urls.page(response.location)) != url:
            yield Response(url, 302, redirect=response.location)
        if target == url or target not in versions.pages:
            yield response
