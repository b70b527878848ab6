"""The tools that an assistant can call. Each only reads, and its docstring is what the assistant is told."""

from collections.abc import Callable
from typing import Any

from webdelta.api.tracker import Tracker
from webdelta.assistant.paging import page_of
from webdelta.render.data.as_json import change_fields, fields_of, item_fields

Answer = dict[str, Any]

_IN_BRIEF = "id watch url title change reason significance importance excerpt taken_at review"


class Tools:
    """Dates are as people write them: `2024-01-15`, `last month`, `30 days`."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker

    @property
    def all(self) -> list[Callable[..., Answer]]:
        return [self.list_watches, self.inbox, self.read_change, self.find, self.items, self.trends, self.cypher]

    def list_watches(self, offset: int = 0, limit: int = 25) -> Answer:
        """The watched sites. `published` is how many snapshots one has, and `query` says which pages it follows."""
        wanted = ("name", "title", "group", "published", "last_success", "next_run", "paused", "trouble", "query")
        return page_of(({name: getattr(one, name) for name in wanted} for one in self._tracker.status()), offset, limit)

    def inbox(
        self,
        watch: str = "",
        show: str = "major",
        search: str = "",
        since: str = "",
        until: str = "",
        offset: int = 0,
        limit: int = 25,
    ) -> Answer:
        """Changes, newest first. `show` is major, minor, turned-down or all. `search` finds changed words."""
        watches = [self._tracker.watch(watch).name] if watch else None

        def entries(before: str = "") -> Any:
            period: dict[str, Any] = {"since": since or None, "until": until or None}
            while found := self._tracker.inbox(
                show, watches=watches, search=search, before=before, limit=100, **period
            ):
                for fields in (change_fields(entry.change) for entry in found):
                    yield {name: fields[name] for name in _IN_BRIEF.split() if name in fields}
                before = found[-1].place

        return page_of(entries(), offset, limit)

    def read_change(self, id: str, offset: int = 0, limit: int = 25) -> Answer:
        """One change, by its id from the inbox. The rows are its items, then its edits, then its changed links."""
        change = self._tracker.entry(id).change
        rows = [*({"item": item_fields(one)} for one in change.items), *({"edit": one} for one in change.edits)]
        fields = change_fields(change)
        about = {name: fields[name] for name in (*_IN_BRIEF.split(), "values", "cut") if name in fields}
        return page_of([*rows, *({"link": one} for one in change.links)], offset, limit, about)

    def find(self, phrase: str, watch: str = "", offset: int = 0, limit: int = 25) -> Answer:
        """From when until when each page held a phrase, with its sentence. `until` is null while it stands."""
        found = self._tracker.find(watch or None, phrase)
        return page_of(found.spans, offset, limit, {"pruned_snapshots": {w: len(n) for w, n in found.pruned.items()}})

    def items(
        self, watch: str, at: str = "", since: str = "", where: str = "", offset: int = 0, limit: int = 25
    ) -> Answer:
        """The jobs, products or rows that a watch's pages list `at` a date, or those that changed `since` one.

        `where` is like: title CONTAINS "kettle" AND price < 30
        """
        found = self._tracker.items(watch, at or None, since=since or None, where=where)
        return page_of(map(item_fields, found), offset, limit)

    def trends(
        self,
        watch: str,
        value: str = "",
        terms: bool = False,
        since: str = "",
        until: str = "",
        offset: int = 0,
        limit: int = 25,
    ) -> Answer:
        """How much changed in each snapshot; or how a `value` such as price moved; or the `terms` gained and lost."""
        period: dict[str, Any] = {"since": since or None, "until": until or None}
        if terms:
            return page_of(self._tracker.terms(watch, **period).terms, offset, limit)
        found = self._tracker.trends(watch, value=value or None, **period)
        if value:
            return page_of(found.values(), offset, limit)
        counts = ("number", "taken_at", "pages", "added", "removed", "modified", "major")
        rows = ({name: fields_of(one)[name] for name in counts} for one in found.snapshots[watch])
        return page_of(rows, offset, limit, {"rates": found.rates, "values": found.known, "busiest": found.pages})

    def cypher(self, statement: str, offset: int = 0, limit: int = 25) -> Answer:
        """Run Cypher that only reads. Order the rows, so that paging is steady. Every node has the property `watch`.

        (:Watch {name})-[:HAS_SNAPSHOT]->(:Snapshot {number, taken_at})-[:FOUND]->(:Change {id, url, change})
        (:Page {url})-[:HAS_VERSION]->(:Document {title, since_date, until_date})
        (:Page)-[:LINKS_TO {label, region, fragments, since_date, until_date, first_linked}]->(:Page)
        (:Page)-[:LISTS]->(:Item {title, url, price, since, until})
        What is current has no `until`. `since` and `until` are snapshot numbers.
        """
        return page_of(self._tracker.cypher(statement).rows, offset, limit)
