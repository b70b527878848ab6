"""Make, change and remove watches."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from dataclasses import replace as replaced
from pathlib import Path
from typing import TYPE_CHECKING

from cypher.model import Query
from cypher.parser import parse
from cypher.regex import pattern_warnings
from cypher.rewrite import edited, following, moved, with_value
from graphstore import cleanup, notices, watches
from graphstore.database import Database
from graphstore.errors import BusyError, NotFoundError
from graphstore.lease import Lease
from graphstore.records import WatchInfo
from webdelta.api.connection import Connection
from webdelta.api.validation import validate
from webdelta.history.explain import explain as explain_query
from webdelta.render.pictures.explanation import Explanation
from webdelta.snapshot.values import fill_values
from webdelta.storage.unused_secrets import forget_secrets
from webdelta.watch import definition
from webdelta.watch.address_keys import check_not_named, with_secret_keys
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.schedule import utc_now
from webdelta.watch.secrets import Secrets
from webdelta_errors import Diagnostic, WebdeltaError
from webdelta_errors.remedies import RunCommand, SetSetting

if TYPE_CHECKING:
    from webdelta.snapshot.survey import Survey

_NO_REMEDIES = {"title", "group", "polling_frequency", "notify", "digest", "alert", "keep"}  # for a failing check

log = logging.getLogger("webdelta")


@dataclass(frozen=True)
class WatchEdit:
    """The changes to make to a watch, as `Tracker.edit` takes them."""

    settings: dict[str, object]
    unset: str | Sequence[str]
    url: str | None
    values: Mapping[str, str | None] | None
    query: Query | None
    revision: int | None


def add(
    connection: Connection,
    name: str,
    target: str | Path | Query,
    replace: bool,
    settings: dict[str, object],
    trusted: bool,
) -> WatchInfo:
    """Callers that are not `trusted` are not the owner of the data folder, and may not name its secrets."""
    watches.check_name(name)
    secrets = Secrets(connection.home)
    query = target if isinstance(target, Query) else definition.definition(target, settings, secrets)
    query, old = with_secret_keys(query, secrets), None
    if replace:
        with suppress(NotFoundError):
            old = parse(watches.find(connection.db, name).query)
    _validate(old, query, secrets, trusted)
    lost = definition.dropped(old, query) if old else []
    with secrets.saving():
        watches.save(connection.db, name, query, replace)
    _warn_of_patterns(query)
    if lost:
        cause = f"Replacing the query dropped these settings: {', '.join(lost)}."
        log.warning(Diagnostic(cause, RunCommand("change some and keep the rest", ("edit", name))))
    if replace:
        follow_edit(connection, name, query)
    return watches.find(connection.db, name)


def edit(connection: Connection, name: str, asked: WatchEdit, trusted: bool) -> WatchInfo:
    secrets = Secrets(connection.home)
    unset, url, values, query = asked.unset, asked.url, asked.values, asked.query
    given = definition.written_settings(asked.settings, secrets)
    cleared = [definition.known_setting(one) for one in ([unset] if isinstance(unset, str) else unset or ())]
    if not (given or cleared or url or values or query):
        raise WebdeltaError(
            "Name a setting to change.", SetSetting("check it daily, for example", "polling_frequency", "daily", name)
        )

    has_addresses = url or query or "login" in given

    def change(text: str) -> Query:
        changed = following(parse(text), query) if query else parse(text)
        changed = edited(moved(changed, url) if url else changed, given, cleared)
        for value, expression in (values or {}).items():
            changed = parse(with_value(changed.text, value, expression))
        if has_addresses:
            changed = with_secret_keys(changed, secrets)
        _validate(parse(text), changed, secrets, trusted)
        return changed

    if has_addresses:
        # A first go finds their keys, so that those are on disk before the query that names them.
        change(watches.find(connection.db, name).query)
    with secrets.saving():
        saved = watches.revise(connection.db, name, change, asked.revision)
    _warn_of_patterns(saved)
    follow_edit(connection, name, saved)
    if url or query or not {*given, *cleared} <= _NO_REMEDIES:
        watches.try_again(connection.db, name)
    return watches.find(connection.db, name)


def remove(connection: Connection, name: str) -> None:
    with Lease(connection.db, name).held(stop_crawl=True) as lease:
        texts = watches.queries_with_secrets(connection.db, name)
        cleanup.remove(lease)
    forget_secrets(connection.db, connection.home, texts)


def survey(connection: Connection, url: str, settings: dict[str, object], trusted: bool) -> "Survey":
    from webdelta.snapshot.survey import survey as survey_page  # reading needs no HTTP client

    secrets = Secrets(connection.home)
    written = definition.written_settings(settings | {"depth": 1, "whole_site": True}, secrets)
    query = definition.site_definition([url], written, secrets, trusted)
    found = survey_page(query, secrets)
    # The address may be offered for a watch, and the reference to its key was not saved.
    return replaced(found, url=secrets.as_typed(found.url))


def explain(connection: Connection, target: str | Path) -> Explanation:
    if isinstance(target, str) and watches.is_name(target) and not Path(target).is_file():
        return explain_query(parse(watches.find(connection.db, target).query), target)
    return explain_query(definition.definition(target, {}, Secrets(connection.home)), None)


def follow_edit(connection: Connection, name: str, query: Query) -> None:
    """Bring a watch's queued notices, secrets and values into line with its new query."""
    notices.wake(connection.db, name, query.settings.notify, utc_now())
    earlier = [text for text in watches.queries_with_secrets(connection.db, name) if text != query.text]
    forget_secrets(connection.db, connection.home, earlier, query.text)
    _fill_values(connection.db, name, query)


def _validate(old: Query | None, new: Query, secrets: Secrets, trusted: bool) -> None:
    if not trusted:
        check_not_named(old, new, secrets)
    validate(new, secrets)


def _fill_values(db: Database, name: str, query: Query) -> None:
    if query.values:
        # While a snapshot is being taken, this is left to the next one.
        with suppress(BusyError), Lease(db, name).held() as lease:
            cleanup.recover(lease)
            fill_values(lease, QueryPolicy(query))


def _warn_of_patterns(query: Query) -> None:
    matched = [predicate.values[0] for predicate in query.predicates if predicate.operator == "MATCHES"]
    for warning in pattern_warnings([*matched, *query.settings.ignore_text, *query.settings.select_text]):
        log.warning("%s", warning)
