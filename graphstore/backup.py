"""Back up a watch as a stream of nodes and relationships, restore one, and put it in the place of the old one."""

from bisect import bisect
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from neo4j.time import Date, DateTime

from cypher.statements import statement
from graphstore import cleanup, labels, ledger, watches
from graphstore.batches import text_batches
from graphstore.database import Database, Run
from graphstore.errors import BusyError
from graphstore.lease import Lease
from graphstore.schema import BODY_TYPES, VERSIONED, naming
from webdelta_errors import Diagnostic, WebdeltaError
from webdelta_errors.remedies import UseOption, from_json, to_json

# Of a Watch, these belong to the database that it is in.
LOCAL = (
    "lease",
    "touched",
    "writing",
    "removing",
    "restoring",
    "drafting",
    "swapping",
    "lacking",
    "undone",
    "unique",
    "name",
    "watch",
)

_OLD_GOING, _NEW_COMING = 1, 2


def begin(lease: Lease, first: Callable[[Run], None] = lambda run: None) -> None:
    """The new watch stands whole beside the old one, and after `first` its root has the properties of its Watch."""

    def decide(run: Run) -> None:
        first(run)
        run(statement("ledger.end"))
        run(statement("backup.detach"))
        run(statement("watches.set"), properties={"removing": True, "swapping": _OLD_GOING})
        run(statement("schema.migrating"))

    lease.write(decide)


def unfinished(db: Database) -> list[str]:
    return [row[0] for row in db.read(statement("backup.swapping"))]


def finish(lease: Lease) -> None:
    staged, replaced = cleanup.aside(lease.watch)
    (state,) = lease.db.read(statement("backup.swap_state"), staged=staged, **naming(lease.watch))
    if not state["step"]:
        return
    if state["step"] == _OLD_GOING:
        cleanup.for_each_batch(lease, "cleanup.find_all", "backup.set_aside", replaced=replaced)
        lease.set(swapping=_NEW_COMING)
    cleanup.for_each_batch(lease, "backup.find_staged", "backup.bring_in", staged)
    show(lease, state["own"], state["root"])


def show(lease: Lease, own: dict[str, object], root: str | None = None) -> None:
    """The last step of any restore. `own` are the Watch's properties, and `root` a node that stood in for it."""
    (standing,) = lease.db.read(statement("backup.standing"), **naming(lease.watch))
    stale = dict.fromkeys(name for name in standing["keys"] if not name.startswith(LOCAL))
    own = {name: value for name, value in own.items() if not name.startswith(LOCAL)}

    def work(run: Run) -> None:
        if root:
            run(statement("backup.take_over"), root=root)
        run(statement("watches.set"), properties=stale | own | dict.fromkeys(("removing", "writing", "swapping")))
        labels.reset(lease, run, int(str(own["published"])))
        run(statement("schema.migrating"))  # it may be of an older format
        # The backup's lineage ends too: other machines may remember it with more snapshots.
        run(statement("ledger.end"))
        run(statement("watches.set"), properties={"lineage": ledger.new_stamp()})

    lease.write(work)
    ledger.record(lease.db, lease.watch)
    ledger.forget_losses(lease.db, lease.watch)
    cleanup.drop_aside(lease)


LABELS = {"Watch", "Revision", "Snapshot", "Page", "Body", "Validator", "Notice", "Import", "Reader", *VERSIONED}
LABELS |= {"Change", "Added", "Removed", "Modified", "Unchanged", "Major", "Minor"}
TYPES = {"HAS_SNAPSHOT", "HAS_REVISION", "USED", "STARTS_AT", "LINKS_TO", "HAS_VALIDATOR", "BASED_ON", *BODY_TYPES}
TYPES |= {"FOUND", "LEADS_TO", "OLD", "NEW", "HAS_NOTICE", "HAS_IMPORT", *filter(None, VERSIONED.values())}
TYPES |= {"HAS_NEWS", "HAS_READER", "READ", "UNREAD", "STARRED", "NOTED", "ABOUT"}


class Node(NamedTuple):
    """Nodes are numbered as they come, from 0, which is the Watch."""

    labels: list[str]
    properties: dict[str, Any]


class Relationship(NamedTuple):
    """A relationship between two nodes of a backup, by their numbers."""

    source: int
    target: int
    type: str
    properties: dict[str, Any]


def read(db: Database, watch: str) -> Iterator[Node | Relationship]:
    """What is published now. New snapshots do not disturb it; anything else ends in BusyError."""
    names = naming(watch)
    if not (rows := db.read(statement("backup.watch"), **names)):
        raise watches.missing(db, watch)
    own = {name: value for name, value in rows[0]["properties"].items() if not name.startswith(LOCAL)}
    number, places = own["published"], {rows[0]["id"]: 0}
    before = db.read(statement("backup.fingerprint"), n=number, **names)
    yield Node(["Watch"], _as_of(own, number))
    for id, found, properties in db.stream(statement("backup.nodes"), n=number, revision=own["revision"], **names):
        if kept := sorted(LABELS.intersection(found)):
            places[id] = len(places)
            yield Node(kept, _as_of(properties, number))
    for source, target, kind, properties in db.stream(statement("backup.relationships"), n=number, **names):
        if kind == "BASED_ON" and source in places and target not in places:
            raise BusyError(f"{watch} was written to while it was read.")
        if kind in TYPES and source in places and target in places:
            yield Relationship(places[source], places[target], kind, _as_of(properties, number))
    if db.read(statement("backup.fingerprint"), n=number, **names) != before or not before[0]["watch"][0][0]:
        raise BusyError(f"{watch} was pruned or taken back while it was read.")


def check_free(db: Database, watch: str, replace: bool) -> None:
    for row in db.read(statement("backup.standing"), **naming(watch)):
        if row["name"] != watch:
            raise WebdeltaError(f"{watch} would have the same Neo4j labels as {row['name']}. Nothing was restored.")
        if row["whole"] and not replace:
            raise WebdeltaError(
                f"There is already a watch {watch}, so nothing was restored.",
                UseOption("overwrite it and its history", "replace"),
                UseOption("pick others", "watch"),
            )


def sent_since(db: Database, watch: str, nodes: Sequence[Node], delivered: Container[str]) -> set[int]:
    """The places of the notices among a backup's nodes that have left the queue since.

    Either their stamp is among the `delivered`, or the watch that is here has queued them too, and holds them no more.
    """
    notices = [node.properties for node in nodes if "Notice" in node.labels]
    sent = {notice["place"] for notice in notices if notice.get("stamp") in delivered}
    if not notices or not (rows := db.read(statement("notices.history"), **naming(watch))):
        return sent
    queued, waiting, present = rows[0]["queued"], set(rows[0]["waiting"]), set(map(tuple, rows[0]["snapshots"]))
    snapshots = (node.properties for node in nodes if "Snapshot" in node.labels)
    backed_up = {(one["number"], one.get("stamp"), int(one["taken_at"].timestamp())) for one in snapshots}
    shared = {number for number, _, _ in backed_up & present}
    for notice in notices:
        was_queued_here = notice["snapshot"] in shared if "snapshot" in notice else notice["place"] < queued
        if was_queued_here and notice["place"] not in waiting:
            sent.add(notice["place"])
    return sent


def without_notices(items: Iterable[Node | Relationship], places: Container[int]) -> Iterator[Node | Relationship]:
    """Less the notices at these places in the queue. The other nodes are numbered anew."""
    left_out: list[int] = []
    count = 0
    for item in items:
        if isinstance(item, Node):
            if "Notice" in item.labels and item.properties.get("place") in places:
                left_out.append(count)
            else:
                yield item
            count += 1
        elif not left_out:
            yield item
        elif item.type != "HAS_NOTICE" or item.target not in left_out:
            source, target = (number - bisect(left_out, number) for number in (item.source, item.target))
            yield item._replace(source=source, target=target)


def write(db: Database, watch: str, items: Iterable[Node | Relationship], replace: bool) -> None:
    """The watch shows only once it is whole, and one that it replaces stays whole until then."""
    db.write(lambda run: run(statement("backup.claim"), **naming(watch)))
    with Lease(db, watch).held() as lease:
        finish(lease)
        check_free(db, watch, replace)
        (standing,) = db.read(statement("backup.standing"), **naming(watch))
        items = iter(items)
        own = {name: value for name, value in next(items).properties.items() if not name.startswith(LOCAL)}
        if standing["whole"]:
            _load_beside(lease, own, items)
            begin(lease)
            finish(lease)
        else:
            cleanup.empty(lease)
            _load(lease, watch, standing["id"], items)
            show(lease, own)


def _load_beside(lease: Lease, own: dict[str, Any], items: Iterable[Node | Relationship]) -> None:
    """Under a name that nothing reads."""
    staged, _ = cleanup.aside(lease.watch)
    cleanup.drop_aside(lease)
    lease.set(restoring=True)
    root = {"id": 0, "labels": [], "properties": own | {"swapping": 0}}
    ((_, id),) = lease.write_rows("backup.create_nodes", [root], under=staged)
    _load(lease, staged, id, map(_without_key, items))


def _without_key(item: Node | Relationship) -> Node | Relationship:
    """A page is found by its key alone, and the old watch has the same keys."""
    if isinstance(item, Node) and "key" in item.properties:
        return Node(item.labels, item.properties | {"key": None, "staged_key": item.properties["key"]})
    return item


def _load(lease: Lease, under: str, root: str, items: Iterable[Node | Relationship]) -> None:
    ids = [root]
    for batch in text_batches(items):
        if nodes := [{"id": i, **item._asdict()} for i, item in enumerate(batch) if isinstance(item, Node)]:
            ids += [id for _, id in sorted(map(tuple, lease.write_rows("backup.create_nodes", nodes, under=under)))]
        links = ([ids[r.source], ids[r.target], *r[2:]] for r in batch if isinstance(r, Relationship))
        lease.write_rows("backup.create_relationships", links)
    cleanup.drop_unused(lease, under)


def _as_of(properties: dict[str, Any], number: int) -> dict[str, Any]:
    """Without what a snapshot under way has written."""
    later = {name for name in ("until", "first_seen") if properties.get(name, 0) > number}
    left_out = {"watch", *later, *(f"{name}_date" for name in later)}
    return {
        name: value.to_native() if isinstance(value, DateTime | Date) else value
        for name, value in properties.items()
        if name not in left_out
    }


def backup_trouble(db: Database) -> Diagnostic | None:
    """Why the last scheduled backup failed, on whichever machine."""
    for trouble, remedies in db.read(statement("backup.backup_trouble")):
        if trouble:
            return Diagnostic(trouble, *from_json(remedies))
    return None


def set_backup_trouble(db: Database, trouble: Diagnostic | None) -> str | None:
    """Store why the last backup failed, or clear that. Give the cause that was stored before."""
    stored = (
        {"trouble": trouble.cause, "remedies": to_json(trouble.remedies)}
        if trouble
        else dict.fromkeys(("trouble", "remedies"))
    )
    rows = db.write(lambda run: run(statement("backup.set_backup_trouble"), **stored))
    return next((row[0] for row in rows), None)
