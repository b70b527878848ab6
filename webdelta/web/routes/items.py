"""A watch's items as a table: as of a date, or what changed since one."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from cypher.values import read_number
from graphstore.records import Item
from webdelta.render.data.as_json import item_fields
from webdelta.render.text.items import item_columns, shown_names
from webdelta.web.context import Download, Here, PageNumber, RequestContext, beside_form, download, paged, streamed
from webdelta_errors import WebdeltaError

LISTED = 200
MOST_COLUMNS = 12

router = APIRouter()


class ItemFilter(BaseModel):
    """Which items to list, and in what order."""

    at: str = ""
    since: str = ""
    where: str = ""
    sort: str = ""  # `title` or the name of a field, with a `-` before it for the greatest first

    def run(self, context: RequestContext, name: str) -> list[Item]:
        found = context.tracker.items(name, self.at.strip() or None, since=self.since.strip() or None, where=self.where)
        if not self.sort:
            return found
        keyed = [(_sort_key(item, self.sort.removeprefix("-")), item) for item in found]
        known = sorted((one for one in keyed if one[0]), key=lambda one: one[0] or (), reverse=self.sort[0] == "-")
        return [item for _, item in known] + [item for key, item in keyed if not key]


Filtered = Annotated[ItemFilter, Depends()]


@router.get("/api/watches/{name}/items")
def items(context: Here, name: str, asked: Filtered) -> Response:
    """The same as `webdelta items --format json`."""
    return streamed({"items": map(item_fields, asked.run(context, name))})


@router.get("/watches/{name}/items", include_in_schema=False)
def items_page(context: Here, name: str, asked: Filtered, page: PageNumber = 1, format: Download = "") -> Response:
    (watch,), found, error = context.tracker.status(name), list[Item](), ""
    if format:
        found = asked.run(context, name)
        return download(format, "items", item_columns(found, bool(asked.since)), map(item_fields, found))
    try:
        found = asked.run(context, name) if watch.published else []
    except WebdeltaError as problem:
        error = beside_form(problem)
    values = {"watch": watch, "asked": asked, "count": len(found), "names": shown_names(found)[:MOST_COLUMNS]}
    return context.page("items.html", 422 if error else 200, items=paged(found, page, LISTED), error=error, **values)


def _sort_key(item: Item, name: str) -> tuple[bool, float, str] | None:
    """Numbers come before words, also where they are written as text."""
    value = item.title if name == "title" else item.change if name == "change" else item.fields.get(name)
    number = read_number(value).value if isinstance(value, str) and value[:1].isdigit() else value
    if value is None:
        return None
    return (False, float(number), "") if isinstance(number, int | float) else (True, 0, str(value).casefold())
