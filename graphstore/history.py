"""Questions to the Change and Value nodes, which outlive pruning."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from cypher.filters import Movement
from cypher.model import Query
from cypher.statements import statement
from graphstore.changes import record
from graphstore.database import Database, unbundled
from graphstore.records import Change, Series, Snapshot
from graphstore.schema import key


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
        text = statement("history.changes_with_values" if names or movements else "history.changes")
        asked = {name: choices.get(name, []) for name in ("kinds", "reasons", "variables", "significances")}
        records = self.db.stream(text, 2, names=names, movements=list(map(asdict, movements)), **asked, **self._range)
        return self._changes(unbundled(records))

    def of_page(self, url: str) -> list[Change]:
        rows = self.db.rows(statement("history.of_page"), key=key(self.watch, url), **self._range)
        return list(self._changes(rows))

    def partners(self, number: int, urls: list[str]) -> list[dict[str, str]]:
        """The bindings of the tuples that bind one of these pages."""
        rows = self.db.read(statement("history.partners"), watch=self.watch, n=number, urls=urls)
        return [dict(zip(*row, strict=True)) for row in rows]

    def volatile(self, top: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The pages, and the folders, with the most changes."""
        (row,) = self.db.read(statement("history.volatile"), top=top, **self._range)
        return row["pages"], row["folders"]

    def series(self, name: str, pages: list[str]) -> Iterator[Series]:
        """Of the pages whose URL or title holds one of `pages`, or of all."""
        for url, title, intervals in self.db.stream(
            statement("values.intervals"), name=name, pages=pages, **self._range
        ):
            first, end = min(self._dates), max(self._dates) + 1
            spans = [(max(since, first), min(until or end, end), v, why) for since, until, v, why in intervals]
            yield Series(self.watch, name, url, title, spans)

    def _changes(self, rows: Iterable[Any]) -> Iterator[Change]:
        for node, values in rows:
            change = record(self.watch, node, self._dates[node["snapshot"]])
            for value in values:
                # Worth saying only across a snapshot in which the value was missing.
                if value["last"] == value["old"]:
                    del value["last"]
            change.values = values
            yield change
