"""The state of watches that run by themselves, and the files that they have imported."""

from collections.abc import Collection
from dataclasses import asdict
from datetime import datetime
from functools import cache

from cypher.statements import statement
from graphstore import watches
from graphstore.database import Database, Run, from_microseconds
from graphstore.dates import set_all
from graphstore.inbox_fields import place_of
from graphstore.lease import Lease
from graphstore.processes import has_ended
from graphstore.records import Import, State
from graphstore.schema import naming
from webdelta_errors import Diagnostic
from webdelta_errors.remedies import from_json, to_json


def states(db: Database, watch: str | Collection[str] | None = None) -> list[State]:
    """Of one, of some, or of all."""
    names = None if watch is None else list(map(naming, [watch] if isinstance(watch, str) else watch))
    rows = (
        db.rows(statement("scheduler.states" if names is None else "scheduler.some_states"), names=names)
        if names != []
        else ()
    )
    found, ended = [], cache(has_ended)
    for *watch, trouble, failures, refused, notices, error, holder, lacking, times, latest in rows:
        busy = holder is not None and not ended(*holder)
        health = [_stored(*trouble), failures, refused, notices, error and _stored(*error), busy, _stored(*lacking)]
        dates = [time and from_microseconds(time) for time in times]
        found.append(State(*watch, *health, *dates, *latest))
    return found


def _stored(cause: str | None, remedies: str | None) -> Diagnostic | None:
    """Earlier releases stored no remedies, and had them in the text."""
    return Diagnostic(cause, *from_json(remedies)) if cause else None


def trouble_properties(trouble: Diagnostic | None) -> dict[str, object]:
    """The properties of a watch that hold its trouble, or that clear it."""
    if trouble is None:
        return {"trouble": None, "trouble_remedies": None}
    return {"trouble": trouble.cause, "trouble_remedies": to_json(trouble.remedies)}


def troubled(db: Database, now: datetime) -> set[str]:
    """The watches whose state may hold trouble."""
    return set(db.read(statement("scheduler.troubled"), now=now)[0][0])


def touched(db: Database, since: datetime | None) -> tuple[datetime, set[str]]:
    """The database's time, and the watches that were written to after `since`."""
    ((now, names),) = db.read(statement("scheduler.touched"), since=since)
    return from_microseconds(now * 1000), set(names)


def claim_hosts(db: Database, folder: str, worker: str, hosts: Collection[str], seconds: float) -> set[str]:
    """Give up this worker's other hosts, and give those of these that no other data folder has."""
    asked = {"folder": folder, "worker": worker, "hosts": sorted(hosts), "seconds": seconds}
    return set(db.write(lambda run: run(statement("scheduler.hosts"), **asked))[0][0])


def state(db: Database, watch: str) -> State:
    if not (found := states(db, watch)):
        raise watches.missing(db, watch)
    return found[0]


def leased_state(lease: Lease) -> State:
    def read(names: list[str]) -> dict[str, State]:
        return {found.name: found for found in states(lease.db, names)}

    if found := lease.gatherer.run(read, lease.watch, key=states).get(lease.watch):
        return found
    raise watches.missing(lease.db, lease.watch)


def pause(db: Database, watch: str, paused: bool) -> None:
    """Pausing also ends a scheduled crawl."""

    def work(run: Run) -> None:
        run(statement("watches.set"), properties={"paused": paused or None}, **naming(watch))
        if paused:
            run(statement("lease.stop"), **naming(watch))

    db.write(work)


def cancel(db: Database, watch: str, now: datetime) -> bool:
    """End a scheduled crawl, and say whether there was one. Either way, the run that is due counts as made."""

    def work(run: Run) -> bool:
        run(statement("watches.skip"), now=now, **naming(watch))
        return bool(run(statement("lease.stop"), **naming(watch)))

    return db.write(work)


def redate(lease: Lease, dates: dict[int, datetime]) -> None:
    """Give snapshots other dates, by number."""
    rows = [{"number": number, "taken_at": date, "place": place_of(date)} for number, date in dates.items()]
    lease.write(lambda run: run(statement("scheduler.redate"), rows=rows))
    set_all(lease)


def attend(db: Database, seconds: int) -> None:
    """Promise that a scheduler runs for so long."""
    db.write(lambda run: run(statement("scheduler.attend"), seconds=seconds))


def attended(db: Database) -> bool:
    return bool(db.read(statement("scheduler.attended"))[0][0])


def pass_over(db: Database, watch: str, lack: Diagnostic, now: datetime) -> None:
    stored = {"lack": lack.cause, "remedies": to_json(lack.remedies)}
    db.write(lambda run: run(statement("scheduler.pass_over"), now=now, **stored, **naming(watch)))


def imports(db: Database, watch: str) -> dict[str, Import]:
    return {row[0]: Import(*row) for row in db.read(statement("scheduler.imports"), **naming(watch))}


def record_import(run: Run, found: Import) -> None:
    run(statement("scheduler.import"), **{"import": asdict(found)})


def forget_imports(lease: Lease, paths: list[str]) -> None:
    lease.write(lambda run: run(statement("scheduler.forget_imports"), paths=paths))
