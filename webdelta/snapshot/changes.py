"""Work out a snapshot's changes once, and store them with it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from crawler.content.extracted import Content
from crawler.content.numerals import CLOCK
from crawler.errors import FetchError
from crawler.records import Response, Source
from graphstore import changes as stored
from graphstore import snapshots
from graphstore.comparison import Comparison
from graphstore.lease import Lease
from graphstore.records import Change, SiteWideEdit, Snapshot
from graphstore.tables import StoredTable
from webdelta.changes import build
from webdelta.changes.second_requests import AskAgain, Spots
from webdelta.diff.compare import between
from webdelta.diff.load import describe, site_of
from webdelta.faults import log_and_continue
from webdelta.progress import Progress, no_progress
from webdelta.records import CHANGES
from webdelta.watch.policy import QueryPolicy

TICK = 1.05  # seconds, after which a clock on a page has moved


@dataclass(frozen=True)
class Live:
    """The live web after a crawl, where a changed page can be asked for a second time."""

    source: Source
    files: set[str]  # the pages whose validators say that they are stored, not made for each request


def is_file(response: Response) -> bool:
    return response.etag.startswith('"') or bool(response.last_modified and response.strong_date)


def record(
    lease: Lease,
    old: Snapshot,
    new: Snapshot,
    comparison: Comparison,
    policy: QueryPolicy,
    live: Live | None,
    progress: Progress = no_progress,
    dropped: Mapping[str, bytes] = {},
) -> tuple[list[SiteWideEdit], Spots | None]:
    """Give the site-wide edits, and all that is now known to be volatile. A `live` source may be asked again."""
    changes, shared, spots = comparison.pages, list[SiteWideEdit](), None
    if changes:
        plain = [replace(change) for change in changes]
        with log_and_continue("what changed inside the pages") as faults:
            site = site_of(comparison.new, comparison, (old, new))
            site.ask_again = _asker(live, comparison.new, policy) if live else None
            site.watch, site.dropped = lease.display_name, dropped
            shared = describe(plain, comparison.sides, policy, site, find_moves=True, progress=progress)
            changes[:], spots = plain, site.spots
        for change in changes if faults else ():
            build.fail(change, faults[0])
    # The numbers in a draft were other snapshots' once, and their changes keep their ids.
    build.name(changes, lease.display_name, old, new, new.taken_at.isoformat() if lease.is_draft else "")
    snapshots.store_changes(lease, comparison, shared)
    return shared, spots


def counted(
    snapshot: Snapshot, comparison: Comparison, shared: list[SiteWideEdit], more: Sequence[Change] = ()
) -> Snapshot:
    changes = [*comparison.pages, *more]
    counts: dict[str, Any] = {kind: sum(change.change == kind for change in changes) for kind in CHANGES}
    counts |= {"baseline": len(comparison.baseline), "broken": len(comparison.broken_links())}
    return build.counted(replace(snapshot, **counts), changes, shared)


def record_between(lease: Lease, old: Snapshot, new: Snapshot, orphans: Callable[[], list[Change]]) -> None:
    """For a snapshot that now follows another. `orphans` are its former changes that nothing stands for."""
    compared = between(lease.db, lease.watch, old, new, recompute=True)
    shared, _ = record(lease, old, new, compared.comparison, compared.policy, None)
    found = compared.comparison.pages
    kept = [replace(one, watch=lease.display_name, snapshot=new.number, site_wide=[]) for one in orphans()]
    snapshots.store_beside(lease, found, kept, new.number)
    stored.recount(lease, counted(new, compared.comparison, shared, kept), shared)


def _asker(live: Live, side: StoredTable, policy: QueryPolicy) -> AskAgain:
    crawled = time.monotonic()

    def ask_again(change: Change, known: Content) -> Content | None:
        inserted = " ".join(edit.inserted for edit in change.edits if not edit.why)
        if change.url in live.files and not any(map(str.isdigit, inserted)):
            return None
        if CLOCK.search(inserted):
            time.sleep(max(crawled + TICK - time.monotonic(), 0))
        try:
            for url, held in side.bodies([change.url]):
                response = live.source.get(held.location, None)
                if response.code == 200 and response.body == held.body:
                    return known
                # Far more than was just read safely is no second copy of the same page.
                if response.code == 200 and len(response.body) < 2 * len(held.body) + 10_000:
                    return policy.content(url, response)
        except FetchError:
            pass  # then the change counts as it stands
        return None

    return ask_again
