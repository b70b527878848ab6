"""The part of the API that makes, changes and removes watches."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace as replaced
from pathlib import Path
from typing import TYPE_CHECKING

from cypher.model import Query
from cypher.parser import parse
from cypher.regex import pattern_warnings
from cypher.rewrite import edited, following, moved, with_value
from graphstore import cleanup, notices, watches
from graphstore.errors import BusyError, NotFoundError
from graphstore.lease import Lease
from graphstore.records import WatchInfo
from webdelta.api.checks import check_running
from webdelta.api.connection import Connection
from webdelta.history.explain import explain
from webdelta.render.pictures.explanation import Explanation
from webdelta.snapshot.changes import fill_values
from webdelta.storage.data_folder import forget_secrets
from webdelta.watch import definition
from webdelta.watch.address_keys import check_not_named, with_secret_keys
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import utc_now
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

if TYPE_CHECKING:
    from webdelta.snapshot.survey import Survey

log = logging.getLogger("webdelta")


class Watches(Connection):
    # False where the callers are other people than the owner of the data folder, who may not name its secrets.
    _trusted = True

    def serve_strangers(self) -> None:
        """From now on, refuse an address that would send a variable or a stored secret somewhere new."""
        self._trusted = False

    def add(self, name: str, target: str | Path | Query, replace: bool = False, **settings: object) -> WatchInfo:
        """Watch a URL, or a query given as text or as a file. `settings` are the flags of `webdelta add`."""
        watches.check_name(name)
        secrets = Secrets(self.server.home)
        query = target if isinstance(target, Query) else definition.definition(target, settings, secrets)
        query, old = with_secret_keys(query, secrets), None
        if replace:
            with suppress(NotFoundError):
                old = parse(self.watch(name).query)
        self._check(old, query, secrets)
        lost = definition.dropped(old, query) if old else []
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
            self._follow_edit(name, query)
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
        given = definition.written_settings(settings, secrets)
        cleared = [definition.known_setting(one) for one in ([unset] if isinstance(unset, str) else unset or ())]
        if not (given or cleared or url or values or query):
            raise WebdeltaError(f"Name a setting to change, as in `webdelta edit {name} --every daily`.")

        has_addresses = url or query or "login" in given

        def change(text: str) -> Query:
            changed = following(parse(text), query) if query else parse(text)
            changed = edited(moved(changed, url) if url else changed, given, cleared)
            for value, reading in (values or {}).items():
                changed = parse(with_value(changed.text, value, reading))
            if has_addresses:
                changed = with_secret_keys(changed, secrets)
            self._check(parse(text), changed, secrets)
            return changed

        if has_addresses:
            # A first go finds their keys, so that those are on disk before the query that names them.
            change(self.watch(name).query)
        with secrets.saving():
            saved = watches.revise(self._db, name, change, revision)
        _warn_of_patterns(saved)
        self._follow_edit(name, saved)
        return watches.find(self._db, name)

    def survey(self, url: str, **settings: object) -> "Survey":
        """Read one page, and say which of its links a watch would follow. Nothing is stored."""
        from webdelta.snapshot.survey import survey  # reading needs no HTTP client

        secrets = Secrets(self.server.home)
        written = definition.written_settings(settings | {"depth": 1, "whole_site": True}, secrets)
        query = definition.site_definition([url], written, secrets, self._trusted)
        found = survey(query, secrets)
        # The address may be offered for a watch, and the reference to its key was not saved.
        return replaced(found, url=secrets.as_typed(found.url))

    def explain(self, target: str | Path) -> Explanation:
        """Explain a watch, or a query as `add` takes it. A query needs no database."""
        if isinstance(target, str) and watches.is_name(target) and not Path(target).is_file():
            return explain(parse(watches.find(self._db, target).query), target)
        return explain(definition.definition(target, {}, Secrets(self.server.home)), None)

    def watches(self) -> list[WatchInfo]:
        return watches.all_watches(self._db)

    def remove(self, name: str) -> None:
        """Delete a watch and its history. A scheduled crawl of it ends."""
        with Lease(self._db, name).held(stop_crawl=True) as lease:
            texts = watches.queries_with_secrets(self._db, name)
            cleanup.remove(lease)
        forget_secrets(self._db, self.server.home, texts)

    def _check(self, old: Query | None, new: Query, secrets: Secrets) -> None:
        if not self._trusted:
            check_not_named(old, new, secrets)
        check_running(new, secrets)

    def _follow_edit(self, name: str, query: Query) -> None:
        notices.wake(self._db, name, query.settings.notify, utc_now())
        earlier = [text for text in watches.queries_with_secrets(self._db, name) if text != query.text]
        forget_secrets(self._db, self.server.home, earlier, query.text)
        self._fill_values(name, query)

    def _fill_values(self, name: str, query: Query) -> None:
        if query.values:
            # While a snapshot is being taken, this is left to the next one.
            with suppress(BusyError), Lease(self._db, name).held() as lease:
                cleanup.recover(lease)
                fill_values(lease, QueryPolicy(query))


def _warn_of_patterns(query: Query) -> None:
    matched = [predicate.values[0] for predicate in query.predicates if predicate.operator == "MATCHES"]
    for warning in pattern_warnings([*matched, *query.settings.ignore_text, *query.settings.select_text]):
        log.warning("%s", warning)
