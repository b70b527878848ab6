"""Make the records of a comparison's changes, from the stored bodies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from zlib import crc32

from crawler.content.extracted import unpack
from graphstore import changes as stored
from graphstore import items, learnt
from graphstore.comparison import Comparison
from graphstore.records import Change, Edit, LinkChange, ListDifferences, SiteWideEdit, Snapshot
from graphstore.tables import StoredTable
from webdelta.changes import build, moves
from webdelta.changes.build import Describer, Site
from webdelta.changes.edits import judged_edits
from webdelta.changes.item_news import Listed, last_state
from webdelta.changes.pair import Pair
from webdelta.changes.second_requests import spots_from_json
from webdelta.diff.contents import Contents, Sides, open_contents
from webdelta.diff.evidence import SiteSamples, past_of
from webdelta.faults import log_and_continue
from webdelta.progress import Progress, no_progress
from webdelta.watch.policy import QueryPolicy

BACKGROUND = 30  # pages read to learn the phrases of a site, when pages may have moved
LAST_STATES = 500  # pages of one delta
RECALLED = 2000  # of the latest major changes, on which a suggested rule is tried


def site_of(new: StoredTable, comparison: Comparison | None, between: tuple[Snapshot, Snapshot] | None = None) -> Site:
    """The pages' past counts only `between` two snapshots of the watch."""

    def mattered() -> Iterator[Edit | LinkChange]:
        for change in stored.latest_major(new.db, new.watch, new.number - 1, RECALLED):
            yield from build.major_parts(change)

    spots, lessons = learnt.of_watch(new.db, new.watch)
    redirects, retargets = (comparison.redirects, comparison.retargets) if comparison else ({}, {})
    site = Site(new.watch, set(new.relevant()), redirects, retargets, lessons=lessons, mattered=mattered)
    site.spots = spots_from_json(spots)
    if comparison:
        site.compare_items = partial(_compare_items, comparison, site.pages)
    if comparison and between:
        site.past = past_of(new.db, new.watch, *between, comparison.pages)
    return site


def describe(
    changes: Sequence[Change],
    sides: Sides,
    policy: QueryPolicy,
    site: Site,
    find_moves: bool,
    progress: Progress = no_progress,
) -> list[SiteWideEdit]:
    """Fill in the changes, and give the edits that they share."""
    changed = {change.url for change in changes}
    # The same pages every time, and unchanged ones first: those are read for nothing else.
    others = sorted(site.pages - changed, key=lambda url: crc32(url.encode()))[:BACKGROUND]
    others += [change.url for change in changes if change.change == "modified"][: BACKGROUND - len(others)]
    with open_contents(sides, policy, site.retargets) as contents:
        if find_moves:
            _mark_moves(changes, contents, others, site)
        site.last_states = _last_states(changes, contents, site.dropped)
        site.repeats = SiteSamples(sides[1], contents, site.pages, changes).repeats
        describer = Describer(changes, site)
        for done, (change, pair) in enumerate(contents.pairs(changes)):
            progress("Comparing", done, len(changes))
            with log_and_continue(f"the edits of {change.url}") as faults:
                describer.add(change, pair)
            if faults:
                build.fail(change, faults[0])
        for change in changes:
            if cause := contents.failure(change):
                build.fail(change, cause)
    return describer.finish()


def _compare_items(comparison: Comparison, relevant: set[str], listed: Callable[[bool], Listed]) -> ListDifferences:
    starts = {change.route[0] for change in comparison.pages if change.route}
    return items.compare(comparison, relevant, starts, listed)


def _last_states(changes: Sequence[Change], contents: Contents, dropped: Mapping[str, bytes]) -> dict[str, str]:
    """A page that has dropped out was asked for once more, and may say why it is no longer listed."""
    urls = [change.url for change in changes if change.reason == "unmatched" and not change.moved_to][:LAST_STATES]
    now = contents.keep(True, urls) | {url: page for url in urls if (page := unpack(dropped.get(url, b"")))}
    pairs = (Pair(url, was, now[url]) for url, was in contents.keep(False, now).items())
    return {pair.url: state for pair in pairs if (state := last_state(judged_edits(pair)[0]))}


def _mark_moves(changes: Sequence[Change], contents: Contents, others: list[str], site: Site) -> None:
    pages = {change.url: change for change in changes if change.reason != "rerouted"}
    removed, added = ([url for url, page in pages.items() if page.change == kind] for kind in ("removed", "added"))
    found, removed, added = moves.by_redirect(removed, added, site.redirects)
    if removed and added:
        background = contents.keep(True, others)
        before = background | contents.keep(False, [url for url in others if url in pages])
        old, new = (
            moves.Texts(contents.keep(False, removed), before),
            moves.Texts(contents.keep(True, added), background),
        )
        found |= {url: to for url, to in moves.alike(old, new) if site.redirects.get(url, to) == to}
    for source, target in found.items():
        pages[source].moved_to, pages[target].moved_from = target, source
