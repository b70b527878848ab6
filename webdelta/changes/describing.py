"""Work out a delta's changes: each page's edits, what they share, and which of them matter."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from graphstore.records import Change, Edit, LinkChange, SiteWideEdit
from webdelta.changes import rules, settling, site_wide, volatile
from webdelta.changes.content import Content, Pair, Retargets
from webdelta.changes.echoes import Echoes
from webdelta.changes.volatile import Spot
from webdelta.changes.weighing import weighed

# Pages are asked for again until so many have shown nothing volatile. An edit of a number gets more tries.
TRIES = 3
TRIES_FOR_NUMBERS = 8
MOST_ASKED = 25


@dataclass
class Site:
    """What is known of a site besides the two versions of a page."""

    watch: str
    pages: set[str]  # of the new table
    redirects: Mapping[str, str]
    retargets: Retargets = field(default_factory=dict)
    repeated: frozenset[str] = frozenset()  # lines that stand on many pages
    spots: list[Spot] = field(default_factory=list)  # grows with what is found
    mattered: Callable[[], Iterable[Edit | LinkChange]] = tuple  # in earlier snapshots
    ask_again: Callable[[Change], Content | None] | None = None


class Describer:
    """Give it every change with `add`, then call `finish`."""

    def __init__(self, changes: Sequence[Change], site: Site) -> None:
        self._changes = changes
        self._site = site
        self._echoes = Echoes(changes, site.pages, site.redirects)
        self._pinned: dict[str, set[Edit | LinkChange]] = {}  # by page: what matters, whatever else speaks against it
        self._told = {change.url for change in changes if change.change != "modified"}
        self._hrefs: dict[str, str] = {}
        self._asked = self._in_vain = 0

    def add(self, change: Change, pair: Pair) -> None:
        edits, links, pinned = weighed(pair, self._site.repeated)
        settling.fill(change, pair, edits, links)
        if change.change == "modified":
            self._find_volatile(change, pair)
            if pinned or pair.old.values != pair.new.values:
                self._pinned[change.url] = pinned
            for link in links:
                if link.why and link.target not in self._hrefs and link.target not in self._told:
                    self._hrefs[link.target] = rules.as_written(link.target, pair.new.hrefs | pair.old.hrefs)
        self._echoes.note(change, pair)
        if change.change != "modified":  # now, so that a site that has moved is not held in memory whole
            settling.bound(change)

    def finish(self) -> list[SiteWideEdit]:
        self._echoes.mark()
        modified = [change for change in self._changes if change.change == "modified"]
        shared = site_wide.gather(modified, len(self._site.pages))
        for change in self._changes:
            pinned = self._pinned.get(change.url)
            if pinned:
                change.edits = [replace(edit, why="") if edit in pinned else edit for edit in change.edits]
                change.links = [replace(link, why="") if link in pinned else link for link in change.links]
                change.site_wide_only = False
            settling.conclude(change, matters=pinned is not None)
        mattered = (
            [*(part for c in modified for part in settling.major_parts(c)), *self._site.mattered()] if shared else []
        )
        return [self._with_rule(edit, instances, mattered) for edit, instances in shared]

    def _with_rule(self, edit: SiteWideEdit, instances: list[Edit], mattered: list[Edit | LinkChange]) -> SiteWideEdit:
        rule = rules.rule_for(edit, instances, self._hrefs.get(edit.target or "", ""), mattered)
        return replace(edit, rule=rule, command=rule and f"webdelta edit {self._site.watch} {rule}")

    def _find_volatile(self, change: Change, pair: Pair) -> None:
        site = self._site
        volatile.mark(change, pair, site.spots)
        left = [edit for edit in change.edits if not edit.why]
        numbers = any(site_wide.same_but_for_digits(edit.deleted, edit.inserted) for edit in left)
        sparing = self._asked < MOST_ASKED and self._in_vain < (TRIES_FOR_NUMBERS if numbers else TRIES)
        if not (left and site.ask_again and sparing):
            return
        again = site.ask_again(change)
        found = volatile.spots_between(pair.old, pair.new, again) if again else []
        self._asked += 1
        self._in_vain += set(found) <= set(site.spots)
        site.spots = volatile.remembered(site.spots, found)
        volatile.mark(change, pair, found)
