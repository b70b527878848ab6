"""Write a crawl's pages, links and statuses while it goes on. None of it shows until it is published."""

import hashlib
import sys
from base64 import b32encode
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any

import zstandard

from crawler.records import Anchors, LinkTest, ParsedPage, Response, Status, Visit
from cypher.statements import statement
from graphstore.batches import batches
from graphstore.database import Run
from graphstore.lease import Lease
from graphstore.links import LinkEdits, stored_links
from graphstore.schema import key
from graphstore.versions import SnapshotIndex, redirects, response_properties, validator_properties

# A batch is full at this weight: an anchor counts 1, a page 30 and a kilobyte of body 2.
BATCH_WEIGHT = 25_000


@dataclass
class _Batch:
    documents: dict[str, dict[str, Any]] = field(default_factory=dict)
    screenshots: dict[str, tuple[str, bytes]] = field(default_factory=dict)  # digest and data
    links: dict[str, Anchors] = field(default_factory=dict)
    validators: list[tuple[str, dict[str, object]]] = field(default_factory=list)
    statuses: dict[str, Status] = field(default_factory=dict)
    closed: list[str] = field(default_factory=list)
    weight: int = 0


class PageWriter:
    def __init__(self, lease: Lease, number: int, previous: SnapshotIndex, dry: bool = False) -> None:
        """A `dry` one writes nothing, and is for `only_validators`."""
        self._dry = dry
        self.same_graph = previous.same_query  # whether the last web table still holds
        self.untouched = previous.same_query  # whether nothing but validators was written
        # What a server has said holds until it says otherwise. The rest is found anew by each crawl.
        self.statuses = {url: s for url, s in previous.statuses.items() if s.state in ("gone", "redirected")}
        self._lease = lease
        self._number = number
        self._previous = previous
        # Links are written as they come, on the guess that redirects are as they were.
        self._ends = redirects(previous.statuses)
        self._kept: set[str] = set()
        self._page_ids: dict[str, str] = {}
        self._batch = _Batch()
        self._compressor = zstandard.ZstdCompressor()
        self._thread = ThreadPoolExecutor(1, "webdelta-writer")
        self._writing: Future[None] | None = None
        self._given_up = False

    def add(self, visit: Visit) -> None:
        url = visit.url
        if visit.status:
            self.statuses[url] = visit.status
        else:
            self.statuses.pop(url, None)
        if visit.kept:
            self._kept.add(url)
        if visit.response:
            self._add_version(url, visit.response, visit.parsed)

    def finish(self, fails: LinkTest) -> None:
        """Close what the crawl no longer found, write the statuses, and mend links whose redirects changed.

        The store keeps no order between links, so `fails` also puts a page's anchors back in theirs.
        """
        self._close_the_rest()
        self._send()
        self._wait()
        guessed, self._ends = self._ends, redirects(self.statuses)
        moved = [url for url in guessed.keys() | self._ends.keys() if guessed.get(url) != self._ends.get(url)]
        rows = [[key(self._lease.watch, guessed.get(url, url)), url] for url in moved]
        sources = (
            [row["url"] for row in self._lease.db.read(statement("snapshots.linking_to"), rows=rows)] if rows else []
        )
        for urls in batches(sources, 100):
            stored = stored_links(self._lease.db, self._lease.watch, urls)
            anchors = {url: [a for link in stored[url].values() for a in link.anchors] for url in urls}
            self._write(_Batch(links={url: fails(url, anchors[url]) for url in urls}), urls)

    def only_validators(self) -> list[tuple[str, dict[str, object]]] | None:
        """Those to renew, unless more than that differs from the last snapshot."""
        self._close_the_rest()
        batch = self._batch
        return None if batch.documents or batch.closed or batch.statuses else batch.validators

    def close(self) -> None:
        """After Ctrl-C the batch under way is given up. After an error it is waited for, to be cleared up too."""
        self._given_up = isinstance(sys.exception(), KeyboardInterrupt)
        self._thread.shutdown(wait=not self._given_up)

    def _close_the_rest(self) -> None:
        previous = self._previous
        for url in previous.pages.keys() - self._kept:
            self.same_graph = False
            self._batch.closed.append(previous.node(url).document)
            self._batch.links[url] = {}
            self._weigh(300)
        for url in previous.statuses.keys() | self.statuses.keys():
            if previous.statuses.get(url) != self.statuses.get(url):
                self._batch.closed += [previous.status_nodes[url].id] if url in previous.statuses else []
                self._batch.statuses |= {url: self.statuses[url]} if url in self.statuses else {}
                self._weigh(10)

    def _add_version(self, url: str, response: Response, parsed: ParsedPage | None) -> None:
        batch, known = self._batch, self._previous.pages.get(url)
        if not parsed and not response.body:  # a 304
            return
        summary = parsed.summary if parsed else self._previous.pages[url].summary
        digest = hashlib.sha256(response.body).hexdigest()
        validator = validator_properties(url, summary, response, digest)
        if parsed and not (known and known.summary.version == summary.version):
            batch.closed += [self._previous.node(url).document] if known else []
            data = self._compressor.compress(response.body)
            batch.documents[url] = _document_row(url, response, parsed, validator) | {"data": data}
            batch.links[url] = parsed.anchors
            if picture := response.screenshot:
                batch.screenshots[url] = hashlib.sha256(picture).hexdigest(), self._compressor.compress(picture)
            self._weigh(30 + len(parsed.anchors) + (len(response.body) + len(picture)) // 500)
            if not known or known.summary.holds != summary.holds:
                self.same_graph = False
        elif known and validator != validator_properties(url, known.summary, known.response, known.digest):
            batch.validators.append((self._previous.node(url).validator, validator))
            self._weigh(30)

    def _weigh(self, weight: int) -> None:
        self._batch.weight += weight
        # An idle writer takes a small batch, so that little is left to write when the crawl ends.
        idle = self._writing is None or self._writing.done()
        if self._batch.weight >= (BATCH_WEIGHT // 4 if idle else BATCH_WEIGHT) and not self._dry:
            self._send()

    def _send(self) -> None:
        """Hand the batch to the writing thread, once that has finished the one before."""
        self._wait()
        batch, self._batch = self._batch, _Batch()
        self._writing = self._thread.submit(self._write, batch, batch.links.keys() & self._previous.pages.keys())

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, batch: _Batch, with_links: Iterable[str]) -> None:
        stored = stored_links(self._lease.db, self._lease.watch, with_links)
        edits = LinkEdits()
        for url, anchors in batch.links.items():
            edits.add(url, anchors, stored[url], self._ends)
        if edits.closed or edits.created:
            self.same_graph = False
        if edits.closed or edits.created or batch.closed or batch.documents or batch.statuses:
            self.untouched = False
        needed = {*batch.documents, *batch.statuses, *edits.created}.union(*edits.created.values())
        pages = [[key(self._lease.watch, url), url] for url in sorted(needed.difference(self._page_ids))]

        def work(run: Run) -> None:
            run(statement("watches.set"), properties={"writing": self._number})
            ids = self._page_ids
            found = run(statement("snapshots.pages"), rows=pages)[0]["ids"] if pages else ()
            ids.update((sys.intern(url), id) for url, id in found)
            statuses = {url: {k: v or None for k, v in asdict(s).items()} for url, s in batch.statuses.items()}
            rows: dict[str, list[Any]] = {
                "close": batch.closed,
                "close_links": edits.closed,
                "documents": [row | {"page": ids[url]} for url, row in batch.documents.items()],
                "screenshots": [[ids[url], *picture] for url, picture in batch.screenshots.items()],
                "validators": batch.validators,
                "statuses": [[ids[url], status] for url, status in statuses.items()],
                "links": [[ids[url], [[ids[to], *new[to]] for to in new]] for url, new in edits.created.items()],
            }
            for name in filter(rows.get, rows):
                if self._given_up:
                    raise CancelledError
                run(statement(f"snapshots.{name}"), rows=rows[name], n=self._number)

        self._lease.write(work)


def document_properties(url: str, parsed: ParsedPage) -> dict[str, object]:
    return {
        "url": url,
        "title": parsed.summary.title,
        "holds": parsed.summary.holds,
        "identity": parsed.identity,
        "fingerprint": parsed.fingerprint,
        "text_digest": parsed.text_digest,
        "links_digest": parsed.links_digest,
        **{f"{part}_digest": digest for part, digest in parsed.extras.items()},
    }


def _document_row(url: str, response: Response, parsed: ParsedPage, validator: dict[str, object]) -> dict[str, Any]:
    document = document_properties(url, parsed) | response_properties(url, response)
    # The digest by which an archive's revisit record would name this body.
    payload = response.payload or f"sha1:{b32encode(hashlib.sha1(response.body).digest()).decode()}"
    document |= {"format": parsed.format, "size": len(response.body), "compared": parsed.compared}
    return {
        "document": document | ({"status": response.code, "headers": response.headers} if response.headers else {}),
        "fetched_at": round(response.fetched_at * 1000) or None,
        "validator": validator,
        "payload": payload,
    }
