"""Trends as HTML, for a file of their own and for the web app."""

from collections.abc import Iterable, Sequence
from itertools import islice

from webdelta.records import Figures
from webdelta.render.html.environment import render
from webdelta.render.html.report import asset
from webdelta.render.pictures.chart import trend_chart
from webdelta.render.text.history import trend_tables

MAX_ROWS = 500


def trends_markup(trends: Figures, with_tables: bool = True) -> str:
    tables = [(heading, html_table(rows)) for heading, rows in trend_tables(trends)] if with_tables else []
    return render("trends.html", chart=trend_chart(trends), tables=tables)


def trends_file(trends: Figures) -> str:
    title, style = f"Trends of {', '.join(trends.snapshots)}", asset("style.css") + asset("tables.css")
    return render("trends_file.html", title=title, style=style, trends=trends_markup(trends))


def html_table(rows: Iterable[Sequence[object]]) -> str:
    """A table whose first row names the columns."""
    head, *body = islice(rows, MAX_ROWS + 2)
    return render("table.html", head=head, rows=body, max_rows=MAX_ROWS)
