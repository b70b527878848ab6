"""Reading one change, or one page between any two snapshots; and silencing an edit."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from fastapi import APIRouter, Query, Response

from cypher.validators import PARTS as COMPARED
from graphstore.errors import NotFoundError
from graphstore.records import Change, Edit, Entry, LinkChange
from webdelta.changes.ignore_rules import Rule
from webdelta.changes.paragraphs import Passage, Run
from webdelta.records import parts_of
from webdelta.watch.schedule import settings_of
from webdelta.web.context import Here, Paged, PageNumber, RequestContext, paged, streamed, within_app
from webdelta.web.listing import entry_fields
from webdelta.web.roles import open_to
from webdelta.web.routes import changes, inbox
from webdelta_errors import WebdeltaError

PARTS = 200  # edits and link changes on one page
MOST_WORDS = 200_000  # of both versions, for their edits to be shown in their paragraphs
_OUTSIDE_TEXT = {f"({name})" for name in ("title", "values", "items", "elements", "visual", "bytes", *COMPARED)}

router = APIRouter()

View = Literal["inline", "sides"]
Place = Annotated[int, Query(ge=0)]


@dataclass(frozen=True)
class Numbered:
    """An edit or a link change, with its number among the parts of its change."""

    number: int  # among the edits and then the link changes
    part: Edit | LinkChange
    paragraphs: Sequence[list[Run]] = ()  # that it stands in, while its versions are stored
    others: Sequence[int] = ()  # the edits that share those, and are shown with it

    @property
    def is_link(self) -> bool:
        return isinstance(self.part, LinkChange)

    @property
    def has_place(self) -> bool:
        """In the page's text, unlike an edit of its title or of a value."""
        return isinstance(self.part, LinkChange) or not _OUTSIDE_TEXT.intersection(self.part.headings[:1])


@router.get("/api/changes/{id}")
def change(context: Here, id: str) -> Response:
    """One change with all of its edits and link changes, as far as its versions are still stored."""
    entry = context.tracker.entry(id, context.person.name)
    whole = _whole(context, entry.change)
    return streamed(entry_fields(replace(entry, change=whole), context.origin) | {"links": whole.links})


@router.get("/changes/{id}", include_in_schema=False)
def change_page(
    context: Here,
    id: str,
    view: View = "inline",
    page: PageNumber = 1,
    origin: Annotated[str, Query(alias="list")] = "",
) -> Response:
    tracker, reader = context.tracker, context.person.name
    entry = tracker.entry(id, reader)
    change = _whole(context, entry.change)
    old, new = tracker.log(change.watch, pruned=True)[change.snapshot - 2 : change.snapshot]
    origin = within_app(origin) or "/"
    values = {"entry": entry, "change": change, "old": old, "new": new, "view": view}
    values |= {"up": origin, "older": _next_in_list(context, entry, origin)}
    return _reading(context, change.watch, change, page, values)


@router.get("/watches/{name}/read", include_in_schema=False)
def pair_page(
    context: Here, name: str, url: str, old: str = "", new: str = "", view: View = "inline", page: PageNumber = 1
) -> Response:
    delta = context.tracker.diff(name, old or None, new or None)
    diff = delta.page(url)
    if delta.new.number == delta.old.number + 1:
        for stored in delta.pages:
            if stored.url == diff.url:
                return context.go(f"/changes/{stored.id}")
    change = Change(diff.url, diff.title, "modified", "", [], why=list(diff.why), edits=diff.edits, cut=False)
    change.links = diff.links
    values = {"entry": None, "change": change, "older": "", "up": "/", "old": delta.old, "new": delta.new, "view": view}
    return _reading(context, name, change, page, values)


@router.get("/api/changes/{id}/silencers")
@open_to("editor")
def silencers(context: Here, id: str, part: Annotated[int | None, Query(ge=0)] = None) -> list[Rule]:
    """Rules that would hide one part: count the edits from 0, and then the link changes."""
    change = _whole(context, context.tracker.entry(id).change)
    return context.tracker.silencers(change, _part(change, part))


@router.get("/changes/{id}/silence", include_in_schema=False)
@open_to("editor")
def silence_page(context: Here, id: str, part: Annotated[int | None, Query(ge=0)] = None, rule: Place = 0) -> Response:
    tracker = context.tracker
    change = _whole(context, tracker.entry(id).change)
    asked = _part(change, part)
    rules = tracker.silencers(change, asked)
    chosen = rules[min(rule, len(rules) - 1)] if rules else None
    trial = chosen and tracker.trial(change.watch, **{chosen.setting: chosen.value})
    values = {"change": change, "one": asked and Numbered(part or 0, asked), "rules": rules, "chosen": chosen}
    return context.page("silence.html", watch=tracker.status(change.watch)[0], trial=trial, **values)


def _reading(context: RequestContext, name: str, change: Change, page: int, values: dict[str, Any]) -> Response:
    (watch,), pictured, passages = context.tracker.status(name), [], []
    with suppress(NotFoundError):
        delta = context.tracker.diff(name, values["old"].number, values["new"].number)
        passages = delta.passages(change) if change.edits and change.all_words <= MOST_WORDS else []
        if settings_of(watch.query).pictured:
            pictures = zip(("old", "new"), delta.screenshots(change.url, marked=False), strict=True)
            pictured = [side for side, png in pictures if png]
    values["lessons"] = {one.part: one for one in context.tracker.lessons(name) if one.change == change.id}
    return context.page("change.html", watch=watch, parts=_parts(change, passages, page), pictured=pictured, **values)


def _next_in_list(context: RequestContext, entry: Entry, address: str) -> str:
    """The id of the change that follows in the list at this address."""
    path, _, query = address.partition("?")
    with suppress(WebdeltaError):
        if path.endswith("/changes"):
            asked = changes.Filter.model_validate(dict(parse_qsl(query))).as_shown()
            ids = [change.id for change in asked.in_order(asked.run(context, entry.change.watch))]
            return dict(pairwise(ids)).get(entry.change.id, "")
        arguments = inbox.Filter.model_validate(dict(parse_qsl(query))).arguments(context) | {"before": entry.place}
        return next((one.change.id for one in context.tracker.inbox(limit=1, **arguments) if entry.place), "")
    return ""


def _whole(context: RequestContext, change: Change) -> Change:
    if change.cut:
        with suppress(NotFoundError):
            diff = context.tracker.show(change.watch, change.url, change.snapshot - 1, change.snapshot)
            edits, links = diff.edits or change.edits, diff.links or change.links
            return replace(change, edits=edits, links=links, cut=diff.cut, failure=diff.failure)
    return change


def _part(change: Change, number: int | None) -> Edit | LinkChange | None:
    if number is not None and number >= len(parts_of(change)):
        raise NotFoundError("This change has no such edit.")
    return None if number is None else parts_of(change)[number]


def _parts(change: Change, passages: list[Passage], page: int) -> Paged[Numbered]:
    """The edits and link changes of a change, with those that matter first. The weightiest stands for its passage."""
    numbered = {number: Numbered(number, part) for number, part in enumerate(parts_of(change))}
    for passage in passages:
        chief = max(passage.numbers, key=lambda number: change.edits[number].weight)
        others = [numbered.pop(number).number for number in passage.numbers if number != chief]
        numbered[chief] = replace(numbered[chief], paragraphs=passage.paragraphs, others=others)
    return paged(sorted(numbered.values(), key=lambda one: bool(one.part.why)), page, PARTS)
