"""A watch's warnings: what its snapshots go on without. Each is told once, and once more when it has passed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from cypher.model import Query
from graphstore import gaps
from graphstore.changes import History
from graphstore.lease import Lease
from graphstore.records import Snapshot
from webdelta.text import clipped, counted

LASTING = 3  # snapshots in a row, in which a page must be unknown or lack a value
LONG_PAUSE = timedelta(days=6)  # between two snapshots. Then two in a row are enough
NAMED = 3  # pages, in the watch's trouble
NAMED_IN_A_NOTICE = 20
WHOLE_WATCH = ""  # in place of a URL

_BLANK = {
    "rules": "the rules leave nothing of it",
    "scripts": "it is empty until its JavaScript runs",
    "wall": "a consent wall or a challenge stands in its place",
    "frames": "all of it is in frames that the watch does not follow",
}
_PASSED = {
    "unknown": "Checked again, or no longer watched",
    "budget": "The page budget is enough again",
    "blank": "Compared again, or no longer watched",
}


@dataclass(frozen=True)
class Gap:
    """What a snapshot lacks, of one kind."""

    kind: str  # of _PASSED, `value NAME` or `edits`
    text: str
    causes: dict[str, str]  # by URL

    def worded(self, most: int, skipped: frozenset[str] = frozenset()) -> str:
        pages = [url for url in self.causes if url != WHOLE_WATCH and url not in skipped]
        listed = [f"{clipped(url, 200)} ({clipped(self.causes[url], 200)})" for url in pages[:most]]
        return _sentence(self.text, listed, len(pages))


class Review(NamedTuple):
    """How a new snapshot leaves the warnings."""

    properties: dict[str, object]  # of the watch
    raised: list[str]
    cleared: list[str]


def review(lease: Lease, query: Query, new: Snapshot, last_success: datetime | None, now: datetime) -> Review:
    earlier = 1 if last_success and now - last_success >= LONG_PAUSE else LASTING - 1
    unknown, found = gaps.find(lease, new.number, range(new.number - earlier, new.number), new.live)
    warned: dict[str, list[str]] = json.loads(found.warned or "{}")
    values = {
        name: gaps.of_value(lease.db, lease.watch, new.number, name) for name in _needed_values(query) if new.pages
    }
    values = {name: one for name, one in values.items() if one.found or not _items_have(lease, query, new, name)}
    warnings = [
        *_of_unknown([page for page in unknown if _counts(page, new.live)], set(warned.get("unknown", ()))),
        *_of_blank(found, query),
        *_of_values(values, query, new.number - earlier, warned),
    ]
    raised = [
        one.worded(NAMED_IN_A_NOTICE, told)
        for one in warnings
        if not (told := frozenset(warned.get(one.kind, ()))).issuperset(one.causes)
    ]
    now_warned = {one.kind: list(one.causes) for one in warnings}
    cleared = [text for kind in warned if (text := _passed(kind, warned[kind], set(now_warned.get(kind, ()))))]
    # The notice of these changes says so itself.
    if found.failed:
        warnings.append(Gap("edits", "The edits of a change could not be worked out", dict(found.failed)))
    brewing = any(not page.lasting for page in unknown) or any(one.lost for one in values.values())
    properties: dict[str, object] = {
        "warnings": [one.worded(NAMED) for one in warnings] or None,
        "warned": json.dumps(now_warned) if now_warned else None,
        "unsettled": bool(brewing or found.failed) or None,
    }
    return Review(properties, raised, cleared)


def _counts(page: gaps.Unknown, live: bool) -> bool:
    """A link to what a site keeps from crawlers or from guests is no fault, nor one to what an archive never had."""
    withheld = page.status.code in (401, 403) or page.status.kind in ("disallowed", "blocked", "sent_away")
    return page.watched or page.status.kind == "over_budget" or (live and not withheld)


def _of_unknown(pages: list[gaps.Unknown], told: set[str]) -> Iterator[Gap]:
    unreached = sum(page.status.kind == "over_budget" for page in pages)
    if unreached:
        text = f"The page budget leaves {counted(unreached, 'page')} unchecked. Raise it, or exclude some pages"
        yield Gap("budget", text, {WHOLE_WATCH: ""})
    lasting = [page for page in pages if page.status.kind != "over_budget" and (page.lasting or page.url in told)]
    if lasting:
        causes = {page.url: page.status.reason for page in lasting}
        yield Gap("unknown", "Not checked for some time, so changes go unseen", causes)


def _of_blank(found: gaps.Gaps, query: Query) -> Iterator[Gap]:
    """A start page that only leads to other pages may well have nothing of what is selected."""
    if found.blank_starts and not (found.compares and query.follows_links):
        causes = {url: _BLANK[blank] for url, blank in found.blank_starts}
        yield Gap("blank", "Nothing is compared, so changes go unseen", causes)


def _items_have(lease: Lease, query: Query, new: Snapshot, name: str) -> bool:
    """A filter on the price or the stock state tests items too. A list may show that state only once it is sold out."""
    is_offered = any(value.name == name for value in query.offered)
    return is_offered and History(lease.db, lease.watch, [new]).has_item_prices()


def _needed_values(query: Query) -> list[str]:
    return list(dict.fromkeys(value.name for value in (*query.values, *query.watched)))


def _of_values(
    values: dict[str, gaps.ValueGaps], query: Query, lost_by: int, warned: dict[str, list[str]]
) -> Iterator[Gap]:
    """A page that loses a value is modified. Only a filter on that value would keep this from the user."""
    for name, value in values.items():
        kind = f"value {name}"
        if not value.found and not value.lost:
            reason = f" ({value.reason})" if value.reason else ""
            yield Gap(kind, f"No page has the value {name}{reason}", {WHOLE_WATCH: ""})
        elif name in query.filtered_values:
            lost = [(url, why) for url, why, since in value.lost if since <= lost_by or url in warned.get(kind, ())]
            if lost:
                causes = {url: reason or "it is missing" for url, reason in lost}
                yield Gap(kind, f"The value {name} can no longer be read", causes)


def _passed(kind: str, before: list[str], now: set[str]) -> str:
    passed = [url for url in before if url not in now]
    if not passed:
        return ""
    pages = [url for url in passed if url != WHOLE_WATCH]
    text = _PASSED.get(kind) or f"The {kind} is read again, or no longer watched"
    return _sentence(text, [clipped(url, 200) for url in pages[:NAMED_IN_A_NOTICE]], len(pages))


def _sentence(text: str, listed: list[str], count: int) -> str:
    more = f", and {counted(count - len(listed), 'more page')}" if count > len(listed) else ""
    return f"{text}: {', '.join(listed)}{more}." if listed else f"{text}."
