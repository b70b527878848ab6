"""How often pages change, which change most, and how their values move."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

from crawler.items.records import PRICE
from cypher.model import Query
from graphstore.changes import History
from graphstore.records import Series, Snapshot
from webdelta.diff.conditions import Texts, chosen
from webdelta.history.series import series_of
from webdelta.render.html.trends_page import trends_file
from webdelta.render.pictures.chart import trend_chart

TOP = 10


class Trends:
    """Of one watch or several. Each part is worked out when it is first asked for."""

    def __init__(self, watches: Sequence[tuple[History, Query]], value: Texts, page: Texts) -> None:
        self._watches = watches
        known = dict.fromkeys(name for history, query in watches for name in history.value_names(query))
        if PRICE not in known and any(history.has_item_prices() for history, _ in watches):
            known[PRICE] = None
        self.known = list(known)
        self.asked = chosen("value", value, known)
        self.names = self.asked or self.known
        self._pages = [page] if isinstance(page, str) else list(page or [])
        self.snapshots: dict[str, Sequence[Snapshot]] = {history.watch: history.snapshots for history, _ in watches}

    @cached_property
    def rates(self) -> list[dict[str, Any]]:
        return [_rate(watch, snapshots) for watch, snapshots in self.snapshots.items()]

    @property
    def pages(self) -> list[dict[str, Any]]:
        return self._volatile[0]

    @property
    def folders(self) -> list[dict[str, Any]]:
        return self._volatile[1]

    def series(self) -> Iterator[Series]:
        for name in self.names:
            for history, query in self._watches:
                yield from series_of(history, name, self._pages, of_pages=name in history.value_names(query))

    def values(self) -> Iterator[dict[str, Any]]:
        """One for each page and snapshot."""
        dates = {watch: {s.number: s.taken_at for s in snapshots} for watch, snapshots in self.snapshots.items()}
        for one in self.series():
            page = {"name": one.name, "url": one.url, "watch": one.watch, "title": one.title}
            for since, until, value, reason in one.spans:
                for n in range(since, until):
                    yield {**page, "snapshot": n, "taken_at": dates[one.watch][n], "value": value, "reason": reason}

    def log(self) -> Iterator[dict[str, Any]]:
        return ({"watch": watch, **asdict(s)} for watch, snapshots in self.snapshots.items() for s in snapshots)

    def svg(self) -> str:
        """A chart of the value that was asked for, or else of the changes in each snapshot."""
        return trend_chart(self)

    def report(self) -> str:
        """One HTML file, with the chart and the tables."""
        return trends_file(self)

    def _repr_html_(self) -> str:
        return self.svg()

    @cached_property
    def _volatile(self) -> list[list[dict[str, Any]]]:
        found = [(history.watch, history.volatile(TOP)) for history, _ in self._watches]
        merged = ([{"watch": watch, **row} for watch, both in found for row in both[side]] for side in (0, 1))
        return [sorted(rows, key=lambda row: -row["changes"])[:TOP] for rows in merged]


def _rate(watch: str, snapshots: Sequence[Snapshot]) -> dict[str, Any]:
    """The changes of the first snapshot happened before the period, so the rates leave them out."""
    counts = [s.added + s.removed + s.modified for s in snapshots]
    days = (snapshots[-1].taken_at - snapshots[0].taken_at).total_seconds() / 86400 if snapshots else 0
    pages = sum(s.pages + s.removed for s in snapshots[1:])
    return {
        "watch": watch,
        "snapshots": len(snapshots),
        "changes": sum(counts),
        "per_day": round(sum(counts[1:]) / days, 3) if days else None,
        "percent_per_snapshot": round(100 * sum(counts[1:]) / pages, 2) if pages else None,
    }
