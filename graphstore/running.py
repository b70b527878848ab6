"""The state of watches that run by themselves, and the files that they have imported."""

from dataclasses import asdict
from datetime import datetime

from cypher.statements import statement
from graphstore import watches
from graphstore.database import Database, Run, from_microseconds
from graphstore.lease import Lease
from graphstore.processes import has_ended
from graphstore.records import Import, State
from graphstore.schema import naming


def states(db: Database, watch: str | None = None) -> list[State]:
    found = []
    for *facts, holder, lacking, times in db.rows(statement("running.states"), watch=watch):
        facts += [holder is not None and not has_ended(*holder), lacking]
        found.append(State(*facts, *(time and from_microseconds(time) for time in times)))
    return found


def state(db: Database, watch: str) -> State:
    if not (found := states(db, watch)):
        raise watches.missing(db, watch)
    return found[0]


def pause(db: Database, watch: str, paused: bool) -> None:
    db.write(lambda run: run(statement("watches.set"), properties={"paused": paused or None}, **naming(watch)))


def attend(db: Database, seconds: int) -> None:
    """Promise that a scheduler runs for so long."""
    db.write(lambda run: run(statement("running.attend"), seconds=seconds))


def attended(db: Database) -> bool:
    return bool(db.read(statement("running.attended"))[0][0])


def pass_over(db: Database, watch: str, lack: str, now: datetime) -> None:
    db.write(lambda run: run(statement("running.pass_over"), lack=lack, now=now, **naming(watch)))


def imports(db: Database, watch: str) -> dict[str, Import]:
    return {row[0]: Import(*row) for row in db.read(statement("running.imports"), **naming(watch))}


def record_import(run: Run, found: Import) -> None:
    run(statement("running.import"), **{"import": asdict(found)})


def forget_imports(lease: Lease, paths: list[str]) -> None:
    lease.write(lambda run: run(statement("running.forget_imports"), paths=paths))
