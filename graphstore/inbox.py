"""Changes across all watches, newest first, and what their readers have marked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cypher.statements import statement
from graphstore.changes import record
from graphstore.database import Database, from_microseconds
from graphstore.inbox_fields import TOO_LONG
from graphstore.records import Entry, Note
from graphstore.search_hits import hit_of

MAX_SORTED = 2000  # changes are sorted. When more could pass, going back in time soon finds a page of them.
AT_A_TIME = 5000
LAST = "~"  # after every place


@dataclass(frozen=True)
class Selection:
    """The filter of one reader's inbox."""

    reader: str = ""
    show: str = "major"
    watches: Collection[str] | None = None
    kind: str = ""
    terms: Sequence[str] = ()  # of a search, the longest first
    times: tuple[str, str] = ("", LAST)  # the places between which a change must lie
    dates: tuple[str, str] = ("", LAST)  # those for a change that has no time of day
    before: str = LAST


def entries(db: Database, selection: Selection, limit: int) -> list[Entry]:
    return [_entry(row, selection.terms) for row in _selected(db, selection, limit, "inbox.entries")]


def by_ids(db: Database, ids: Sequence[str], reader: str) -> list[Entry]:
    found = (_entry(row, ()) for row in db.read(statement("inbox.one"), ids=ids, reader=reader, terms=[]))
    known = {entry.change.id: entry for entry in found}
    return [known[id] for id in ids if id in known]


def unread(db: Database, reader: str) -> dict[str, int]:
    return dict(db.read(statement("inbox.unread"), reader=reader)[0][0])


def mark(
    db: Database, reader: str, ids: Sequence[str], read: bool | None, starred: bool | None, note: str | None
) -> int:
    """None leaves a mark as it is. Gives the number of changes that were found."""
    wanted = {"READ": read, "UNREAD": None if read is None else not read, "STARRED": starred, "NOTED": note}
    replaced = [kind for kind, value in wanted.items() if value is not None]
    marks = {"replaced": replaced, "made": [kind for kind in replaced if wanted[kind]], "note": note or ""}
    return int(db.write(lambda run: run(statement("inbox.mark"), ids=ids, reader=reader, **marks))[0][0])


def mark_read(db: Database, selection: Selection) -> int:
    marked = 0
    while rows := _selected(db, selection, AT_A_TIME, "inbox.ids")[0][0]:
        marked += mark(db, selection.reader, [id for id, _ in rows], True, None, None)
        selection = replace(selection, before=min(place for _, place in rows))
    return marked


def hand_over(db: Database, reader: str, of: str) -> None:
    db.write(lambda run: run(statement("inbox.hand_over"), reader=reader, of=of))


def _selected(db: Database, selection: Selection, limit: int, ending: str) -> list[Any]:
    watches = selection.watches
    if selection.show == "unread":
        counts = {name: n for name, n in unread(db, selection.reader).items() if watches is None or name in watches}
        # Once all of them are found, the rest of the history is not worth a look.
        watches, limit = counts, min(limit, sum(counts.values()))
    asked = vars(selection) | {
        "earliest": min(selection.times[0], selection.dates[0]),
        "latest": min(selection.before, max(selection.times[1], selection.dates[1])),
        "too_long": TOO_LONG,
        "narrowed": watches is not None,
        "watches": dict.fromkeys(watches or (), True),
    }

    def is_few(source: str) -> bool:
        return bool(db.read(f"{statement(source)}\n{statement('inbox.few')}", few=MAX_SORTED, **asked)[0][0])

    if selection.show == "starred":
        source = "inbox.by_star"
    elif selection.terms and is_few("inbox.by_words"):
        source = "inbox.by_words"
    elif asked["narrowed"] and is_few("inbox.by_watch"):
        source = "inbox.by_watch"
    else:
        source = "inbox.by_time"
    return db.read("\n".join(map(statement, (source, "inbox.passing", ending))), limit=limit, **asked)


def _entry(row: Sequence[Any], terms: Sequence[str]) -> Entry:
    node, taken_at, is_unread, starred, notes, values, near = row
    change = record(node["watch"], node, from_microseconds(taken_at))
    change.values = values
    marks = (is_unread, starred, [Note(*note) for note in sorted(notes)])
    return Entry(
        change,
        node.get("place", ""),
        node.get("also_on", 0),
        *marks,
        hit_of(change, terms, near or "") if terms else None,
    )
