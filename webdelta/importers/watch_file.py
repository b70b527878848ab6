"""The file that `list --format yaml` writes and `apply` reads."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import yaml

from cypher import validators
from cypher.errors import QueryError
from cypher.model import Query
from cypher.parser import parse
from cypher.rewrite import checked, site_settings, with_settings
from cypher.settings import ALIASES, DEFAULTS, SETTINGS, repeats
from cypher.shorthand import PATTERN_SETTINGS
from graphstore.records import label_stem
from webdelta.importers.convert import one_line
from webdelta.importers.plain_yaml import Fields, Items, LineError, Text, documents
from webdelta.watch import definition
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand

_OWN = ("url", "query", "paused")
_SPELT = {name: alias for alias, name in ALIASES.items()}


@dataclass(frozen=True)
class Entry:
    """One watch in the file."""

    name: str
    query: Query
    paused: bool


def written(entries: Sequence[Entry], secrets: Secrets) -> str:
    """The file's text. Shared settings are given once, and a watch that was not made from a URL as its query."""
    settings = [_settings(entry.query) for entry in entries]
    shared = (
        {name: value for name, value in settings[0].items() if all(one.get(name) == value for one in settings)}
        if len(entries) > 1
        else {}
    )
    watches = {}
    for entry, own in zip(entries, settings, strict=True):
        urls = entry.query.addresses
        fields: dict[str, object] = {"query": entry.query.text}
        if site_settings(entry.query) and _same_lines(_of_urls(urls, _listed(own), secrets), entry.query):
            fields = {"url": urls[0] if len(urls) == 1 else urls} | {n: v for n, v in own.items() if n not in shared}
        watches[entry.name] = fields | ({"paused": True} if entry.paused else {})
    whole = ({"defaults": shared} if shared else {}) | {"watches": watches}
    return yaml.dump(whole, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def entries(text: str, secrets: Secrets, check: Callable[[str, Query], None]) -> list[Entry]:
    """The watches in a file's text. Raises LineError for the first mistake."""
    top, *more = documents(text) or [Text()]
    if more or not isinstance(top, Fields) or "watches" not in top:
        raise LineError(
            (more or [top])[0].line or 1,
            "expected one mapping with `watches:`.",
            RunCommand("read another kind of file", ("import", "FILE")),
        )
    for key in top.keys() - {"defaults", "watches"}:
        raise LineError(key.line, f"{key[:80]} is neither `defaults` nor `watches`. Is it indented too little?")
    defaults = _read_settings(_fields(top.get(Text("defaults"))), ("paused",))
    found: dict[str, Entry] = {}
    for name, given in _fields(top[Text("watches")]).items():
        fields = Fields({Text("url"): given}) if isinstance(given, Text) and given else _fields(given)
        with _at(name.line):
            entry = _entry(name, fields, defaults, secrets)
            check(entry.name, entry.query)
            if found.setdefault(label_stem(name), entry) is not entry:
                raise WebdeltaError(f"{name} would have the same Neo4j labels as {found[label_stem(name)].name}.")
    return list(found.values())


def is_same(old: Query, new: Query) -> bool:
    """The order of the settings is no difference, except where it has a meaning."""
    return _same_lines(old, new) and (old.settings.ignore_text, old.meaning) == (new.settings.ignore_text, new.meaning)


def _entry(name: Text, fields: dict[Any, Any], defaults: dict[str, list[object]], secrets: Secrets) -> Entry:
    own = _read_settings(fields, _OWN)
    settings = {key: values for key, values in (defaults | own).items() if values}
    paused = validators.switch(str(settings.pop("paused", ["false"])[0]))
    urls, texts = settings.pop("url", []), settings.pop("query", [])
    if bool(urls) == bool(texts):
        raise WebdeltaError(f"{name} needs either `url` or `query`.")
    with _at(fields["url" if urls else "query"].line, in_query=bool(texts)):
        if urls:
            return Entry(str(name), _of_urls(list(map(str, urls)), settings, secrets), paused)
        # What the query itself says holds over the defaults.
        query = parse(str(texts[0]))
    said = {key for key in SETTINGS if getattr(query.settings, key) != getattr(DEFAULTS, key)} | {*PATTERN_SETTINGS}
    added = {key: values for key, values in settings.items() if key in own or key not in said}
    return Entry(str(name), definition.without_secrets(parse(with_settings(query.text, added))), paused)


def _of_urls(urls: list[str], settings: dict[str, list[object]], secrets: Secrets) -> Query:
    return definition.without_secrets(definition.site_definition(urls, dict(settings), secrets, trusted=True))


def _read_settings(fields: dict[Any, Any], also: Sequence[str]) -> dict[str, list[object]]:
    """A null gives an empty list, which undoes a default."""
    settings: dict[str, list[object]] = {}
    for key, given in fields.items():
        with _at(key.line or given.line):
            name = key if key in also else definition.known_setting(key)
            values = given if isinstance(given, Items) else [given]
            if not all(isinstance(value, Text) for value in values):
                raise WebdeltaError(
                    f"{key} takes a text or a list of them. Put one with a colon or brackets in quotes."
                )
            if given == "" and given.is_null:
                raise WebdeltaError(f"{key} has no value. Put one that starts with # in quotes, or write null.")
            if len(values) > 1 and name != "url" and (name in also or not repeats(name)):
                raise WebdeltaError(f"{key} takes one value.")
        settings[name] = []
        for value in (value for value in values if not value.is_null):
            text = one_line(value) if name in ("title", "group") else str(value)
            settings[name].append(text)
            if name not in also:
                with _at(value.line):
                    checked(name, text.strip())
    return settings


def _fields(value: Any) -> dict[Any, Any]:
    if value and not isinstance(value, Fields):
        raise LineError(value.line, "expected names with colons here, each on a line of its own.")
    return value or {}


@contextmanager
def _at(line: int, in_query: bool = False) -> Iterator[None]:
    try:
        yield
    except LineError:
        raise
    except QueryError as error:
        raise LineError(line + error.line if in_query else line, error.problem, *error.remedies) from None
    except WebdeltaError as error:
        raise LineError(line, error.cause, *error.remedies) from None


def _settings(query: Query) -> dict[str, Any]:
    settings = query.settings
    if site := site_settings(query):
        settings = definition.with_site(query, site)
    values = {name: getattr(settings, name) for name in SETTINGS if getattr(settings, name) != getattr(DEFAULTS, name)}
    listed = {name: list(value) if len(value) > 1 else value[0] for name, value in values.items() if repeats(name)}
    return {_SPELT.get(name, name): value for name, value in (values | listed).items()}


def _listed(settings: dict[str, Any]) -> dict[str, list[object]]:
    return {ALIASES.get(name, name): value if isinstance(value, list) else [value] for name, value in settings.items()}


def _same_lines(one: Query, other: Query) -> bool:
    return sorted(one.text.strip().splitlines()) == sorted(other.text.strip().splitlines())


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)
