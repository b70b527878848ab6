"""Bring in many watches from a file, and write them out."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import ndiff
from functools import cache, partial
from pathlib import Path

from cypher.errors import QueryError, SettingError
from cypher.filters import parse_where
from cypher.keys import masked
from cypher.model import Query
from cypher.parser import parse
from cypher.values import OFFERED
from graphstore import scheduler, watches
from graphstore.database import Database
from graphstore.records import label_stem
from graphstore.watches import Saved
from webdelta.api.connection import Connection
from webdelta.api.validation import validate
from webdelta.api.watches import follow_edit, remove
from webdelta.records import PlanStep
from webdelta.watch import definition
from webdelta.watch.address_keys import with_secret_keys
from webdelta.watch.definition import free_name, in_effect
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError, combine, diagnostic

log = logging.getLogger("webdelta")


def import_file(connection: Connection, path: str | Path, dry_run: bool, settings: dict[str, object]) -> list[PlanStep]:
    from webdelta.importers.convert import carried
    from webdelta.importers.detect import read

    secrets = Secrets(connection.home)
    given = definition.written_settings(settings, secrets)
    validate(definition.site_definition(["example.com"], dict(given), secrets), secrets)
    with _errors_of_file(path) as file:
        listed = read(file)
    existing = watches.origins(connection.db)
    by_origin = {origin: name for name, (origin, _) in existing.items()}
    by_query = {_lines(query): name for name, (_, query) in existing.items()}
    stems, check = set(map(label_stem, existing)), cache(partial(_check, secrets))
    steps, new = [], []
    for done, found in enumerate(listed):
        connection.progress("Reading watches", done, len(listed))
        origin, url = hashlib.sha256(found.origin.encode(errors="replace")).hexdigest()[:24], _display_url(found.url)
        if found.refusal and origin in by_origin:
            log.warning("The watch %s was imported before, but %s.", by_origin[origin], found.refusal)
        try:
            query = None if origin in by_origin else carried(found, given, secrets, check)
        except WebdeltaError as error:
            steps.append(PlanStep("refused", "", url, [diagnostic(error)]))
            continue
        if query is None or _lines(query.text) in by_query:
            steps.append(PlanStep("same", by_query[_lines(query.text)] if query else by_origin[origin], url))
            continue
        name = by_origin[origin] = free_name(query.settings.title, url, stems)
        stems.add(label_stem(name))
        new.append(Saved(name, query, 0, found.paused, origin))
        steps.append(PlanStep("add", name, url, found.lost))
    if paused := [one.name for one in new if one.paused]:
        log.warning("%s of the new watches, such as %s, start paused.", f"{len(paused):,}", paused[0])
    if not dry_run:
        _save(connection.db, new, secrets)
    return steps


def apply(connection: Connection, path: str | Path, dry_run: bool, prune: bool) -> list[PlanStep]:
    from webdelta.importers import detect, watch_file

    secrets, existing = Secrets(connection.home), {one.name: one for one in scheduler.states(connection.db)}
    stems = {label_stem(name): name for name in existing}

    def check(name: str, query: Query) -> None:
        watches.check_name(name)
        if (twin := stems.get(label_stem(name), name)) != name:
            raise WebdeltaError(f"{name} would have the same Neo4j labels as {twin}. Pick another name.")
        if name not in existing or existing[name].query != query.text:
            validate(query, secrets)

    with _errors_of_file(path) as file:
        entries = watch_file.entries(detect.read_text(file), secrets, check)
    steps, saved = [], []
    for entry in entries:
        old, url = existing.pop(entry.name, None), _display_url(entry.query.addresses[0])
        if old and any(watch_file.is_same(one, entry.query) for one in (parse(old.query), in_effect(old))):
            query = parse(old.query)
        else:
            query = with_secret_keys(entry.query, secrets)
        notes = _differences(old.query, query.text) if old else []
        if bool(old and old.paused) != entry.paused:
            notes.append("+ paused" if entry.paused else "- paused")
        steps.append(PlanStep("add" if not old else "edit" if notes else "same", entry.name, url, notes))
        if steps[-1].action != "same":
            saved.append(Saved(entry.name, query, old.revision if old else 0, entry.paused))
    steps += [PlanStep("remove" if prune else "unlisted", name) for name in existing]
    if not dry_run:
        _save(connection.db, saved, secrets)
        for one in (one for one in saved if one.revision):
            follow_edit(connection, one.name, one.query)
        for name in existing if prune else ():
            remove(connection, name)
    return steps


def as_yaml(connection: Connection) -> str:
    from webdelta.importers.watch_file import Entry, written

    entries = [Entry(one.name, in_effect(one), one.paused) for one in scheduler.states(connection.db)]
    return written(entries, Secrets(connection.home))


def _save(db: Database, saved: list[Saved], secrets: Secrets) -> None:
    with secrets.saving("\n".join(one.query.text for one in saved)):
        watches.save_all(db, saved)


@contextmanager
def _errors_of_file(path: str | Path) -> Iterator[Path]:
    file = Path(path).expanduser()
    try:
        yield file
    except OSError as error:
        raise WebdeltaError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except WebdeltaError as error:
        raise WebdeltaError(combine(f"{file.name}:", error, "Nothing was changed.")) from None


def _check(secrets: Secrets, name: str, value: str) -> None:
    if name == "notify":
        from webdelta.notices import destinations  # Apprise is slow to import

        if destinations.names_a_file(value):
            raise SettingError("notify: a destination that names a file")
        destinations.check(secrets.name_text(value), secrets)
    elif name == "notify_where":
        try:
            parse_where(value, ["a", "p"], OFFERED)
        except QueryError as error:
            raise SettingError(f"notify_where: {error.problem}") from None


def _display_url(url: str) -> str:
    """The URL without a password or a key."""
    scheme, mark, rest = masked(url.strip()).partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}{mark}{host.rpartition('@')[2]}{slash}{path}"[:2000]


def _lines(query: str) -> frozenset[str]:
    return frozenset(query.splitlines())


def _differences(old: str, new: str) -> list[str]:
    before, after = old.splitlines(), new.splitlines()
    changed = [line for line in ndiff(before, after) if line[0] in "+-"] if old != new else []
    return [line for line in changed if line[2:] not in (after if line[0] == "-" else before)] or changed
