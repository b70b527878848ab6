"""Name a snapshot by number, date or tag."""

import re
from datetime import UTC, date, datetime, time

from cypher.errors import suggestion
from graphstore import watches
from graphstore.database import Database
from graphstore.errors import NotFoundError
from graphstore.records import Snapshot, WatchInfo
from webdelta_errors import WebdeltaError

Reference = int | str | date | None

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def moment(value: str | date, end_of_day: bool = False) -> datetime:
    """A date with no time zone is in UTC."""
    try:
        if isinstance(value, str):
            text = value.strip()
            value = date.fromisoformat(text) if _DATE.fullmatch(text) else datetime.fromisoformat(text)
        if not isinstance(value, datetime):
            value = datetime.combine(value, time.max if end_of_day else time.min)
        return value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise WebdeltaError(f'"{value}" is not a date. Write 2000-01-15 or "2000-01-15 08:00".') from None


def check_tag(tag: str, taken: list[Snapshot]) -> None:
    if not re.fullmatch(r"\w[\w.+/-]{0,99}", tag) or tag.isdecimal() or _DATE.match(tag):
        raise WebdeltaError(f"{tag!r} cannot be a tag. Use letters, digits and . + / - _, but no plain number or date.")
    for snapshot in taken:
        if snapshot.tag == tag:
            raise WebdeltaError(f"Snapshot {snapshot.number} already has the tag {tag}.")


def one(db: Database, watch: WatchInfo, reference: Reference) -> Snapshot:
    """A date names the last snapshot taken by then. None names the newest."""
    if not watch.published:
        raise NotFoundError(f"{watch.name} has no snapshot yet. Take one with `webdelta snapshot {watch.name}`.")
    text = str(watch.published if reference is None else reference).strip()
    hint = ""
    if re.fullmatch(r"[0-9]{1,15}", text):
        found = watches.snapshots(db, watch.name, int(text), int(text))
    elif _DATE.match(text):
        until = moment(text, end_of_day=True)
        found = [snapshot for snapshot in watches.snapshots(db, watch.name) if snapshot.taken_at <= until]
    else:
        tagged = {snapshot.tag: snapshot for snapshot in watches.snapshots(db, watch.name) if snapshot.tag}
        found, hint = [tagged[text]] if text in tagged else [], suggestion(text, tagged)
    if not found:
        raise NotFoundError(
            f"{watch.name} has no snapshot {text[:100]}.{hint} Give a number up to {watch.published}, a date "
            f"such as 2000-01-15, or a tag; `webdelta log {watch.name}` lists them."
        )
    return found[-1]


def two(db: Database, watch: WatchInfo, old: Reference, new: Reference) -> tuple[Snapshot, Snapshot]:
    """By default the newest and the one before it. A first snapshot is compared with itself."""
    later = one(db, watch, new)
    return one(db, watch, max(1, later.number - 1) if old is None else old), later
