"""A watch as a stream of nodes and relationships, out of one database and into another."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from neo4j.time import DateTime

from cypher.statements import statement
from graphstore import cleanup, labels, ledger, watches
from graphstore.database import Database, Run
from graphstore.errors import BusyError, DatabaseError, UnreachableError
from graphstore.lease import Lease
from graphstore.schema import key, naming
from graphstore.tables import StoredSide
from webdelta_errors import WebdeltaError

LABELS = {"Watch", "Revision", "Snapshot", "Page", "Document", "Body", "Validator", "Status", "Tuple", "Value"}
LABELS |= {"Change", "Added", "Removed", "Modified", "Unchanged", "Notice", "Import"}
TYPES = {"HAS_SNAPSHOT", "HAS_REVISION", "USED", "STARTS_AT", "LINKS_TO", "HAS_VERSION", "HAS_BODY", "HAS_VALIDATOR"}
TYPES |= {"HAS_STATUS", "HAS_VALUE", "FOUND", "LEADS_TO", "OLD", "NEW", "HAS_NOTICE", "HAS_IMPORT"}

# Of a Watch, these belong to the database that it is in.
_LOCAL = ("lease", "touched", "writing", "removing", "restoring", "lacking", "undone", "unique", "name", "watch")
_BATCH_BYTES = 8 * 2**20
_SWAP_SECONDS = 3600


class Node(NamedTuple):
    """Nodes are numbered as they come, from 0, which is the Watch."""

    labels: list[str]
    properties: dict[str, Any]


class Relationship(NamedTuple):
    source: int
    target: int
    type: str
    properties: dict[str, Any]


def read(db: Database, watch: str) -> Iterator[Node | Relationship]:
    """What is published now. New snapshots do not disturb it; anything else ends in BusyError."""
    names = naming(watch)
    if not (rows := db.read(statement("keeping.watch"), **names)):
        raise watches.missing(db, watch)
    own = {name: value for name, value in rows[0]["properties"].items() if not name.startswith(_LOCAL)}
    number, places = own["published"], {rows[0]["id"]: 0}
    before = db.read(statement("keeping.fingerprint"), n=number, **names)
    yield Node(["Watch"], _as_of(own, number))
    for id, found, properties in db.stream(statement("keeping.nodes"), n=number, revision=own["revision"], **names):
        if kept := sorted(LABELS.intersection(found)):
            places[id] = len(places)
            yield Node(kept, _as_of(properties, number))
    for source, target, kind, properties in db.stream(statement("keeping.relationships"), n=number, **names):
        if kind in TYPES and source in places and target in places:
            yield Relationship(places[source], places[target], kind, _as_of(properties, number))
    if db.read(statement("keeping.fingerprint"), n=number, **names) != before or not before[0]["watch"][0][0]:
        raise BusyError(f"{watch} was pruned or taken back while it was read.")


def check_free(db: Database, watch: str, replace: bool) -> None:
    for row in db.read(statement("keeping.standing"), **naming(watch)):
        if row["name"] != watch:
            raise WebdeltaError(f"{watch} would have the same Neo4j labels as {row['name']}. Nothing was restored.")
        if row["whole"] and not replace:
            raise WebdeltaError(
                f"There is already a watch {watch}, so nothing was restored. --replace overwrites it and its "
                "history; --watch picks others."
            )


def write(db: Database, watch: str, items: Iterable[Node | Relationship], replace: bool) -> None:
    """The watch shows only once it is whole, and one that it replaces stays whole until then."""
    db.write(lambda run: run(statement("keeping.claim"), **naming(watch)))
    with Lease(db, watch).held() as lease:
        check_free(db, watch, replace)
        (standing,) = db.read(statement("keeping.standing"), **naming(watch))
        items = iter(items)
        own = {name: value for name, value in next(items).properties.items() if not name.startswith(_LOCAL)}
        stale = dict.fromkeys(name for name in standing["keys"] if not name.startswith(_LOCAL))

        def show(run: Run) -> None:
            run(statement("watches.set"), properties=stale | own | {"removing": None, "writing": None})
            labels.point_at(run, watch, own["published"])
            # The backup's lineage ends too: other machines may remember it with more snapshots.
            run(statement("ledger.end"))
            run(statement("watches.set"), properties={"lineage": ledger.new_stamp()})

        if standing["whole"]:
            _replace(lease, items, own["published"], show)
        else:
            cleanup.empty(lease)
            _load(lease, watch, standing["id"], items)
            cleanup.mark_newest(lease, own["published"])
            lease.write(show)
        ledger.record(db, watch)
        ledger.forget_losses(db, watch)
        cleanup.drop_aside(lease)


def _replace(lease: Lease, items: Iterable[Node | Relationship], newest: int, show: Callable[[Run], None]) -> None:
    """Load it beside the old watch, under a name that nothing reads, and swap the two in one transaction."""
    db, watch = lease.db, lease.watch
    staged, replaced = cleanup.aside(watch)
    cleanup.drop_aside(lease)
    lease.set(restoring=True)
    ((_, root),) = lease.write_rows("keeping.create_nodes", [{"id": 0, "labels": [], "properties": {}}], under=staged)
    _load(lease, staged, root, map(_without_key, items))
    pruned = {row[0] for row in db.read(statement("watches.pruned"), watch=staged)}
    relevant = {n: StoredSide(db, staged, n).relevant() for n in labels.labelled(newest, pruned)}

    def swap(run: Run) -> None:
        run(statement("ledger.end"))
        run(statement("keeping.set_aside"), replaced=replaced)
        run(statement("keeping.bring_in"), root=root, staged=staged)
        for number, urls in relevant.items():
            keys = [key(watch, url) for url in urls]
            run(statement("labels.mark"), rows=keys, n=number, label=labels.label(watch, number))
        show(run)

    try:
        lease.write(swap, _SWAP_SECONDS)
    except UnreachableError:
        raise
    except DatabaseError as error:
        raise DatabaseError(
            f"{error} {watch} was not replaced. If it is too large to swap in one transaction, "
            f"run `webdelta remove {watch}` and restore it then; that also deletes its typed secrets."
        ) from error


def _without_key(item: Node | Relationship) -> Node | Relationship:
    """A page is found by its key alone, and the old watch has the same keys."""
    if isinstance(item, Node) and "key" in item.properties:
        return Node(item.labels, item.properties | {"key": None, "staged_key": item.properties["key"]})
    return item


def _load(lease: Lease, under: str, root: str, items: Iterable[Node | Relationship]) -> None:
    ids = [root]
    for batch in _batches(items):
        if nodes := [{"id": i, **item._asdict()} for i, item in enumerate(batch) if isinstance(item, Node)]:
            ids += [id for _, id in sorted(map(tuple, lease.write_rows("keeping.create_nodes", nodes, under=under)))]
        links = ([ids[r.source], ids[r.target], *r[2:]] for r in batch if isinstance(r, Relationship))
        lease.write_rows("keeping.create_relationships", links)
    cleanup.drop_unused(lease, under)


def _batches(items: Iterable[Node | Relationship]) -> Iterator[list[Node | Relationship]]:
    total = 0

    def place(item: Node | Relationship) -> int:
        nonlocal total
        total += 2000 + len(item.properties.get("data", b""))
        return total // _BATCH_BYTES

    return (list(batch) for _, batch in groupby(items, place))


def _as_of(properties: dict[str, Any], number: int) -> dict[str, Any]:
    """Without what a snapshot under way has written."""
    return {
        name: value.to_native() if isinstance(value, DateTime) else value
        for name, value in properties.items()
        if name != "watch" and not (name in ("until", "first_seen") and value > number)
    }
