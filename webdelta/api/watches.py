"""The part of the API that makes, changes and removes watches."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cypher.editing import with_value
from cypher.model import Query
from cypher.parser import parse
from cypher.patterns import pattern_warnings
from cypher.site_editing import edited, following, moved
from graphstore import cleanup, editing, watches
from graphstore.errors import BusyError, NotFoundError
from graphstore.lease import Lease
from graphstore.records import WatchInfo
from webdelta.api.checks import check_running
from webdelta.api.connection import Connection
from webdelta.history.explaining import explain
from webdelta.render.pictures.explanation import Explanation
from webdelta.snapshot.values import fill_values
from webdelta.watch import definitions
from webdelta.watch.guide import QueryGuide
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

if TYPE_CHECKING:
    from webdelta.snapshot.survey import Survey

log = logging.getLogger("webdelta")


class Watches(Connection):
    def add(self, name: str, target: str | Path | Query, replace: bool = False, **settings: object) -> WatchInfo:
        """Watch a URL, or a query given as text or as a file. `settings` are the flags of `webdelta add`."""
        watches.check_name(name)
        secrets = Secrets(self.server.home)
        query = target if isinstance(target, Query) else definitions.definition(target, settings, secrets)
        check_running(query, secrets)
        lost = []
        if replace:
            with suppress(NotFoundError):
                lost = definitions.dropped(parse(self.watch(name).query), query)
        with secrets.saving():
            watches.save(self._db, name, query, replace)
        _warn_of_patterns(query)
        if lost:
            log.warning(
                "Replacing the query dropped these settings: %s. `webdelta edit %s` changes some and keeps the rest.",
                ", ".join(lost),
                name,
            )
        if replace:
            self._fill_values(name, query)
        return watches.find(self._db, name)

    def edit(
        self,
        name: str,
        unset: str | Sequence[str] = (),
        *,
        url: str | None = None,
        values: Mapping[str, str | None] | None = None,
        query: Query | None = None,
        revision: int | None = None,
        **settings: object,
    ) -> WatchInfo:
        """Change only these settings. One that repeats is added to, unless it is in `unset` too.

        `values` sets or removes VALUE lines, by name. `query` takes the place of the whole text first.
        With `revision`, nothing is saved if the watch has been edited since.
        """
        secrets = Secrets(self.server.home)
        given = definitions.written_settings(settings, secrets)
        cleared = [definitions.known_setting(one) for one in ([unset] if isinstance(unset, str) else unset or ())]
        if not (given or cleared or url or values or query):
            raise WebdeltaError(f"Name a setting to change, as in `webdelta edit {name} --every daily`.")

        def change(text: str) -> Query:
            changed = following(parse(text), query) if query else parse(text)
            changed = edited(moved(changed, url) if url else changed, given, cleared)
            for value, reading in (values or {}).items():
                changed = parse(with_value(changed.text, value, reading))
            check_running(changed, secrets)
            return changed

        with secrets.saving():
            saved = editing.revise(self._db, name, change, revision)
        _warn_of_patterns(saved)
        self._fill_values(name, saved)
        return watches.find(self._db, name)

    def survey(self, url: str, **settings: object) -> "Survey":
        """Read one page, and say which of its links a watch would follow. Nothing is stored."""
        from webdelta.snapshot.survey import survey  # reading needs no HTTP client

        secrets = Secrets(self.server.home)
        written = definitions.written_settings(settings | {"depth": 1, "whole_site": True}, secrets)
        return survey(definitions.site_definition([url], written, secrets), secrets)

    def explain(self, target: str | Path) -> Explanation:
        """Explain a watch, or a query as `add` takes it. A query needs no database."""
        if isinstance(target, str) and watches.is_name(target) and not Path(target).is_file():
            return explain(parse(watches.find(self._db, target).query), target)
        return explain(definitions.definition(target, {}, Secrets(self.server.home)), None)

    def watches(self) -> list[WatchInfo]:
        return watches.all_watches(self._db)

    def remove(self, name: str) -> None:
        """Delete a watch and its history."""
        with Lease(self._db, name).held() as lease:
            texts = watches.revision_texts(self._db, name)
            cleanup.remove(lease)
        Secrets(self.server.home).forget(texts, "\n".join(watch.query for watch in self.watches()))

    def _fill_values(self, name: str, query: Query) -> None:
        if query.values:
            # While a snapshot is being taken, this is left to the next one.
            with suppress(BusyError), Lease(self._db, name).held() as lease:
                cleanup.recover(lease)
                fill_values(lease, QueryGuide(query))


def _warn_of_patterns(query: Query) -> None:
    matched = [predicate.values[0] for predicate in query.predicates if predicate.operator == "MATCHES"]
    for warning in pattern_warnings([*matched, *query.settings.ignore_text, *query.settings.select_text]):
        log.warning("%s", warning)
