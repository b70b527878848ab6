"""A batch of a crawl's pages as rows, and the transaction that writes the batches of one watch or of many."""

import sys
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any

from crawler.records import Anchors, ItemRow, Placings, Status
from cypher.statements import statement
from graphstore.bodies import Blob
from graphstore.database import Run
from graphstore.items import ItemEdits
from graphstore.lease import Lease
from graphstore.links import LinkEdits
from graphstore.schema import BODY_TYPES, key


@dataclass
class PageBatch:
    """What a crawl has found since its last transaction. The mappings are by URL."""

    documents: dict[str, dict[str, Any]] = field(default_factory=dict)
    blobs: dict[str, dict[str, Blob]] = field(default_factory=lambda: {name: {} for name in BODY_TYPES})  # by type
    links: dict[str, tuple[Anchors, Placings]] = field(default_factory=dict)
    items: dict[str, list[ItemRow]] = field(default_factory=dict)
    validators: list[tuple[str, dict[str, object]]] = field(default_factory=list)
    statuses: dict[str, Status] = field(default_factory=dict)
    closed: list[str] = field(default_factory=list)  # element ids
    outdated: list[str] = field(default_factory=list)  # the Documents that go on with other content
    starts: list[tuple[str, str]] | None = None  # with these, the batch also makes the Snapshot node
    weight: int = 0


@dataclass
class PageWrite:
    """A batch that is ready for its transaction."""

    lease: Lease
    number: int
    revision: int
    date: str
    batch: PageBatch
    links: LinkEdits
    items: ItemEdits
    bodies: list[dict[str, Any]]
    page_ids: dict[str, str]  # the writer's, to which the transaction adds
    given_up: Callable[[], bool]
    new_pages: dict[int, str] = field(init=False)  # by key

    def __post_init__(self) -> None:
        batch, links = self.batch, self.links.created
        needed = {*batch.documents, *batch.statuses, *links}.union(*links.values(), *batch.blobs.values())
        needed.update(url for page, own, _ in self.items.created for url in (page, own) if url)
        self.new_pages = {key(self.lease.watch, url): url for url in sorted(needed.difference(self.page_ids))}

    def rows(self) -> dict[str, list[Any]]:
        """By statement, in the order of writing. Only once its pages have their ids."""
        batch, ids = self.batch, self.page_ids
        return {
            "pages.close": batch.closed + self.items.closed,
            "pages.close_links": self.links.closed,
            "pages.place_links": self.links.placed,
            "pages.detach_content": batch.outdated,
            "bodies.create": self.bodies,
            "pages.documents": [row | {"page": ids[url]} for url, row in batch.documents.items()],
            "pages.attach": [
                [ids[url], kind, blob.digest] for kind, blobs in batch.blobs.items() for url, blob in blobs.items()
            ],
            "pages.validators": batch.validators,
            "pages.statuses": [[ids[url], _status_properties(status)] for url, status in batch.statuses.items()],
            "pages.links": [[ids[url], [[ids[to], *new[to]] for to in new]] for url, new in self.links.created.items()],
            "items.create": [[ids[page], own and ids[own], row] for page, own, row in self.items.created],
            "pages.snapshot": [[variable, key(self.lease.watch, url)] for variable, url in batch.starts or ()],
        }

    def part(self, rows: Any) -> dict[str, object]:
        return self.lease.part(rows, n=self.number, revision=self.revision, date=self.date)


def write_pages(run: Run, writes: list[PageWrite]) -> None:
    run(statement("pages.begin"), parts=[write.part([]) for write in writes])
    ids = page_ids(run, [write.part(list(map(list, write.new_pages.items()))) for write in writes if write.new_pages])
    for write in writes:
        write.page_ids.update((sys.intern(url), ids[page]) for page, url in write.new_pages.items())
    rows = [write.rows() for write in writes]
    for name in rows[0]:
        if any(write.given_up() for write in writes):
            raise CancelledError
        if parts := [write.part(own[name]) for write, own in zip(writes, rows, strict=True) if own[name]]:
            run(statement(name), parts=parts)


def page_ids(run: Run, parts: Iterable[dict[str, object]]) -> dict[int, str]:
    """The element id of each Page by its key. Rows are a key and a URL, and a page that is missing is made."""
    parts = list(parts)
    return dict(run(statement("pages.pages"), parts=parts)[0]["ids"]) if parts else {}


def _status_properties(status: Status) -> dict[str, object]:
    return {name: getattr(status, name) or None for name in ("state", "kind", "code", "reason", "redirects_to")}
