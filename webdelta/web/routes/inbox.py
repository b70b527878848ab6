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
COLUMNS = as_rows.named(
    "taken_at watch snapshot url title change reason significance why excerpt id importance signals"
)

router = APIRouter()


class Filter(BaseModel):
    """Which entries of the inbox to list."""

    show: str = "major"
    search: str = ""
    watch: str = ""
    group: str = ""
    change: str = ""
    since: str = ""
    until: str = ""
    before: str = ""

    def arguments(self, context: RequestContext, watches: Sequence[WatchInfo] | None = None) -> dict[str, Any]:
        names = [context.tracker.watch(self.watch).name] if self.watch else None
        if self.group:
            grouped = (one.name for one in watches or context.tracker.watches() if _group(one) == self.group)
            names = [name for name in grouped if names is None or name in names]
        given = {name: value for name, value in self if value.strip() and name not in ("watch", "group")}
        return {"show": "major", **given, "watches": names, "reader": context.person.name}


class Marks(BaseModel):
    """The marks to set on a change. One that is not given stays."""

    read: bool | None = None
    starred: bool | None = None
    note: str | None = None


Filtered = Annotated[Filter, Depends()]


@router.get("/", include_in_schema=False)
def inbox_page(context: Here, asked: Filtered, format: Download = "") -> Response:
    tracker, entries, error = context.tracker, list[Entry](), ""
    if format:
        return download(format, "changes", COLUMNS, map(entry_fields, _every(context, asked.arguments(context))))
    watches, unread = tracker.watches(), tracker.unread(context.person.name)
    try:
        entries = tracker.inbox(limit=LISTED + 1, **asked.arguments(context, watches))
    except WebdeltaError as problem:
        error = beside_form(problem)
    groups = defaultdict(list)
    for watch in watches:
        groups[_group(watch)].append(watch.name)
    return context.page(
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
def inbox(context: Here, asked: Filtered, limit: Annotated[int, Query(ge=1, le=1000)] = LISTED) -> Response:
    """The entries of the inbox, newest first. Give the last one's `place` as `before` to go on."""
    return streamed({"changes": map(entry_fields, context.tracker.inbox(limit=limit, **asked.arguments(context)))})


@router.get("/feed.atom")
def feed(context: Here, asked: Filtered) -> Response:
    entries = context.tracker.inbox(limit=100, **asked.arguments(context))
    return Response(inbox_atom(entries, context.origin, asked.model_dump_json()), media_type="application/atom+xml")


@router.get("/api/unread")
def unread(context: Here) -> dict[str, int]:
    return context.tracker.unread(context.person.name)


@router.post("/api/inbox/read")
@open_to("reader")
def mark_read(context: Here, asked: Filter) -> dict[str, int]:
    """Mark all that passes the filter as read."""
    arguments = asked.arguments(context)
    # Most of what the inbox lists has been read, and is not worth writing again.
    arguments |= {"show": "unread"} if arguments["show"] == "major" else {}
    return {"marked": context.tracker.mark_read(**arguments)}


@router.post("/read", include_in_schema=False)
@open_to("reader")
def mark_read_form(context: Here) -> Response:
    mark_read(context, Filter.model_validate(dict(context.form)))
    return context.go_back(done="read")


@router.patch("/api/changes/{id}")
@open_to("reader")
def mark(context: Here, id: str, marks: Marks) -> Response:
    return streamed(entry_fields(context.tracker.mark(id, reader=context.person.name, **dict(marks))))


@router.post("/changes/{id}/marks", include_in_schema=False)
@open_to("reader")
def mark_form(context: Here, id: str) -> Response:
    marks = Marks.model_validate(dict(context.form))
    entry = context.tracker.mark(id, reader=context.person.name, **dict(marks))
    return context.go_back(f"/changes/{entry.change.id}", "" if marks.note is None else "saved")


def entry_fields(entry: Entry) -> dict[str, Any]:
    return as_json.change_fields(entry.change) | {k: v for k, v in as_json.fields_of(entry).items() if k != "change"}


def _every(context: RequestContext, arguments: dict[str, Any]) -> Iterator[Entry]:
    while entries := context.tracker.inbox(limit=500, **arguments):
        yield from entries
        arguments = arguments | {"before": entries[-1].place}


def _group(watch: WatchInfo) -> str:
    return settings_of(watch.query).group
