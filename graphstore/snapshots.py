"""The last steps of a snapshot: its web table, its Change nodes, and the transaction that shows it."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from cypher.statements import statement
from graphstore import changes, labels, ledger
from graphstore.comparison import Comparison
from graphstore.database import Run
from graphstore.errors import DatabaseError
from graphstore.inbox_fields import filed
from graphstore.lease import Lease
from graphstore.matching.table import Match
from graphstore.records import Change, SiteWideEdit, Snapshot
from graphstore.schema import key

SHARED_ROWS = 200


@dataclass
class PendingSnapshot:
    """A snapshot that is written, but does not show yet."""

    lease: Lease
    snapshot: Snapshot
    unchanged: bool  # whether it has the last snapshot's documents
    site_wide: list[SiteWideEdit] = field(default_factory=list)
    state: dict[str, object] = field(default_factory=dict)  # properties of the Watch that hold from now on
    work: list[Callable[[Run], None]] = field(default_factory=list)  # for the transaction that publishes it


def store_table(lease: Lease, number: int, matches: list[Match] | None) -> None:
    """Write a snapshot's web table, and label it for the comparison. Without `matches`, it has the last one's.

    Tuples that the last table had too stay as they are.
    """
    new: list[Match] = []
    ended: list[str] = []
    if matches is not None:
        stored = (
            dict(lease.db.rows(statement("snapshots.tuple_keys"), watch=lease.watch, n=number)) if number > 1 else {}
        )
        new = [match for match in matches if stored.pop(match.key, None) is None]
        ended = list(stored.values())
    # Only a small part of a large table goes with those of other watches.
    lease.write_parts("snapshots.tuples", (match.row() for match in new[SHARED_ROWS:]), n=number)
    lease.write_parts("pages.close", ended[SHARED_ROWS:], n=number)
    parts = {
        "snapshots.tuples": lease.part([match.row() for match in new[:SHARED_ROWS]], n=number),
        "pages.close": lease.part(ended[:SHARED_ROWS], n=number),
        "labels.mark": lease.part([[labels.label(lease.watch, "next"), number]] if number > 1 else []),
    }
    lease.write_shared(_write_tables, parts)


def _write_tables(run: Run, tables: list[dict[str, dict[str, object]]]) -> None:
    for name in tables[0]:
        if parts := [table[name] for table in tables if table[name]["rows"]]:
            run(statement(name), parts=parts)


def store_changes(lease: Lease, comparison: Comparison, shared: list[SiteWideEdit]) -> None:
    """The delta as a small graph: the changed pages and, as Unchanged, the pages on their routes."""
    nodes: dict[str, dict[str, object]] = {}
    links: dict[tuple[str, str], str] = {}
    for side, removed in ((comparison.old, True), (comparison.new, False)):
        routes = [page.route for page in comparison.pages if (page.change == "removed") == removed]
        pairs = {pair for route in routes for pair in pairwise(route)}
        found = side.labels(pairs)
        links |= {pair: found[pair] for pair in pairs}
        for url, title in side.titles({source for source, _ in pairs}).items():
            nodes[url] = {"url": url, "title": title, "change": "unchanged"}
    inbox = filed(comparison.pages, shared)
    nodes |= {page.url: changes.properties(page) | inbox.get(page.url, {}) for page in comparison.pages}
    ids = _write_changes(lease, nodes, comparison.new.number)
    lease.write_rows("snapshots.leads_to", ([ids[a], ids[b], label] for (a, b), label in links.items()))


def mark_awaited(lease: Lease, comparison: Comparison) -> None:
    """Note the newly linked pages that could not be read, so that each is added when it first is."""
    unseen = {
        "unreadable": dict.fromkeys(comparison.unreadable, True),
        "baseline": dict.fromkeys(comparison.baseline, True),
    }
    lease.write(lambda run: run(statement("snapshots.awaited"), n=comparison.new.number, **unseen))


def store_beside(lease: Lease, stored: list[Change], more: list[Change], number: int) -> None:
    """More changes for a snapshot whose own are `stored`."""
    inbox = filed([*stored, *more], [])
    _write_changes(lease, {one.url: changes.properties(one) | inbox.get(one.url, {}) for one in more}, number)


def _write_changes(lease: Lease, nodes: dict[str, dict[str, object]], number: int) -> dict[str, str]:
    rows = ({"key": key(lease.watch, url), "labels": _labels(node), "change": node} for url, node in nodes.items())
    return {row["url"]: row["id"] for row in lease.write_rows("snapshots.changes", rows, n=number, old=number - 1)}


def _labels(node: dict[str, object]) -> list[str]:
    return [str(node[name]).title() for name in ("change", "significance") if name in node]


def publish(pending: PendingSnapshot) -> None:
    """Show it, in one transaction with the others that are ready by then."""
    pending.lease.write_shared(publish_all, pending, then=_note_in_ledger)


def publish_all(run: Run, pending: list[PendingSnapshot]) -> None:
    """The one way in which snapshots come to show: first, changed or unchanged, of one watch or of many."""
    run(statement("snapshots.publish"), parts=list(map(_part, pending)))
    labels.publish(run, [(one.lease, one.snapshot, one.unchanged) for one in pending])
    for one in pending:
        own = one.lease.bound(run)
        if not one.lease.is_draft and (one.snapshot.major or one.snapshot.major_site_wide):
            own(statement("inbox.announce"), n=one.snapshot.number)
        for work in one.work:
            work(own)


def _part(pending: PendingSnapshot) -> dict[str, object]:
    snapshot = pending.snapshot
    properties = vars(snapshot) | {
        "revision": None,
        "scheduled": snapshot.scheduled or None,
        "stamp": ledger.new_stamp(),
        "site_wide": changes.site_wide_property(pending.site_wide),
    }
    return pending.lease.part([], n=snapshot.number, snapshot=_split(properties), state=_split(pending.state))


def _split(properties: dict[str, object]) -> dict[str, object]:
    """Times go as numbers, because the driver is slow over its own."""
    times = {name: value for name, value in properties.items() if isinstance(value, datetime)}
    return {
        "plain": {name: value for name, value in properties.items() if name not in times},
        "times": [[name, math.floor(time.timestamp()), time.microsecond * 1000] for name, time in times.items()],
    }


def _note_in_ledger(published: list[PendingSnapshot]) -> None:
    # The next audit notes what this could not.
    with suppress(DatabaseError):
        ledger.record_newest(published[0].lease.db, [one.lease.watch for one in published if not one.lease.is_draft])
