"""`find` and `trends --terms`, for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from graphstore.records import Snapshot
from webdelta.records import Span, Terms
from webdelta.render.text.history import sparkline
from webdelta.render.text.paint import Paint
from webdelta.text import clipped, columns, counted, safe, when

MOST_LISTED = 25  # terms of each kind


def span_lines(
    spans: Sequence[Span], counts: Mapping[str, Sequence[tuple[Snapshot, int]]], paint: Paint
) -> Iterator[str]:
    if not spans:
        yield "No stored page has held that phrase."
    for (watch, url), own in groupby(spans, lambda span: (span.watch, span.url)):
        for place, span in enumerate(own):
            if not place:
                yield f"{paint(span.title, 'bold')}  {paint(url, 'dim')}{f'  ({watch})' * (len(counts) > 1)}".lstrip()
            yield f"  {period_of(span)}  {safe(span.sentence)}"
    for watch, pages in counts.items():
        if pages:
            (first, was), (last, now) = pages[0], pages[-1]
            line = sparkline([float(count) for _, count in pages], max)
            then = f"{counted(was, 'page')} on {when(first.taken_at)}"
            yield f"\n{watch}: {then}  {line}  {now:,} on {when(last.taken_at)}"


def period_of(span: Span) -> str:
    since = when(span.since_at) + " or earlier" * (span.maybe_earlier or span.since == 1)
    until = when(span.until_at) + " or later" * span.maybe_later if span.until_at else "now"
    return f"{since} to {until}"


def term_lines(found: Terms) -> Iterator[str]:
    yield f"Pages that hold each term, on {when(found.old.taken_at)} and on {when(found.new.taken_at)}"
    for heading, is_gain in (("Gained", True), ("Lost", False)):
        terms = [term for term in found.terms if (term.new > term.old) == is_gain][:MOST_LISTED]
        yield f"\n{heading}{': none' * (not terms)}"
        yield from (f"  {row}" for row in columns((f"{t.old:,} → {t.new:,}", clipped(t.term, 100)) for t in terms))
