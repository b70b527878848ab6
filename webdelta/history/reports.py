"""Fetch what the HTML forms of a delta show."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from graphstore.records import Change, TuplePair
from webdelta.changes.build import ROOM_FOR_A_WHOLE_PAGE
from webdelta.diff.diff import Diff
from webdelta.render.html import report
from webdelta.render.html.passages import marked_passages
from webdelta.render.pictures.delta_view import DeltaView
from webdelta_errors import WebdeltaError

LARGEST_MARKED = 2 * 10**6  # bytes of a page that is shown whole
MOST_REREAD = 200_000  # words of the pages whose stored edits are cut


def report_file(compared: Diff) -> str:
    data = viewer_data(compared)
    if compared.policy.query.settings.pictured:
        report.add_screenshots(data, partial(screenshots, compared))
    return report.report(data)


def screenshots(compared: Diff, typed: str) -> tuple[bytes, bytes]:
    old, new = compared.screenshots(typed)
    if not (old and new) or old == new:
        return old, new
    try:
        from webdelta.render.pictures.screenshots import marked
    except ImportError:
        raise WebdeltaError("Marking screenshots needs `pip install pillow` (the extra `javascript`).") from None
    return marked(old, new)


def viewer_data(compared: Diff, most: int = report.MAX_TUPLES) -> dict[str, Any]:
    comparison = compared.comparison
    streams: dict[str, Iterator[TuplePair]] = {
        "plus": (TuplePair(None, one) for one in comparison.delta_plus()),
        "minus": (TuplePair(one, None) for one in comparison.delta_minus()),
        "modified": comparison.delta_modified(),
    }
    tables = {name: list(islice(stream, most + 1)) for name, stream in streams.items()}
    tuples = [one for pairs in tables.values() for pair in pairs for one in (pair.old, pair.new) if one]
    urls = [url for one in tuples for url in one.pages]
    record = replace(compared.record, pages=_fuller(compared))
    return report.report_data(record, DeltaView(record, compared.surroundings(urls), urls), tables, most)


def _fuller(compared: Diff) -> list[Change]:
    """The changes, with whole edits where the viewer has room for them and their pages are quick to read again."""
    pages = compared.record.pages
    if report.text_share(len(pages)) < ROOM_FOR_A_WHOLE_PAGE:
        return pages
    chosen, words = [], 0
    for page in sorted(pages, key=lambda page: (bool(page.why), page.all_words)):
        if page.cut and words + page.all_words <= MOST_REREAD:
            chosen.append(page)
            words += page.all_words
    whole = {page.url: page for page in compared.whole(chosen)} if chosen else {}
    return [whole.get(page.url, page) for page in pages]


def marked(compared: Diff, typed: str) -> str:
    if compared.size_of(typed) > LARGEST_MARKED:
        return marked_passages(compared.page(typed))
    from webdelta.render.html.marked_page import marked_page  # html5lib is slow to import

    return marked_page(*compared.both(typed))
