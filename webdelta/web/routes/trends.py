"""Trends: how often pages change, and how values move."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from markupsafe import Markup
from pydantic import BaseModel

from cypher.values import OFFERED
from graphstore.records import Series, WatchInfo
from webdelta.history.trends import Trends
from webdelta.render.data import as_json
from webdelta.render.html.trends_page import trends_markup
from webdelta.watch.schedule import settings_of, value_names
from webdelta.web.context import Here, PageNumber, RequestContext, beside_form, paged, streamed
from webdelta_errors import WebdeltaError

CHARTED = 6  # watches, unless they are chosen
LISTED = 200
COLUMNS = {"title": "Page", "first": "First", "lowest": "Lowest", "highest": "Highest", "last": "Last"}
COLUMNS |= {"fall": "Fall", "percent": "Fall in %"}

router = APIRouter()

Names = Annotated[list[str] | None, Query()]


class TrendFilter(BaseModel):
    """Which values, pages and period a trend shows."""

    value: str = ""
    page: str = ""
    since: str = ""
    until: str = ""

    def run(self, context: RequestContext, names: list[str]) -> Trends:
        return context.tracker.trends(*names, **{key: value for key, value in self if value.strip()})


TrendFiltered = Annotated[TrendFilter, Depends()]


@dataclass(frozen=True)
class Row:
    """How one value has moved."""

    series: Series
    cells: dict[str, float | str | None]  # by column


@router.get("/api/trends")
def trends(context: Here, asked: TrendFiltered, watch: Names = None) -> Response:
    return streamed(as_json.trend_parts(asked.run(context, watch or [])))


@router.get("/trends", include_in_schema=False)
def trends_page(
    context: Here, asked: TrendFiltered, watch: Names = None, sort: str = "-fall", part: PageNumber = 1
) -> Response:
    watches, markup, error, known, rows = context.tracker.watches(), "", "", list[str](), list[Row]()
    named = list(dict.fromkeys(filter(None, watch or ())))
    chosen = named or _unchosen(context, watches, asked.value)
    try:
        if asked.page.strip() and not asked.value:
            raise WebdeltaError("Choose a value first. “Pages” picks the pages whose value is drawn.")
        if chosen:
            found = asked.run(context, chosen)
            markup, known = Markup(trends_markup(found, with_tables=not asked.value)), found.known
            rows = _sorted(list(map(_row, found.series())), sort) if asked.value else []
    except WebdeltaError as problem:
        error = beside_form(problem)
    offered = [value.name for value in OFFERED] if context.tracker.busiest(1, "availability") else []
    names = sorted({name for one in watches for name in value_names(one.query)}.union(offered, known))
    titles = {one.name: settings_of(one.query).title or one.name for one in watches}
    values = {"titles": titles, "named": named, "chosen": chosen, "asked": asked, "names": names, "sort": sort}
    table = {"rows": paged(rows, part, LISTED), "columns": COLUMNS}
    return context.page("trends.html", 422 if error else 200, markup=markup, error=error, **values, **table)


def _row(series: Series) -> Row:
    values = [value for _, _, value, _ in series.spans if value is not None]
    numbers = [value for value in values if isinstance(value, float)]
    cells: dict[str, float | str | None] = dict.fromkeys(COLUMNS)
    cells |= {"title": series.title or series.url, "first": values[0] if values else None, "last": series.spans[-1][2]}
    if numbers:
        fall = round(numbers[0] - numbers[-1], 8)
        cells |= {"lowest": min(numbers), "highest": max(numbers), "fall": fall}
        cells["percent"] = round(100 * fall / numbers[0], 1) if numbers[0] else None
    return Row(series, cells)


def _sorted(rows: list[Row], sort: str) -> list[Row]:
    """A `-` before the column puts the greatest first. Rows that have nothing there come last."""
    cells = [(row.cells.get(sort.removeprefix("-")), row) for row in rows]
    known = [
        ((isinstance(cell, str), str(cell).casefold() if isinstance(cell, str) else cell), row)
        for cell, row in cells
        if cell is not None
    ]
    known.sort(key=lambda one: one[0], reverse=sort.startswith("-"))
    return [row for _, row in known] + [row for cell, row in cells if cell is None]


def _unchosen(context: RequestContext, watches: list[WatchInfo], value: str) -> list[str]:
    keeping = set(context.tracker.busiest(len(watches), value)) if value else set()
    having = [watch.name for watch in watches if watch.name in keeping or value in value_names(watch.query)]
    return having or context.tracker.busiest(CHARTED)
