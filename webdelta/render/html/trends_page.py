"""Trends as HTML, for a file of their own and for the web app."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

from webdelta.records import Figures
from webdelta.render.html.report import asset
from webdelta.render.pictures.chart import trend_chart
from webdelta.render.text.history import trend_tables

MAX_ROWS = 500


def trends_markup(trends: Figures) -> str:
    tables = (f"<h3>{heading}</h3>{html_table(rows)}" for heading, rows in trend_tables(trends))
    return f'<div class="chart scrolls" tabindex="0">{trend_chart(trends)}</div>\n' + "\n".join(tables)


def trends_file(trends: Figures) -> str:
    title = escape(f"Trends of {', '.join(trends.snapshots)}")
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{title}</title>\n<style>{asset('style.css')}{asset('tables.css')}</style>\n"
        f"<main><h1>{title}</h1>\n{trends_markup(trends)}</main>"
    )


def html_table(rows: Iterable[Sequence[object]]) -> str:
    """The first row names the columns."""
    head, *body = islice(rows, MAX_ROWS + 2)
    lines = ["<tr>" + "".join(f"<th>{escape(str(cell))}" for cell in head)]
    lines += ["<tr>" + "".join(f"<td>{escape(str(cell))}" for cell in row) for row in body[:MAX_ROWS]]
    more = f'<p class="quiet">Only the first {MAX_ROWS} rows are shown.</p>' * (len(body) > MAX_ROWS)
    return f'<div class="scrolls" tabindex="0"><table>{"".join(lines)}</table></div>{more}'
