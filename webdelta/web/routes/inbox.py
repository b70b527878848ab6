"""The inbox: changes across all watches, and a reader's marks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel

from graphstore.records import Entry, WatchInfo
from webdelta.history.search import KINDS
from webdelta.render.data import as_json, as_rows
from webdelta.render.data.feed import inbox_atom
from webdelta.watch.schedule import settings_of
from webdelta.web.context import Download, Here, RequestContext, beside_form, download, streamed
from webdelta.web.roles import open_to
from webdelta_errors import WebdeltaError

LISTED = 50
COLUMNS = as_rows.named("taken_at watch snapshot url title change reason significance why excerpt id")

router = APIRouter()


class Filter(BaseModel):
    show: str = "major"
    search: str = ""
    watch: str = ""
    group: str = ""
    change: str = ""
    since: str = ""
    until: str = ""
    before: str = ""

    def arguments(self, visit: RequestContext, watches: Sequence[WatchInfo] | None = None) -> dict[str, Any]:
        names = [visit.tracker.watch(self.watch).name] if self.watch else None
        if self.group:
            grouped = (one.name for one in watches or visit.tracker.watches() if _group(one) == self.group)
            names = [name for name in grouped if names is None or name in names]
        given = {name: value for name, value in self if value.strip() and name not in ("watch", "group")}
        return {"show": "major", **given, "watches": names, "reader": visit.person.name}


class Marks(BaseModel):
    read: bool | None = None
    starred: bool | None = None
    note: str | None = None


Filtered = Annotated[Filter, Depends()]


@router.get("/", include_in_schema=False)
def inbox_page(visit: Here, asked: Filtered, format: Download = "") -> Response:
    tracker, entries, error = visit.tracker, list[Entry](), ""
    if format:
        return download(format, "changes", COLUMNS, map(entry_fields, _every(visit, asked.arguments(visit))))
    watches, unread = tracker.watches(), tracker.unread(visit.person.name)
    try:
        entries = tracker.inbox(limit=LISTED + 1, **asked.arguments(visit, watches))
    except WebdeltaError as problem:
        error = beside_form(problem)
    groups = defaultdict(list)
    for watch in watches:
        groups[_group(watch)].append(watch.name)
    return visit.page(
        "inbox.html",
        422 if error else 200,
        asked=asked,
        error=error,
        entries=entries[:LISTED],
        more=len(entries) > LISTED,
        titles={watch.name: settings_of(watch.query).title or watch.name for watch in watches},
        unread=Counter(unread),
        troubled=tracker.troubled(watches),
        groups={name: groups[name] for name in sorted(groups) if name},
        kinds=KINDS,
    )


@router.get("/api/inbox")
def inbox(visit: Here, asked: Filtered, limit: Annotated[int, Query(ge=1, le=1000)] = LISTED) -> Response:
    """Newest first. Give the last one's `place` as `before` to go on."""
    return streamed({"changes": map(entry_fields, visit.tracker.inbox(limit=limit, **asked.arguments(visit)))})


@router.get("/feed.atom")
def feed(visit: Here, asked: Filtered) -> Response:
    entries = visit.tracker.inbox(limit=100, **asked.arguments(visit))
    return Response(inbox_atom(entries, visit.origin, asked.model_dump_json()), media_type="application/atom+xml")


@router.get("/api/unread")
def unread(visit: Here) -> dict[str, int]:
    return visit.tracker.unread(visit.person.name)


@router.post("/api/inbox/read")
@open_to("reader")
def mark_read(visit: Here, asked: Filter) -> dict[str, int]:
    """Mark all that passes the filter as read."""
    arguments = asked.arguments(visit)
    # Most of what the inbox lists has been read, and is not worth writing again.
    arguments |= {"show": "unread"} if arguments["show"] == "major" else {}
    return {"marked": visit.tracker.mark_read(**arguments)}


@router.post("/read", include_in_schema=False)
@open_to("reader")
def mark_read_form(visit: Here) -> Response:
    mark_read(visit, Filter.model_validate(dict(visit.form)))
    return visit.go_back(done="read")


@router.patch("/api/changes/{id}")
@open_to("reader")
def mark(visit: Here, id: str, marks: Marks) -> Response:
    return streamed(entry_fields(visit.tracker.mark(id, reader=visit.person.name, **dict(marks))))


@router.post("/changes/{id}/marks", include_in_schema=False)
@open_to("reader")
def mark_form(visit: Here, id: str) -> Response:
    marks = Marks.model_validate(dict(visit.form))
    entry = visit.tracker.mark(id, reader=visit.person.name, **dict(marks))
    return visit.go_back(f"/changes/{entry.change.id}", "saved" * (marks.note is not None))


def entry_fields(entry: Entry) -> dict[str, Any]:
    return as_json.change_fields(entry.change) | {k: v for k, v in as_json.fields_of(entry).items() if k != "change"}


def _every(visit: RequestContext, arguments: dict[str, Any]) -> Iterator[Entry]:
    while entries := visit.tracker.inbox(limit=500, **arguments):
        yield from entries
        arguments = arguments | {"before": entries[-1].place}


def _group(watch: WatchInfo) -> str:
    return settings_of(watch.query).group
