"""Since when each paragraph of a page has read as it does."""

from graphstore.changes import History
from graphstore.records import Snapshot
from graphstore.tables import StoredTable
from webdelta.diff.contents import contents_of
from webdelta.history.pages import page_history, page_version
from webdelta.records import DatedBlock, DatedPage
from webdelta.watch.policy import QueryPolicy


def dated_page(history: History, policy: QueryPolicy, typed: str, at: Snapshot) -> DatedPage:
    """It goes back through the page's versions and moves, until each paragraph has been missing from one."""
    url, _ = page_version(history, policy, typed, at)
    past, taken = page_history(history, policy, url), history.snapshots
    ((_, content),) = contents_of(StoredTable(history.db, history.watch, at.number), policy, [url])
    blocks = list(content.blocks())
    standing, since, reached = {block.text for block in blocks}, dict[str, int](), at.number + 1
    for version in past.versions:
        if version.state != "version" or version.since >= reached:
            continue
        if (version.until or reached) < reached or not standing:
            break
        ((_, earlier),) = contents_of(StoredTable(history.db, history.watch, version.since), policy, [version.url])
        standing &= {line.text for line in earlier.lines}
        since |= dict.fromkeys(standing, reached := version.since)
    changes = {change.snapshot: change.id for change in past.changes if change.change != "removed"}
    is_cut = reached == 1 or taken[reached - 2].pruned
    dated = []
    for block in blocks:
        number = since[block.text]
        maybe_earlier = is_cut and block.text in standing
        change = None if maybe_earlier else changes.get(number)
        dated.append(DatedBlock(block, number, taken[number - 1].taken_at, change, maybe_earlier))
    return DatedPage(url, content.title, at.number, at.taken_at, dated)
