"""Name a snapshot by number, date or tag."""

import re
from contextlib import suppress
from datetime import date

from cypher.errors import suggestion
from graphstore import watches
from graphstore.database import Database
from graphstore.errors import NotFoundError
from graphstore.records import Snapshot, WatchInfo
from webdelta.text import as_seen
from webdelta.watch.dates import NoDateError, moment
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand

Reference = int | str | date | None

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def check_tag(tag: str, taken: list[Snapshot]) -> None:
    if not re.fullmatch(r"\w[\w.+/-]{0,99}", tag) or tag.isdecimal() or _DATE.match(tag):
        raise WebdeltaError(f"{tag!r} cannot be a tag. Use letters, digits and . + / - _, but no plain number or date.")
    for snapshot in taken:
        if snapshot.tag == tag:
            raise WebdeltaError(f"Snapshot {snapshot.number} already has the tag {tag}.")


def one(db: Database, watch: WatchInfo, reference: Reference, pruned: bool = False) -> Snapshot:
    """A date names the last snapshot taken by then. None names the newest."""
    if not watch.published:
        raise NotFoundError(f"{watch.name} has no snapshot yet.", RunCommand("take one", ("snapshot", watch.name)))
    text = str(watch.published if reference is None else reference).strip()
    hint = ""
    if re.fullmatch(r"[0-9]{1,15}", text):
        found = watches.snapshots(db, watch.name, int(text), int(text))
    else:
        taken = watches.snapshots(db, watch.name)
        tagged = {snapshot.tag: snapshot for snapshot in taken if snapshot.tag}
        found, hint = [tagged[text]] if text in tagged else [], suggestion(text, tagged)
        # A mistyped tag such as 1.2.3 must not pass for a date.
        if not found and (not hint or _DATE.match(text)) and not re.fullmatch(r"\d\d?(\.\d\d?)+", text):
            with suppress(NoDateError):
                until = moment(text, end=True)
                found = [snapshot for snapshot in taken if as_seen(snapshot.taken_at) <= until]
    if not found:
        raise NotFoundError(
            f"{watch.name} has no snapshot {text[:100]}.{hint} Give a number up to {watch.published}, a date "
            f"such as 2000-01-15, or a tag.",
            RunCommand("list the snapshots", ("log", watch.name)),
        )
    return found[-1] if pruned else whole(watch, found[-1])


def at_or_first(db: Database, watch: WatchInfo, reference: Reference, later: Snapshot) -> Snapshot:
    """The snapshot from which changes up to a `later` one count. For a date before the first, that is the first."""
    try:
        found = one(db, watch, reference, pruned=True)
    except NotFoundError:
        found, text = one(db, watch, 1, pruned=True), str(reference).strip()
        with suppress(NoDateError):
            if not text.isdecimal() and moment(text) < found.taken_at:
                return whole(watch, found)
        raise
    if found.number > later.number:
        raise WebdeltaError(
            f"Snapshot {found.number} is later than snapshot {later.number}, so nothing lies between them."
        )
    return found if found.number == later.number - 1 else whole(watch, found)


def newest(db: Database, watch: WatchInfo, expected: int | str | None) -> Snapshot:
    """A date would name whichever snapshot came last, so only a number or a tag can say which is expected."""
    last = one(db, watch, None)
    if expected is None:
        return last
    text = str(expected).strip()
    meant = one(db, watch, text, pruned=True) if text else None
    if not meant or (meant.tag != text and not text.isdecimal()):
        raise WebdeltaError(f"Name the snapshot to take back by its number or its tag, not by {text[:100]!r}.")
    if meant.number != last.number:
        raise WebdeltaError(
            f"Snapshot {text} is not the newest of {watch.name}: {last.number} was taken after it. Only the newest "
            "can be taken back, so nothing was.",
            RunCommand("list the snapshots", ("log", watch.name)),
        )
    return last


def two(db: Database, watch: WatchInfo, old: Reference, new: Reference) -> tuple[Snapshot, Snapshot]:
    """By default the newest and the one before it. A first snapshot is compared with itself."""
    later = one(db, watch, new)
    earlier = one(db, watch, max(1, later.number - 1) if old is None else old, pruned=True)
    # Pruning leaves what a kept snapshot's own delta needs.
    return earlier if earlier.number == later.number - 1 else whole(watch, earlier), later


def whole(watch: WatchInfo, snapshot: Snapshot) -> Snapshot:
    if snapshot.pruned:
        raise NotFoundError(
            f"Snapshot {snapshot.number} of {watch.name} was pruned.",
            RunCommand("see its changes, which stay", ("changes", watch.name)),
            RunCommand("list the snapshots that are kept", ("log", watch.name)),
        )
    return snapshot
