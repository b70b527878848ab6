"""What a rule would have done to a watch's past."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from crawler.content.extracted import content_of
from crawler.content.page import Page
from graphstore import watches
from graphstore.database import Database
from graphstore.records import Change, Edit, LinkChange
from graphstore.tables import StoredTable
from graphstore.versions import bodies
from webdelta.changes import ignore_rules
from webdelta.changes.ignore_rules import Rule
from webdelta.changes.pair import Pair
from webdelta.changes.word_diff import WordDiff
from webdelta.diff import compare
from webdelta.diff.contents import ends_of
from webdelta.records import told_once
from webdelta.text import clipped
from webdelta.watch.definition import with_rules
from webdelta.watch.policy import QueryPolicy

MOST_DELTAS = 20
SECONDS = 5  # after which no further delta is begun, and then no further page


@dataclass(frozen=True)
class Removal:
    """What a rule takes out of one page's compared text."""

    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Trial:
    """What a rule would have done to the latest changes, and what it does to the pages as they are."""

    tried: int  # deltas, the newest that have changes
    untried: int
    hidden: list[Change]  # that would not have been changes, or only minor ones
    kept: list[Change]  # that would still have been major
    removals: list[Removal]
    pages_tried: int
    pages_untried: int


def trial(db: Database, watch: str, policy: QueryPolicy, rules: Mapping[str, object]) -> Trial:
    taken = watches.snapshots(db, watch)
    changed = [one for one in reversed(taken) if one.added + one.removed + one.modified]
    tried, hidden, kept, began = 0, [], [], time.monotonic()
    for new in [one for one in changed if not one.pruned][:MOST_DELTAS]:
        if time.monotonic() - began > SECONDS:
            break
        old = taken[new.number - 2]
        was, would = (compare.between(db, watch, old, new, None, one).record.pages for one in ({}, rules))
        significance = {change.url: change.significance for change in would}
        for change in told_once(was):
            if significance.get(change.url) == "major":
                kept.append(change)
            elif significance.get(change.url) != change.significance:
                hidden.append(change)
        tried += 1
    newest = StoredTable(db, watch, taken[-1].number if taken else 0)
    return Trial(tried, len(changed) - tried, hidden, kept, *_removals(newest, policy, rules))


def _removals(side: StoredTable, policy: QueryPolicy, rules: Mapping[str, object]) -> tuple[list[Removal], int, int]:
    """With the number of pages that were tried, and of those for which there was no time."""
    ruled, urls = _with_rules(policy, rules), sorted(side.relevant())
    found, tried, began = [], 0, time.monotonic()
    for url, response in side.bodies(urls):
        if time.monotonic() - began > SECONDS:
            break
        before, after = policy.page(url, response), ruled.page(url, response)
        if before.compared_text != after.compared_text:
            lost = (edit.deleted for edit in WordDiff(before.compared_lines, after.compared_lines).edits())
            found.append(Removal(url, before.title, clipped(" … ".join(filter(None, lost)), 300)))
        tried += 1
    return found, tried, len(urls) - tried


def _with_rules(policy: QueryPolicy, rules: Mapping[str, object]) -> QueryPolicy:
    return QueryPolicy(replace(policy.query, settings=with_rules(policy.query.settings, rules)))


def silencers(db: Database, policy: QueryPolicy, change: Change, part: Edit | LinkChange | None) -> list[Rule]:
    """Those that do hide `part`, as far as the bodies remain to show it, and one that leaves out the whole page."""
    whole = [] if change.url in policy.start_urls else [Rule("page", "exclude", change.url)]
    if part is None:
        return whole
    sides = zip((change.snapshot - 1, change.snapshot), ends_of(change), strict=True)
    stored = [found for number, url in sides for found in bodies(db, change.watch, number, [url])]
    pages = [policy.page(*found) for found in stored] if len(stored) == 2 else []
    if isinstance(part, LinkChange):
        rules = list(ignore_rules.of_link(part, [href for page in pages for href, _, _ in page.extract.links]))
    else:
        old, new = [page.markup if page.is_html else "" for page in pages] or ["", ""]
        rules = list(ignore_rules.of_edit(part, change.url, old, new))
    if pages:
        unruled = _differences(policy, pages, {})
        rules = [one for one in rules if _hides(part, unruled, _differences(policy, pages, {one.setting: one.value}))]
    return [*dict.fromkeys(rules), *whole]


def _differences(policy: QueryPolicy, pages: list[Page], rules: Mapping[str, object]) -> Counter[tuple[str, str]]:
    policy = _with_rules(policy, rules)
    pair = Pair(pages[1].url, *(content_of(policy.page(page.url, page.response, with_regions=True)) for page in pages))
    return Counter(map(_gist, pair.outer_edits() + pair.word_diff.edits())) + Counter(map(_gist, pair.link_changes()))


def _hides(part: Edit | LinkChange, unruled: Counter[tuple[str, str]], ruled: Counter[tuple[str, str]]) -> bool:
    """A rule that fits only one of the versions makes new edits."""
    return ruled <= unruled and ruled[_gist(part)] < unruled[_gist(part)]


def _gist(part: Edit | LinkChange) -> tuple[str, str]:
    return (part.deleted, part.inserted) if isinstance(part, Edit) else (part.change, part.target)
