"""Write a crawl's pages, links and statuses. None of it shows until it is published.

A small crawl is held in memory to its end, and then shares a transaction with others. A large one goes in batches.
"""

import hashlib
import sys
from base64 import b32encode
from collections.abc import Container
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from crawler.records import LinkTest, ParsedPage, Response, Visit, body_digest
from cypher.statements import statement
from graphstore import bodies, items
from graphstore.batches import batches
from graphstore.bodies import Blob, Compressor
from graphstore.lease import Lease, write_together
from graphstore.links import LinkEdits, as_parsed, stored_links
from graphstore.page_batch import PageBatch, PageWrite, write_pages
from graphstore.schema import BODY, CONTENT, SCREENSHOT, key
from graphstore.versions import SnapshotIndex, chains_of, redirects, response_properties, validator_properties

# A batch is full at this weight: an anchor counts 1, an item 5, a page 30 and a kilobyte of body 2.
BATCH_WEIGHT = 25_000


class PageWriter:
    """Takes the visits of one crawl, and stores what differs from the last snapshot under the next one's number."""

    def __init__(self, lease: Lease, number: int, revision: int, previous: SnapshotIndex) -> None:
        self.same_graph = previous.same_query  # whether the last web table still holds
        self.untouched = previous.same_query  # whether nothing but validators was written
        # What a server has said holds until it says otherwise. The rest is found anew by each crawl.
        self.statuses = {url: s for url, s in previous.statuses.items() if s.state in ("gone", "redirected")}
        self.date = ""  # of the snapshot, which is known only once its source is open
        self._lists_items = False
        self._lease = lease
        self._number = number
        self._revision = revision
        self._previous = previous
        # Links are written as they come, on the guess that redirects are as they were.
        self._ends = redirects(previous.statuses)
        self._kept: set[str] = set()
        self._page_ids: dict[str, str] = {}
        self._batch = PageBatch()
        self._compressors = {kind: Compressor(lease.db, lease.watch) for kind in (BODY, CONTENT)}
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

    def finish(self, starts: list[tuple[str, str]], fails: LinkTest) -> None:
        """Close what the crawl no longer found, write the rest with the Snapshot node, and mend redirected links.

        The store keeps no order between links, so `fails` also puts a page's anchors back in theirs.
        """
        self._close_the_rest()
        self._wait()
        self._batch.starts = starts
        self._lease.write_shared(write_pages, self._prepare(self._batch, self._previous.pages))
        guessed, self._ends = self._ends, redirects(self.statuses)
        moved = [url for url in guessed.keys() | self._ends.keys() if guessed.get(url) != self._ends.get(url)]
        rows = [[key(self._lease.watch, guessed.get(url, url)), url] for url in moved]
        sources = [row["url"] for row in self._lease.db.read(statement("pages.linking_to"), rows=rows)] if rows else []
        for urls in batches(sources, 100):
            stored = stored_links(self._lease.db, self._lease.watch, urls)
            self._write(PageBatch(links={url: as_parsed(url, stored[url].values(), fails) for url in urls}), urls)
        if rows and self._lists_items:
            ends = (
                [*row, key(self._lease.watch, self._ends.get(url, url))] for row, url in zip(rows, moved, strict=True)
            )
            self._lease.write_rows("items.follow_redirects", ends, n=self._number)

    def close(self) -> None:
        """After Ctrl-C the batch under way is given up. After an error it is waited for, to be cleared up too."""
        self._given_up = isinstance(sys.exception(), KeyboardInterrupt)
        self._thread.shutdown(wait=not self._given_up)

    def _close_the_rest(self) -> None:
        previous = self._previous
        for url in previous.pages.keys() - self._kept:
            self.same_graph = False
            self._batch.closed.append(previous.node(url).document)
            self._batch.links[url], self._batch.items[url] = ({}, {}), []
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
        digest = body_digest(response.body)
        validator = validator_properties(url, summary, response, digest)
        is_new = not (known and known.summary.version == summary.version)
        if parsed and (is_new or not self._previous.same_query):
            batch.links[url], batch.items[url] = (parsed.anchors, parsed.placings), parsed.items
            self._lists_items |= bool(parsed.items)
            batch.weight += len(parsed.anchors) + 5 * len(parsed.items)
        # After an edit or an upgrade, a version that goes on gets its content as that is extracted now.
        if parsed and parsed.content and (is_new or not self._previous.same_query):
            batch.blobs[CONTENT][url] = Blob.of(parsed.content)
        if parsed and is_new:
            batch.closed += [self._previous.node(url).document] if known else []
            batch.documents[url] = _document_row(url, response, parsed, validator)
            batch.blobs[BODY][url] = Blob(digest, response.body, _payload(response))
            if response.screenshot:
                batch.blobs[SCREENSHOT][url] = Blob.of(response.screenshot)
            if not known or known.summary.holds != summary.holds:
                self.same_graph = False
            self._weigh(30 + sum(map(len, (response.body, parsed.content, response.screenshot))) // 500)
        elif known and validator != validator_properties(url, known.summary, known.response, known.digest):
            batch.validators.append((self._previous.node(url).validator, validator))
            self._weigh(30 + len(parsed.content if parsed else b"") // 500)
        elif url in batch.blobs[CONTENT]:
            self._weigh(30 + len(batch.blobs[CONTENT][url].raw) // 500)

    def _weigh(self, weight: int) -> None:
        self._batch.weight += weight
        # An idle writer takes a small batch, so that little is left to write when the crawl ends.
        idle = self._writing is None or self._writing.done()
        if self._batch.weight >= (BATCH_WEIGHT // 4 if idle else BATCH_WEIGHT):
            self._send()

    def _send(self) -> None:
        """Hand the batch to the writing thread, once that has finished the one before."""
        self._wait()
        batch, self._batch = self._batch, PageBatch()
        self._writing = self._thread.submit(self._write, batch, self._previous.pages.keys())

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, batch: PageBatch, stored: Container[str]) -> None:
        write = self._prepare(batch, stored)
        write_together([self._lease], lambda run: write_pages(run, [write]))

    def _prepare(self, batch: PageBatch, stored: Container[str]) -> PageWrite:
        """The pages that are `stored` may have links already."""
        lease, links = self._lease, LinkEdits()
        existing = stored_links(lease.db, lease.watch, (url for url in batch.links if url in stored))
        for url, (anchors, placings) in batch.links.items():
            links.add(url, anchors, placings, existing[url], self._ends)
        if links.closed or links.created:
            self.same_graph = False
        if links.closed or links.created or batch.closed or batch.documents or batch.statuses:
            self.untouched = False
        rows = self._body_rows(batch)
        listed = items.edits_for(
            lease.db, lease.watch, batch.items, filter(stored.__contains__, batch.items), self._ends
        )
        snapshot = self._number, self._revision, self.date
        return PageWrite(lease, *snapshot, batch, links, listed, rows, self._page_ids, lambda: self._given_up)

    def _body_rows(self, batch: PageBatch) -> list[dict[str, Any]]:
        known = {*batch.blobs[BODY], *batch.blobs[CONTENT]} & self._previous.pages.keys()
        earlier = chains_of(self._lease.db, self._lease.watch, self._number - 1, known, (BODY, CONTENT))
        for url in batch.blobs[CONTENT].keys() - batch.documents.keys():
            if url in earlier[CONTENT] and earlier[CONTENT][url][0][0] == batch.blobs[CONTENT][url].digest:
                del batch.blobs[CONTENT][url]
            else:
                batch.outdated.append(self._previous.node(url).document)
        rows = [bodies.alone_row(blob) for blob in batch.blobs[SCREENSHOT].values()]
        for kind, compressor in self._compressors.items():
            rows += compressor.rows(batch.blobs[kind], earlier[kind])
        return rows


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
    document |= {"format": parsed.format, "size": len(response.body), "compared": parsed.compared}
    return {
        "document": document | ({"status": response.code, "headers": response.headers} if response.headers else {}),
        "fetched_at": round(response.fetched_at * 1000) or None,
        "validator": validator,
    }


def _payload(response: Response) -> str:
    return response.payload or f"sha1:{b32encode(hashlib.sha1(response.body).digest()).decode()}"
