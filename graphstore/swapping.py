"""Put a restored watch in the place of the old one.

One transaction for all their nodes would not fit in memory. So one decides the matter and hides the
watch, and the rest is done in batches, by whoever connects next if this process does not live to.
"""

from collections.abc import Callable

from cypher.statements import statement
from graphstore import cleanup, labels, ledger
from graphstore.database import Database, Run
from graphstore.lease import Lease
from graphstore.schema import naming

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
        run(statement("keeping.detach"))
        run(statement("watches.set"), properties={"removing": True, "swapping": _OLD_GOING})
        run(statement("schema.migrating"))

    lease.write(decide)


def unfinished(db: Database) -> list[str]:
    return [row[0] for row in db.read(statement("keeping.swapping"))]


def finish(lease: Lease) -> None:
    staged, replaced = cleanup.aside(lease.watch)
    (state,) = lease.db.read(statement("keeping.swap_state"), staged=staged, **naming(lease.watch))
    if not state["step"]:
        return
    if state["step"] == _OLD_GOING:
        cleanup.sweep(lease, "cleanup.find_all", "keeping.set_aside", replaced=replaced)
        lease.set(swapping=_NEW_COMING)
    cleanup.sweep(lease, "keeping.find_staged", "keeping.bring_in", staged)
    show(lease, state["own"], state["root"])


def show(lease: Lease, own: dict[str, object], root: str | None = None) -> None:
    """The last step of any restore. `own` are the Watch's properties, and `root` a node that stood in for it."""
    (standing,) = lease.db.read(statement("keeping.standing"), **naming(lease.watch))
    stale = dict.fromkeys(name for name in standing["keys"] if not name.startswith(LOCAL))
    own = {name: value for name, value in own.items() if not name.startswith(LOCAL)}
    newest = int(str(own["published"]))
    cleanup.mark_newest(lease, newest)

    def work(run: Run) -> None:
        if root:
            run(statement("keeping.take_over"), root=root)
        run(statement("watches.set"), properties=stale | own | dict.fromkeys(("removing", "writing", "swapping")))
        labels.point_at(run, lease.watch, newest)
        run(statement("schema.migrating"))  # it may be of an older format
        # The backup's lineage ends too: other machines may remember it with more snapshots.
        run(statement("ledger.end"))
        run(statement("watches.set"), properties={"lineage": ledger.new_stamp()})

    lease.write(work)
    ledger.record(lease.db, lease.watch)
    ledger.forget_losses(lease.db, lease.watch)
    cleanup.drop_aside(lease)
