"""The state of watches that run by themselves, and the files that they have imported."""

from dataclasses import asdict, dataclass
from datetime import datetime

from cypher.statements import statement
from graphstore import watches
from graphstore.database import Database, Run, from_microseconds
from graphstore.lease import Lease
from graphstore.processes import has_ended
from graphstore.records import WatchInfo
from graphstore.schema import naming


@dataclass(frozen=True)
class State(WatchInfo):
    paused: bool
    trouble: str | None
    failures: int  # in a row
    refused: list[str]  # files in its source
    notices: int  # that wait
    delivery_error: str | None
    holder: list[str] | None  # the machine and the process that have its lease
    lacking: str | None  # why a worker left it to the others
    ran_at: datetime | None  # the place in its schedule of the last run that went well
    last_success: datetime | None
    failed_at: datetime | None
    notices_ready_at: datetime | None
    notices_due_at: datetime | None  # later than that after a failure
    lacking_since: datetime | None

    @property
    def busy(self) -> bool:
        return self.holder is not None and not has_ended(*self.holder)


@dataclass(frozen=True)
class Import:
    """The last thing that stood at one path. It made a snapshot, or was refused under a revision."""

    path: str
    stamp: str  # of names, sizes and times
    digest: str
    snapshot: int | None = None
    error: str | None = None
    revision: int | None = None


def states(db: Database, watch: str | None = None) -> list[State]:
    return [
        State(*facts, *(time and from_microseconds(time) for time in times))
        for *facts, times in db.read(statement("running.states"), watch=watch)
    ]


def state(db: Database, watch: str) -> State:
    if not (found := states(db, watch)):
        raise watches.missing(db, watch)
    return found[0]


def pause(db: Database, watch: str, paused: bool) -> None:
    db.write(lambda run: run(statement("watches.set"), properties={"paused": paused or None}, **naming(watch)))


def pass_over(db: Database, watch: str, lack: str, now: datetime) -> None:
    db.write(lambda run: run(statement("running.pass_over"), lack=lack, now=now, **naming(watch)))


def imports(db: Database, watch: str) -> dict[str, Import]:
    return {row[0]: Import(*row) for row in db.read(statement("running.imports"), **naming(watch))}


def record_import(run: Run, found: Import) -> None:
    run(statement("running.import"), **{"import": asdict(found)})


def forget_imports(lease: Lease, paths: list[str]) -> None:
    lease.write(lambda run: run(statement("running.forget_imports"), paths=paths))
