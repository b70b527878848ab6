"""The properties by which the inbox orders, folds and searches a snapshot's changes."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from crawler.words import run_on
from graphstore.records import Change, Edit, SiteWideEdit

MAX_INDEXED = 32_000  # bytes. Neo4j fails a write whose value for a text index has over 32,766
# In `words`, this says that the text is in `long_words`. Search is in lower case, so nobody finds the mark itself.
TOO_LONG = "LONG"
MAX_PHRASES = 1_000_000  # characters. Past them, each word is kept once


def place_of(moment: datetime) -> str:
    """It sorts before the place of every change from that moment on."""
    return moment.replace(tzinfo=None).isoformat(timespec="microseconds")


def places_of(changes: Sequence[Change]) -> dict[str, str]:
    """Of one snapshot's changes, by URL. The inbox lists the greatest first, and so the most important."""
    return {
        change.url: f"{place_of(change.taken_at)} {change.watch} {change.snapshot:07} {9_999_999 - rank}"
        for rank, change in enumerate(sorted(changes, key=lambda change: -change.importance))
        if not change.moved_to
    }


def filed(changes: Sequence[Change], shared: Sequence[SiteWideEdit]) -> dict[str, dict[str, object]]:
    """By URL. A move is filed under its new URL, and a major site-wide edit under one of its pages."""
    by_url = {change.url: change for change in changes}
    carriers: dict[str, int] = {}
    for edit in shared:
        if edit.significance == "major" and edit.pages:
            carrier = min(edit.pages, key=lambda url: (not by_url[url].site_wide_only, len(url), url))
            carriers.setdefault(carrier, len(edit.pages) - 1)
    places = places_of(changes)
    return {
        change.url: {
            "place": places[change.url],
            "leads": change.significance == "major" or change.url in carriers or None,
            "also_on": carriers.get(change.url),
            **(_search_properties(change) if not change.site_wide_only or change.url in carriers else {}),
        }
        for change in changes
        if not change.moved_to
    }


def search_text(change: Change) -> str:
    """Each edit stands in its context, so that "out of stock" is found where only "out of" is new."""
    parts = [change.title, change.url, *passages(change.edits, "inserted"), *passages(change.edits, "deleted")]
    text = "\n".join(" ".join(part.lower().split()) for part in parts if part)
    end = text.find(" ", MAX_PHRASES)
    return text if end < 0 else " ".join([text[:end], *dict.fromkeys(text[end:].split())])


def passages(edits: Sequence[Edit], side: str) -> Iterator[str]:
    """The `deleted` or `inserted` side. Edits so close that one's context is the other's make one passage."""
    passage: list[str] = []
    for edit in edits:
        if passage and not (edit.before and passage[-1] == edit.before):
            yield run_on(passage)
            passage = []
        if not passage:
            passage.append(edit.before)
        passage += [getattr(edit, side), edit.after]
    yield run_on(passage)


def _search_properties(change: Change) -> dict[str, object]:
    text = change.search_text or search_text(change)
    return {"words": text} if len(text.encode()) <= MAX_INDEXED else {"words": TOO_LONG, "long_words": text}
