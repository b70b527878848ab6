"""Fetch what the HTML forms of a delta show."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from graphstore.records import TuplePair
from webdelta.history.compared import Compared
from webdelta.render.html import report
from webdelta.render.html.passages import marked_passages
from webdelta.render.pictures.delta_view import DeltaView

LARGEST_MARKED = 2 * 10**6  # bytes of a page that is shown whole


def report_file(compared: Compared) -> str:
    return report.report(viewer_data(compared))


def viewer_data(compared: Compared) -> dict[str, Any]:
    comparison = compared.comparison
    streams: dict[str, Iterator[TuplePair]] = {
        "plus": (TuplePair(None, one) for one in comparison.delta_plus()),
        "minus": (TuplePair(one, None) for one in comparison.delta_minus()),
        "modified": comparison.delta_modified(),
    }
    tables = {name: list(islice(stream, report.MAX_TUPLES + 1)) for name, stream in streams.items()}
    tuples = [one for pairs in tables.values() for pair in pairs for one in (pair.old, pair.new) if one]
    urls = [url for one in tuples for url in one.pages]
    return report.report_data(compared.record, DeltaView(compared.record, compared.surroundings(urls), urls), tables)


def marked(compared: Compared, typed: str) -> str:
    if compared.size_of(typed) > LARGEST_MARKED:
        return marked_passages(compared.page(typed))
    from webdelta.render.html.marked_page import marked_page  # html5lib is slow to import

    return marked_page(*compared.both(typed))
