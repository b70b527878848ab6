"""Work out the records of a delta: each page's edits, what they share, and which of them matter."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from graphstore.inbox_fields import search_text
from graphstore.records import Change, Edit, Lesson, LinkChange, SiteWideEdit, Snapshot
from webdelta.changes import ignore_rules, lessons, site_wide, volatile
from webdelta.changes.copies import Copies
from webdelta.changes.echoes import Echoes
from webdelta.changes.edits import judged_edits, mark_links
from webdelta.changes.excerpts import excerpt, links_excerpt, no_edits, opening, telling
from webdelta.changes.importance import rank, weighed
from webdelta.changes.item_news import Compare, ItemNews
from webdelta.changes.pair import Pair, Retargets
from webdelta.changes.past import PagePast, Past
from webdelta.changes.repeats import Repeats
from webdelta.changes.second_requests import AskAgain, SecondRequests, Spots
from webdelta.records import SITE_WIDE, parts_of
from webdelta.text import clipped

# Characters that one change keeps. The page's bodies have the rest.
ROOM = 40_000
ROOM_FOR_A_WHOLE_PAGE = 10_000
ROOM_FOR_SITE_WIDE = 2_000
_OVERHEAD = 40  # of an edit or a link change

Part = TypeVar("Part", Edit, LinkChange)


def name(changes: Iterable[Change], watch: str, old: Snapshot, new: Snapshot, salt: str = "") -> None:
    """Once they have their edits. The id is stored, so it outlasts whatever it was made of."""
    for change in changes:
        words = [(edit.deleted, edit.inserted) for edit in change.edits]
        made_of = f"{watch} {old.number} {new.number} {change.url} {change.change} {words}{salt}"
        change.id = hashlib.sha256(made_of.encode()).hexdigest()[:20]
        change.watch, change.snapshot, change.taken_at = watch, new.number, new.taken_at


def fill(change: Change, pair: Pair, edits: list[Edit], links: list[LinkChange]) -> None:
    change.edits, change.links, change.cut = edits, links, False
    change.edit_count, change.link_count = len(edits), len(links)
    change.changed_words = sum(len(edit.deleted.split()) + len(edit.inserted.split()) for edit in edits)
    change.all_words = pair.word_count()
    if change.change != "modified" and not change.moved_to:
        change.excerpt = opening(pair.new if change.change == "added" else pair.old)


def fail(change: Change, cause: str) -> None:
    """For a change whose edits could not be worked out. Nothing speaks for calling it minor."""
    change.edits, change.links, change.cut, change.failure = [], [], True, cause
    change.significance, change.why, change.site_wide, change.site_wide_only = "major", [], [], False
    change.excerpt = no_edits(cause)
    rank(change)


def conclude(change: Change, matters: bool) -> None:
    """A change is minor only if every one of its edits has a reason to be, and nothing else says that it `matters`."""
    if change.failure:
        return
    whys = [part.why for part in parts_of(change)]
    if change.reason == "rerouted":
        change.why = ["rerouted"]
    elif change.change == "modified" and not matters:
        change.why = sorted(set(whys), key=lambda why: (-whys.count(why), why)) if all(whys) else []
        # The same words in other blocks or bytes are no edit, but only what has words can be known to be the same.
        if not whys and change.all_words and change.reason == "content":
            change.why = ["cosmetic"]
    change.significance = "minor" if change.why else "major"
    if change.change == "modified" or change.moved_from:
        edits, links = telling(change)
        change.excerpt = excerpt(edits, change.title) if edits or not links else links_excerpt(links)
    rank(change)
    bound(change)


def major_parts(change: Change) -> list[Edit | LinkChange]:
    return [part for part in parts_of(change) if not part.why]


def counted(snapshot: Snapshot, changes: Sequence[Change], shared: Iterable[SiteWideEdit]) -> Snapshot:
    major = sum(change.significance == "major" for change in changes)
    everywhere = sum(edit.significance == "major" for edit in shared)
    return replace(snapshot, major=major, minor=len(changes) - major, major_site_wide=everywhere)


def bound(change: Change) -> None:
    room = ROOM if change.change == "modified" else ROOM_FOR_A_WHOLE_PAGE
    longest = room // 2
    edits = [_clipped_edit(edit, longest) for edit in change.edits]
    links = [_clipped_link(link) for link in change.links]
    kept = _within(edits, room * 3 // 4), _within(links, room // 4)
    if kept != (change.edits, change.links):
        change.search_text = change.search_text or search_text(change)
    change.cut |= kept != (change.edits, change.links)
    change.edits, change.links = kept


def was_clipped(text: str) -> bool:
    """Whether this text, of an edit of a change that is `cut`, lacks its end."""
    return len(text) in (ROOM // 2, ROOM_FOR_A_WHOLE_PAGE // 2) and text.endswith("…")


def _within(parts: list[Part], room: int) -> list[Part]:
    """What matters is kept first, and all in the order of the page."""
    kept, shared = set[int](), ROOM_FOR_SITE_WIDE
    ranks = [(part.why == SITE_WIDE, bool(part.why), -part.weight) for part in parts]
    for place in sorted(range(len(parts)), key=ranks.__getitem__):
        size = _size(parts[place])
        if parts[place].why == SITE_WIDE:
            shared -= size
        if not kept or (size <= room and shared >= 0):
            kept.add(place)
            room -= size
    return [part for place, part in enumerate(parts) if place in kept]


def _size(part: Edit | LinkChange) -> int:
    if isinstance(part, LinkChange):
        return _OVERHEAD + len(part.target) + len(part.old_label or "") + len(part.new_label or "")
    return _OVERHEAD + sum(map(len, (*part.headings, part.before, part.deleted, part.inserted, part.after)))


def _clipped_edit(edit: Edit, longest: int) -> Edit:
    if _size(edit) <= 500:
        return edit
    headings = tuple(clipped(heading, 500) for heading in edit.headings)
    deleted, inserted = clipped(edit.deleted, longest), clipped(edit.inserted, longest)
    before, after = clipped(edit.before, 500, keep_end=True), clipped(edit.after, 500)
    return replace(edit, headings=headings, before=before, deleted=deleted, inserted=inserted, after=after)


def _clipped_link(link: LinkChange) -> LinkChange:
    if _size(link) <= 1000:
        return link
    old, new = (label and clipped(label, 1000) for label in (link.old_label, link.new_label))
    return replace(link, target=clipped(link.target, 4000), old_label=old, new_label=new)


@dataclass
class Site:
    """What is known of a site besides the two versions of a page."""

    watch: str
    pages: set[str]  # of the new table
    redirects: Mapping[str, str]
    retargets: Retargets = field(default_factory=dict)
    repeats: Callable[[str], Repeats] = lambda url: Repeats()  # of the site that a page is on
    past: Past | None = None
    lessons: Sequence[Lesson] = ()
    spots: Spots = field(default_factory=dict)  # is brought up to date with what is found
    mattered: Callable[[], Iterable[Edit | LinkChange]] = tuple  # in earlier snapshots
    ask_again: AskAgain | None = None
    compare_items: Compare | None = None
    dropped: Mapping[str, bytes] = field(default_factory=dict)  # the packed content of pages that it no longer reaches
    last_states: Mapping[str, str] = field(default_factory=dict)  # of the pages that are no longer watched


class Describer:
    """Give it every change with `add`, then call `finish`."""

    def __init__(self, changes: Sequence[Change], site: Site) -> None:
        self._changes = changes
        self._site = site
        self._echoes = Echoes(changes, site.pages, site.redirects)
        self._copies = Copies(changes)
        self._items = ItemNews(changes, site.redirects, site.last_states)
        self._pinned: dict[str, set[Edit | LinkChange]] = {}  # by page: what matters, whatever else speaks against it
        self._told = {change.url for change in changes if change.change != "modified"}
        self._hrefs: dict[str, str] = {}
        self._second_requests = SecondRequests(site.spots, site.ask_again)
        self._unwritten: dict[str, list[Edit]] = {}  # by page: changes of its values that no edit tells yet

    def add(self, change: Change, pair: Pair) -> None:
        edits, links, pinned = judged_edits(pair, partial(self._site.repeats, change.url), self._site.redirects)
        fill(change, pair, edits, links)
        if change.change == "modified":
            mark_links(change, pair, "template", ["relabelled"])
            pinned |= lessons.apply(change, pair, self._site.lessons) if self._site.lessons else set()
            self._mark_volatile(change, pair)
            if pinned or pair.old.values != pair.new.values:
                self._pinned[change.url] = pinned
                self._unwritten[change.url] = [weighed(edit) for edit in pair.value_edits() if edit not in pinned]
            for link in links:
                if link.why and link.target not in self._hrefs and link.target not in self._told:
                    self._hrefs[link.target] = ignore_rules.as_written(link.target, pair.new.hrefs | pair.old.hrefs)
        self._echoes.note(change, pair)
        self._copies.note(change, pair)
        self._items.note(change, pair)
        if state := self._site.last_states.get(change.url):
            change.excerpt = state
        if change.change != "modified":  # now, so that a site that has moved is not held in memory whole
            bound(change)

    def finish(self) -> list[SiteWideEdit]:
        self._echoes.mark()
        if self._site.compare_items:
            self._items.tell(self._site.compare_items)
        modified = [change for change in self._changes if change.change == "modified"]
        shared = site_wide.gather(modified, self._site.pages)
        self._copies.mark()
        for change in self._changes:
            pinned = self._pinned.get(change.url)
            if pinned:
                change.edits = [replace(edit, why="") if edit in pinned else edit for edit in change.edits]
                change.links = [replace(link, why="") if link in pinned else link for link in change.links]
                change.site_wide_only = False
            if (unwritten := self._unwritten.get(change.url)) and all(edit.why for edit in change.edits):
                # The edits that might have shown them have turned out to be minor.
                change.edits = unwritten + change.edits
                change.edit_count += len(unwritten)
                change.site_wide_only = False
            change.site_wide_only &= change.url not in self._items.carriers
            conclude(change, matters=pinned is not None or change.url in self._items.carriers)
            # Rows that many pages gain alike are a site-wide edit, and no item of each.
            change.items = [] if change.why else change.items
            change.item_counts = Counter(str(item.change) for item in change.items)
        mattered = [*(part for c in modified for part in major_parts(c)), *self._site.mattered()] if shared else []
        return [self._with_rule(edit, instances, mattered) for edit, instances in shared]

    def _mark_volatile(self, change: Change, pair: Pair) -> None:
        volatile.mark_ages(change, pair)
        returns = False
        if self._site.past and not all(edit.why for edit in change.edits):
            past = PagePast(change, pair, self._site.past)
            past.mark(is_live=self._site.past.new.live)
            returns = past.returns()
        self._second_requests.mark(change, pair, returns)
        mark_links(change, pair, volatile.VOLATILE)

    def _with_rule(self, edit: SiteWideEdit, instances: list[Edit], mattered: list[Edit | LinkChange]) -> SiteWideEdit:
        rule = ignore_rules.rule_for(edit, instances, self._hrefs.get(edit.target or "", ""), mattered)
        return replace(edit, rule=rule, command=rule and f"webdelta edit {self._site.watch} {rule}")
