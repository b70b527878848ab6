"""Change queries. Cypher selects by time, kind, reason, significance, variable and value; text is tested here."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from cypher.filters import ANY_PAGE, parse_where
from cypher.predicates import Predicate
from cypher.validators import IDENTITIES, PARTS
from graphstore import watches
from graphstore.batches import batches
from graphstore.changes import History, moved
from graphstore.database import Database
from graphstore.records import Change
from graphstore.tables import StoredTable
from webdelta.changes import build, filters
from webdelta.changes.filters import spelled
from webdelta.diff.conditions import Seen, Texts, chosen, needs_body, satisfying
from webdelta.diff.contents import open_contents
from webdelta.history.item_filter import passing_items
from webdelta.records import by_importance
from webdelta.text import as_seen
from webdelta.watch.dates import When, span
from webdelta.watch.policy import QueryPolicy
from webdelta_errors import WebdeltaError

KINDS = ("added", "removed", "modified", "moved")
REASONS = ("new", "matched", "gone", "unmatched", "rerouted", "content", "links", *PARTS, "visual", *IDENTITIES[1:])
SIGNIFICANCES = ("major", "minor", "news")  # the last are the major changes, and one page of each major site-wide edit
ORDERS = ("time", "importance")


log = logging.getLogger("webdelta")


def period(db: Database, watch: str, since: When | None, until: When | None) -> History:
    start, end = span(since, until)
    taken = watches.snapshots(db, watch)
    return History(
        db, watch, [s for s in taken if (seen := as_seen(s.taken_at)) >= (start or seen) and seen <= (end or seen)]
    )


class Changes(Iterator[Change]):
    """`pruned` are the snapshots that the filter could not search, as far as that is known by now."""

    def __init__(self, found: Iterable[Change], pruned: set[int]) -> None:
        self._found = iter(found)
        self.pruned = pruned

    def __next__(self) -> Change:
        return next(self._found)

    def sorted_by(self, order: str) -> "Changes":
        if chosen("order", order, ORDERS) == ["importance"]:
            return Changes(by_importance(reversed(list(self))), self.pruned)
        return self


class ChangeQuery:
    """A filter of a watch's changes."""

    def __init__(
        self,
        policy: QueryPolicy,
        kinds: Texts = None,
        reasons: Texts = None,
        variables: Texts = None,
        where: str = "",
        significances: Texts = None,
    ) -> None:
        query = policy.query
        self._policy = policy
        self._kinds = chosen("kind of change", kinds, KINDS)
        self._reasons = chosen("reason", reasons, REASONS)
        self._significances = chosen("significance", significances, SIGNIFICANCES)
        self._where = parse_where(where, query.variables, (*query.values, *query.offered))
        self._tests: dict[str, list[Predicate]] = defaultdict(list)
        for predicate in self._where.pages:
            self._tests[predicate.variable].append(predicate)
        self._any = [] if ANY_PAGE in query.variables else self._tests.pop(ANY_PAGE, [])
        asked = chosen("variable", variables, query.variables)
        edited = sorted({token.value for token in self._where.subjects} & set(query.variables))
        if asked and edited and edited[0] not in asked:
            raise WebdeltaError(f"The filter is about changes to {edited[0]}, which is not among {', '.join(asked)}.")
        self._subjects = edited or asked or list(self._tests)

    def run(self, history: History) -> Changes:
        where, names = self._where, history.value_names(self._policy.query)
        choices = {"kinds": self._kinds, "reasons": self._reasons, "significances": self._significances}
        found = history.changes(names, where.movements, variables=self._subjects, **choices)
        if where.values or where.movements or where.items or where.item_movements:
            found = (narrowed for change in found if (narrowed := self._by_values(history.db, change)))
        found = (change for change in found if filters.weights_hold(change, where.weights))
        unsearched: set[int] = set()
        alone = len({*self._tests, *self._subjects}) <= 1 or not self._tests
        if any(map(needs_body, where.pages)) or not alone:
            unsearched = {snapshot.number for snapshot in history.snapshots if snapshot.pruned}
            found = (change for change in found if change.snapshot not in unsearched)
        if unsearched:
            log.warning("This filter reads stored pages, so it leaves out %d pruned snapshot(s).", len(unsearched))
        return Changes(self._tested(history, found, unsearched) if where.pages or where.edits else found, unsearched)

    def _by_values(self, db: Database, change: Change) -> Change | None:
        """A test of a value may hold of the page or of an item. The change keeps only the items that pass."""
        where = self._where
        predicates, movements = where.items, where.item_movements
        if not (self._values_hold(change) and (not change.items or self._values_moved(db, change))):
            predicates, movements = predicates + where.values, movements + where.movements
        elif not (predicates or movements):
            return change
        items = passing_items(db, change.items, predicates, movements)
        counts = Counter(str(item.change) for item in items)
        return replace(change, items=items, item_counts=counts, besides="") if items else None

    def _values_moved(self, db: Database, change: Change) -> bool:
        """Cypher has let a change with items pass untested."""
        values = [{"last": value["old"]} | value for value in change.values]
        return not self._where.movements or moved(db, self._where.movements, [values])[0]

    def _values_hold(self, change: Change) -> bool:
        values = {value["name"]: value["old" if change.change == "removed" else "new"] for value in change.values}
        return all(p.holds(spelled(values.get(p.attribute))) for p in self._where.values)

    def _tested(self, history: History, changes: Iterable[Change], unsearched: set[int]) -> Iterator[Change]:
        for number, group in groupby(changes, lambda change: change.snapshot):
            old, new = (StoredTable(history.db, history.watch, n) for n in (number - 1, number))
            for batch in batches(group, 500):
                passing = self._passing(history, old, [change for change in batch if change.change == "removed"])
                passing |= self._passing(history, new, [change for change in batch if change.change != "removed"])
                batch = [change for change in batch if change.url in passing]
                whole = self._whole((old, new), batch) if self._where.edits else {}
                for change in batch:
                    if filters.edits_hold(whole.get(change.url, change), self._where.edits):
                        yield change
                    elif whole.get(change.url, change).failure:
                        yield change  # it may be what is looked for
                    elif change.cut and change.url not in whole and number not in unsearched:
                        log.warning(
                            "Snapshot %d was pruned, and what is left of its edits was not all there is.", number
                        )
                        unsearched.add(number)

    def _whole(self, sides: tuple[StoredTable, StoredTable], changes: list[Change]) -> dict[str, Change]:
        """With every edit, for those whose record was cut and whose bodies remain."""
        found = {}
        if cut := [replace(change) for change in changes if change.cut and not change.failure]:
            with open_contents(sides, self._policy) as contents:
                for change, pair in contents.pairs(cut):
                    build.fill(change, pair, pair.outer_edits() + pair.word_diff.edits(), [])
                    found[change.url] = change
                for change in cut:
                    if cause := contents.failure(change):
                        found[change.url] = replace(change, failure=cause)
        return found

    def _passing(self, history: History, side: StoredTable, changes: list[Change]) -> set[str]:
        """Predicates on other variables must hold in some tuple that binds the changed page."""
        pages = [Seen(change.url, change.title, change.url) for change in changes]
        left = satisfying(side, self._policy, self._any, pages)
        if not self._tests:
            return left
        passing: set[str] = set()
        for subject in self._subjects:
            bound = [page for page, c in zip(pages, changes, strict=True) if c.url in left and subject in c.variables]
            urls = satisfying(side, self._policy, self._tests.get(subject, []), bound)
            others = [name for name in self._tests if name != subject]
            if urls and others:
                tuples = [t for t in history.partners(side.number, sorted(urls)) if t.get(subject) in urls]
                for name in others:
                    titles = side.titles({t[name] for t in tuples if name in t})
                    fit = satisfying(side, self._policy, self._tests[name], (Seen(u, t, u) for u, t in titles.items()))
                    tuples = [t for t in tuples if t.get(name) in fit]
                urls = {t[subject] for t in tuples}
            passing |= urls
        return passing
