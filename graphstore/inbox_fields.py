"""The properties by which the inbox orders, folds and searches a snapshot's changes."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import datetime

from crawler.words import run_on
from graphstore.records import Change, Edit, SiteWideEdit

MAX_INDEXED = 32_000  # bytes. Neo4j fails a write whose value for a text index has over 32,766
# In `words`, this says that the text is in `long_words`. Search is in lower case, so nobody finds the mark itself.
TOO_LONG = "LONG"
MAX_PHRASES = 1_000_000  # characters. Past them, each word is kept once

_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN = str.maketrans("’‘‚ʼ`´“”„«»‐‑–—−øłđ", "''''''" + '"""""' + "-----old")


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
    searched = {change.url for change in changes if not change.site_wide_only}
    for edit in (edit for edit in shared if edit.pages):
        searched.add(carrier := min(edit.pages, key=lambda url: (not by_url[url].site_wide_only, len(url), url)))
        if edit.significance == "major":
            carriers.setdefault(carrier, len(edit.pages) - 1)
    places = places_of(changes)
    return {
        change.url: {
            "place": places[change.url],
            "leads": change.significance == "major" or change.url in carriers or None,
            "also_on": carriers.get(change.url),
            **search_properties(
                _all_text(change) if change.url in searched else folded(f"{change.title}\n{change.url}")
            ),
        }
        for change in changes
        if not change.moved_to
    }


def folded(text: str) -> str:
    """As search compares it: without case or accents, and with one kind of apostrophe, quotation mark and dash."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize(
        "NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN)))
    )


def search_terms(typed: str) -> list[str]:
    """Each word, or each phrase in quotation marks. All must be found."""
    found = re.findall(r'"([^"]*)"?|(\S+)', " ".join(folded(typed).split()))
    return list(dict.fromkeys(term for phrase, word in found if (term := (phrase or word).strip())))


def searched_parts(change: Change) -> Iterator[str]:
    """Each edit stands in its context, so that "out of stock" is found where only "out of" is new."""
    yield from passages(change.edits, "inserted")
    yield from passages(change.edits, "deleted")
    for link in change.links:
        yield " ".join(filter(None, (link.old_label, link.new_label, link.target)))
    yield from dict.fromkeys(heading for edit in change.edits for heading in edit.headings if heading[:1] != "(")
    yield from (item.title for item in change.items)
    yield from (change.title, change.url)


def search_text(change: Change) -> str:
    text = folded("\n".join(" ".join(part.split()) for part in searched_parts(change) if part))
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


def search_properties(text: str) -> dict[str, object]:
    return (
        {"words": text, "long_words": None}
        if len(text.encode()) <= MAX_INDEXED
        else {"words": TOO_LONG, "long_words": text}
    )


def _all_text(change: Change) -> str:
    """The items of a change that was cut are found only after that."""
    titles = [folded(item.title) for item in change.items] if change.search_text else []
    return "\n".join([change.search_text or search_text(change), *titles])
