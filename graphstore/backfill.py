"""A draft of a watch's history: written under a name that nothing lists, and then put in the watch's place."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from neo4j import Record

from cypher.statements import statement
from graphstore import backup, bodies, cleanup, dates, labels, watches
from graphstore.backup import LABELS
from graphstore.batches import batches
from graphstore.database import Database, Run
from graphstore.errors import BusyError
from graphstore.lease import Lease
from graphstore.page_batch import page_ids
from graphstore.records import Change
from graphstore.schema import BODY, BODY_TYPES, DRAFT, SCREENSHOT, VERSIONED, key, naming
from webdelta_errors import WebdeltaError


@contextmanager
def drafted(db: Database, watch: str) -> Iterator[Lease]:
    """An empty one with the watch's revisions. What is left of it in the end is dropped."""
    watches.find(db, watch)
    name, real = DRAFT + watch, naming(watch)["unique"]
    db.write(lambda run: run(statement("backfill.create"), **naming(name)))
    draft = Lease(db, name)
    try:
        with draft.held():
            cleanup.drop_all(draft, name)
            draft.write(lambda run: run(statement("backfill.begin"), real=real))
            follow_edits(draft, watch)
            yield draft
    except BusyError:
        raise  # the draft is another process's
    except Exception:
        # After Ctrl-C, or if the database is what failed, the next writer does this.
        with suppress(WebdeltaError):
            cleanup.drop_draft(db, watch)
        raise
    cleanup.drop_draft(db, watch)


def follow_edits(draft: Lease, watch: str) -> None:
    root, real = _root(draft), naming(watch)["unique"]
    draft.write(lambda run: run(statement("backfill.revisions"), root=root, real=real))


def put_in_place(draft: Lease, lease: Lease, numbers: Sequence[int]) -> None:
    """`numbers` are those that the watch's snapshots have in the draft."""
    db, watch, (staged, _) = lease.db, lease.watch, cleanup.aside(lease.watch)
    ((root, drafted),) = db.read(statement("backup.watch"), **naming(draft.watch))
    cleanup.drop_unused(draft)
    dates.set_all(draft)
    cleanup.drop_aside(lease)
    lease.set(restoring=True)
    nodes = list(db.rows(statement("backfill.nodes"), watch=draft.watch))
    lease.write_rows(
        "backfill.stage", ([id, url and key(watch, url)] for id, url in nodes), staged=staged, prefix=DRAFT
    )

    def take_along(run: Run) -> None:
        """What needs no lease may have changed until now: edits, pauses and marks."""
        own = {
            n: v for n, v in run(statement("backup.watch"))[0]["properties"].items() if not n.startswith(backup.LOCAL)
        }
        own |= {"published": drafted["published"], "watch": staged, "swapping": 0}
        if drafted["published"] not in numbers:
            own["values"] = drafted.get("values")
        run(statement("backfill.root"), root=root, own=own)
        run(statement("backfill.revisions"), root=root, real=naming(watch)["unique"])
        for part in ("queued", "news", "marks"):
            run(statement(f"backfill.{part}"), root=root, numbers=[None, *numbers])

    backup.begin(lease, take_along)
    backup.finish(lease)


def _root(draft: Lease) -> str:
    return str(draft.db.read(statement("backup.watch"), **naming(draft.watch))[0]["id"])


_KINDS = {"kinds": list(VERSIONED), "types": [*BODY_TYPES, "HAS_VALIDATOR"]}
_AT_A_TIME = 200  # nodes, each of which may bring a large body


class SnapshotCopier:
    """Copies a run of a watch's snapshots onto the end of a draft, under later numbers."""

    def __init__(self, draft: Lease, watch: str, first: int, last: int, shift: int) -> None:
        self._draft = draft
        self._watch = watch
        self._first = first
        self._last = last
        self._shift = shift
        self._pages: dict[str, str] = {}  # the draft's, by URL
        self._copies: dict[str, str] = {}  # by the original's id

    def copy(self, with_first_delta: bool) -> None:
        """Without `with_first_delta`, the changes of the first of them are left for the caller to work out."""
        self._copy_pages()
        self._copy_spans()
        self._copy_links()
        self._copy_snapshots()
        self._copy_changes(self._first + (not with_first_delta))

    def publish(self) -> None:
        draft, newest = self._draft, self._last + self._shift
        draft.set(published=newest)
        draft.write(lambda run: labels.reset(draft, run, newest, until_now=self._first + self._shift - 1))

    def hand_on(self, changes: Sequence[Change], since: int) -> list[Change]:
        """Give their ids to the changes that stand for them from snapshot `since` on. Returns those that have none."""
        rows = ([change.id, key(self._draft.watch, change.url)] for change in changes)
        within = {"real": self._watch, "first": since, "last": self._first + self._shift}
        inherited = {row["id"] for row in self._draft.write_rows("backfill.inherit", rows, **within)}
        return [change for change in changes if change.id not in inherited]

    def _copy_pages(self) -> None:
        draft = self._draft
        pages = dict(draft.db.rows(statement("backfill.pages"), watch=self._watch))
        ids: dict[int, str] = {}
        for rows in batches([key(draft.watch, url), url] for url in pages):
            draft.write(lambda run: ids.update(page_ids(run, [draft.part(rows)])))  # noqa: B023
        self._pages = {url: ids[key(draft.watch, url)] for url in pages}
        seen = ((url, number) for url, number in pages.items() if number and self._first <= number <= self._last)
        draft.write_rows("backfill.first_seen", ([self._pages[url], number + self._shift] for url, number in seen))

    def _copy_spans(self) -> None:
        """What the draft already has as it is goes on, and what else it has ends."""

        def signed(row: Record) -> bytes:
            digests = sorted(digest for kind, _, digest, _ in row["parts"] if kind in (BODY, SCREENSHOT))
            wording = {"reason": None} if row["kind"] == "Status" else {}  # two of one kind are the same
            return _signature(row["properties"] | wording, row["kind"], digests)

        standing = {signed(row): row["id"] for row in self._standing("spans")}
        for batch in batches(self._within("spans"), _AT_A_TIME):
            new, going_on = [], []
            for row in batch:
                if row["properties"]["since"] <= self._first and (own := standing.pop(signed(row), None)):
                    self._copies[row["id"]] = own
                    going_on.append([own, row["id"], self._interval(row)["until"]])
                else:
                    new.append(row)
            self._draft.write_rows("backfill.go_on", going_on)
            self._create(new)
        self._draft.write_parts("pages.close", standing.values(), n=self._first + self._shift)

    def _create(self, rows: list[Record]) -> None:
        parts = [(row["id"], *part) for row in rows for part in row["parts"]]
        payloads = {digest: payload for _, kind, _, digest, payload in parts if kind in BODY_TYPES}
        bodies.copy(self._draft, self._watch, payloads)
        body_ids = dict(self._draft.db.rows(statement("backfill.bodies"), watch=self._draft.watch, digests=[*payloads]))
        self._copy([id, ["Validator"], {}] for _, kind, id, *_ in parts if kind == "HAS_VALIDATOR")
        self._copy([row["id"], [row["kind"]], self._interval(row)] for row in rows)
        # These now start later than the snapshot that stored their bytes, so that can no longer date them.
        resumed = (row for row in rows if row["kind"] == "Document" and row["properties"]["since"] < self._first)
        self._draft.write_rows(
            "backfill.keep_date",
            ([self._copies[row["id"]], row["properties"]["since"]] for row in resumed),
            real=self._watch,
        )
        copies, held = self._copies, (row for row in rows if VERSIONED[row["kind"]])
        self._join([self._pages[_page_of(row)], copies[row["id"]], VERSIONED[row["kind"]], {}] for row in held)
        self._join([copies[row["id"]], self._pages[url], "ABOUT", {}] for row in rows for url in row["about"])
        self._join(
            [copies[owner], copies[id] if kind == "HAS_VALIDATOR" else body_ids[digest], kind, {}]
            for owner, kind, id, digest, _ in parts
        )

    def _copy_links(self) -> None:
        def signed(row: Record) -> bytes:
            return _signature(row["properties"], row["source"], row["target"])

        standing = {signed(row): row["id"] for row in self._standing("links")}
        for batch in batches(self._within("links")):
            new, ending = [], []
            for row in batch:
                interval, ends = self._interval(row), (self._pages[row["source"]], self._pages[row["target"]])
                if row["properties"]["since"] <= self._first and (own := standing.pop(signed(row), None)):
                    if interval["until"]:
                        ending.append([own, interval["until"]])
                else:
                    new.append([*ends, "LINKS_TO", row["properties"] | interval])
            self._draft.write_rows("backfill.end_links", ending)
            self._join(new)
        self._draft.write_rows("backfill.end_links", ([id, self._first + self._shift] for id in standing.values()))

    def _copy_snapshots(self) -> None:
        rows, copies = list(self._within("snapshots")), self._copies
        self._copy([row["id"], ["Snapshot"], {"number": row["number"] + self._shift}] for row in rows)
        self._draft.write_rows("backfill.attach", ([copies[row["id"]], row["revision"]] for row in rows))
        starts = ((copies[row["id"]], *start) for row in rows for start in row["starts"])
        self._join([id, self._pages[url], "STARTS_AT", {"variable": variable}] for id, variable, url in starts)

    def _copy_changes(self, first: int) -> None:
        asked = {"watch": self._watch, "first": first, "last": self._last, "labels": sorted(LABELS)}
        rows, copies = self._draft.db.read(statement("backfill.changes"), **asked), self._copies

        def renumbered(row: Record) -> dict[str, int]:
            number = row["number"] + self._shift
            return {"snapshot": number, "previous": number - 1, "key": key(self._draft.watch, row["url"])}

        self._copy([row["id"], row["labels"], renumbered(row)] for row in rows)
        self._join([copies[row["snapshot"]], copies[row["id"]], "FOUND", {}] for row in rows)
        onward = ((row["id"], *one) for row in rows for one in row["onward"])
        self._join([copies[source], copies[to], kind, given] for source, kind, to, given in onward if to in copies)
        self._draft.write_rows("backfill.seen_before", (copies[row["id"]] for row in rows if "Added" in row["labels"]))

    def _within(self, what: str) -> Iterable[Record]:
        return self._draft.db.stream(
            statement(f"backfill.{what}"), watch=self._watch, first=self._first, last=self._last, **_KINDS
        )

    def _standing(self, what: str) -> Iterable[Record]:
        newest = self._first + self._shift - 1
        return self._draft.db.stream(
            statement(f"backfill.{what}"), watch=self._draft.watch, first=newest, last=newest, **_KINDS
        )

    def _interval(self, row: Record) -> dict[str, int | None]:
        since, until = row["properties"]["since"], row["properties"].get("until")
        ends = until is not None and until <= self._last
        return {"since": max(since, self._first) + self._shift, "until": until + self._shift if ends else None}

    def _copy(self, rows: Iterable[list[Any]]) -> None:
        self._copies.update(map(tuple, self._draft.write_rows("backfill.copy", rows)))

    def _join(self, rows: Iterable[list[Any]]) -> None:
        self._draft.write_rows("backup.create_relationships", rows)


def _page_of(row: Record) -> str:
    """The page that a node hangs on."""
    return str(row["properties"]["listed_on" if row["kind"] == "Item" else "url"])


def _signature(properties: dict[str, Any], *more: object) -> bytes:
    passing = ("since", "until", "watch", *dates.PROPERTIES)
    lasting = sorted((name, value) for name, value in properties.items() if name not in passing)
    return hashlib.blake2b(repr((lasting, more)).encode(), digest_size=16).digest()
