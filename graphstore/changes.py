"""Change nodes: a change as the properties of its node, and the questions that are asked of them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, replace
from datetime import datetime
from typing import Any

from cypher.filters import Movement
from cypher.model import Query
from cypher.statements import statement
from graphstore.database import Database, from_microseconds, unbundled
from graphstore.inbox_fields import filed
from graphstore.lease import Lease
from graphstore.records import Change, Edit, Item, LinkChange, Review, Series, SiteWideEdit, Snapshot, Span
from graphstore.schema import key, naming

_PLAIN = ("url", "title", "change", "reason", "variables", "moved_from", "moved_to")
_DESCRIBED = ("id", "route", "significance", "why", "importance", "signals", "excerpt", "echoed_in")
_OF_ITEM = ["key", "title", "url", "fields", "listed_on", "change", "old_fields", "old_title", "old_url", "last_state"]
_COUNTS = ("added", "removed", "modified", "baseline", "broken", "major", "minor", "major_site_wide")
_DETAIL = (
    "edit_count",
    "link_count",
    "changed_words",
    "all_words",
    "site_wide",
    "site_wide_only",
    "item_counts",
    "besides",
)
FIRST_ITEMS = 100  # the others are kept apart, so that the inbox need not read them


def properties(change: Change) -> dict[str, object]:
    detail = {name: value for name in _DETAIL if (value := getattr(change, name))} | {"cut": change.cut}
    detail["edits"] = [(edit.headings, edit.before, edit.after, edit.why, edit.weight) for edit in change.edits]
    detail["links"] = [(link.target, link.change, link.old_label, link.new_label, link.why) for link in change.links]
    return {name: getattr(change, name) for name in (*_PLAIN, *_DESCRIBED)} | {
        "failure": change.failure or None,
        "items": _packed(change.items[:FIRST_ITEMS]),
        "more_items": _packed(change.items[FIRST_ITEMS:]),
        "deleted": [edit.deleted for edit in change.edits],
        "inserted": [edit.inserted for edit in change.edits],
        "detail": json.dumps(detail, ensure_ascii=False, separators=(",", ":")),
    }


def record(watch: str, node: Mapping[str, Any], taken_at: datetime) -> Change:
    """Before its migration, a node has only the plain properties."""
    given = {name: node[name] for name in (*_PLAIN, *_DESCRIBED, "failure") if name in node}
    detail = json.loads(node.get("detail", '{"edits":[],"links":[],"cut":true}'))
    texts = zip(detail.pop("edits"), node.get("deleted", ()), node.get("inserted", ()), strict=True)
    edits = [Edit(tuple(path), before, old, new, *rest) for (path, before, *rest), old, new in texts]
    links = [LinkChange(node["url"], *link) for link in detail.pop("links")]
    given["items"] = [Item(*row) for name in ("items", "more_items") for row in json.loads(node.get(name) or "[]")]
    given["review"] = node.get("review") and Review(**json.loads(node["review"]))
    given["fetched_at"] = node.get("fetched_at") and from_microseconds(node["fetched_at"] * 1000)
    return Change(
        **given, **detail, watch=watch, snapshot=node["snapshot"], taken_at=taken_at, edits=edits, links=links
    )


def _packed(items: Sequence[Item]) -> str | None:
    rows = [[getattr(item, name) for name in _OF_ITEM] for item in items]
    return json.dumps(rows, ensure_ascii=False, separators=(",", ":")) if rows else None


def site_wide_property(edits: Iterable[SiteWideEdit]) -> str:
    """Each change says which of them it has, so their pages are not kept twice."""
    return json.dumps([astuple(replace(edit, pages=[])) for edit in edits], ensure_ascii=False)


def site_wide(db: Database, watch: str, number: int, changes: Iterable[Change]) -> list[SiteWideEdit]:
    stored = db.read(statement("changes.site_wide"), watch=watch, n=number)[0][0]
    edits = [SiteWideEdit(*row) for row in json.loads(stored or "[]")]
    for change in changes:
        for place in change.site_wide:
            edits[place].pages.append(change.url)
    return edits


def latest_major(db: Database, watch: str, last: int, most: int) -> list[Change]:
    """Of the modified pages up to snapshot `last`, without their dates."""
    rows = db.read(statement("changes.latest_major"), watch=watch, last=last, most=most)
    return [record(watch, row[0], datetime.min) for row in rows]


def latest_of_pages(db: Database, watch: str, urls: list[str], last: int, most: int) -> dict[str, list[Change]]:
    """The changes of each page up to snapshot `last`, the newest first."""
    found: dict[str, list[Change]] = {url: [] for url in urls}
    rows = db.rows(statement("changes.latest_of_pages"), keys=[key(watch, url) for url in urls], last=last, most=most)
    for node, seconds in sorted(rows, key=lambda row: -row[0]["snapshot"]):
        found[node["url"]].append(record(watch, node, from_microseconds(seconds * 1_000_000)))
    return found


def rewrite(lease: Lease, snapshot: Snapshot, changes: Sequence[Change], shared: Sequence[SiteWideEdit]) -> None:
    """Add to the nodes of a published snapshot. Its own properties go last, and mark the work as done."""
    inbox = filed(changes, shared)
    rows = (
        {"url": c.url, "labels": [c.significance.title()], "change": properties(c) | inbox.get(c.url, {})}
        for c in changes
    )
    ids = dict(lease.db.rows(statement("changes.nodes"), watch=lease.watch, n=snapshot.number))
    lease.write_rows("snapshots.describe", (row | {"id": ids[row["url"]]} for row in rows))
    recount(lease, snapshot, shared)


def recount(lease: Lease, snapshot: Snapshot, shared: Sequence[SiteWideEdit]) -> None:
    described = {name: getattr(snapshot, name) for name in _COUNTS} | {"site_wide": site_wide_property(shared)}
    lease.write(lambda run: run(statement("snapshots.described"), n=snapshot.number, properties=described))


def undescribed(db: Database, watch: str) -> list[int]:
    """The published snapshots whose changes are as storage format 1 kept them."""
    return [row[0] for row in db.read(statement("changes.undescribed"), **naming(watch))]


def moved(db: Database, movements: Sequence[Movement], rows: list[list[dict[str, Any]]]) -> list[bool]:
    """For each row of values, which have a `name`, a `last` and a `new`: whether they pass all of the movements."""
    return list(db.read(statement("changes.moved"), rows=rows, movements=list(map(asdict, movements)))[0][0])


class History:
    """An unbroken run of one watch's snapshots."""

    def __init__(self, db: Database, watch: str, snapshots: Sequence[Snapshot]) -> None:
        self.db = db
        self.watch = watch
        self.snapshots = snapshots
        self._dates: Mapping[int, datetime] = {snapshot.number: snapshot.taken_at for snapshot in snapshots}
        self._range = {"watch": watch, "first": min(self._dates, default=1), "last": max(self._dates, default=0)}

    def value_names(self, query: Query) -> list[str]:
        sells = any(snapshot.sells for snapshot in self.snapshots)
        return [value.name for value in (*query.values, *(query.offered if sells else ()))]

    def changes(
        self, names: Sequence[str] = (), movements: Sequence[Movement] = (), **choices: list[str]
    ) -> Iterator[Change]:
        """`choices` are lists of `kinds`, `reasons`, `variables` and `significances`; an empty one lets all pass.

        Each change carries the values in `names`.
        """
        text = statement("changes.changes_with_values" if names or movements else "changes.changes")
        asked = {name: choices.get(name, []) for name in ("kinds", "reasons", "variables", "significances")}
        records = self.db.stream(text, 2, names=names, movements=list(map(asdict, movements)), **asked, **self._range)
        return self._changes(unbundled(records))

    def of_page(self, url: str) -> list[Change]:
        rows = self.db.rows(statement("changes.of_page"), key=key(self.watch, url), **self._range)
        return list(self._changes(rows))

    def partners(self, number: int, urls: list[str]) -> list[dict[str, str]]:
        """The bindings of the tuples that bind one of these pages."""
        rows = self.db.read(statement("changes.partners"), watch=self.watch, n=number, urls=urls)
        return [dict(zip(*row, strict=True)) for row in rows]

    def volatile(self, top: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The pages, and the folders, with the most changes."""
        (row,) = self.db.read(statement("changes.volatile"), top=top, **self._range)
        return row["pages"], row["folders"]

    def series(self, name: str) -> Iterator[Series]:
        for url, title, intervals in self.db.stream(statement("values.intervals"), name=name, **self._range):
            yield Series(self.watch, name, url, title, [self._within(*interval) for interval in intervals])

    def has_item_prices(self) -> bool:
        return bool(self.db.read(statement("items.are_priced"), **self._range))

    def item_prices(self) -> Iterator[Series]:
        """An item keeps its span while it moves between pages, or changes in other ways."""
        for url, title, intervals in self.db.stream(statement("items.prices"), **self._range):
            spans: list[Span] = []
            for since, until, price, _ in (self._within(*interval) for interval in intervals):
                if spans and spans[-1][1] >= since and spans[-1][2] == price:
                    spans[-1] = spans[-1][0], max(until, spans[-1][1]), price, None
                elif not spans or until > spans[-1][1]:
                    spans.append((max(since, spans[-1][1]) if spans else since, until, price, None))
            yield Series(self.watch, "price", url, title, spans)

    def _within(self, since: int, until: int | None, value: float | str | None, reason: str | None = None) -> Span:
        first, end = min(self._dates), max(self._dates) + 1
        return max(since, first), min(until or end, end), value, reason

    def _changes(self, rows: Iterable[Any]) -> Iterator[Change]:
        for node, values in rows:
            change = record(self.watch, node, self._dates[node["snapshot"]])
            for value in values:
                # Worth saying only across a snapshot in which the value was missing.
                if value["last"] == value["old"]:
                    del value["last"]
            change.values = values
            yield change
