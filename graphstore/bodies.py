"""Body nodes: the bytes of versions, their extracted content and their screenshots, compressed with Zstandard.

A body is compressed against at most one other, its base: a sample of its site, or an earlier version of its page. The
chain of bases has at most two links, and a base is kept for as long as anything is based on it.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import zstandard

from crawler.records import body_digest
from cypher.statements import statement
from graphstore.batches import batches
from graphstore.database import Database
from graphstore.errors import DamagedError
from graphstore.lease import Lease

SAMPLE = "sample:"  # before the digest of a sample
MIN_SAMPLED, MAX_SAMPLED = 8, 32  # pages in a sample
SAMPLE_HEAD, SAMPLE_TAIL = 12_000, 4000  # bytes of each. A site's template stands at the ends of its pages
SAMPLE_SERVES = 1000  # pages at most, after which a crawl is in another part of its site
LEVEL = 7  # a sixth smaller than Zstandard's default, in a twentieth of the time that parsing takes
MAX_CHAIN = 3  # bodies
CACHED_SAMPLES = 32

Chain = Sequence[tuple[str, bytes | None]]
"""The digest and data of a body, and then of its bases. A sample's data is left out, since many bodies share it."""

_samples: dict[str, zstandard.ZstdCompressionDict] = {}


class Blob(NamedTuple):
    """Bytes that are to be stored as a body."""

    digest: str
    raw: bytes
    payload: str | None = None  # the digest by which an archive's revisit record would name it

    @classmethod
    def of(cls, raw: bytes) -> "Blob":
        return cls(body_digest(raw), raw)


def decode(db: Database, watch: str, chain: Chain) -> bytes:
    (_, data), *bases = chain
    try:
        dictionary = _dictionary(db, watch, bases) if bases else None
        return zstandard.ZstdDecompressor(dictionary).decompress(data or b"")
    except zstandard.ZstdError:
        raise DamagedError(watch) from None


def _dictionary(db: Database, watch: str, chain: Chain) -> zstandard.ZstdCompressionDict:
    digest = chain[0][0]
    if not digest.startswith(SAMPLE):
        return _as_dictionary(decode(db, watch, chain))
    if (sample := _samples.get(digest)) is None:
        raw = decode(db, watch, chains(db, watch, [digest]).get(digest, chain))
        if SAMPLE + body_digest(raw) != digest:
            raise DamagedError(watch)
        if len(_samples) >= CACHED_SAMPLES:
            _samples.clear()
        sample = _samples[digest] = _as_dictionary(raw)
    return sample


def _as_dictionary(raw: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(raw, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


def chains(db: Database, watch: str, digests: Iterable[str]) -> dict[str, Chain]:
    """Of those that the watch has."""
    return {row[0][0][0]: row[0] for row in db.read(statement("bodies.by_digest"), watch=watch, digests=list(digests))}


class Bundle:
    """Many bodies, fetched at once with their bases, and unpacked one by one."""

    def __init__(self, db: Database, watch: str, digests: Iterable[str]) -> None:
        rows = db.rows(statement("bodies.many"), watch=watch, digests=list(digests))
        self._stored: dict[str, tuple[bytes, str | None]] = {digest: (data, base) for digest, data, base in rows}
        self._watch = watch
        self._against = lru_cache(CACHED_SAMPLES)(self._decompressor)

    def read(self, digest: str) -> bytes:
        """Empty if it has been pruned meanwhile."""
        if digest not in self._stored:
            return b""
        data, base = self._stored[digest]
        try:
            return self._against(base).decompress(data)
        except zstandard.ZstdError:
            raise DamagedError(self._watch) from None

    def _decompressor(self, base: str | None) -> zstandard.ZstdDecompressor:
        return zstandard.ZstdDecompressor(_as_dictionary(self.read(base)) if base else None)


class Compressor:
    """Makes the rows of `bodies.create` for one crawl, and for one kind of body."""

    def __init__(self, db: Database, watch: str) -> None:
        self._db = db
        self._watch = watch
        self._sample: str | None = None
        self._against_sample: zstandard.ZstdCompressor | None = None
        self._excerpts: deque[bytes] = deque(maxlen=MAX_SAMPLED)
        self._seen = 0  # the pages with no earlier version to be based on
        self._sample_due = MIN_SAMPLED

    def rows(self, blobs: Mapping[str, Blob], earlier: Mapping[str, Chain]) -> list[dict[str, Any]]:
        """Both are by URL. `earlier` has the bodies of the versions that these follow."""
        rows, alone = [], []
        for url, blob in blobs.items():
            if url in earlier and (row := self._against_earlier(blob, earlier[url])):
                rows.append(row)
            else:
                alone.append(blob)
        for blob in alone:
            # Of a large crawl, the excerpts are spread over the pages since the last sample.
            if self._seen % (min(self._seen, SAMPLE_SERVES) // MAX_SAMPLED or 1) == 0:
                self._excerpts.append(blob.raw[:SAMPLE_HEAD] + blob.raw[SAMPLE_HEAD:][-SAMPLE_TAIL:])
            self._seen += 1
        if self._seen >= self._sample_due:
            rows.append(self._new_sample())
        compress = self._against_sample.compress if self._against_sample else zstandard.compress
        return rows + [_row(blob, compress(blob.raw), self._sample) for blob in alone]

    def _against_earlier(self, blob: Blob, chain: Chain) -> dict[str, Any] | None:
        """Versions share the base of the one before, until the page has drifted too far from it."""
        if len(chain) > 1 and not chain[1][0].startswith(SAMPLE):
            chain = chain[1:]
        try:
            dictionary = _dictionary(self._db, self._watch, chain)
        except DamagedError:
            return None
        data = zstandard.ZstdCompressor(LEVEL, dictionary).compress(blob.raw)
        return _row(blob, data, chain[0][0]) if 2 * len(data) < len(zstandard.compress(blob.raw)) else None

    def _new_sample(self) -> dict[str, Any]:
        raw = b"".join(self._excerpts)
        self._sample, self._sample_due = SAMPLE + body_digest(raw), self._seen + min(16 * self._seen, SAMPLE_SERVES)
        self._against_sample = zstandard.ZstdCompressor(LEVEL, _as_dictionary(raw))
        return alone_row(Blob(self._sample, raw))


def alone_row(blob: Blob) -> dict[str, Any]:
    return _row(blob, zstandard.compress(blob.raw), None)


def _row(blob: Blob, data: bytes, base: str | None) -> dict[str, Any]:
    return {"digest": blob.digest, "data": data, "base": base, "payload": blob.payload}


def copy(lease: Lease, watch: str, payloads: Mapping[str, str | None]) -> None:
    """Give the leased watch those of another's bodies that it lacks, with their bases. `payloads` is by digest."""
    for digests in batches(payloads, 50):
        found = chains(lease.db, watch, digests)
        found |= chains(lease.db, watch, {digest for chain in found.values() for digest, _ in chain[1:]})
        lengths = {digest: len(chain) for digest, chain in chains(lease.db, lease.watch, found).items()}
        rows = []
        for digest, chain in sorted(found.items(), key=lambda pair: len(pair[1])):
            if digest in lengths:
                continue
            base = chain[1][0] if len(chain) > 1 else None
            # The same bytes may stand at the end of a longer chain here.
            if base and lengths[base] < MAX_CHAIN:
                rows.append(_row(Blob(digest, b"", payloads.get(digest)), chain[0][1] or b"", base))
                lengths[digest] = lengths[base] + 1
            else:
                rows.append(alone_row(Blob(digest, decode(lease.db, watch, chain), payloads.get(digest))))
                lengths[digest] = 1
        lease.write_parts("bodies.create", rows)
