"""The last steps of a snapshot: its web table, its Change nodes, and the transaction that shows it."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import pairwise

from cypher.statements import statement
from graphstore import changes, labels, ledger
from graphstore.comparison import Comparison
from graphstore.database import Run
from graphstore.inbox_fields import filed
from graphstore.lease import Lease
from graphstore.matching.table import Match
from graphstore.records import Change, SiteWideEdit, Snapshot
from graphstore.schema import key
from graphstore.tables import StoredTable


def create_snapshot(lease: Lease, number: int, revision: int, starts: list[tuple[str, str]]) -> None:
    rows = [[variable, key(lease.watch, url)] for variable, url in starts]
    lease.write(lambda run: run(statement("snapshots.snapshot"), n=number, revision=revision, starts=rows))


def store_table(lease: Lease, number: int, matches: list[Match]) -> None:
    """Tuples that the last table had too stay as they are."""
    stored = dict(lease.db.rows(statement("snapshots.tuple_keys"), watch=lease.watch, n=number))
    lease.write_rows("snapshots.tuples", (m.row() for m in matches if stored.pop(m.key, None) is None), n=number)
    lease.write_rows("snapshots.close", stored.values(), n=number)


def mark_table(lease: Lease, side: StoredTable) -> int:
    """Label the new table's documents, so that it can be compared by label. Returns how many there are."""
    relevant = side.relevant()
    labels.mark(lease, side.number, relevant)
    return len(relevant)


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
    unseen = {"blind": dict.fromkeys(comparison.blind, True), "baseline": dict.fromkeys(comparison.baseline, True)}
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


def publish(
    lease: Lease,
    snapshot: Snapshot,
    as_before: bool,
    shared: list[SiteWideEdit],
    state: dict[str, object],
    also: Callable[[Run], None],
    numbered: bool,
) -> None:
    """`state` are properties of the Watch that hold from this snapshot on. `also` runs in the same transaction.

    With `as_before`, the pages and their versions are those of the last snapshot, and the table has not been marked.
    Nor has it unless it is to be `numbered`.
    """
    relevant = None if numbered or as_before else StoredTable(lease.db, lease.watch, snapshot.number).relevant()

    is_real = lease.watch == lease.shown

    def work(run: Run) -> None:
        run(
            statement("snapshots.publish"),
            n=snapshot.number,
            properties=asdict(snapshot) | {"revision": None, "stamp": ledger.new_stamp()},
            site_wide=changes.site_wide_property(shared),
            state=state | {"unnumbered": not numbered or None},
        )
        if numbered:
            labels.point_at(run, lease.watch, snapshot.number, as_before)
        else:
            labels.point_unnumbered(run, lease.watch, snapshot.number, relevant)
        if is_real and (snapshot.major or snapshot.major_site_wide):
            run(statement("inbox.announce"), n=snapshot.number)
        also(run)

    lease.write(work)
    if is_real:
        ledger.record_newest(lease.db, [lease.watch])
