"""The inbox: changes across all watches, and a reader's marks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel

from graphstore.records import Entry, WatchInfo
from webdelta.history.search import KINDS
from webdelta.render.data.feed import inbox_atom
from webdelta.watch.schedule import settings_of
from webdelta.web.context import Here, RequestContext, Takeaway, beside_form, streamed
from webdelta.web.listing import entry_fields, taken_away
from webdelta.web.roles import open_to
from webdelta_errors import WebdeltaError

LISTED = 50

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
def inbox_page(context: Here, asked: Filtered, format: Takeaway = "") -> Response:
    tracker, entries, error = context.tracker, list[Entry](), ""
    watches = tracker.watches()
    settings = {watch.name: settings_of(watch.query) for watch in watches}
    titles = {name: own.title or name for name, own in settings.items()}
    if format:
        about = [f"{name}: {titles.get(value, value) if name == 'watch' else value}" for name, value in asked if value]
        return taken_away(context, format, _every(context, asked.arguments(context, watches)), titles, about)
    unread, newest, elsewhere = tracker.unread(context.person.name), list[Entry](), False
    try:
        arguments = asked.arguments(context, watches)
        entries = tracker.inbox(limit=LISTED + 1, **arguments)
        newest = tracker.inbox(limit=1, **arguments | {"before": ""}) if asked.before else entries
        elsewhere = bool(asked.search.strip()) and _has_more_matches(context, arguments, entries)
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
        newest=newest[:1],
        elsewhere=elsewhere,
        titles=titles,
        unread=Counter(unread),
        troubled=tracker.troubled(watches),
        groups={name: groups[name] for name in sorted(groups) if name},
        kinds=KINDS,
        has_verdicts=any(own.tell_me for own in settings.values()),
    )


@router.get("/api/inbox")
def inbox(context: Here, asked: Filtered, limit: Annotated[int, Query(ge=1, le=1000)] = LISTED) -> Response:
    """The entries of the inbox, newest first. Give the last one's `place` as `before` to go on."""
    entries = context.tracker.inbox(limit=limit, **asked.arguments(context))
    return streamed({"changes": (entry_fields(entry, context.origin) for entry in entries)})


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
    return streamed(entry_fields(context.tracker.mark(id, reader=context.person.name, **dict(marks)), context.origin))


@router.post("/changes/{id}/marks", include_in_schema=False)
@open_to("reader")
def mark_form(context: Here, id: str) -> Response:
    marks = Marks.model_validate(dict(context.form))
    note = marks.note if marks.note is None else _merged(context, id, marks.note)
    entry = context.tracker.mark(id, reader=context.person.name, **dict(marks.model_copy(update={"note": note})))
    done = "" if note is None else "saved" if note == marks.note else "merged"
    return context.go_back(f"/changes/{entry.change.id}", done)


def _merged(context: RequestContext, id: str, note: str) -> str:
    """If another tab has saved a note since this one was loaded, both texts are kept."""
    notes = context.tracker.entry(id, context.person.name).notes
    stored = next((one.text for one in notes if one.reader == context.person.name), "")
    was, typed = ("\n".join(text.strip().splitlines()) for text in (context.form.get("note_was", stored), note))
    return note if stored == was or stored in typed else f"{stored}\n\n{typed}".strip()


def _has_more_matches(context: RequestContext, arguments: dict[str, Any], shown: list[Entry]) -> bool:
    """Whether a search that does not fill a page of this box would find more in everything."""
    if arguments["show"] == "all" or len(shown) > LISTED:
        return False
    return len(context.tracker.inbox(limit=len(shown) + 1, **arguments | {"show": "all"})) > len(shown)


def _every(context: RequestContext, arguments: dict[str, Any]) -> Iterator[Entry]:
    while entries := context.tracker.inbox(limit=500, **arguments):
        yield from entries
        arguments = arguments | {"before": entries[-1].place}


def _group(watch: WatchInfo) -> str:
    return settings_of(watch.query).group
